import Flows
import HTTPTransport
import Inventory
import SafeText
import SigningKeys
import TiqrClient
import TiqrProtocol

extension Activity {
    package var title: DisplayText {
        switch self {
        case .openingKeystore: "Opening the keystore"
        case .unlocking: "Unlocking"
        case .askingKeyring: "Asking the keyring"
        case .askingDevice: "Looking for devices"
        case .runningCommand: "Running the passphrase command"
        case .waitingForTouch: "Touch the security key"
        case .waitingForTwoTouches: "Touch the security key, twice"
        case .savingSlot: "Saving"
        case .sealing: "Sealing"
        case .creatingKeystore: "Creating the keystore"
        case .findingIdentity: "Looking for the identity"
        case .fetchingMetadata: "Contacting the server"
        case .enrolling: "Enrolling"
        case .loggingIn: "Logging in"
        case .computingResponse: "Computing the response"
        case .switchingSecret: "Switching"
        case .syncing: "Syncing"
        case .recovering: "Recovering"
        case .backingUp: "Backing up"
        case .openingBackup: "Opening the backup"
        case .restoring: "Restoring"
        case .removing: "Removing"
        }
    }
}

extension Choice {
    package var question: DisplayText {
        switch self {
        case .link: "Which code?"
        case .identity: "Log in as which?"
        case .entry, .key: "Which one?"
        case .firstWay: "How do you want to unlock it?"
        }
    }

    /// For each option, one line that tells it from the others.
    package var titles: [DisplayText] {
        switch self {
        case .link(let links): links.map(\.choiceTitle)
        case .identity(let entries): entries.map(\.loginTitle)
        case .entry(let entries): entries.map(\.choiceTitle)
        case .key(let keys): keys.map(\.choiceTitle)
        case .firstWay(let ways): ways.map { "\($0.title): \($0.protection)" }
        }
    }
}

extension TiqrLink {
    /// It gives away no one-time value.
    var choiceTitle: DisplayText {
        switch self {
        case .enrollment(let enrollment):
            return (try? WebURL(enrollment.metadataURL)).map { "enrol at \($0.shownHost)" }
                ?? "enrol at a malformed address"
        case .authentication(let login):
            let service = DisplayText.brief(login.serviceSpellings.first?.description ?? "")
            return login.userSpellings.first.map { "log in at \(service) as \(DisplayText.brief($0.description))" }
                ?? "log in at \(service)"
        }
    }
}

extension Identity {
    var choiceTitle: DisplayText { "\(DisplayText.brief(knownUser)) at \(place) (\(DisplayText.brief(name)))" }
}

extension InventoryEntry {
    var choiceTitle: DisplayText { "\(id) (\(told(apart: .brief(identity?.knownUser ?? user))) at \(place), \(state))" }

    fileprivate var loginTitle: DisplayText { told(apart: identity?.choiceTitle ?? "") }
}

extension SigningKey {
    var choiceTitle: DisplayText { "\(id) (\(DisplayText.brief(user)))" }
}
