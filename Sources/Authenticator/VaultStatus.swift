import Keystore
import Support

/// What can be said about the keystore without asking for anything.
package struct VaultStatus {
    private let path: String
    private let file: KeystoreFile?
    private var cachedUntil: Timestamp?
    /// Nil while it is locked.
    package private(set) var keystore: Keystore?
    package private(set) var inventory: Inventory?

    package init(_ vault: Vault) throws {
        path = vault.path
        file = try KeystoreFile.open(vault.path)
        let cached = try file?.unlockFromCache()
        cachedUntil = cached?.until
        keystore = cached?.keystore
        if vault.hasCredentialFiles, case .open(let opened) = try vault.access() { keystore = opened }
        inventory = try keystore.map(Inventory.init)
    }

    package var notBackedUp: [Entry]? { inventory?.entries.filter { $0.note.backedUpAt == nil } }

    package var json: JSONObject {
        [
            "keystore": path, "exists": file != nil, "locked": file != nil && keystore == nil,
            "cachedUntil": cachedUntil?.rfc3339, "hasPassphrase": file?.has(.passphrase), "keyFiles": keyFileCount,
            "entries": inventory?.entries.count, "damaged": inventory?.damaged, "notBackedUp": notBackedUp?.map(\.json),
        ]
    }

    package var facts: [Approval.Fact] {
        var facts = [Approval.Fact("Keystore", "\(path)")]
        guard let file else { return facts + [.init("State", "not created yet; tiqr-client enroll creates it")] }
        let keys: [DisplayText] =
            (file.has(.passphrase) ? ["a passphrase"] : [])
            + (file.has(.keyFile) ? ["\(keyFileCount ?? 0, "key file", "key files")"] : [])
        facts.append(.init("Opens with", keys.joined(separator: " or ")))
        guard let inventory, let notBackedUp else {
            return facts + [.init("State", "locked; run tiqr-client unlock to see what is not backed up")]
        }
        facts.append(.init("State", cachedUntil.map { "unlocked until \($0.local)" } ?? "opened by the given file"))
        facts.append(.init("Identities", "\(inventory.entries.count)"))
        if inventory.damaged > 0 { facts.append(.init("Damaged", "\(inventory.damaged); see tiqr-client doctor")) }
        guard !notBackedUp.isEmpty else { return facts + [.init("Backup", "every identity is in a backup")] }
        facts.append(.init("Backup", "\(notBackedUp.count) not backed up; run tiqr-client backup FILE"))
        facts += notBackedUp.prefix(20).map {
            .init("", "\(DisplayText.brief($0.name)) (\(DisplayText.brief($0.user)))")
        }
        return facts + (notBackedUp.count > 20 ? [.init("", "and \(notBackedUp.count - 20) more")] : [])
    }

    private var keyFileCount: Int? { file?.slots.count { $0.kind == .keyFile } }
}
