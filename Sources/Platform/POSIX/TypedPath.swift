import Encodings

/// Paths as file managers and terminals write them when a file is dropped or copied.
package enum TypedPath {
    /// `URL` would end the path at a `#` or `?`, which scripts that write `file://$PWD/...` leave unescaped.
    package static func fromFileURL(_ text: String) -> String? {
        guard text.asciiLowercased.startsWithBytes("file://") else { return nil }
        let path = text.bytes.trimmed.dropFirst("file://".count).drop { !$0.is("/") }
        return String(lossy: Form.unescape(path, plusAsSpace: false))
    }

    /// The word that a shell would make of it: quotes and backslashes go, and `~/` is the home folder.
    package static func unquoted(_ text: String) -> String {
        var word = Bytes()
        var quote: UInt8?
        var rest = text.bytes.trimmed
        while let byte = rest.popFirst() {
            if byte == quote {
                quote = nil
            } else if quote == nil, byte.is("'") || byte.is("\"") {
                quote = byte
            } else if byte.is("\\"), quote?.is("'") != true, let escaped = rest.popFirst() {
                word.append(escaped)
            } else {
                word.append(byte)
            }
        }
        return expandingHome(String(lossy: word))
    }

    package static func expandingHome(_ path: String) -> String {
        guard path.startsWithBytes("~/"), let home = try? Environment.home else { return path }
        return home + String(lossy: path.utf8.dropFirst())
    }
}

extension TypedPath {
    /// As one word for a shell.
    package static func quoted(_ path: String) -> String {
        let isPlain = path.utf8.allSatisfy { $0.isLetter || $0.isDigit || "/._-=".utf8.contains($0) }
        return isPlain ? path : "'" + path.replacingBytes("'", with: #"'\''"#) + "'"
    }
}

extension TypedPath {
    /// What Tab adds to the start of a path: as much as all names that it fits have in common.
    package static func completion(of start: String) -> String {
        let path = expandingHome(start).bytes
        let nameStart = path.lastIndex { $0.is("/") }.map { $0 + 1 } ?? 0
        let folder = nameStart == 0 ? "." : String(lossy: path[..<nameStart])
        let typed = String(lossy: path[nameStart...])
        let names = ((try? Files.names(in: folder)) ?? []).filter {
            $0.startsWithBytes(typed) && (!typed.isEmpty || !$0.startsWithBytes("."))
        }
        guard let first = names.first else { return "" }
        let common = names.reduce(Array(first.unicodeScalars)) {
            zip($0, $1.unicodeScalars).prefix { $0 == $1 }.map(\.0)
        }
        let rest = String(String.UnicodeScalarView(common.dropFirst(typed.unicodeScalars.count)))
        return names.count == 1 && Files.isFolder("\(folder)/\(first)") ? rest + "/" : rest
    }
}
