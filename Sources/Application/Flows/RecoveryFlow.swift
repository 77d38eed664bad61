import Inventory
import Keystore
import POSIX

/// Bringing back what the safety copy, a copy that was set aside or a sync tool's conflict copy has and the keystore lacks.
package struct RecoveryFlow: Sendable {
    package struct Outcome: Sendable {
        package let keystore: Keystore
        package fileprivate(set) var isRebuilt: Bool = false
        /// Where the damaged keystore is now.
        package fileprivate(set) var damagedFile: String?
        package fileprivate(set) var changes: [Merge.Change] = []
        package fileprivate(set) var merged: [String] = []
        /// Copies that did not open. They stay as they are.
        package fileprivate(set) var unopened: [String] = []
    }

    private let flows: Flows

    package init(flows: Flows) { self.flows = flows }

    package func start() -> Step<Outcome> {
        .work(.openingKeystore) { _ in
            let inspection = Inspection(of: try flows.access.path, isPassive: true).withCopiesSetAside
            guard inspection.base == nil else { return try rebuild(inspection) }
            guard let file = try inspection.file.get() else { throw KeystoreError.noSafetyCopy(path: inspection.path) }
            let isSound = try (try? file.checkStructure()) != nil && file.damagedSlotCount() == 0
            if !isSound, let damaged = inspection.asDamaged { return try rebuild(damaged) }
            return try flows.unlock(file, for: .use).then { keystore in
                .work(.recovering) { _ in try mend(keystore, inspection) }
            }
        }
    }

    private func mend(_ opened: Keystore, _ inspection: Inspection) throws -> Step<Outcome> {
        let isWhole = try? opened.read { try $0.all().damaged == 0 && $0.unindexedCount() == 0 }
        if isWhole != true, let damaged = inspection.asDamaged,
            let copy = try damaged.base.flatMap(opened.open(sideFile:))
        {
            return try replace(damaged, by: copy)
        }
        return try mergeCopies(into: Outcome(keystore: opened.forChanging()))
    }

    /// The copy is opened first, so that nothing is moved for someone who cannot open it.
    private func rebuild(_ inspection: Inspection) throws -> Step<Outcome> {
        guard let file = try inspection.base.flatMap({ try KeystoreFile.open($0, isPassive: true) }) else {
            throw KeystoreError.noSafetyCopy(path: inspection.path)
        }
        return try flows.unlock(file, for: .use).then { copy in
            .work(.recovering) { _ in try replace(inspection, by: copy) }
        }
    }

    private func replace(_ inspection: Inspection, by copy: Keystore) throws -> Step<Outcome> {
        let (keystore, kept) = try copy.rebuild(inspection)
        var outcome = Outcome(keystore: keystore, isRebuilt: true)
        outcome.damagedFile = inspection.trouble == .damaged ? kept : nil
        outcome.changes = try Inventory(keystore).entries.map { Merge.Change(record: $0.record, kind: .added) }
        return try mergeCopies(into: outcome)
    }

    private func mergeCopies(into outcome: Outcome) throws -> Step<Outcome> {
        let files = SideFiles(of: outcome.keystore.path)
        outcome.keystore.setSafetyCopyAsideIfAhead()
        return try merge((files.others + files.conflictCopies)[...], into: outcome, files)
    }

    private func merge(_ copies: ArraySlice<String>, into outcome: Outcome, _ files: SideFiles) throws -> Step<Outcome>
    {
        guard let path = copies.first else { return .done(outcome) }
        @Sendable func proceed(with copy: Keystore?) throws -> Step<Outcome> {
            var outcome = outcome
            if let content = try? copy?.salvage() {
                let isWhole = (try? copy?.read { try $0.all().damaged }) == 0
                outcome.changes += try outcome.keystore.absorb(content)
                outcome.merged.append(path)
                if isWhole, files.setAside.contains(path) { SideFiles.delete(path) }
            } else if Files.exists(path), !files.damaged.contains(path) {
                outcome.unopened.append(path)
            }
            return try merge(copies.dropFirst(), into: outcome, files)
        }
        if let copy = try? outcome.keystore.open(sideFile: path) { return try proceed(with: copy) }
        guard flows.attendance.asksAboutSlips, !files.damaged.contains(path),
            let file = try? KeystoreFile.open(path, isPassive: true),
            file.slots.contains(where: \.kind.isTyped)
        else { return try proceed(with: nil) }
        return .asking(.passphraseOfCopy(path: path), then: .recovering) { typed, _ in
            try proceed(with: typed.count == 0 ? nil : file.unlock(with: [Passphrase(typed)]))
        }
    }
}
