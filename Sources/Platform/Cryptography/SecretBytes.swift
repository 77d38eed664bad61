import CSodium
import Encodings
import Failures

/// Key material in guarded memory: pinned where the system allows, fenced by inaccessible pages, wiped on release.
///
/// It never changes after it is made. Each one costs a few memory mappings, so they are not held in bulk.
package final class SecretBytes: @unchecked Sendable, CustomStringConvertible {
    fileprivate let storage: UnsafeMutableRawBufferPointer

    package init(count: Int, fill: (UnsafeMutableRawBufferPointer) throws -> Void) throws {
        storage = try GuardedMemory.allocate(count)
        try fill(storage)
    }

    package convenience init(copying source: UnsafeRawBufferPointer) throws {
        try self.init(count: source.count) { $0.copyMemory(from: source) }
    }

    /// For bytes that already had to pass through ordinary memory.
    package convenience init(_ bytes: Bytes) throws {
        try self.init(count: bytes.count) { $0.copyBytes(from: bytes) }
    }

    deinit { GuardedMemory.release(storage) }

    package static func random(count: Int) throws -> SecretBytes {
        try SecretBytes(count: count) { buffer in
            if let start = buffer.baseAddress { randombytes_buf(start, count) }
        }
    }

    /// Gives `fill` guarded room, and keeps the part of it that `fill` returns.
    package static func collecting(
        capacity: Int, _ fill: (UnsafeMutableRawBufferPointer) throws -> Slice<UnsafeMutableRawBufferPointer>
    ) throws -> SecretBytes {
        try Scratch().lend(count: capacity) { try SecretBytes(copying: UnsafeRawBufferPointer(rebasing: fill($0))) }
    }

    /// Nil unless the text is one or more pairs of hex digits.
    package static func decoding(hex digits: UnsafeRawBufferPointer) throws -> SecretBytes? {
        guard !digits.isEmpty, digits.count % 2 == 0, digits.allSatisfy(\.isHexDigit) else { return nil }
        return try SecretBytes(count: digits.count / 2) { bytes in
            guard let target = bytes.start, let source = digits.baseAddress?.assumingMemoryBound(to: CChar.self),
                sodium_hex2bin(target, bytes.count, source, digits.count, nil, nil, nil) == 0
            else { throw Fault("libsodium could not read hex") }
        }
    }

    package var count: Int { storage.count }

    package var description: String { "<secret>" }

    package func read<Result, Problem>(
        _ body: (UnsafeRawBufferPointer) throws(Problem) -> Result
    ) throws(Problem) -> Result {
        defer { withExtendedLifetime(self) {} }
        return try body(UnsafeRawBufferPointer(storage))
    }

    /// `prefix`, then the bytes as lower-case hex digits.
    package func hexEncoded(after prefix: String = "") throws -> SecretBytes {
        let start = prefix.utf8.count
        // libsodium ends the digits with a zero byte, which is left off.
        return try SecretBytes.collecting(capacity: start + 2 * count + 1) { text in
            text.copyBytes(from: prefix.utf8)
            if let digits = text.baseAddress?.advanced(by: start).assumingMemoryBound(to: CChar.self) {
                sodium_bin2hex(digits, 2 * count + 1, storage.start, count)
            }
            return text.dropLast()
        }
    }

    /// Base64 with padding, and a line end.
    package func base64Line() throws -> SecretBytes {
        try SecretBytes(count: sodium_base64_encoded_len(count, sodium_base64_VARIANT_ORIGINAL)) { text in
            guard let target = text.baseAddress?.assumingMemoryBound(to: CChar.self) else { return }
            sodium_bin2base64(target, text.count, storage.start, count, sodium_base64_VARIANT_ORIGINAL)
            text[text.count - 1] = 0x0a
        }
    }

    /// Nil unless it is Base64.
    package func base64Decoded() throws -> SecretBytes? {
        try Scratch().lend(count: count) { room in
            var length = 0
            let text = storage.baseAddress?.assumingMemoryBound(to: CChar.self)
            guard let target = room.start,
                sodium_base642bin(target, count, text, count, " \t", &length, nil, sodium_base64_VARIANT_ORIGINAL) == 0
            else { return nil }
            return try SecretBytes(copying: .init(rebasing: room[..<length]))
        }
    }

    package func followed(by other: SecretBytes) throws -> SecretBytes {
        try SecretBytes(count: count + other.count) { room in
            read { room.copyMemory(from: $0) }
            other.read { UnsafeMutableRawBufferPointer(rebasing: room[count...]).copyMemory(from: $0) }
        }
    }

    /// Takes the same time wherever the two differ.
    package func matches(_ other: SecretBytes) -> Bool {
        read { mine in other.read { ConstantTime.equal(mine, $0) } }
    }
}

/// Guarded memory that is lent again and again, for work on many secrets in a row.
package final class Scratch {
    private var room: SecretBytes?

    package init() {}

    /// The memory is wiped when `body` ends.
    package func lend<Result>(count: Int, _ body: (UnsafeMutableRawBufferPointer) throws -> Result) throws -> Result {
        let room =
            try self.room.flatMap { $0.count >= count ? $0 : nil } ?? SecretBytes(count: max(count, 2048)) { _ in }
        // Taken away while it is lent, so a nested call gets memory of its own.
        self.room = nil
        defer {
            sodium_memzero(room.storage.baseAddress, count)
            self.room = room
        }
        return try body(.init(rebasing: room.storage[..<count]))
    }
}

package enum ConstantTime {
    package static func equal(_ left: UnsafeRawBufferPointer, _ right: UnsafeRawBufferPointer) -> Bool {
        guard left.count == right.count else { return false }
        guard let first = left.baseAddress, let second = right.baseAddress else { return true }
        return sodium_memcmp(first, second, left.count) == 0
    }

    package static func equal(_ left: Bytes, _ right: Bytes) -> Bool {
        left.withUnsafeBytes { first in right.withUnsafeBytes { equal(first, $0) } }
    }
}

package enum Random {
    /// From the kernel's generator.
    package static func bytes(_ count: Int) -> Bytes {
        var bytes = Bytes(repeating: 0, count: count)
        randombytes_buf(&bytes, count)
        return bytes
    }

    package static func hex(bytes count: Int) -> String { Hex.encode(bytes(count)) }
}
