import Cryptography
import Desktop
import Keystore
import POSIX
import Session

/// Hosts the desktop's `Session`, and answers the user's commands on one thread. It never opens a keystore.
final class AgentServer {
    private final class Client {
        enum Role {
            /// It has yet to say what it wants.
            case newcomer
            case holder(leave: @Sendable (Farewell) -> Void)
            case watcher
            case awaitingLock
        }

        let connection: Descriptor
        let age: Stopwatch = Stopwatch()
        var role: Role = .newcomer

        init(_ connection: Descriptor) { self.connection = connection }

        var isNewcomer: Bool { if case .newcomer = role { true } else { false } }
        var isWatcher: Bool { if case .watcher = role { true } else { false } }
        var isAwaitingLock: Bool { if case .awaitingLock = role { true } else { false } }
    }

    /// How long a connection may stay silent, and how long a new agent waits for its first.
    private static let patienceMilliseconds: Int = 3000
    private static let mostNewcomers: Int = 128

    private let session: Session<(secret: SecretBytes, until: Timestamp)> = Session()
    private let own: Caller = Caller()
    private let listener: Descriptor
    private let socketRemoval: Descriptor
    /// They can be read when the session has heard something, and when it can hear no more.
    private let news: Descriptor
    private let desktopEnd: Descriptor
    private let locks: SessionLocks
    private let age: Stopwatch = Stopwatch()
    private var clients: [Client] = []
    private var hasServed: Bool = false
    private var isGivingWay: Bool = false

    init(listener: Descriptor, socketRemoval: Descriptor) throws {
        self.listener = listener
        self.socketRemoval = socketRemoval
        let (news, announcer) = try Descriptor.pipe()
        let desktopGone = Cancellation()
        self.news = news
        desktopEnd = try desktopGone.descriptor()
        locks = session.followMachine { event in
            if event == .desktopGone { desktopGone.cancel() } else { try? announcer.write([0]) }
        }
    }

    /// Returns when it holds nothing, cannot be reached or hear of locks any more, or has to give way.
    func run() {
        while !isGivingWay, isNeeded {
            let ready = Descriptor.readable(
                among: [listener, socketRemoval, desktopEnd, news] + clients.map(\.connection), milliseconds: patience)
            func isReady(_ descriptor: Descriptor) -> Bool { ready.contains { $0 === descriptor } }
            if isReady(desktopEnd) { return stopWatcher() }
            if isReady(socketRemoval) { return }
            if isReady(news) { _ = try? news.read(upTo: 256) }
            for client in clients where isReady(client.connection) { if !serve(client) { drop(client) } }
            if isReady(listener) { accept() }
            let holdsKey = session.holdsKey
            clients.removeAll {
                ($0.isNewcomer && $0.age.milliseconds >= Self.patienceMilliseconds) || ($0.isAwaitingLock && !holdsKey)
            }
        }
    }

    private var isNeeded: Bool {
        !session.holdsNothing || !clients.isEmpty || (!hasServed && age.milliseconds < Self.patienceMilliseconds)
    }

    /// Nil when nothing is due, so an idle agent never wakes.
    private var patience: Int? {
        let ages = clients.filter(\.isNewcomer).map(\.age) + (hasServed ? [] : [age])
        return
            (ages.map { Self.patienceMilliseconds - $0.milliseconds }
            + [session.millisecondsToNextChange].compactMap { $0 }).min()
    }

    private func accept() {
        guard let connection = PrivateSocket.accept(from: listener) else { return }
        if clients.count(where: \.isNewcomer) >= Self.mostNewcomers { clients.first(where: \.isNewcomer).map(drop) }
        clients.append(Client(connection))
    }

    private func drop(_ client: Client) {
        if case .holder(let leave) = client.role { leave(Farewell()) }
        clients.removeAll { $0 === client }
    }

    private func stopWatcher() { clients.first(where: \.isWatcher)?.connection.send(Reply.stop) }

    /// False once the connection has no further use.
    private func serve(_ client: Client) -> Bool {
        guard let (request, secret) = client.connection.receive(Request.self, milliseconds: 0) else { return false }
        hasServed = true
        switch (request.action, client.role) {
        case (.finish(let spent, let keyID), .holder(let leave)):
            leave(Farewell(spent: spent, key: keyID.map { RememberedKey(id: $0, secret: secret) }))
        case (.lock, .newcomer): client.connection.send(Reply.locked(hadKey: session.lock()))
        case (.stopWatcher, .newcomer): stopWatcher()
        case (_, .newcomer) where request.caller.outdates(own):
            session.lock()
            isGivingWay = true
            client.connection.send(Reply.givingWay)
        case (let action, .newcomer): return perform(action, secret: secret, for: client)
        default: break
        }
        return false
    }

    private func perform(_ action: Request.Action, secret: SecretBytes, for client: Client) -> Bool {
        let connection = client.connection
        switch action {
        case .greet: return connection.send(Reply.done)
        case .key(let id):
            let held = session.key(id: id)
            connection.send(held.map { Reply.held(until: $0.until) } ?? .refused, key: held?.secret)
        case .keep(let id, let seconds) where locks.waitUntilListening():
            let until = Timestamp(seconds: Timestamp.now.seconds &+ seconds)
            session.hold((secret, until), id: id, seconds: seconds)
            connection.send(Reply.held(until: until))
        case .forget(let id):
            session.forget(id: id)
            connection.send(Reply.done)
        case .offer(let ticket):
            _ = locks.waitUntilListening()
            client.role = .holder(
                leave: session.submit(ticket) { connection.send(Reply.ruling($0, keyID: $1?.id), key: $1?.secret) })
            return true
        case .watch where !clients.contains(where: \.isWatcher):
            client.role = .watcher
            return connection.send(Reply.done)
        case .awaitLock where session.holdsKey:
            client.role = .awaitingLock
            return connection.send(Reply.done)
        default: connection.send(Reply.refused)
        }
        return false
    }
}
