import Consent
import Keystore

/// All that a session knows of a code that waits for its question: fingerprints, and never a link.
package struct Ticket: Sendable, Codable {
    package struct Code: Sendable, Codable, Hashable {
        let link: String?
        let account: String?
    }

    /// A picture with more codes than this is known by its first ones.
    private static let mostCodes: Int = 8

    var codes: [Code]
    let passesOverSpentCodes: Bool
    /// Of the page that shows the code, if the extension has reported it.
    let origin: String?
    /// How long its question may take. Nil in a terminal, where it stays until it is answered.
    let seconds: Int?

    package init(_ delivery: Delivery, seconds: Int?) {
        codes = delivery.links.prefix(Self.mostCodes).map { Code(link: $0.fingerprint, account: $0.accountFingerprint) }
        passesOverSpentCodes = delivery.arrival.passesOverSpentCodes
        origin = delivery.arrival.page?.origin
        self.seconds = seconds
    }

    /// A page shows one code at a time, so a newer code for the same account means that this one is gone.
    ///
    /// A code from elsewhere may be a relay's, so it never takes the place of one whose page is known.
    func givesWay(to newer: Ticket) -> Bool {
        (origin == nil || origin == newer.origin)
            && !Set(codes.compactMap(\.account)).isDisjoint(with: newer.codes.compactMap(\.account))
    }
}

/// What a session tells the holder of a ticket.
package enum Ruling: Sendable, Codable, Equatable {
    /// It may be asked after this pause, which keeps a second click or key press from answering it.
    case turn(afterMilliseconds: Int)
    case replaced
    case askedAlready
    case spent
    case expired
    case locked
}

/// What the holder of a ticket tells the session when its question has left the screen.
package struct Farewell: Sendable {
    /// The fingerprints of the links that are used up now.
    package var spent: [String]
    /// For the code that has replaced this one, so that a passphrase is not asked for twice.
    package var key: RememberedKey?

    package init(spent: [String] = [], key: RememberedKey? = nil) {
        self.spent = spent
        self.key = key
    }
}

/// Puts questions in order: a `Session`, or the agent that hosts one.
package protocol OfferQueue: Sendable {
    typealias Listener = @Sendable (Ruling, _ inherited: RememberedKey?) -> Void

    /// - Parameter tell: Runs on any thread, and must not call the queue.
    /// - Returns: What the holder calls when it is done, whatever the ruling was.
    func submit(_ ticket: Ticket, tell: @escaping Listener) -> @Sendable (Farewell) -> Void
}
