import Cryptography
import Keystore
import Support

/// Reads secrets from files and pipes straight into guarded memory.
package enum SecretFiles {
    private static let lineLimit: Int = 64 << 10
    private static let keyFileLimit: Int = 16 << 20

    /// A passphrase or PIN: the first line, without BOM or line end. What follows it in a pipe is left there.
    ///
    /// - Parameter unreadable: The error code if the file cannot be read.
    package static func line(at path: String, holding role: String, unreadable: Failure.Code = .usage) throws
        -> SecretBytes
    {
        let line = try reading(path, role: role, code: unreadable) { file in
            try SecretBytes.collecting(capacity: lineLimit) { try firstLine(of: file, into: $0) }
        }
        guard line.count > 0 else {
            throw Failure(.usage, "the first line of \(path) is empty", hint: "write the \(role) on that line")
        }
        return line
    }

    /// A secret written as hex digits.
    package static func hex(at path: String) throws -> SecretBytes {
        let digits = try line(at: path, holding: "secret")
        guard let secret = try digits.read({ try SecretBytes.decoding(hex: .init(rebasing: $0.trimmed)) }),
            secret.count > 0
        else { throw Failure(.usage, "\(path) does not hold hex", hint: "write the secret as pairs of hex digits") }
        return secret
    }

    /// A key file, used whole.
    package static func keyFile(at path: String, unusable: Failure.Code) throws -> Credential {
        let content = try reading(path, role: "key", code: unusable) { file in
            try SecretBytes.collecting(capacity: min(file.fileSize ?? lineLimit, keyFileLimit) + 1) { room in
                var count = 0
                while case let more = try file.read(into: .init(rebasing: room[count...])), more > 0 {
                    count += more
                    guard count < room.count else { throw SystemError.tooLarge }
                }
                return room[..<count]
            }
        }
        guard content.count >= Credential.leastKeyFileBytes else {
            throw Failure(
                unusable, "the key file \(path) has \(content.count) bytes, fewer than \(Credential.leastKeyFileBytes)",
                hint: "check the path; for a new key, name a file that does not exist yet")
        }
        return .keyFile(content, name: Files.resolved(path) ?? path)
    }

    /// A key file for a new slot. A missing one is generated, and is on disk before anything depends on it.
    static func newKeyFile(at path: String) throws -> Credential {
        if !Files.exists(path) {
            do { try SecretBytes.random(count: 32).read { try Files.publishPrecious($0, at: path) } } catch let failure
                as Failure where failure.code == .fileExists
            {
                // A simultaneous first run made it, and this one shares it.
            }
        }
        // Whoever made it, it may not have reached the disk yet.
        Files.syncIfPossible(path)
        return try keyFile(at: path, unusable: .usage)
    }

    private static func reading(
        _ path: String, role: String, code: Failure.Code, _ body: (Descriptor) throws -> SecretBytes
    ) throws -> SecretBytes {
        do { return try body(Descriptor.openForReading(path)) } catch let error as SystemError {
            throw Failure(
                code, "cannot read the \(role) file \(path): \(error.reason)", hint: "check its path and permissions")
        }
    }

    private static func firstLine(of file: Descriptor, into room: UnsafeMutableRawBufferPointer) throws
        -> Slice<UnsafeMutableRawBufferPointer>
    {
        // The line is read into the last third, which leaves room to turn UTF-16 into UTF-8 before it.
        let raw = UnsafeMutableRawBufferPointer(rebasing: room[(room.count / 3 * 2)...])
        var count = 0
        var order: UTF16Order?
        while try file.read(into: .init(rebasing: raw[count...count])) == 1 {
            count += 1
            if count == 2 { order = UTF16Order(markAtStartOf: raw) }
            if raw[count - 1].is("\n"), order == nil { break }
            if count % 2 == 0, order?.unit(raw[count - 2], raw[count - 1]) == 0x0a { break }
            guard count < raw.count else { throw SystemError.tooLarge }
        }
        var line = room[(room.count - raw.count)...].prefix(count).withoutBOM
        if let order {
            var length = 0
            order.transcode(.init(rebasing: raw[2..<count])) { byte in
                room[length] = byte
                length += 1
            }
            line = room[..<length]
        }
        if line.last?.is("\n") == true { line = line.dropLast() }
        return line.last?.is("\r") == true ? line.dropLast() : line
    }
}
