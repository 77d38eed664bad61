import Failures
import JSONCoding
import Keystore
import SigningKeys
import WebAuthn

/// UMFA's operations for one user, over WebAuthn. Each `prepare` says what would happen, and `commit` does it.
package struct UMFAOperations {
    package struct Success {
        package let key: SigningKey
        /// The server's token, or else the credential itself, which UMFA calls a credential token.
        package let token: String
        package let tokenType: String
    }

    private let server: any UMFAServer
    private let user: String
    private let authenticator: WebAuthnAuthenticator

    package init(server: any UMFAServer, user: String, isUserVerified: Bool) {
        self.server = server
        self.user = user
        authenticator = WebAuthnAuthenticator(isUserVerified: isUserVerified)
    }

    package var notEnrolled: UMFAFailure { .notEnrolled(user: user, origin: server.origin.text) }

    /// This device's credentials of the user, the likeliest first. The server is not asked.
    package func keys(in keystore: Keystore?) throws -> [SigningKey] {
        try keystore?.keys(filedUnder: WebAuthnAuthenticator.term(user: user, at: server.origin)) ?? []
    }

    package func prepareEnrollment(in keystore: Keystore) throws -> CreationOptions {
        let options = try CreationOptions(server.creationOptions(for: user), at: server.origin)
        try authenticator.prepare(options, in: keystore)
        return options
    }

    /// The key is stored first, and removed again only if it was never sent or the server definitely refuses it.
    package func commit(_ options: CreationOptions, in keystore: Keystore) throws -> Success {
        let (credential, pending) = try authenticator.create(options, pendingUser: user, in: keystore)
        let token: String?
        do {
            token = try logging(.enroll, with: pending.key, in: keystore) { try server.register(credential, for: user) }
        } catch {
            guard FailureCode(of: error) != .refused, !error.leftRequestUnsent else {
                keystore.discard(pending.key)
                throw error
            }
            try pending.keep()
            throw (error as? any CodedError).map(UMFAFailure.registrationUnknown) ?? error
        }
        try pending.keep()
        return success(token, credential, keystore.confirm(pending.key))
    }

    /// Only this user's own keys are considered, whatever the server allows.
    package func prepareLogin(with id: String? = nil, in keystore: Keystore) throws -> (
        ceremony: Ceremony, key: SigningKey
    ) {
        let own = try keys(in: keystore).filter { id == nil || $0.id == id }
        guard !own.isEmpty else { throw notEnrolled }
        let ceremony = try Ceremony(request: server.requestOptions(for: user), at: server.origin)
        guard let key = try authenticator.prepare(ceremony, in: keystore).first(where: own.contains) else {
            throw notEnrolled
        }
        return (ceremony, key)
    }

    package func commit(_ login: (ceremony: Ceremony, key: SigningKey), in keystore: Keystore) throws -> Success {
        let credential = try authenticator.get(login.ceremony, with: login.key, in: keystore)
        let token = try logging(.login, with: login.key, in: keystore) { try server.verify(credential, for: user) }
        return success(token, credential, keystore.confirm(login.key))
    }

    private func logging(
        _ action: HistoryEvent.Action, with key: SigningKey, in keystore: Keystore, _ send: () throws -> String?
    ) throws
        -> String?
    {
        do {
            let token = try send()
            keystore.log(key.event(action))
            return token
        } catch {
            keystore.log(key.event(action, failure: FailureCode(of: error)))
            throw error
        }
    }

    private func success(_ token: String?, _ credential: JSONObject, _ key: SigningKey) -> Success {
        Success(key: key, token: token ?? credential.jsonText, tokenType: token == nil ? "credential" : "jwt")
    }
}
