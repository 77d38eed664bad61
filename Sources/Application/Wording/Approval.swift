import Consent
import Inventory
import Keystore
import SafeText
import TiqrClient

/// One line of a description.
package struct Fact: Sendable, Equatable {
    package let label: DisplayText
    package let value: DisplayText
    /// Whether the decision rests on it, as it does on a host.
    package let isKey: Bool

    package init(_ label: DisplayText, _ value: DisplayText, isKey: Bool = false) {
        self.isKey = isKey
        self.label = label
        self.value = value
    }
}

/// What a person has to see before saying yes. Every front end shows the same facts.
package struct Approval: Sendable, Equatable {
    package var question: DisplayText
    package var facts: [Fact]
    /// What the step is for. A very small window may leave it out.
    package var purpose: DisplayText?
    package var warnings: [DisplayText]

    package var remarks: [DisplayText] { (purpose.map { [$0] } ?? []) + warnings }

    package init(_ question: DisplayText, facts: [Fact] = [], warnings: [DisplayText] = []) {
        self.question = question
        self.facts = facts
        self.warnings = warnings
    }
}

extension Question {
    package var approval: Approval {
        switch self {
        case .contact(let url):
            Approval(
                "Contact this server to enrol?", facts: [Fact("Server", "\(url.shownHost)", isKey: true)],
                warnings: ["Step 1 of 2 asks the server which account this is for. It uses up the enrolment code."])
        case .enroll(let enrollment, let hasPIN): enrollment.approval(hasPIN: hasPIN)
        case .enrollWithoutPIN:
            Approval(
                "Go on without a PIN?",
                warnings: ["The stored identity has a PIN. Answer n to give the new one a PIN too."])
        case .logIn(let login, let assurance): Approval("Approve this login?", facts: login.facts).adding(assurance)
        case .logInAndChangePIN(let login, let assurance):
            Approval(
                "Approve this login, and change the PIN?", facts: login.facts,
                warnings: ["The new PIN counts once the server accepts this login."]
            ).adding(assurance)
        case .showResponse(let login, let assurance):
            Approval("Show the response for this login?", facts: login.facts).adding(assurance)
        case .recover(let trouble, let path):
            Approval(
                "Recover it from its safety copy?", facts: [Fact("Keystore", "\(path)")],
                warnings: [trouble.words.asSentence, "Recovering deletes nothing."])
        case .renewSlot(let slot):
            Approval(
                "Renew this way to unlock now?", facts: [Fact("From version 0.1", slot.title)],
                warnings: [
                    "Until it is renewed or used, an old copy of the keystore with its old passphrase still opens this one."
                ])
        case .remove(let entry, forever: false):
            Approval(
                "Remove it?", facts: entry.factsForRemoval,
                warnings: ["The server is not told. You can undo this for \(Transaction.daysToRecover) days."])
        case .remove(let entry, _):
            Approval(
                "Remove it for good?", facts: entry.factsForRemoval,
                warnings: [
                    "The server is not told. Without a backup or another way in, you are locked out of this account."
                ])
        case .removeTwin(let entry):
            Approval(
                "Remove the older identity of this name?", facts: entry.factsForRemoval,
                warnings: [
                    "The service has given this enrolment another user id. Say yes only if it no longer lists the older token."
                ])
        case .useFilesSecrets(let conflicts):
            Approval(
                "Use the file's secrets?", facts: Fact.sample(of: conflicts, limit: 10) { Fact($0.title, $0.dates) },
                warnings: ["A server usually has the newer secret. The other is kept until a login shows which."]
                    + conflicts.filter(\.dropsPIN).map(\.lossOfPIN.asSentence))
        case .rekey(let slots):
            Approval(
                "Change the key?",
                facts: slots.map { Fact("Stops working", $0.title) })
        case .useBackupsSecret(let conflict, let remaining):
            Approval(
                remaining == 0 ? "Use the backup's secret?" : "Use the backup's secret? (\(remaining) more to go)",
                facts: [
                    Fact("Identity", conflict.title),
                    Fact("In the backup", "enrolled \(conflict.incoming.enrolledAt?.words ?? "on an unknown date")"),
                    Fact("Here", "enrolled \(conflict.stored.enrolledAt?.words ?? "on an unknown date")"),
                ],
                warnings: [conflict.likelyHolder] + (conflict.dropsPIN ? [conflict.lossOfPIN.asSentence] : []))
        case .startOver(let path):
            Approval(
                "Start over from this backup?", facts: [Fact("Keystore", "\(path)")],
                warnings: ["It is renamed, not deleted. The new one has only what the backup holds."])
        case .keepRecoveryCode(let code):
            Approval(
                "Have you written it down?", facts: [Fact("Recovery code", "\(code.printed)")],
                warnings: [RecoveryCode.advice])
        case .removeSlot(let slot): Approval("Remove this way to unlock?", facts: [Fact("Stops working", slot.title)])
        case .uaf(let action, let origin, let appID, let isOriginUnchecked):
            Approval(
                action.question, facts: [Fact("Origin", "\(origin)"), Fact("AppID", "\(appID)")] + action.facts,
                warnings: isOriginUnchecked ? ["The origin is only what the caller claims."] : [])
        case .actOnUAFStatus(let status, let appID):
            Approval(
                "Act on this status? It may delete the key.",
                facts: [Fact("AppID", "\(appID)"), Fact("Status", "\(status.number)")])
        case .webAuthn(let action, let ceremony, let user):
            Approval(
                action.question,
                facts: [
                    Fact("Origin", "\(ceremony.origin.text)"), Fact("RP ID", "\(ceremony.relyingPartyID)"),
                    Fact("User", "\(user)"),
                ])
        case .unenroll(let origin, let user):
            Approval(
                "Unenrol?", facts: [Fact("Origin", "\(origin)"), Fact("User", "\(user)")],
                warnings: ["The server is not told."])
        }
    }
}

