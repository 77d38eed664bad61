import Encodings
import JSONCoding

/// What the user can set once, instead of giving a flag every time.
package enum Setting: String, CaseIterable, Sendable {
    case rememberFor = "remember-for"
    case lockAfter = "lock-after"
    case passphraseCommand = "passphrase-command"
    case watch
    case keystore
    case caFile = "ca-file"

    var isPath: Bool { self == .keystore || self == .caFile }

    /// The value as it is stored. Nil if the text is none of this setting's.
    func value(of text: String) -> JSON? {
        switch self {
        case .rememberFor: text == "off" || TimeSpan.seconds(in: text) != nil ? .string(text) : nil
        case .lockAfter: TimeSpan.seconds(in: text).map { _ in .string(text) }
        case .passphraseCommand: text.utf8.contains(0) ? nil : .string(text)
        case .watch: Bool(text).map(JSON.bool)
        // A relative path would name another file in each working folder.
        case .keystore, .caFile: text.startsWithBytes("/") && !text.utf8.contains(0) ? .string(text) : nil
        }
    }
}

package enum TimeSpan {
    private static let mostSeconds: Int = 720 * 3600

    /// Reads `90s`, `15m` or `8h`.
    package static func seconds(in text: String) -> Int? {
        let secondsIn = ["s": 1, "m": 60, "h": 3600]
        guard let unit = secondsIn[String(text.suffix(1))], let count = Int(digits: text.utf8.dropLast()) else {
            return nil
        }
        return (1...mostSeconds / unit).contains(count) ? count * unit : nil
    }
}
