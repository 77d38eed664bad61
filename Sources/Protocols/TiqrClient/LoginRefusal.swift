import HTTPTransport
import TiqrProtocol

/// How a tester has spoiled a login on purpose. Its outcome then says nothing about the secret.
package enum Sabotage: Sendable, Equatable {
    case wrongResponse
    case omitted(field: String)
    case set(field: String)

    init?(sendsWrongResponse: Bool, wire: Wire) {
        if sendsWrongResponse {
            self = .wrongResponse
        } else if let field = ["operation", "sessionKey", "userId", "response"].first(where: wire.alters) {
            self = wire.omittedFields.contains(field) ? .omitted(field: field) : .set(field: field)
        } else {
            return nil
        }
    }
}

/// A login that the server did not accept, with what is known of the reason.
package struct LoginRefusal: Sendable {
    package enum Suspect: Sendable, Equatable {
        case sabotage(Sabotage)
        /// The secret has stepped back, or would have if the keystore could be written.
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
    /// Whether the keystore could be told.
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

    /// Whether the server judged the response itself, which a wrong PIN spoils too.
    var isAboutResponse: Bool {
        if case .invalidResponse = meaning { sabotage == nil } else { countsAgainstSecret }
    }

    /// A wrong PIN looks like a wrong secret, and eduID's bare refusal has other causes too. Neither outweighs a proof.
    var countsAgainstSecret: Bool {
        guard sabotage == nil else { return false }
        return switch meaning {
        case .invalidResponse: !(login.identity.hasPIN && login.identity.record.isProved)
        case .refused(message: nil): !login.identity.record.isProved
        default: false
        }
    }
}
