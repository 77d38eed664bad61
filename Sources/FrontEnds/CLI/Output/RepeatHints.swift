import Conformance
import Encodings
import POSIX
import Product

/// The command that makes one check again, with the options of this run.
///
/// A report goes into logs. So a header, or a value that seems to hold a credential, is left to a shell variable.
struct RepeatHints {
    private static let dropped: [Option] = [.only, .skip, .known, .junit, .json, .quiet, .trace, .traceSecrets]
    /// As a field, a header or an option of curl or a database's client has them.
    private static let signsOfCredential: [String] =
        ["passw", "bearer ", " -u ", " -b ", " -p"]
        + ["pass", "secret", "token", "key", "sid", "authorization", "cookie"].flatMap {
            [$0 + "=", $0 + ":", $0 + "\":"]
        }

    private let words: [String]

    init(_ arguments: Arguments) {
        let kept = (Command.check.options + Option.global).filter { option in
            !Self.dropped.contains { $0.name == option.name }
        }
        words = kept.flatMap { option -> [String] in
            guard option.placeholder != nil else { return arguments.words(of: option) }
            return arguments.all(option).enumerated().map { index, value in
                let variable =
                    option.name.dropFirst(2).uppercased().replacingBytes("-", with: "_")
                    + (index == 0 ? "" : "_\(index + 1)")
                let isSecret =
                    [Option.header.name, Option.browserHeader.name].contains(option.name) || Self.seemsSecret(value)
                return "\(option.name) " + (isSecret ? #""${\#(variable):?}""# : Self.quoted(value))
            }
        }
    }

    subscript(check: Check) -> String {
        ([Product.name, Command.check.name] + words + [Option.only.name, check.rawValue, Option.trace.name]).joined(
            separator: " ")
    }

    /// A hint is one line, so the shell has to make the line breaks and tabs of a command.
    private static func quoted(_ value: String) -> String {
        guard value.utf8.contains(where: { $0 < 0x20 }) else { return value.isEmpty ? "''" : TypedPath.quoted(value) }
        let escaped = [("\\", "\\\\"), ("\n", "\\n"), ("\t", "\\t")].reduce(value) {
            $0.replacingBytes($1.0, with: $1.1)
        }
        return #""$(printf %b \#(TypedPath.quoted(escaped)))""#
    }

    private static func seemsSecret(_ value: String) -> Bool {
        let text = value.asciiLowercased.replacingBytes("={session}", with: "").replacingBytes("=$", with: "")
        let hasLogin = text.split(byte: "/").contains { $0.containsBytes(":") && $0.containsBytes("@") }
        return hasLogin || signsOfCredential.contains(where: text.containsBytes)
    }
}
