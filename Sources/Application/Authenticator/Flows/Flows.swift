import Encodings
import HTTPTransport
import Keystore
import POSIX
import SigningKeys
import TiqrClient
import TiqrProtocol

/// What one run's flows work with. Each flow is an extension of it, or is made from it.
package struct Flows: Sendable {
    package let access: KeystoreAccess
    package let http: any Transport
    package var attendance: Attendance
    package var wire: Wire
    package var unlockOptions: UnlockOptions = UnlockOptions()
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
        TiqrClient(keystore: keystore, http: http, wire: wire, now: now)
    }

    package func link(among links: [TiqrLink]) throws -> Step<TiqrLink> {
        try .pick(
            from: links, shownAs: .link(links), canAsk: attendance.canAsk, otherwise: SourceError.severalFit(links))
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
