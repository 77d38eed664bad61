import Cryptography
import Desktop
import Encodings
import Glibc
import Keystore
import POSIX
import Product
import Session
import Unlocking

/// A command's side of the agent: the one process of a user that remembers keys and puts the desktop's questions in order.
///
/// Only keeping a key, offering a code and watching start it.
package struct Agent: Sendable {
    /// The watcher's place, which lasts until this is released.
    package struct WatcherSeat: Sendable {
        fileprivate let connection: Descriptor

        /// True if the watcher was told to stop, and false if the agent has ended.
        package func awaitEnd() -> Bool { connection.receive(Reply.self, milliseconds: nil) != nil }
    }

    private static let patienceMilliseconds: Int = 3000
    /// An agent may end, or give way, just as it is reached.
    private static let tries: Int = 3

    package init() {}

    /// It creates nothing.
    package static var canRun: Bool {
        guard let folder, let nearest = sequence(first: folder, next: Files.folder(of:)).first(where: Files.exists)
        else { return false }
        return nearest == folder
            ? PrivateSocket(in: folder) != nil : Files.isFolder(nearest) && access(nearest, W_OK) == 0
    }

    private static var folder: String? { (try? Environment.runtimeFolder).map { "\($0)/\(Product.name)" } }

    /// Nil if none runs.
    package var process: Int? { greet().flatMap(PrivateSocket.peer).map(Int.init) }

    /// Nil if another process is the watcher.
    package func seatWatcher() throws -> WatcherSeat? {
        guard let connection = start(), let answer = ask(.watch, on: connection) else { throw AccessError.noAgent }
        if case .done = answer.message { return WatcherSeat(connection: connection) }
        return nil
    }

    package func stopWatcher() { _ = ask(.stopWatcher) }

    static func socket(creatingFolder: Bool) -> PrivateSocket? {
        guard let folder else { return nil }
        if creatingFolder { try? Files.makeFolders(folder) }
        return PrivateSocket(in: folder)
    }

    private func connect() -> Descriptor? { Self.socket(creatingFolder: false)?.connect() }

    /// A connection to a running agent that suits this process. Nothing secret is sent before it has answered.
    private func greet() -> Descriptor? {
        guard let connection = connect(), case .done? = ask(.greet, on: connection)?.message else { return nil }
        return connection
    }

    private func start() -> Descriptor? {
        if let connection = greet() { return connection }
        guard Self.socket(creatingFolder: true) != nil else { return nil }
        for _ in 0..<Self.tries {
            // This name still leads to the running program after an upgrade has replaced its file.
            try? Subprocess("/proc/self/exe", [AgentProgram.argument]).launchAndAwaitReadiness()
            if let connection = greet() { return connection }
        }
        return nil
    }

    private func ask(_ action: Request.Action, key: SecretBytes? = nil, on given: Descriptor? = nil) -> (
        message: Reply, key: SecretBytes
    )? {
        guard let connection = given ?? connect(), connection.send(Request(action: action), key: key) else {
            return nil
        }
        return connection.receive(Reply.self, milliseconds: Self.patienceMilliseconds)
    }
}

extension Agent: KeyKeeper {
    package func key(id: String) -> (key: RememberedKey, until: Timestamp)? {
        guard case (.held(let until), let secret)? = ask(.key(id: id)) else { return nil }
        return (RememberedKey(id: id, secret: secret), until)
    }

    package func keep(_ key: RememberedKey, seconds: Int) throws -> Timestamp {
        guard let connection = start() else { throw AccessError.noAgent }
        let reply = ask(.keep(id: key.id, seconds: seconds), key: key.secret, on: connection)
        guard case .held(let until)? = reply?.message else { throw AccessError.noAgent }
        // The agent hears of every lock from here on, but not of one that came before.
        if SessionLocks.isScreenLocked {
            try lock()
            throw AccessError.screenIsLocked
        }
        return until
    }

    package func forget(keyID: String) { _ = ask(.forget(id: keyID)) }

    @discardableResult
    package func lock() throws -> Bool {
        guard let connection = connect() else { return false }
        if case .locked(let hadKey)? = ask(.lock, on: connection)?.message { return hadKey }
        // One that hangs may have a key, and ending it ends that.
        guard let process = PrivateSocket.peer(of: connection),
            let command = try? Files.read("/proc/\(process)/cmdline", limit: Limits.linkBytes),
            command.offset(of: AgentProgram.argument) != nil
        else { return false }
        guard kill(process, SIGKILL) == 0 else { throw AccessError.noAgent }
        return true
    }

    package func whenLocked(_ handler: @escaping @Sendable () -> Void) {
        guard let connection = connect(), case .done? = ask(.awaitLock, on: connection)?.message else { return }
        runInBackground {
            _ = connection.receive(Reply.self, milliseconds: nil)
            handler()
        }
    }
}

extension Agent: OfferQueue {
    /// Where no agent can run, a process still keeps its own questions in order.
    private static let standIn: Session<Never> = {
        let session = Session<Never>()
        session.followMachine()
        return session
    }()

    package func submit(_ ticket: Ticket, tell: @escaping Listener) -> @Sendable (Farewell) -> Void {
        guard let connection = start(), connection.send(Request(action: .offer(ticket))) else {
            return Self.standIn.submit(ticket, tell: tell)
        }
        runInBackground {
            while case (.ruling(let ruling, let keyID), let secret)? = connection.receive(Reply.self, milliseconds: nil)
            {
                tell(ruling, keyID.map { RememberedKey(id: $0, secret: secret) })
            }
            // Without the agent, nobody would withdraw the question when the screen locks.
            tell(.locked, nil)
        }
        return { farewell in
            connection.send(
                Request(action: .finish(spent: farewell.spent, keyID: farewell.key?.id)), key: farewell.key?.secret)
        }
    }
}
