import Consent
import Inventory
import Keystore

/// Bringing the identities of a backup or an import into a keystore, and asking what that takes.
package struct MergeFlow: Sendable {
    /// What happens where the keystore has another secret for the same account.
    package enum Conflicts: Sendable {
        case leave
        case replace
        case takeNewer
        case askAboutEach
    }

    private let conflicts: Conflicts
    private let mayDropPINs: Bool
    private let attendance: Attendance

    /// - Parameter mayDropPINs: Whether the user has said in advance that an identity may lose its PIN.
    package init(_ conflicts: Conflicts, mayDropPINs: Bool = false, flows: Flows) {
        self.conflicts = conflicts
        self.mayDropPINs = mayDropPINs
        attendance = flows.attendance
    }

    package func start(_ file: some RecordFile, into keystore: Keystore) -> Step<Merge> {
        let merge: Merging = { takes in .work(.restoring) { _ in .done(try keystore.merge(file, taking: takes)) } }
        guard conflicts != .leave else { return merge { _ in false } }
        return .work(.openingBackup) { _ in
            let found = try keystore.replacements(by: file)
            return switch conflicts {
            case .askAboutEach: ask(about: found[...], taken: [], merge)
            case .takeNewer: try take(found.filter(\.isIncomingNewer), isWorthAsking: false, merge)
            case .replace, .leave:
                // A script is stopped only for going back to an older secret.
                try take(
                    found,
                    isWorthAsking: file.isBackup && found.contains { $0.isStepBackInTime || attendance.isAttended },
                    merge)
            }
        }
    }

    private typealias Merging = @Sendable (@escaping Merge.Rule) -> Step<Merge>

    private func take(_ chosen: [Conflict], isWorthAsking: Bool, _ merge: @escaping Merging) throws -> Step<Merge> {
        let losingPINs = mayDropPINs ? [] : chosen.filter(\.dropsPIN)
        guard attendance.asksAboutSlips, isWorthAsking || !losingPINs.isEmpty else {
            guard losingPINs.isEmpty else { throw PINError.lostByMerging(losingPINs) }
            return merge(Self.rule(taking: chosen))
        }
        return .ask(.useFilesSecrets(chosen), yes: { merge(Self.rule(taking: chosen)) })
    }

    /// Nothing is written until the last one has been answered.
    private func ask(about open: ArraySlice<Conflict>, taken: [Conflict], _ merge: @escaping Merging) -> Step<Merge> {
        guard let conflict = open.first else { return merge(Self.rule(taking: taken)) }
        let rest = open.dropFirst()
        var others: [Answer: Step<Merge>.Next] = [.no: { ask(about: rest, taken: taken, merge) }]
        if !rest.isEmpty {
            // Those that would lose a PIN are still asked about.
            let newer = open.filter(\.isIncomingNewer)
            others[.newerForAll] = {
                ask(about: newer.filter(\.dropsPIN)[...], taken: taken + newer.filter { !$0.dropsPIN }, merge)
            }
        }
        return .ask(
            .useBackupsSecret(conflict, remaining: rest.count),
            yes: { ask(about: rest, taken: taken + [conflict], merge) }, others: others)
    }

    /// Only these are taken, and none that another process has given a PIN since they were found.
    private static func rule(taking chosen: [Conflict]) -> Merge.Rule {
        let dropsPIN = Dictionary(chosen.map { ($0.incoming.id, $0.dropsPIN) }) { first, _ in first }
        return { conflict in dropsPIN[conflict.incoming.id].map { $0 || !conflict.dropsPIN } ?? false }
    }
}
