import Failures
import MessageBus

package enum KeyringError: CodedError, Equatable {
    case noLibrary
    case noBus
    case noService
    case noDefaultKeyring
    /// It would take a prompt, and none was allowed.
    case locked
    /// A desktop that cannot show the prompt reports the same.
    case promptDismissed
    case noAnswer(toPrompt: Bool)
    case itemGone
    /// The keyring gives back something other than what it was given.
    case notStoredWhole
    /// The name and text of the service's error, which are outside data. Both are empty for a reply of the wrong form.
    case failed(name: String, text: String)

    static let malformedReply: KeyringError = .failed(name: "", text: "")

    package var code: FailureCode { self == .noLibrary ? .helperMissing : .locked }

    /// Runs calls on the bus, and says what a failure of theirs means for the keyring.
    static func translating<Result>(_ calls: () throws -> Result) throws -> Result {
        do { return try calls() } catch let error as BusError {
            switch error {
            case .noLibrary: throw noLibrary
            case .noBus, .disconnected: throw noBus
            case .timedOut: throw noAnswer(toPrompt: false)
            case .unsendable: throw Fault("a keyring item's id or label cannot be sent over D-Bus")
            case .failed(let name, let text): throw KeyringError(name: name, text: text)
            }
        }
    }

    private init(name: String, text: String) {
        switch name {
        case "org.freedesktop.DBus.Error.ServiceUnknown", "org.freedesktop.DBus.Error.NameHasNoOwner":
            self = .noService
        case "org.freedesktop.DBus.Error.NoReply", "org.freedesktop.DBus.Error.TimedOut":
            self = .noAnswer(toPrompt: false)
        case "org.freedesktop.Secret.Error.IsLocked": self = .locked
        default: self = .failed(name: name, text: text)
        }
    }
}
