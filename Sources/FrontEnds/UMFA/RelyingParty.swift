import Dispatch
import Encodings
import Failures
import JSONCoding
import POSIX
import Synchronization
import UMFACore
import WebAuthn

/// The server's half of WebAuthn, for a server that does not speak the conformance profile.
///
/// Options and credentials are WebAuthn's JSON forms, with binary values in Base64URL.
public protocol RelyingParty: Sendable {
    /// The options for making a credential.
    func creationOptions(userId: String) async throws -> String
    /// Hands over the new credential, and returns the server's token if it gives one.
    func register(credential: String, userId: String) async throws -> String?
    /// The options for a login.
    func requestOptions(userId: String) async throws -> String
    /// Hands over the assertion, and returns the server's token if it gives one.
    func verify(credential: String, userId: String) async throws -> String?
}

/// Lets an operation, which has a thread of its own, wait for a caller's asynchronous code.
struct WaitingServer: UMFAServer {
    let origin: WebAuthnOrigin
    let party: any RelyingParty

    func creationOptions(for user: String) throws -> JSON {
        try json(wait { try await $0.creationOptions(userId: user) })
    }

    func requestOptions(for user: String) throws -> JSON {
        try json(wait { try await $0.requestOptions(userId: user) })
    }

    func register(_ credential: JSONObject, for user: String) throws -> String? {
        try wait { try await $0.register(credential: credential.jsonText, userId: user) }
    }

    func verify(_ credential: JSONObject, for user: String) throws -> String? {
        try wait { try await $0.verify(credential: credential.jsonText, userId: user) }
    }

    private func json(_ text: String) -> JSON { (try? JSON(parsing: text.bytes)) ?? .null }

    private func wait<Value: Sendable>(_ work: @escaping @Sendable (any RelyingParty) async throws -> Value) throws
        -> Value
    {
        let outcome = Outcome<Value>()
        Task { [party] in
            do { outcome.finish(.success(try await work(party))) } catch { outcome.finish(.failure(error)) }
        }
        do { return try outcome.wait() } catch let error as UMFAError { throw PartyError(original: error) }
    }
}

/// Carries a relying party's ``UMFAError`` through an operation, which acts on its code.
struct PartyError: CodedError {
    let original: UMFAError

    var code: FailureCode { FailureCode(rawValue: original.code) ?? .internal }

    static func original(in error: any Error) -> UMFAError? {
        if case UMFAFailure.registrationUnknown(let cause) = error { return original(in: cause) }
        return (error as? PartyError)?.original
    }
}

private final class Outcome<Value: Sendable>: Sendable {
    private let result: Mutex<Result<Value, any Error>> = Mutex(.failure(Cancelled()))
    private let isFinished: DispatchSemaphore = DispatchSemaphore(value: 0)

    func finish(_ value: Result<Value, any Error>) {
        result.withLock { $0 = value }
        isFinished.signal()
    }

    func wait() throws -> Value {
        isFinished.wait()
        return try result.withLock { $0 }.get()
    }
}
