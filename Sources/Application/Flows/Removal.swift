import Inventory
import Keystore
import TiqrClient

extension Flows {
    package func remove(_ entry: InventoryEntry, from keystore: Keystore, forever: Bool = false) throws -> Step<Void> {
        let removal = Step<Void>.work(.removing) { _ in .done(try keystore.remove(entry, forever: forever)) }
        return try attendance.asks(under: .unlessWaived)
            ? .ask(.remove(entry, forever: forever), yes: { removal }) : removal
    }

    package func removedEntry(_ reference: String, in keystore: Keystore) throws -> Step<InventoryEntry> {
        do { return try entry(reference, in: Inventory(keystore, where: \.isRemoved)) } catch InventoryError.nothingFits
        {
            throw InventoryError.nothingRemovedFits(reference: reference)
        }
    }

    /// The older identities that look like one that was just enrolled, each with what tells it from the others.
    package func twins(of identity: Identity, in keystore: Keystore) throws -> [InventoryEntry] {
        let twins = try client(for: keystore).twins(of: identity)
        return Array(Lookalikes.marked(([identity] + twins).map { InventoryEntry($0.record) }).dropFirst())
    }

    /// Asks about each in turn until the answer is no, and gives those that were removed.
    package func offerToRemove(twins: ArraySlice<InventoryEntry>, from keystore: Keystore) -> Step<[InventoryEntry]> {
        guard let twin = twins.first else { return .done([]) }
        let rest: Step<[InventoryEntry]>.Next = { offerToRemove(twins: twins.dropFirst(), from: keystore) }
        let removal = Step<[InventoryEntry]>.work(.removing) { _ in
            try keystore.remove(twin)
            return try rest().then { .done([twin] + $0) }
        }
        return .ask(.removeTwin(twin), yes: { removal }, others: [.no: { .done([]) }])
    }
}
