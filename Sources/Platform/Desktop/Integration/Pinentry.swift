import Cryptography
import Encodings
import POSIX
import Product

/// GnuPG's dialog for secrets. It is never asked for consent: Return confirms there, also from someone who is typing.
package struct Pinentry {
    private static let cancelled: String = "ERR 83886179"
    private static let timedOut: String = "ERR 83886142"
    /// Assuan's lines have at most 1,000 bytes, and an escape takes three.
    private static let longestValue: Int = 300

    package var description: String = ""
    package var prompt: String = ""
    package var error: String?
    private let path: String

    package init() throws(DesktopError) {
        guard let path = Environment.find(program: "pinentry") else { throw .noPinentry }
        self.path = path
    }

    package func secret(seconds: Int, cancellation: Cancellation) throws -> SecretBytes {
        let settings = [
            ("SETTITLE", Product.name), ("SETDESC", description), ("SETPROMPT", prompt), ("SETERROR", error),
            ("SETTIMEOUT", "\(seconds)"),
        ]
        let lines =
            settings.compactMap { command, value in value.map { "\(command) \(Self.escaped($0))\n" } } + ["GETPIN\n"]
        var dialog = Subprocess(path)
        // Some outlive their own timeout.
        dialog.seconds = seconds + 1
        let ending: Subprocess.Ending<SecretBytes>
        do {
            ending = try dialog.runGuarded(input: SecretBytes(lines.joined().bytes), cancellation: cancellation)
        } catch is SystemError {
            throw DesktopError.noPinentry
        }
        switch ending {
        case .exited(_, let replies): return try replies.read { try Self.secret(in: $0, commands: lines.count) }
        case .timedOut: throw Cancelled()
        case .killed, .outputTooLarge: throw DesktopError.noPinentry
        }
    }

    /// The greeting and each command get a line that starts with OK or ERR. The secret comes before the last, after D.
    private static func secret(in replies: UnsafeRawBufferPointer, commands: Int) throws -> SecretBytes {
        let lines = replies.pieces("\n")
        let verdicts = lines.filter { $0.starts(with: "OK".utf8) || $0.starts(with: "ERR".utf8) }
        guard verdicts.count > commands, let verdict = verdicts.last else { throw DesktopError.noPinentry }
        if [cancelled, timedOut].contains(where: { verdict.starts(with: $0.utf8) }) { throw Cancelled() }
        guard verdict.starts(with: "OK".utf8) else { throw DesktopError.noPinentry }
        return try SecretBytes.collecting(capacity: replies.count) { room in
            var count = 0
            for line in lines where line.starts(with: "D ".utf8) {
                var rest = line.dropFirst(2)
                while let byte = rest.popFirst() {
                    let escaped = byte.is("%") ? Hex.decode(rest.prefix(2))?.first : nil
                    if escaped != nil { rest = rest.dropFirst(2) }
                    room[count] = escaped ?? byte
                    count += 1
                }
            }
            return room[..<count]
        }
    }

    private static func escaped(_ text: String) -> String {
        var kept = String.UnicodeScalarView()
        var length = 0
        for scalar in text.unicodeScalars {
            length += UTF8.width(scalar)
            if length <= longestValue { kept.append(scalar) }
        }
        return [("%", "%25"), ("\n", "%0A"), ("\r", "%0D")].reduce(String(kept)) { $0.replacingBytes($1.0, with: $1.1) }
    }
}
