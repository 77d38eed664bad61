import HTTPTransport
import Support
import TiqrClient

extension TransportPolicy {
    init(_ arguments: Arguments, console: Console) throws {
        self.init()
        let timeout = try arguments.read(.timeout, expected: "a number of seconds above 0, at most 86400") { text in
            Double(text).flatMap { $0 > 0 && $0 <= 86_400 ? Int(($0 * 1000).rounded(.up)) : nil }
        }
        timeoutMilliseconds = timeout ?? timeoutMilliseconds
        caFile = arguments[.caFile]
        allowsHTTP = arguments.has(.allowHTTP)
        let agent = try arguments.read(.userAgent, expected: "one line of text") { text in
            text.utf8.contains { $0 < 0x20 } ? nil : text
        }
        userAgent = agent ?? userAgent
        if arguments.has(.trace) || arguments.has(.traceSecrets) {
            trace = Trace(revealsSecrets: arguments.has(.traceSecrets)) { console.say($0) }
        }
    }
}

extension TiqrClient.Options {
    init(_ arguments: Arguments) throws {
        self.init()
        language = arguments[.language] ?? Self.localeLanguage ?? language
        notificationType = arguments[.notificationType] ?? ""
        notificationAddress = arguments[.notificationAddress] ?? ""
        omittedFields = arguments.all(.omitField)
        guard omittedFields.allSatisfy(TiqrClient.fieldNames.contains) else {
            throw arguments.usage("--omit-field takes one of: \(TiqrClient.fieldNames.joined(separator: ", "))")
        }
    }

    /// `nl` for `nl_NL.UTF-8`, and nil for `C` and `POSIX`.
    private static var localeLanguage: String? {
        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"].lazy.compactMap(Environment.value).first ?? ""
        let code = locale.utf8.prefix(while: \.isLetter)
        return (2...3).contains(code.count) ? String(lossy: code).asciiLowercased : nil
    }
}
