import Browser
import Failures
import Glibc
import JSONCoding
import POSIX
import Wording

/// The browser extension's native host. It gives each message a verdict, and never a response or a secret.
package enum BrowserHost {
    /// Returns when the browser has closed the pipe.
    package static func serve(_ logins: DesktopLogins) {
        // Chromium puts this in place of an address that was not set, which would hide the user's bus.
        if Environment.value("DBUS_SESSION_BUS_ADDRESS") == "disabled:" { unsetenv("DBUS_SESSION_BUS_ADDRESS") }
        var pipe = NativePipe(input: .standardInput, output: .standardOutput)
        while let verdict = nextVerdict(on: &pipe, by: logins), (try? pipe.send(verdict)) != nil {}
    }

    private static func nextVerdict(on pipe: inout NativePipe, by logins: DesktopLogins) -> JSONObject? {
        do {
            guard let json = try pipe.receive() else { return nil }
            let outcome = try logins.answer(PageMessage(parsing: json), untilThereIsMoreOn: pipe.input)
            if case .login(_, causeOfOfflineResponse: let cause?) = outcome { throw cause }
            return ["ok": true]
        } catch {
            let message = Explanation(error).sentences.joined(separator: " ").description
            return ["ok": false, "error": ["code": FailureCode(of: error).rawValue, "message": message] as JSONObject]
        }
    }
}
