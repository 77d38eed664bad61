import Agent
import Flows
import Inventory
import Keystore
import POSIX
import Unlocking

/// What can be said about the keystore without asking for anything.
package struct KeystoreStatus {
    package let path: String
    /// Nil if there is none.
    package let file: KeystoreFile?
    package let cachedUntil: Timestamp?
    package let agentProcess: Int?
    package let isOpenedByFile: Bool
    /// Nil while it is locked.
    package let inventory: Inventory?

    package init(_ flows: Flows) throws {
        let access = flows.access
        path = try access.path
        file = try KeystoreFile.open(path)
        cachedUntil = access.unlockedUntil
        agentProcess = Agent().process
        isOpenedByFile = access.hasCredentialFiles
        var keystore: Keystore?
        do { keystore = try flows.keystoreWithoutAsking() } catch AccessError.lockedDuringCheck {}
        inventory = try keystore.map(Inventory.init)
    }

    package var notBackedUp: [InventoryEntry]? { inventory?.entries.filter { $0.note.backedUpAt == nil } }

    package var keyFileCount: Int? { file?.slots.count { $0.kind == .keyFile } }
}
