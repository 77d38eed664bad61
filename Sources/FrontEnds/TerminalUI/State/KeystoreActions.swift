import Desktop
import Encodings
import Flows
import Inventory
import Keystore
import POSIX

/// Renaming, removing and backups.
extension App {
    func rename() {
        guard let entry = list.selected, let keystore else { return }
        ask("Rename", label: "New name", content: entry.name) { name in
            self.change("Renaming") { _ in
                try keystore.rename(entry, to: name)
            } then: {
                self.succeed("Renamed to \($0.name).")
            }
        }
    }

    func remove() {
        guard let entry = list.selected, let keystore else { return }
        present(try flows.remove(entry, from: keystore)) {
            self.succeed("Removed \(entry.name).", hint: "U undoes it; remove the token in your account's settings too")
        }
    }

    func showRemoved() {
        guard let keystore else { return }
        run("Opening the keystore") { _ in
            try Inventory(keystore, where: \.isRemoved).entries
        } then: { removed in
            guard !removed.isEmpty else { return self.succeed("Nothing can be recovered.") }
            let latestFirst = removed.sorted {
                $0.record.versions.removedAt ?? .now > $1.record.versions.removedAt ?? .now
            }
            let items: [Menu.Item] = latestFirst.map { entry in
                (
                    "\(entry.name) (\(entry.told(apart: "\(entry.userName)")))",
                    entry.record.versions.removedAt?.words ?? "", { self.bringBack(entry) }
                )
            }
            self.dialog = .menu(Menu("Bring back which?", items))
        }
    }

    private func bringBack(_ entry: InventoryEntry) {
        guard let keystore else { return }
        change("Recovering") { _ in
            try keystore.bringBack(entry)
        } then: { entry in
            self.list.select(id: entry.id)
            self.succeed("\(entry.name) (\(entry.user)) is back.")
        }
    }

    func backUp() {
        present(try flows.using(keystore).provenKeystore()) { proven in
            let name = "~/tiqr-\(Timestamp.now.rfc3339.prefix(10)).backup"
            self.ask("Back up", label: "New file", content: name) {
                self.backUp(proven, to: TypedPath.expandingHome($0))
            }.completesPaths = true
        }
    }

    func restore() {
        chooseBackup(then: restore)
    }

    private func restore(_ sealed: Backup.Sealed) {
        guard let keystore else { return }
        let merging = MergeFlow(.askAboutEach, flows: flows)
        present(try RestoreFlow(sealed, flows: flows).restore(by: merging) { .done(keystore) }) { merge in
            self.succeed(merge.summary)
            // The list shows what is simply new.
            guard merge.changes.contains(where: { $0.kind != .added }) else { return }
            self.dialog = .message(Message(title: "What the backup changed", paragraphs: merge.changes.map(\.words)))
        }
    }

    func chooseBackup(then use: @escaping (Backup.Sealed) -> Void) {
        func open(_ path: String) { run("Reading the backup", { _ in try Backup.Sealed(path: path) }, then: use) }
        run("Looking for backups") { _ in
            UserFolders.newestFiles(where: Backup.isOne)
        } then: { backups in
            let field = self.ask(
                "Restore", label: "Backup file", explanation: ["Choose one, type its path, or drop it here."]
            ) { typed in
                let word = Files.exists(typed) ? typed : TypedPath.unquoted(typed)
                open(TypedPath.fromFileURL(word) ?? word)
            }
            field.completesPaths = true
            field.suggestions = Menu("", self.items(for: backups, open: open))
        }
    }

    private func backUp(_ proven: ProvenKeystore, to path: String) {
        present(try flows.backUp(proven, to: path)) { saved in
            self.succeed(
                saved.backedUpMessage(to: path),
                hint: saved.damaged > 0 ? "damaged records are not in it" : "keep it away from this machine")
        }
    }
}
