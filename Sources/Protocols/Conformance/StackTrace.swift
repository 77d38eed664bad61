import Encodings

/// Knows a stack trace by its heading, or by a source file with a line number.
enum StackTrace {
    private static let headings: [String] = ["Stack trace:", "Traceback (most recent call last)", "[running]:"]
    private static let fileEndings: [String] = [
        ".php", ".java", ".kt", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".go", ".cs",
    ]
    /// What runtimes put between the file and the number, also as HTML and JSON.
    private static let joints: [String] = [
        ":", ":line ", " on line ", "</b> on line <b>", "\", line ", "\\\", line ", "&quot;, line ",
    ]
    private static let longestPath: Int = 120

    /// The text from the first sign of a stack trace on.
    static func find(in text: Bytes) -> ArraySlice<UInt8>? {
        if let start = headings.compactMap(text.offset(of:)).min() { return text[start...] }
        guard let dot = text.indices.first(where: { text[$0].is(".") && isFrame(text[$0...]) }) else { return nil }
        let path = text[..<dot].suffix(longestPath)
        return text[(path.lastIndex(where: \.isSpace).map { $0 + 1 } ?? path.startIndex)...]
    }

    private static func isFrame(_ text: ArraySlice<UInt8>) -> Bool {
        guard let ending = fileEndings.first(where: { text.starts(with: $0.utf8) }) else { return false }
        let rest = text.dropFirst(ending.utf8.count)
        if rest.prefix(longestPath).filter({ !$0.isSpace }).starts(with: #"","line":"#.utf8) { return true }
        // Only PHP puts the line in brackets. Elsewhere that is a call, such as history.go(0).
        return (ending == ".php" ? joints + ["("] : joints).contains {
            rest.starts(with: $0.utf8) && rest.dropFirst($0.utf8.count).first?.isDigit == true
        }
    }
}
