import CodeSources
import Encodings
import Inventory
import Keystore
import POSIX
import SafeText
import TiqrClient
import TiqrProtocol

extension Identity {
    package var serviceTitle: DisplayText { .titled(serviceName, service) }
    package var userTitle: DisplayText { .titled(userName, user) }

    /// The host, and where it was enrolled from if that differs. Only the second tells an impostor from its victim.
    package var place: DisplayText {
        metadataOrigin == loginOrigin ? "\(host)" : "\(host), enrolled from \(metadataOrigin)"
    }

    /// The identifier, unless it is one that nobody knows as their own, as eduID's UUIDs are.
    package var knownUser: String { hasOpaqueUser ? userName : user.description }

    /// For a notification or a small dialog.
    package var briefUserTitle: DisplayText { hasOpaqueUser ? .brief(userName) : userTitle }

    private var hasOpaqueUser: Bool {
        user.description.utf8.count >= 32 && user.description.utf8.allSatisfy { $0.isHexDigit || $0.is("-") }
    }

    package func enrolledMessage(as user: String? = nil) -> DisplayText {
        "Enrolled \(DisplayText.brief(user ?? knownUser)) at \(DisplayText.brief(name))."
    }

    package func loggedInMessage(as user: String? = nil) -> DisplayText {
        "Logged in as \(DisplayText.brief(user ?? knownUser)) at \(DisplayText.brief(name))."
    }
}

extension InventoryEntry {
    package var place: DisplayText { identity?.place ?? "\(host)" }

    package var state: DisplayText { record.isConfirmed ? "active" : "unconfirmed" }

    package var lastUse: DisplayText { note.lastUsedAt?.words ?? "never" }

    /// Such as "newer, 3f2a9c1e-7..". It is empty unless another entry looks the same.
    package var marks: DisplayText {
        [distinction?.age, distinction?.user.map { "\($0)" }].compactMap { $0 }.joined(separator: ", ")
    }

    /// The marks come first, where a narrow window does not cut them off.
    package func told(apart title: DisplayText) -> DisplayText { marks.isEmpty ? title : "\(marks): \(title)" }

    /// Everything worth showing.
    package var facts: [Fact] {
        let own =
            identity.map { identity in
                [
                    Fact("Service", identity.serviceTitle), Fact("User", identity.userTitle),
                    Fact("Logs in at", "\(identity.authenticationURL)"),
                    Fact("Enrolled from", "\(identity.metadataOrigin)"),
                    Fact("Suite", "\(identity.suite)"), Fact("PIN", identity.hasPIN ? "yes" : "no"),
                ] + (identity.infoURL.map { [Fact("Information", "\($0)")] } ?? [])
            } ?? [
                Fact("Protocol", "\(serviceName)"), Fact("Site", "\(key?.details.site ?? "")"), Fact("User", "\(user)"),
            ]
        return [Fact("Name", "\(name)")] + own + [
            Fact("State", record.isConfirmed ? "active" : "unconfirmed: the next login will tell"),
            Fact("Enrolled", record.enrolledAt?.words ?? "unknown"),
            Fact("Last used", lastUse),
            Fact("Backed up", note.backedUpAt?.words ?? "no"), Fact("ID", "\(id)"),
        ]
    }
}

extension Distinction {
    var age: DisplayText? { isNewest.map { $0 ? "newer" : "older" } }
}

extension OpenedRecords {
    package func backedUpMessage(to path: String) -> DisplayText {
        .counted(
            records.count, one: "Backed up 1 identity to \(path).",
            many: "Backed up \(records.count) identities to \(path).")
    }
}

extension CodeWatcher {
    package var places: DisplayText {
        .all(watchedFolders.map { "\($0)" } + (watchesClipboard ? ["the clipboard"] : []))
    }
}

extension Timestamp {
    package var words: DisplayText { "\(local)" }
}

extension DisplayText {
    static func titled(_ name: String, _ identifier: Identifier) -> DisplayText {
        name.isSameBytes(as: identifier.description) ? brief(name) : "\(brief(name)) (\(brief(identifier.description)))"
    }
}
