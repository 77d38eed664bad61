import Cryptography
import Failures
import POSIX

/// Keeps secrets in the desktop's default keyring, where any program of the user's can read them.
///
/// Each operation has a connection of its own. It throws a `KeyringError`, or `Cancelled`.
package struct LoginKeyring: Sendable {
    package enum Availability: Sendable, Equatable {
        case unlocked
        case locked
        case unavailable(KeyringError)
    }

    /// How long the service may take over one call.
    package var callSeconds: Int = 5
    /// How long the user may take over one prompt.
    package var promptSeconds: Int = 120

    package init() {}

    /// It never prompts.
    package func availability(cancellation: Cancellation? = nil) throws -> Availability {
        do {
            return try withService(cancellation) { try $0.isLocked($0.defaultKeyring()) ? .locked : .unlocked }
        } catch let error as KeyringError {
            return .unavailable(error)
        }
    }

    /// Returns once the secret has been read back. It may prompt.
    ///
    /// The id has to be a new one: no secret is ever replaced, and KeePassXC would wait on a dialog for that.
    package func store(_ secret: SecretBytes, id: String, label: String, cancellation: Cancellation? = nil) throws {
        try withService(cancellation) { service in
            guard try items(id: id, in: service, mayPrompt: true).isEmpty else {
                throw Fault("the keyring already has an item with this id")
            }
            // KeePassXC corrupts bytes that are not UTF-8.
            try service.createItem(text: secret.hexEncoded(), attributes: Self.attributes(id: id), label: label)
            do {
                guard try read(id: id, from: service, mayPrompt: true).matches(secret) else {
                    throw KeyringError.notStoredWhole
                }
            } catch KeyringError.itemGone, KeyringError.notStoredWhole {
                delete(id: id, cancellation: cancellation)
                throw KeyringError.notStoredWhole
            }
        }
    }

    package func secret(id: String, mayPrompt: Bool, cancellation: Cancellation? = nil) throws -> SecretBytes {
        try withService(cancellation) { try read(id: id, from: $0, mayPrompt: mayPrompt) }
    }

    /// Tells whether the item is known to be gone.
    ///
    /// It never prompts, so a locked keyring keeps it, as does a KeePassXC that asks first.
    @discardableResult
    package func delete(id: String, cancellation: Cancellation? = nil) -> Bool {
        let isGone = try? withService(cancellation) { service in
            for item in try items(id: id, in: service, mayPrompt: false) { try service.delete(item) }
            return true
        }
        return isGone ?? false
    }

    private func read(id: String, from service: SecretService, mayPrompt: Bool) throws -> SecretBytes {
        guard let item = try items(id: id, in: service, mayPrompt: mayPrompt).first else { throw KeyringError.itemGone }
        guard let secret = try service.text(of: item).read(SecretBytes.decoding(hex:)) else {
            throw KeyringError.notStoredWhole
        }
        return secret
    }

    /// Unlocked, and from any keyring: the user may have chosen another default since.
    private func items(id: String, in service: SecretService, mayPrompt: Bool) throws -> [String] {
        // While it is locked, a service may answer a search with a dialog, or as if the item were gone.
        let keyring = try service.defaultKeyring()
        if try service.isLocked(keyring) { try service.unlock([keyring], mayPrompt: mayPrompt) }
        let (unlocked, locked) = try service.search(Self.attributes(id: id))
        if !locked.isEmpty { try service.unlock(locked, mayPrompt: mayPrompt) }
        return unlocked + locked
    }

    /// Items are found by these, so they can never change.
    private static func attributes(id: String) -> [String: String] { ["application": "tiqr-client", "id": id] }

    private func withService<Result>(_ cancellation: Cancellation?, _ work: (SecretService) throws -> Result) throws
        -> Result
    {
        try KeyringError.translating {
            try work(SecretService(callSeconds: callSeconds, promptSeconds: promptSeconds, cancellation: cancellation))
        }
    }
}
