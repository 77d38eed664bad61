import Encodings
import Failures
import JSONCoding
import POSIX

/// A browser's native messages: each is a 32-bit length in this machine's byte order, and then JSON.
package struct NativePipe {
    package static let mostBytes: Int = 8 << 20

    package let input: Descriptor
    private let output: Descriptor
    /// What is left of a message that was refused by its length.
    private var unwanted: Int = 0

    package init(input: Descriptor, output: Descriptor) {
        self.input = input
        self.output = output
    }

    static func framed(_ message: JSONObject) -> Bytes {
        let json = message.jsonBytes
        return withUnsafeBytes(of: UInt32(clamping: json.count)) { Bytes($0) } + json
    }

    /// Nil once the browser has closed the pipe. After an error it goes on with the next message.
    package mutating func receive() throws(MessageError) -> Bytes? {
        while unwanted > 0, case let skipped = read(min(unwanted, 1 << 16)).count, skipped > 0 { unwanted -= skipped }
        let head = read(4)
        guard !head.isEmpty else { return nil }
        guard head.count == 4 else { throw .cutShort }
        let length = Int(head.withUnsafeBytes { $0.loadUnaligned(as: UInt32.self) })
        guard length <= Self.mostBytes else {
            unwanted = length
            throw .tooLarge
        }
        let message = read(length)
        guard message.count == length else { throw .cutShort }
        return message
    }

    package func send(_ message: JSONObject) throws(SystemError) { try output.write(Self.framed(message)) }

    /// Fewer bytes only at the end of the input.
    private func read(_ count: Int) -> Bytes {
        var bytes = Bytes()
        while bytes.count < count, let more = try? input.read(upTo: min(count - bytes.count, 1 << 16)), !more.isEmpty {
            bytes += more
        }
        return bytes
    }
}

package enum MessageError: CodedError {
    case tooLarge
    case cutShort
    case malformed

    package var code: FailureCode { self == .tooLarge ? .tooLarge : .invalidMessage }
}
