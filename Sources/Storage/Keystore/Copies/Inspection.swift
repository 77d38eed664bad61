import Failures
import POSIX

/// What is at a keystore's path, held against its safety copy. It takes no key, and changes nothing.
package struct Inspection: Sendable {
    /// What the safety copy can mend.
    package enum Trouble: Sendable, Equatable {
        case missing
        case damaged
        /// An older copy or another keystore has been put in its place.
        case behind
    }

    package let path: String
    /// Nil if there is none.
    package let file: Result<KeystoreFile?, any Error>
    package private(set) var trouble: Trouble?
    /// The file from which the keystore would be rebuilt, if merging into it would not do.
    package private(set) var base: String?
    var isCopyCurrent: Bool = false

    /// - Parameter isPassive: Whether unlocking the file has to leave it as it is.
    package init(of path: String, isPassive: Bool = false) {
        let files = SideFiles(of: path)
        // The copy is read first. It is written second, so it cannot seem to be ahead of a keystore that is being changed.
        let copy = try? CopyMark(at: files.safetyCopy)
        self.path = path
        file = Result { try KeystoreFile.open(path, isPassive: isPassive) }
        do {
            guard let file = try file.get() else {
                noteLoss(.missing, copy, among: files)
                return
            }
            guard let copy else { return }
            let distance = try file.transaction(for: .reading) { database in
                try database.checkLength()
                return try ChangeLog(database: database, header: KeystoreFile.header(in: database)).distance(
                    from: copy.revision)
            }
            isCopyCurrent = distance == .records([])
            guard distance == .unrelated, copy.hasRecords else { return }
            trouble = .behind
            if copy.hasLaterSlots(than: file) { base = files.safetyCopy }
        } catch {
            if FailureCode(of: error) == .keystoreDamaged { noteLoss(.damaged, copy, among: files) }
        }
    }

    /// The same, but a copy that was set aside can be the base too.
    package var withCopiesSetAside: Inspection {
        guard base == nil, let file = try? file.get() else { return self }
        var thorough = self
        thorough.base = SideFiles(of: path).setAside.first {
            (try? CopyMark(at: $0))?.hasLaterSlots(than: file) == true
        }
        return thorough
    }

    /// For damage that shows only once the keystore is open. Nil if there is no copy to rebuild it from.
    package var asDamaged: Inspection? {
        var damaged = self
        damaged.noteLoss(.damaged, try? CopyMark(at: SideFiles(of: path).safetyCopy), among: SideFiles(of: path))
        return damaged.base == nil ? nil : damaged
    }

    private mutating func noteLoss(_ loss: Trouble, _ copy: CopyMark?, among files: SideFiles) {
        let own = copy?.hasRecords == true || (copy != nil && loss == .damaged) ? files.safetyCopy : nil
        base = own ?? files.others.first { (try? CopyMark(at: $0))?.hasRecords == true }
        trouble = base == nil ? nil : loss
    }
}

extension Keystore {
    /// What is due whenever the keystore has been opened: erasing old removals, and mending the safety copy.
    package func keepUp(after inspection: Inspection) {
        guard !file.isPassive else { return }
        if (try? read { try $0.overdueRemovals() })?.isEmpty == false {
            try? write(.duringLogin) { records in
                for id in try records.overdueRemovals() where try records.anyRecord(id: id)?.isRemoved == true {
                    try records.erase(id: id)
                }
                records.revokeOldCopies()
            }
        }
        if !inspection.isCopyCurrent, inspection.trouble == nil { updateSafetyCopy(settingAside: false) }
    }

    /// Puts a copy of this side file in the keystore's place, and opens that. What was there is kept, under the path returned.
    package func rebuild(_ inspection: Inspection) throws -> (keystore: Keystore, keptFile: String?) {
        let image = try read { records in
            try records.database.checkStructure()
            return try records.database.serialized()
        }
        let path = Files.resolved(inspection.path) ?? inspection.path
        let kind: SideFiles.Kind = inspection.trouble == .damaged ? .damaged : .aside
        let kept = try Files.exists(path) ? SideFiles(of: path).keep(path, as: kind) : nil
        try KeystoreFile.publish(image, at: path)
        guard let rebuilt = try KeystoreFile(path: inspection.path).unlock(as: self) else {
            throw KeystoreError.keysChanged
        }
        return (rebuilt, kept)
    }

    /// Another keystore, if this run's key or credentials open it. Opening it changes nothing in it.
    package func open(sideFile path: String) throws -> Keystore? {
        let side = try KeystoreFile(path: path, isPassive: true)
        let methods = proofs.filter(\.slot.kind.isPortable).map(\.method)
        return try side.unlock(as: self) ?? methods.lazy.compactMap { try? side.unlock(with: [$0]) }.first
    }

    /// A safety copy that has what the keystore lacks becomes one more copy to merge, and a new one takes its place.
    package func setSafetyCopyAsideIfAhead() {
        convertOldSlots()
        updateSafetyCopy(settingAside: true)
    }

    /// The same keystore, for one that was opened only to be examined.
    package func forChanging() throws -> Keystore {
        guard let keystore = try KeystoreFile(path: path).unlock(as: self) else { throw KeystoreError.keysChanged }
        return keystore
    }
}