extension Question {
    /// For a notification. The host is in the question, and nothing that a link says is shown, since desktops make addresses clickable.
    package var brief: Approval? {
        switch self {
        case .logIn(let login, let assurance):
            Approval("Log in at \(login.identity.host)?", facts: login.briefFacts).adding(assurance)
        case .showResponse(let login, let assurance):
            Approval("Show the response for \(login.identity.host)?", facts: login.briefFacts).adding(assurance)
        default: nil
        }
    }
}

extension InventoryEntry {
    fileprivate var factsForRemoval: [Fact] {
        let date = record.enrolledAt?.words ?? "unknown"
        return [
            Fact("Name", "\(name)"), Fact("User", identity?.userTitle ?? "\(user)"), Fact("Host", place),
            Fact("Enrolled", distinction?.age.map { "\(date) (\($0))" } ?? date), Fact("ID", "\(id)"),
        ]
    }
}

extension PreparedEnrollment {
    fileprivate func approval(hasPIN: Bool) -> Approval {
        var approval = Approval(existing.isEmpty ? "Enrol?" : "Replace the stored identity?", facts: facts)
        if hasPIN { approval.facts.append(Fact("PIN", "set")) }
        approval.purpose = "Step 2 of 2 makes a secret and sends it to the server. After a no, you need a new code."
        if isNewServerForKnownService {
            approval.warnings.append(
                "Another server already uses this service identifier here. Its identities are not touched.")
        }
        if !existing.isEmpty {
            approval.warnings.append(
                "This identity is already enrolled. Its old secret is kept until a login with the new one works.")
        }
        if !hasPIN, existing.contains(where: \.hasPIN) {
            approval.warnings.append("The stored identity has a PIN, but the new one has none yet.")
        }
        return approval
    }

    private var facts: [Fact] {
        var facts = [
            Fact("Service", .titled(metadata.serviceName, metadata.service)),
            Fact("User", .titled(metadata.userName, metadata.user)),
        ]
        if linkURL.origin != metadataURL.origin { facts.append(Fact("Link leads to", "\(linkURL.shownHost)")) }
        facts += [
            Fact("Offered by", "\(metadataURL.shownHost)"),
            Fact("Secret goes to", "\(enrollmentURL.shownHost)", isKey: true),
            Fact("Logins go to", "\(loginURL.shownHost)"),
        ]
        if let logoURL, ![metadataURL.origin, loginURL.origin].contains(logoURL.origin) {
            facts.append(Fact("Logo is at", "\(logoURL.shownHost)"))
        }
        return facts
    }
}

extension PreparedLogin {
    fileprivate var facts: [Fact] {
        storedFacts
            + (challenge.label.map { [Fact("Link says", "\(DisplayText(untrusted: $0, limit: 60)) (unverified)")] }
                ?? [])
    }

    fileprivate var briefFacts: [Fact] {
        [Fact("Service", .brief(identity.name)), Fact("User", identity.briefUserTitle)] + origin
    }

    private var origin: [Fact] {
        identity.metadataOrigin == identity.loginOrigin ? [] : [Fact("Enrolled from", "\(identity.metadataOrigin)")]
    }

    private var storedFacts: [Fact] {
        var facts = [
            Fact("Host", "\(identity.host)", isKey: true), Fact("Service", identity.serviceTitle),
            Fact("User", identity.userTitle),
        ]
        if identity.name != identity.serviceName { facts.insert(Fact("Name", .brief(identity.name)), at: 1) }
        return facts + origin
    }
}

extension Question.UAFAction {
    fileprivate var question: DisplayText {
        switch self {
        case .register: "Register a key?"
        case .logIn: "Approve this login?"
        case .confirm: "Confirm this transaction?"
        case .delete: "Delete these keys?"
        }
    }

    fileprivate var facts: [Fact] {
        switch self {
        case .register(let user), .logIn(let user): [Fact("User", "\(user)")]
        case .confirm(let transaction, let user): [Fact("User", "\(user)"), Fact("Transaction", "\(transaction)")]
        case .delete(let keys): keys.map { Fact("Key of", "\($0.user)") }
        }
    }
}

extension Question.WebAuthnAction {
    fileprivate var question: DisplayText {
        switch self {
        case .create: "Make a credential?"
        case .enroll: "Enrol?"
        case .logIn: "Approve this login?"
        }
    }
}

extension Fact {
    /// The first few, and how many more there are.
    static func sample<Element>(of all: [Element], limit: Int, _ describe: (Element) -> Fact) -> [Fact] {
        all.prefix(limit).map(describe) + (all.count > limit ? [Fact("", "and \(all.count - limit) more")] : [])
    }
}
