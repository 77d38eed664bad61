import Encodings
import POSIX

/// Keeping a second keystore beside the first, with the same secrets and slots.
extension Keystore {
    /// Best effort: the change itself has been committed, and the next run catches up.
    ///
    /// - Parameter settingAside: Whether a copy that has what the keystore lacks makes room. Otherwise it is left as it is.
    func updateSafetyCopy(settingAside: Bool) {
        let files = SideFiles(of: path)
        guard !file.isPassive, master.header.format > 1 else { return }
        // No process can change the keystore during this read, so none brings the copy to another state.
        try? read { records in
            guard !catchUp(files.safetyCopy, with: records) else { return }
            try Files.withLockIfPossible(onFolder: Files.folder(of: files.safetyCopy), milliseconds: 2000) {
                try replaceSafetyCopy(among: files, by: records, settingAside: settingAside)
            }
        }
    }

    /// Has the side files lose what was revoked. Each keeps only the secrets that the keystore lacks, under the keystore's
    /// present slots, and goes if there are none.
    ///
    /// - Parameter before: The keystore as it was opened before the change.
    func revokeSideFiles(openedBy before: Keystore) {
        for side in SideFiles(of: path).others {
            guard let old = try? before.open(sideFile: side), let content = try? old.salvage() else { continue }
            let lacking = try? read { records in
                try content.records.filter { theirs in
                    try !theirs.isErased
                        && records.anyRecord(id: theirs.id).map { $0.versions.life < theirs.versions.life } ?? true
                }
            }
            guard let ids = lacking.map({ Set($0.map(\.id)) }) else { continue }
            if !ids.isEmpty {
                let rewritten: Void? = try? publishSibling(at: SideFiles(of: path).newName(.aside)) { records in
                    try content.visitAll { if ids.contains($0.id) { try records.put($0, secret: $1) } }
                }
                guard rewritten != nil else { continue }
            }
            SideFiles.delete(side)
        }
    }

    /// The files beside the keystore that are not under its present key, and so may open in a way that has been revoked.
    package var copiesUnderOtherKeys: [String] {
        let files = SideFiles(of: path)
        return (files.others + files.conflictCopies).filter {
            (try? CopyMark(at: $0))?.header.keyID != master.header.keyID
        }
    }

    /// Copies only the records that have changed. False if that is not enough.
    private func catchUp(_ copyPath: String, with records: Transaction) -> Bool {
        let log = ChangeLog(database: records.database, header: records.master.header)
        let isDone = try? Connection(path: copyPath).transaction(for: .noting) { database in
            let copyLog = ChangeLog(database: database, header: try KeystoreFile.header(in: database))
            guard copyLog.header == log.header, case .records(let ids) = try log.distance(from: copyLog.latest),
                let latest = try log.latest
            else { return false }
            let copy = Transaction(database: database, master: records.master)
            for id in ids { try records.visit(id: id) { try copy.put($0, secret: $1) } }
            if !ids.isEmpty { try copyLog.add(latest) }
            return true
        }
        return isDone == true
    }

    private func replaceSafetyCopy(among files: SideFiles, by records: Transaction, settingAside: Bool) throws {
        let path = files.safetyCopy
        let log = ChangeLog(database: records.database, header: records.master.header)
        if Files.exists(path) {
            let copy = try? CopyMark(at: path)
            let isAhead = try copy?.hasRecords != false && log.distance(from: copy?.revision) == .unrelated
            guard !isAhead || settingAside || copy == nil else { return }
            try records.database.checkStructure()
            // A copy also stays if a record that it has whole no longer opens here.
            if try isAhead || records.hasDamagedRecord() {
                try files.keep(path, as: .aside)
            } else {
                SideFiles.delete(path)
            }
        }
        try records.database.serialized().withUnsafeBytes { try Files.publishPrecious($0, at: path) }
    }
}

/// What can be told of a copy without any key.
struct CopyMark {
    let header: KeystoreHeader
    let revision: Revision?
    let hasRecords: Bool

    /// Going on with that file's slots could bring back a passphrase that has been changed.
    func hasLaterSlots(than file: KeystoreFile) -> Bool {
        header.id == file.header.id && header.generation > file.header.generation
    }

    init(at path: String) throws {
        (header, revision, hasRecords) = try Connection(path: path).transaction(for: .reading) { database in
            let header = try KeystoreFile.header(in: database)
            let hasRecords = try database.integer("SELECT 1 FROM records LIMIT 1") == 1
            return (header, try ChangeLog(database: database, header: header).latest, hasRecords)
        }
    }
}

extension Transaction {
    /// Quicker than opening the records, since it reads none of them.
    fileprivate func hasDamagedRecord() throws -> Bool {
        try database.rows("SELECT id, kind, sealed FROM records") { row in
            try database.scratch.lend(count: row.blob(2).count) {
                try master.open(envelope: row.blob(2), id: row.text(0), kind: row.text(1), into: $0) == nil
            }
        }.contains(true)
    }
}
