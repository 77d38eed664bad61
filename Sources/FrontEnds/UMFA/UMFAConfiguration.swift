import Cryptography
import Failures
import HTTPTransport
import Keystore
import UMFACore

/// Where a ``UMFAClient`` keeps its credentials, and which server it talks to.
public struct UMFAConfiguration: Sendable {
    /// What opens the keystore.
    public enum Unlock: Sendable {
        /// It also counts as user verification.
        case passphrase([UInt8])
        /// The content of a key file: at least 32 random bytes.
        case key([UInt8])
    }

    /// The URL below which the conformance profile's endpoints are. With a ``RelyingParty``, only its origin counts.
    public var server: String
    /// A `tiqr-client` keystore. Enrolling creates a missing one.
    public var keystorePath: String
    /// What opens it.
    public var unlock: Unlock
    /// A PEM file with certificates to trust in place of the system's.
    public var caFile: String?

    /// Nothing is opened or contacted until an operation runs.
    public init(server: String, keystorePath: String, unlock: Unlock, caFile: String? = nil) {
        self.server = server
        self.keystorePath = keystorePath
        self.unlock = unlock
        self.caFile = caFile
    }

    var isUserVerified: Bool { if case .passphrase = unlock { true } else { false } }

    func session() throws -> WebSession {
        var policy = TransportPolicy()
        policy.caFile = caFile
        return try WebSession(server: server, http: HTTPClient(policy: policy))
    }

    func existingKeystore() throws -> Keystore? { try KeystoreFile.open(keystorePath)?.unlock(with: [credential()]) }

    func keystoreCreatingIfMissing() throws -> Keystore {
        if let keystore = try existingKeystore() { return keystore }
        let method = try credential()
        try (method as? Passphrase)?.checkAsNew()
        return try KeystoreFile.createOrShare(at: keystorePath, methods: [method])
    }

    private func credential() throws -> any UnlockMethod {
        switch unlock {
        case .passphrase(let bytes) where !bytes.isEmpty: Passphrase(try SecretBytes(bytes))
        case .key(let bytes) where bytes.count >= KeyFile.leastBytes:
            KeyFile(try SecretBytes(bytes), name: "the given key")
        default:
            throw UMFAFailure.weakCredential
        }
    }
}

/// Why an operation failed.
public struct UMFAError: Error, Sendable, Equatable, CustomStringConvertible {
    /// One of the command line's error codes, such as `unknown_identity`.
    public let code: String
    /// What happened.
    public let description: String

    /// For a ``RelyingParty`` to throw when its server has definitely said no. A refused new key is removed again;
    /// after any other error it is kept.
    public static func refused(_ reason: String) -> UMFAError {
        UMFAError(code: FailureCode.refused.rawValue, description: reason)
    }
}
