import Cryptography
import MessageBus
import POSIX

/// The calls of the freedesktop Secret Service API. Keyrings, items and prompts go by their object paths.
struct SecretService {
    private static let entrance: BusObject = BusObject(
        service: "org.freedesktop.secrets", path: "/org/freedesktop/secrets",
        interface: "org.freedesktop.Secret.Service")
    private static let noObject: String = "/"

    private let bus: BusConnection
    /// The service's unique name. Paths mean nothing to a successor, so all calls go to this one.
    private let owner: String
    private let session: String
    private let callSeconds: Int
    private let promptSeconds: Int
    private let cancellation: Cancellation?

    init(callSeconds: Int, promptSeconds: Int, cancellation: Cancellation?) throws {
        self.callSeconds = callSeconds
        self.promptSeconds = promptSeconds
        self.cancellation = cancellation
        let deadline = BusDeadline(seconds: callSeconds, cancellation: cancellation)
        bus = try BusConnection(to: .session, by: deadline)
        // Encryption would keep out nobody: whoever can listen on this bus can also ask for the secret.
        let reply = try bus.call(
            "OpenSession", on: Self.entrance, [.string("plain"), .variant(.string(""))], by: deadline)
        owner = reply.sender
        session = try expect(reply[1]?.objectPath)
    }

    func defaultKeyring() throws -> String {
        let keyring = try keyring(alias: "default")
        // The session's keyring is forgotten at logout.
        guard keyring != Self.noObject, try keyring != self.keyring(alias: "session") else {
            throw KeyringError.noDefaultKeyring
        }
        return keyring
    }

    func isLocked(_ keyring: String) throws -> Bool {
        try expect(bus.property("Locked", of: object(keyring, "Collection"), by: callDeadline)?.boolean)
    }

    /// The service decides whether it takes a prompt, and shows none before `show`.
    func unlock(_ paths: [String], mayPrompt: Bool) throws {
        let reply = try callService("Unlock", [.array(paths.map(BusValue.objectPath), of: "o")])
        guard let prompt = try prompt(in: reply[1]) else { return }
        guard mayPrompt else { throw KeyringError.locked }
        try show(prompt)
    }

    func search(_ attributes: [String: String]) throws -> (unlocked: [String], locked: [String]) {
        let reply = try callService("SearchItems", [Self.dictionary(attributes)])
        func paths(_ list: BusValue?) throws -> [String] {
            try expect(list?.elements).map { try expect($0.objectPath) }
        }
        return try (paths(reply[0]), paths(reply[1]))
    }

    /// In the default keyring.
    func createItem(text: SecretBytes, attributes: [String: String], label: String) throws {
        let properties = BusValue.options([
            "org.freedesktop.Secret.Item.Label": .string(label),
            "org.freedesktop.Secret.Item.Attributes": Self.dictionary(attributes),
        ])
        let noParameters = try SecretBytes([])
        let secret = BusValue.structure([
            .objectPath(session), .bytes(noParameters), .bytes(text), .string("text/plain"),
        ])
        let replaces = BusValue.boolean(false)
        let reply = try bus.call(
            "CreateItem", on: object(defaultKeyring(), "Collection"), [properties, secret, replaces], by: callDeadline)
        if let prompt = try prompt(in: reply[1]) { try show(prompt) }
    }

    func text(of item: String) throws -> SecretBytes {
        let reply = try bus.call("GetSecret", on: object(item, "Item"), [.objectPath(session)], by: callDeadline)
        return try expect(reply[0]?[field: 2]?.bytes)
    }

    /// Throws `locked` if it would take a prompt.
    func delete(_ item: String) throws {
        let reply = try bus.call("Delete", on: object(item, "Item"), by: callDeadline)
        guard try prompt(in: reply[0]) == nil else { throw KeyringError.locked }
    }

    // MARK: Prompts

    private func prompt(in value: BusValue?) throws -> BusObject? {
        let path = try expect(value?.objectPath)
        return path == Self.noObject ? nil : object(path, "Prompt")
    }

    /// We give up on a prompt by closing the connection, which may leave its dialog up.
    ///
    /// `Dismiss` is never called: on an open unlock dialog it makes gnome-keyring 42 abort, for all its users.
    private func show(_ prompt: BusObject) throws {
        try bus.subscribe(to: "Completed", of: prompt.interface, from: owner, by: callDeadline)
        try bus.subscribeToOwner(of: owner, by: callDeadline)
        let deadline = BusDeadline(seconds: promptSeconds, cancellation: cancellation)
        do {
            let noParentWindow = BusValue.string("")
            try bus.call("Prompt", on: prompt, [noParentWindow], by: deadline)
            if try awaitCompletion(of: prompt, by: deadline) { throw KeyringError.promptDismissed }
        } catch BusError.timedOut {
            throw KeyringError.noAnswer(toPrompt: true)
        }
    }

    /// Whether the prompt was dismissed.
    private func awaitCompletion(of prompt: BusObject, by deadline: BusDeadline) throws -> Bool {
        while true {
            let signal = try bus.nextSignal(by: deadline)
            if signal.ownerChange?.name == owner { throw KeyringError.noService }
            // KeePassXC also signals the end of prompts within this one.
            if signal.sender == owner, signal.path == prompt.path, signal.member == "Completed" {
                return try expect(signal[0]?.boolean)
            }
        }
    }

    // MARK: Plumbing

    private var callDeadline: BusDeadline { BusDeadline(seconds: callSeconds, cancellation: cancellation) }

    private func keyring(alias: String) throws -> String {
        try expect(callService("ReadAlias", [.string(alias)])[0]?.objectPath)
    }

    private func callService(_ method: String, _ arguments: [BusValue]) throws -> BusMessage {
        try bus.call(method, on: object(Self.entrance.path, "Service"), arguments, by: callDeadline)
    }

    private func object(_ path: String, _ interface: String) -> BusObject {
        BusObject(service: owner, path: path, interface: "org.freedesktop.Secret.\(interface)")
    }

    private static func dictionary(_ attributes: [String: String]) -> BusValue {
        .dictionary(attributes.mapValues(BusValue.string), of: "s")
    }
}

private func expect<Value>(_ value: Value?) throws(KeyringError) -> Value {
    guard let value else { throw .malformedReply }
    return value
}
