import Failures
import POSIX
import Product
import SigningKeys
import UMFACore
import WebAuthn
import Wording

/// UMFA's four operations, over standard WebAuthn. It cannot enrol with Ideem's service, whose protocol is private.
///
/// No operation blocks its caller, and completion handlers run on no particular thread. Errors are ``UMFAError``,
/// except those that a ``RelyingParty`` threw.
public struct UMFAClient: Sendable {
    /// What an operation gives.
    public struct Outcome: Sendable, Equatable {
        /// `credentialId`, and after enrolling or authenticating `token` and `tokenType` (`jwt` or `credential`).
        public let data: [String: String]
        /// `userId`, `rpId` and `state`.
        public let metadata: [String: String]
    }

    /// Takes the data, the metadata and the error. All three are nil if a check finds no enrolment.
    public typealias Completion = @Sendable ([String: String]?, [String: String]?, (any Error)?) -> Void

    /// This library's version, as major.minor.patch.
    public static let versionString: String = Product.version

    private let configuration: UMFAConfiguration
    private let relyingParty: (any RelyingParty)?

    /// Without a relying party, the server is spoken to in FIDO's conformance profile.
    public init(_ configuration: UMFAConfiguration, relyingParty: (any RelyingParty)? = nil) {
        self.configuration = configuration
        self.relyingParty = relyingParty
    }

    /// The same as the type's.
    public var versionString: String { Self.versionString }

    /// The user's credential on this device, if there is one. The server is not asked.
    public func checkEnrollment(userId: String) async throws -> Outcome? {
        try await perform(userId) {
            try $0.keys(in: configuration.existingKeystore()).first.map { Outcome($0, user: userId) }
        }
    }

    /// Makes a credential and registers it.
    public func enroll(userId: String) async throws -> Outcome {
        try await perform(userId) { operations in
            let keystore = try configuration.keystoreCreatingIfMissing()
            return Outcome(
                try operations.commit(operations.prepareEnrollment(in: keystore), in: keystore), user: userId)
        }
    }

    /// Logs in with the user's credential.
    public func authenticate(userId: String) async throws -> Outcome {
        try await perform(userId) { operations in
            guard let keystore = try configuration.existingKeystore() else { throw operations.notEnrolled }
            return Outcome(try operations.commit(operations.prepareLogin(in: keystore), in: keystore), user: userId)
        }
    }

    /// Removes the user's credentials from this device, and returns whether there were any. The server is not told.
    @discardableResult
    public func unenroll(userId: String) async throws -> Bool {
        try await perform(userId) { operations in
            let keystore = try configuration.existingKeystore()
            let keys = try operations.keys(in: keystore)
            try keystore?.remove(keys: keys)
            return !keys.isEmpty
        }
    }

    /// ``checkEnrollment(userId:)`` with a completion handler.
    public func checkEnrollment(userId: String, completion: @escaping Completion) {
        complete(completion) { try await checkEnrollment(userId: userId) }
    }

    /// ``enroll(userId:)`` with a completion handler.
    public func enroll(userId: String, completion: @escaping Completion) {
        complete(completion) { try await enroll(userId: userId) }
    }

    /// ``authenticate(userId:)`` with a completion handler.
    public func authenticate(userId: String, completion: @escaping Completion) {
        complete(completion) { try await authenticate(userId: userId) }
    }

    /// ``unenroll(userId:)`` with a completion handler, which takes false on any failure.
    public func unenroll(userId: String, completion: @escaping @Sendable (Bool) -> Void) {
        Task { completion((try? await unenroll(userId: userId)) ?? false) }
    }

    private func complete(_ completion: @escaping Completion, _ work: @escaping @Sendable () async throws -> Outcome?) {
        Task {
            do {
                let outcome = try await work()
                completion(outcome?.data, outcome?.metadata, nil)
            } catch { completion(nil, nil, error) }
        }
    }

    /// Key derivation and requests block, which Swift's own threads must not.
    private func perform<Value: Sendable>(_ user: String, _ work: @escaping @Sendable (UMFAOperations) throws -> Value)
        async throws -> Value
    {
        do {
            return try await withCheckedThrowingContinuation { continuation in
                runInBackground { continuation.resume(with: Result { try work(operations(for: user)) }) }
            }
        } catch let error as any CodedError {
            throw PartyError.original(in: error)
                ?? UMFAError(code: error.code.rawValue, description: Explanation(error).message.description)
        }
    }

    private func operations(for user: String) throws -> UMFAOperations {
        let server: any UMFAServer =
            try relyingParty.map { WaitingServer(origin: try WebAuthnOrigin(configuration.server), party: $0) }
            ?? ConformanceServer(configuration.session())
        return UMFAOperations(server: server, user: user, isUserVerified: configuration.isUserVerified)
    }
}

extension UMFAClient.Outcome {
    fileprivate init(_ key: SigningKey, user: String, more: [String: String] = [:]) {
        data = more.merging(["credentialId": key.details.keyId]) { $1 }
        metadata = ["userId": user, "rpId": key.details.site, "state": key.record.state]
    }

    fileprivate init(_ success: UMFAOperations.Success, user: String) {
        self.init(success.key, user: user, more: ["token": success.token, "tokenType": success.tokenType])
    }
}
