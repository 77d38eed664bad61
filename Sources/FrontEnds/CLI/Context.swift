import Consent
import Failures
import POSIX
import SafeText
import Session
import Settings

/// What the user said, and where to answer.
struct Context: Sendable {
    let arguments: Arguments
    let console: Console
    /// The code that a watcher is asking about.
    var offer: Offer?
    var settings: Settings = Settings()

    /// The flag's, or else the setting's unless one of OpenSSL's variables names the certificates.
    var caFile: String? {
        let hasVariable = ["SSL_CERT_FILE", "SSL_CERT_DIR"].contains { Environment.value($0) != nil }
        return arguments[.caFile] ?? (hasVariable ? nil : settings.caFile)
    }

    /// Why nothing can be asked, if that is so.
    var obstacle: Attendance.Obstacle? {
        if arguments.has(.noInput) { return .forbidden }
        return Prompt() == nil ? .noTerminal : nil
    }

    var prompt: Prompt? { arguments.has(.noInput) ? nil : Prompt(withdrawal: offer?.withdrawal) }

    /// `need` is a whole clause.
    func prompt(for need: DisplayText, or alternative: DisplayText, code: FailureCode = .inputRequired) throws -> Prompt
    {
        guard let prompt else { throw Failure(code, (obstacle ?? .noTerminal).blocking(need), hint: alternative) }
        return prompt
    }
}
