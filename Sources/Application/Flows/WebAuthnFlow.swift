import Consent
import JSONCoding
import Keystore
import WebAuthn

/// WebAuthn's two ceremonies, with their questions. The caller takes the credential to the server.
package struct WebAuthnFlow {
    let flows: Flows
    let frontEnd: any BlockingFrontEnd
    private let assumesVerified: Bool

    package init(assumesVerified: Bool, flows: Flows, frontEnd: any BlockingFrontEnd) {
        self.assumesVerified = assumesVerified
        self.flows = flows
        self.frontEnd = frontEnd
    }

    /// A missing keystore is created only after the user has agreed.
    package func create(_ options: CreationOptions) throws -> JSONObject {
        let existing = try frontEnd.run(flows.existingKeystore())
        let authenticator = WebAuthnAuthenticator(isUserVerified: isUserVerified(by: existing))
        try authenticator.prepare(options, in: existing)
        try approve(.webAuthn(.create, options.ceremony, user: options.userName))
        let keystore = try existing ?? frontEnd.run(flows.keystoreCreatingIfMissing())
        let (credential, pending) = try authenticator.create(options, in: keystore)
        keystore.log(pending.key.event(.enroll))
        return credential
    }

    /// - Parameter reference: The id or name of the key to sign with.
    package func get(_ ceremony: Ceremony, user: String?, key reference: String?) throws -> JSONObject {
        let keystore = try frontEnd.run(flows.requiredKeystore())
        let authenticator = WebAuthnAuthenticator(isUserVerified: isUserVerified(by: keystore))
        let fitting = try authenticator.prepare(ceremony, in: keystore)
        let key = try frontEnd.run(flows.key(among: fitting, of: user, named: reference))
        try approve(.webAuthn(.logIn, ceremony, user: key.user))
        let credential = try authenticator.get(ceremony, with: key, in: keystore)
        keystore.log(key.event(.login))
        return credential
    }

    func isUserVerified(by keystore: Keystore?) -> Bool {
        assumesVerified || flows.access.verifiesUser(openedAs: keystore)
    }

    func approve(_ question: Question) throws {
        try frontEnd.run(flows.attendance.approval(of: question, under: .unlessUnattended))
    }
}
