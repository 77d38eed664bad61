import CodeSources
import Consent
import Encodings
import HTTPTransport
import Inventory
import Keystore
import POSIX
import SigningKeys
import TiqrClient
import TiqrProtocol
import Unlocking

/// What one run's flows work with. Each flow is an extension of it, or is made from it.
package struct Flows: Sendable {
    package let access: KeystoreAccess
    package let http: any Transport
    package var attendance: Attendance
    package var wire: Wire
    package var tampering: Tampering = Tampering()
    package var unlockOptions: UnlockOptions = UnlockOptions()
    package private(set) var opened: Keystore?
    package private(set) var proven: ProvenKeystore?
    /// Set for a command that promises to change nothing. It then migrates, mends and syncs nothing either.
    package var isPassive: Bool = false
    package var syncsByItself: Bool = true
    package var now: @Sendable () -> Timestamp = { .now }

    package init(
        access: KeystoreAccess, http: any Transport, attendance: Attendance, wire: Wire = Wire()
    ) {
        self.access = access
        self.http = http
        self.attendance = attendance
        self.wire = wire
    }

    func client(for keystore: Keystore) -> TiqrClient {
        TiqrClient(keystore: keystore, http: tampering.wrapping(http), wire: wire, now: now)
    }

    /// The one link to act on. Where that takes opening the keystore, it gives flows that go on with it open.
    package func link(in delivery: Delivery) throws -> Step<(link: TiqrLink, flows: Flows)> {
        try unspent(in: delivery).then { unspent, flows in
            try Step.pick(
                from: unspent.links, shownAs: .link(unspent.links), canAsk: attendance.canAsk,
                otherwise: SourceError.severalFit(unspent.links)
            ).then { .done(($0, flows)) }
        }
    }

    /// Without the codes that have been answered, if it is a delivery in which those are passed over.
    package func unspent(in delivery: Delivery) throws -> Step<(delivery: Delivery, flows: Flows)> {
        guard delivery.arrival.passesOverSpentCodes else { return .done((delivery, self)) }
        return try existingKeystore().then { keystore in
            let spent = keystore?.spent(among: delivery.links) ?? []
            var unspent = delivery
            unspent.codes.removeAll { $0.link.map(spent.contains) == true }
            guard !unspent.codes.isEmpty else { throw SourceError.onlySpentCodes }
            return .done((unspent, using(keystore)))
        }
    }

    /// The same flows, for a caller that has the keystore open already.
    package func using(_ keystore: Keystore?) -> Flows {
        var flows = self
        flows.opened = keystore
        return flows
    }

    /// The same flows, for several changes in a row by someone who has just shown a credential.
    package func trusting(_ keystore: ProvenKeystore) -> Flows {
        var flows = using(keystore.keystore)
        flows.proven = keystore
        return flows
    }

    /// The entry that an id, a name or a user identifier means.
    package func entry(_ reference: String, in inventory: Inventory) throws -> Step<InventoryEntry> {
        let fitting = try inventory.matching(reference)
        return try .pick(
            from: fitting, shownAs: .entry(fitting), canAsk: attendance.canAsk,
            otherwise: InventoryError.severalFit(fitting))
    }

    /// The key to sign with. Only several users are a choice.
    package func key(among keys: [SigningKey], of user: String?, named reference: String?) throws -> Step<SigningKey> {
        let fitting = keys.filter { $0.fits(user: user, reference: reference) }.firstOfEachUser
        guard !fitting.isEmpty else { throw KeyError.noKeyFits(user: user, reference: reference) }
        return try .pick(
            from: fitting, shownAs: .key(fitting), canAsk: attendance.canAsk,
            otherwise: KeyError.severalUsersFit(fitting))
    }
}
