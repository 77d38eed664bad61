import HTTPTransport
import TiqrProtocol

/// A login that the server did not accept, with what is known of the reason.
package struct LoginRefusal: Sendable {
    package enum Suspect: Sendable, Equatable {
        case sabotage(Sabotage)
        /// The secret is probably not the server's, and the account has another. `isNextInLine`: the next login uses it.
        case secret(next: Identity, isNextInLine: Bool)
        case cutLink
        /// Servers compute `QA` and `S512` in more than one way.
        case suite
        case pin
    }

    package let meaning: ServerReply
    package let reply: HTTPResponse
    package let login: PreparedLogin
    let sabotage: Sabotage?
    /// Whether the refusal was written to the keystore.
    var isNoted: Bool = false

    /// Whether the response may have been judged wrong, with an attempt still left.
    package var mayBeTriedAgain: Bool {
        switch meaning {
        case .invalidResponse(let attemptsLeft): attemptsLeft != 0
        case .refused: true
        default: false
        }
    }

    /// Nil if nothing points to one cause.
    package var suspect: Suspect? {
        guard mayBeTriedAgain else { return nil }
        if let sabotage { return .sabotage(sabotage) }
        if countsAgainstSecret, let next = login.promisingRival {
            return .secret(next: next, isNextInLine: isNoted && next.id == login.fallback?.id)
        }
        guard case .invalidResponse = meaning else { return nil }
        if login.hasShortChallenge { return .cutLink }
        if login.suite.questionFormat == .alphanumeric || login.suite.sessionLength == 512 { return .suite }
        return login.identity.hasPIN ? .pin : nil
    }

    /// Another secret of the account, which is tried only if the user says so.
    package var untriedRival: Identity? {
        mayBeTriedAgain && sabotage == nil && !countsAgainstSecret ? login.promisingRival : nil
    }

    /// Whether the server found the response wrong, be it through the secret or the PIN.
    var isAboutResponse: Bool {
        if case .invalidResponse = meaning { sabotage == nil } else { countsAgainstSecret }
    }

    /// Whether the account's next secret should be tried first from now on. A secret that has worked keeps its place
    /// if the cause may be another: a wrong PIN, or a refusal without a reason, as eduID gives.
    var countsAgainstSecret: Bool {
        guard sabotage == nil else { return false }
        return switch meaning {
        case .invalidResponse: !(login.identity.hasPIN && login.identity.record.isProved)
        case .refused(message: nil): !login.identity.record.isProved
        default: false
        }
    }
}
