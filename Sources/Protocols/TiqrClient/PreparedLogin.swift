import Keystore
import OCRA
import TiqrProtocol

/// A login that is ready to be approved. Nothing has been sent.
package struct PreparedLogin: Sendable {
    package let identity: Identity
    package let challenge: AuthenticationChallenge
    /// Whether the user named this very secret. Otherwise it is the one that is first in line when the login is sent.
    package var isNamed: Bool
    /// The account's next secret in line.
    package let fallback: Identity?
    let line: SecretLine
    let suite: OCRASuite
    let input: OCRAInput

    /// Checks that the identity can answer the challenge.
    init(_ challenge: AuthenticationChallenge, as identity: Identity, in line: SecretLine, isNamed: Bool) throws {
        self.identity = identity
        self.challenge = challenge
        self.isNamed = isNamed
        self.line = line
        fallback = line.records.first { $0.id != identity.id }.flatMap(Identity.init)
        do {
            suite = try OCRASuite(identity.suite)
            input = try challenge.input(for: suite)
        } catch let error as OCRAError { throw LoginError.linkDoesNotFit(suite: identity.suite, error) }
        guard !(hasShortChallenge && challenge.endsInChallenge) else {
            throw LoginError.linkCutShort(length: challenge.challenge.utf8.count, expected: suite.questionLength)
        }
    }

    /// The secret to advise if this one is refused. It is never one that the server has refused already.
    package var promisingRival: Identity? {
        line.records.first { $0.id != identity.id && !$0.standing.wasRefused }.flatMap(Identity.init)
    }

    var hasShortChallenge: Bool { challenge.challenge.utf8.count < suite.questionLength }

    /// The same login with the account's other secret, if it has one.
    package func withFallback() throws -> PreparedLogin? {
        try fallback.map { try PreparedLogin(challenge, as: $0, in: line, isNamed: true) }
    }
}
