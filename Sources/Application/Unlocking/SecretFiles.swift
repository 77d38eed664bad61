import Cryptography
import Encodings
import Failures
import Keystore
import POSIX

/// What a secret in a file or at a prompt is for.
package enum SecretRole: Sendable {
    case passphrase
    case newPassphrase
    case backupPassphrase
    case syncPassphrase
    case pin
    case key
    case newKey
    case ocraSecret
    case privateKey
    case clientSecret
    case apiKey
}

package enum SecretFileError: CodedError {
    case unreadable(path: String, SecretRole, SystemError)
    case emptyLine(path: String, SecretRole)
    case notHex(path: String)
    case shortKey(path: String, length: Int, SecretRole)

    package var code: FailureCode {
        switch self {
        case .unreadable(_, .passphrase, _): .locked
        case .unreadable(_, .key, _), .shortKey(_, _, .key): .wrongCredential
        default: .usage
        }
    }
}

/// Reads secrets from files and pipes straight into guarded memory.
package enum SecretFiles {
    private static let textLimit: Int = 64 << 10
    private static let keyFileLimit: Int = 16 << 20

    /// A passphrase or PIN: the first line, without BOM or line end. What follows it in a pipe is left there.
    package static func line(at path: String, holding role: SecretRole) throws -> SecretBytes {
        let line = try reading(path, role: role) { file in
            var decoder = TextDecoder()
            return try SecretBytes.collecting(capacity: textLimit) { try nextLine(of: file, &decoder, into: $0) }
        }
        guard line.count > 0 else { throw SecretFileError.emptyLine(path: path, role) }
        return line
    }

    /// A secret written as hex digits, on as many lines as it takes. A blank line or a note ends it.
    ///
    /// - Parameter isOneLine: For a pipe in which other things follow.
    package static func hex(at path: String, isOneLine: Bool = false) throws -> SecretBytes {
        let digits = try reading(path, role: .ocraSecret) { file in
            try SecretBytes.collecting(capacity: textLimit) { room in
                var decoder = TextDecoder()
                var count = 0
                // A script may keep its pipe open after the one line that it means to give.
                repeat {
                    let line = try nextLine(of: file, &decoder, into: .init(rebasing: room[count...])).trimmed
                    guard let first = line.first, !first.is("#"), first.isHexDigit || !line.contains(where: \.isSpace)
                    else { break }
                    for byte in line where !byte.isSpace {
                        room[count] = byte
                        count += 1
                    }
                } while !isOneLine && !file.isTerminal && file.waitUntilReadable(milliseconds: 1000)
                return room[..<count]
            }
        }
        guard let secret = try digits.read(SecretBytes.decoding(hex:)) else { throw SecretFileError.notHex(path: path) }
        return secret
    }

    /// A key file, used whole.
    static func keyFile(at path: String, isNew: Bool) throws -> KeyFile {
        let role: SecretRole = isNew ? .newKey : .key
        let content = try reading(path, role: role) { file in
            try SecretBytes.collecting(capacity: min(file.fileSize ?? textLimit, keyFileLimit) + 1) { room in
                var count = 0
                while case let more = try file.read(into: .init(rebasing: room[count...])), more > 0 {
                    count += more
                    guard count < room.count else { throw SystemError.tooLarge }
                }
                return room[..<count]
            }
        }
        guard content.count >= KeyFile.leastBytes else {
            throw SecretFileError.shortKey(path: path, length: content.count, role)
        }
        return KeyFile(content, name: Files.resolved(path) ?? path)
    }

    /// A key file for a new slot. A missing one is generated, and is on disk before anything depends on it.
    static func newKeyFile(at path: String) throws -> KeyFile {
        if !Files.exists(path) {
            do {
                try SecretBytes.random(count: KeyFile.leastBytes).read { try Files.publishPrecious($0, at: path) }
            } catch KeystoreError.exists {
                // A simultaneous first run made it, and this one shares it.
            }
        }
        // Whoever made it, it may not have reached the disk yet.
        Files.syncIfPossible(path)
        return try keyFile(at: path, isNew: true)
    }

    private static func reading(_ path: String, role: SecretRole, _ body: (Descriptor) throws -> SecretBytes) throws
        -> SecretBytes
    {
        do { return try body(Descriptor.openForReading(path)) } catch let error as SystemError {
            throw SecretFileError.unreadable(path: path, role, error)
        }
    }

    /// Reads byte by byte, so that it takes no more from a pipe than it gives.
    private static func nextLine(
        of file: Descriptor, _ decoder: inout TextDecoder, into room: UnsafeMutableRawBufferPointer
    ) throws
        -> Slice<UnsafeMutableRawBufferPointer>
    {
        // One byte can complete a character of four.
        let mostForOneByte = 4
        var count = 0
        var hasEnded = false
        while !hasEnded, room[..<count].last?.is("\n") != true {
            guard count + mostForOneByte <= room.count else { throw SystemError.tooLarge }
            let byte = try file.read(upTo: 1)
            hasEnded = byte.isEmpty
            byte.withUnsafeBytes { piece in
                decoder.decode(piece) { decoded in
                    guard count < room.count else { return }
                    room[count] = decoded
                    count += 1
                }
            }
        }
        var line = room[..<count]
        if line.last?.is("\n") == true { line = line.dropLast() }
        return line.last?.is("\r") == true ? line.dropLast() : line
    }
}
