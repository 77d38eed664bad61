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
    package let trouble: Inspection.Trouble?
    /// Those that `recover` would merge, besides the safety copy.
    package let otherCopies: [String]
    /// Nil without a sync folder, and while it is locked.
    package let sync: SyncSettings?
    package let isOpenedByFile: Bool
    /// Nil while it is locked.
    package let inventory: Inventory?

    package init(_ flows: Flows) throws {
        let access = flows.access
        path = try access.path
        let inspection = Inspection(of: path, isPassive: true)
        file = try inspection.file.get()
        trouble = inspection.trouble
        otherCopies = SideFiles(of: path).conflictCopies + SideFiles(of: path).setAside
        cachedUntil = access.unlockedUntil
        agentProcess = Agent().process
        isOpenedByFile = access.hasCredentialFiles
        var keystore: Keystore?
        do { keystore = try flows.keystoreWithoutAsking() } catch AccessError.lockedDuringCheck {}
        inventory = try keystore.map { try Inventory($0) }
        sync = try keystore.flatMap(SyncSettings.init(of:))
    }

    package var notBackedUp: [InventoryEntry]? { inventory?.entries.filter { $0.note.backedUpAt == nil } }

    package var keyFileCount: Int? { file?.slots.count { $0.kind == .keyFile } }
}
