import Encodings
import POSIX

/// The command in a desktop entry. The Desktop Entry Specification escapes it twice: as words, and as a line of the file.
package enum ExecKey {
    private static let reserved: String = " \t\n\"'\\><~|&;$*?#()`"
    private static let lineEscapes: [(plain: String, escaped: String)] = [("\n", "\\n"), ("\t", "\\t"), ("\r", "\\r")]

    /// Outside GNOME and KDE, xdg-open takes quotes for part of the word, so there are none unless they are needed.
    package static func needsQuotes(_ word: String) -> Bool {
        // xdg-open also leaves "%%" doubled. In quotes, such an option fails instead of naming another file.
        word.utf8.contains(where: reserved.utf8.contains) || (word.startsWithBytes("--") && word.containsBytes("%"))
    }

    static func value(of words: [String]) -> String {
        let command = words.map(quoted).joined(separator: " ").replacingBytes("%", with: "%%")
        return lineEscapes.reduce(command.replacingBytes("\\", with: "\\\\")) {
            $0.replacingBytes($1.plain, with: $1.escaped)
        }
    }

    /// The program in a value that `value(of:)` made, where `arguments` follow it.
    static func program(in value: String, before arguments: [String]) -> String? {
        guard let end = value.bytes.offset(of: " " + arguments.joined(separator: " ")) else { return nil }
        let pieces = String(lossy: value.bytes[..<end]).split(separator: "\\\\", omittingEmptySubsequences: false)
        let word = pieces.map { lineEscapes.reduce(String($0)) { $0.replacingBytes($1.escaped, with: $1.plain) } }
        return TypedPath.unquoted(word.joined(separator: "\\").replacingBytes("%%", with: "%"))
    }

    private static func quoted(_ word: String) -> String {
        guard needsQuotes(word) else { return word }
        return "\"" + ["\\", "\"", "`", "$"].reduce(word) { $0.replacingBytes($1, with: "\\" + $1) } + "\""
    }
}
