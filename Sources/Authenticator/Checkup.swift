import Desktop
import Keystore
import Support

/// What `doctor` finds. It changes nothing.
package struct Checkup {
    package struct Finding {
        package enum Verdict: String {
            case ok
            /// Worth knowing, but nothing is lost.
            case warning
            case damaged
        }

        package let subject: DisplayText
        package let verdict: Verdict
        package let detail: DisplayText

        package var json: JSONObject {
            ["name": subject.description, "status": verdict.rawValue, "detail": detail.description]
        }
    }

    package private(set) var findings: [Finding] = []
    /// Set if the keystore is damaged or cannot be opened.
    package private(set) var failure: Failure?

    /// `unlock` gives the keystore, or throws `locked` if it cannot be asked for.
    package init(_ vault: Vault, unlock: () throws -> Keystore?) throws {
        do { try examineKeystore(vault, unlock: unlock) } catch let error as Failure where error.code.exitStatus == 8 {
            add("Keystore", .damaged, error.message)
            failure = error
        }
        if failure == nil, findings.contains(where: { $0.verdict == .damaged }) {
            failure = Failure(
                .keystoreDamaged, "\(vault.path) is damaged",
                hint: "keep this file; back up what still opens, and restore that and older backups into a new keystore"
            )
        }
        expect(
            KeystoreFile.isCacheAvailable, "Unlock cache", "the kernel keyring works",
            else: "the kernel keyring is blocked, so unlock cannot work")
        expect(
            PictureReader.helperPath != nil, "Pictures", "tiqr-scan is installed",
            else: "tiqr-scan is missing, so only links work; install tiqr-client again")
        do { add("Clipboard", .ok, "read with \(try Clipboard().toolName)") } catch {
            add("Clipboard", .warning, "\(Failure(error).message); \(Failure(error).hint)")
        }
        expect(
            Screen.method != nil, "Screen", "captured with \(Screen.method ?? "")",
            else: "--screen needs a desktop session with xdg-desktop-portal, grim or maim")
    }

    private mutating func examineKeystore(_ vault: Vault, unlock: () throws -> Keystore?) throws {
        guard let file = try KeystoreFile.open(vault.path) else {
            return add("Keystore", .warning, "there is none at \(vault.path); tiqr-client enroll creates it")
        }
        let exposed = ([vault.path] + vault.keyFiles).filter(Files.isOpenToOthers)
        expect(exposed.isEmpty, "Permissions", "private", else: "others have access: chmod 600 \(exposed.first ?? "")")
        let slots = try file.damagedSlotCount()
        expect(slots == 0, "Slots", "\(file.slots.count) whole", else: "\(slots) corrupt", .damaged)
        do { try unlock().map { try examineRecords(of: $0) } } catch let error as Failure where error.code == .locked {
            add("Records", .warning, "not checked, because the keystore is locked")
        }
        try file.checkStructure()
        add("Keystore", .ok, "\(vault.path) is well formed")
    }

    private mutating func examineRecords(of keystore: Keystore) throws {
        let inventory = try Inventory(keystore)
        let (whole, damaged) = (inventory.entries.count, inventory.damaged)
        expect(damaged == 0, "Records", "all \(whole) open", else: "\(whole) open, \(damaged) damaged", .damaged)
        let unindexed = try keystore.read { try $0.unindexedCount() }
        expect(unindexed == 0, "Index", "complete", else: "it misses \(unindexed); rekey rebuilds it", .damaged)
        let unconfirmed = inventory.entries.count { !$0.record.isConfirmed }
        expect(unconfirmed == 0, "Enrolments", "all confirmed", else: "\(unconfirmed) unconfirmed; a login will tell")
        let unsaved = inventory.entries.count { $0.note.backedUpAt == nil }
        expect(
            unsaved == 0, "Backup", "nothing is missing", else: "\(unsaved) in no backup; run tiqr-client backup FILE")
    }

    private mutating func expect(
        _ holds: Bool, _ subject: DisplayText, _ good: DisplayText, else bad: DisplayText,
        _ verdict: Finding.Verdict = .warning
    ) {
        add(subject, holds ? .ok : verdict, holds ? good : bad)
    }

    private mutating func add(_ subject: DisplayText, _ verdict: Finding.Verdict, _ detail: DisplayText) {
        findings.append(Finding(subject: subject, verdict: verdict, detail: detail))
    }
}
