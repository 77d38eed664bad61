import Keystore
import SigningKeys
import UMFACore

/// UMFA's operations for one user at one server, with their questions.
package struct UMFAFlow {
    private let user: String
    private let server: any UMFAServer
    private let webAuthn: WebAuthnFlow

    package init(user: String, at server: any UMFAServer, over webAuthn: WebAuthnFlow) {
        self.user = user
        self.server = server
        self.webAuthn = webAuthn
    }

    package func enroll() throws -> UMFAOperations.Success {
        let keystore = try frontEnd.run(flows.keystoreCreatingIfMissing())
        let operations = operations(in: keystore)
        let options = try operations.prepareEnrollment(in: keystore)
        try webAuthn.approve(.webAuthn(.enroll, options.ceremony, user: options.userName))
        return try operations.commit(options, in: keystore)
    }

    package func logIn(keyID: String?) throws -> UMFAOperations.Success {
        let keystore = try frontEnd.run(flows.requiredKeystore())
        let operations = operations(in: keystore)
        let login = try operations.prepareLogin(with: keyID, in: keystore)
        try webAuthn.approve(.webAuthn(.logIn, login.ceremony, user: login.key.user))
        return try operations.commit(login, in: keystore)
    }

    /// Nil if the user is not enrolled. The server is not asked.
    package func enrolledKey() throws -> SigningKey? {
        let keystore = try frontEnd.run(flows.existingKeystore())
        return try operations(in: keystore).keys(in: keystore).first
    }

    /// Deletes the user's keys from the keystore, and returns them. The server is not told.
    package func unenroll() throws -> [SigningKey] {
        let keystore = try frontEnd.run(flows.requiredKeystore())
        let operations = operations(in: keystore)
        let keys = try operations.keys(in: keystore)
        guard let key = keys.first else { throw operations.notEnrolled }
        try webAuthn.approve(.unenroll(origin: server.origin.text, user: key.user))
        try keystore.remove(keys: keys)
        return keys
    }

    private var flows: Flows { webAuthn.flows }
    private var frontEnd: any BlockingFrontEnd { webAuthn.frontEnd }

    private func operations(in keystore: Keystore?) -> UMFAOperations {
        UMFAOperations(server: server, user: user, isUserVerified: webAuthn.isUserVerified(by: keystore))
    }
}
