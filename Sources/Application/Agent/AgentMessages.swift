import Cryptography
import Encodings
import Glibc
import JSONCoding
import Keystore
import MessageBus
import POSIX
import Session

/// What a command asks of the agent. An older agent drops a request that it does not know.
struct Request: Codable {
    enum Action: Codable {
        case greet
        case key(id: String)
        /// The key comes with it.
        case keep(id: String, seconds: Int)
        case forget(id: String)
        case lock
        /// The agent closes the connection once it holds no key.
        case awaitLock
        case offer(Ticket)
        case finish(spent: [String], keyID: String?)
        /// The caller is the user's one watcher for as long as the connection lasts.
        case watch
        case stopWatcher
    }

    let action: Action
    var caller: Caller = Caller()
}

enum Reply: Codable {
    case done
    /// The agent is ending, so that one that suits the caller can start.
    case givingWay
    /// The key comes with it, if it was asked for.
    case held(until: Timestamp)
    case locked(hadKey: Bool)
    case ruling(Ruling, keyID: String?)
    case refused
    /// For the watcher.
    case stop
}

/// Which program a process runs, and on which desktop.
struct Caller: Codable {
    private var installedAt: Timestamp? = Environment.installedAt
    private var sessionBus: String? = Bus.session.instance
    private var systemBus: String? = Bus.system.instance

    /// Whether an agent that started as `agent` has to make room: it is older, or would not hear this caller's screen lock.
    func outdates(_ agent: Caller) -> Bool {
        (installedAt?.microseconds ?? 0) > (agent.installedAt?.microseconds ?? 0)
            || (sessionBus != nil && sessionBus != agent.sessionBus)
            || (systemBus != nil && systemBus != agent.systemBus)
    }
}

/// A message is one frame of a fixed size: room for a key, and then JSON, filled up with spaces.
///
/// A Unix socket delivers so small a write whole. So nothing is buffered, and anything of another length is malformed.
extension Descriptor {
    private static let frameLength: Int = 1024

    /// It never waits. False if the other side has gone, or does not read.
    @discardableResult
    func send(_ message: some Encodable, key: SecretBytes? = nil) -> Bool {
        guard let json = try? message.encodedAsJSON(), RememberedKey.length + json.count <= Self.frameLength else {
            return false
        }
        let frame = try? SecretBytes(count: Self.frameLength) { frame in
            frame.initializeMemory(as: UInt8.self, repeating: UInt8(ascii: " "))
            key?.read { frame.copyMemory(from: $0) }
            UnsafeMutableRawBufferPointer(rebasing: frame[RememberedKey.length...]).copyBytes(from: json)
        }
        return frame?.read { Glibc.send(number, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL)) } == Self.frameLength
    }

    /// Nil if the other side has gone, is silent for that long, or sends anything but such a message.
    func receive<Message: Decodable>(_ type: Message.Type, milliseconds: Int?) -> (message: Message, key: SecretBytes)?
    {
        var json = Bytes()
        guard waitUntilReadable(milliseconds: milliseconds),
            let key = try? SecretBytes.collecting(
                capacity: Self.frameLength,
                { frame in
                    let isWhole = recv(number, frame.baseAddress, Self.frameLength, 0) == Self.frameLength
                    if isWhole { json = Bytes(frame[RememberedKey.length..<Self.frameLength]) }
                    return frame[..<RememberedKey.length]
                })
        else { return nil }
        return (try? Message(decodingJSON: json)).map { ($0, key) }
    }
}
