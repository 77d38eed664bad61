import Failures
import POSIX
import SafeText

/// An error in words: what happened, and what to do next. It never quotes a secret or a one-time URL.
package struct Explanation: Sendable {
    package var message: DisplayText
    /// In the order in which they are to be said.
    package var remedies: [Remedy]

    package init(_ message: DisplayText, _ remedies: Remedy...) {
        self.message = message
        self.remedies = remedies
    }

    /// Takes any thrown error. One that has no words is a fault of ours.
    package init(_ error: any Error) {
        self =
            (error as? any Explainable)?.explanation
            ?? Fault("unexpected error: \(String(describing: error))").explanation
    }

    func adding(_ remedy: Remedy) -> Explanation {
        var copy = self
        if !remedies.contains(remedy) { copy.remedies.append(remedy) }
        return copy
    }

    func with(_ remedies: Remedy...) -> Explanation {
        var copy = self
        copy.remedies = remedies
        return copy
    }
}

/// What a person can do about an error. The named ones are those that each front end says in its own way.
package enum Remedy: Sendable, Equatable {
    /// The same everywhere.
    case advice(DisplayText)
    /// It takes an option or a command, whichever front end is running.
    case commandLine(DisplayText)
    case enrollFirst
    case restoreOrEnroll
    case seeList
    case chooseIdentity
    case confirmIdentity(id: String)
    /// The refused secret has stepped back behind this one.
    case nextSecret(id: String)
    case otherSecret(id: String)
    case givePIN
    /// From the safety copy.
    case recover
    case undoRemoval(id: String)

    case takeBackupsSecret
    case respondOffline
    case usePassphrase
    case giveSlotPIN
    /// Restore a backup beside a keystore that nobody can open.
    case startOver
}

package protocol Explainable: Error {
    var explanation: Explanation { get }
}

extension Fault: Explainable {
    package var explanation: Explanation { Explanation("\(detail)", .reportBug) }
}

extension Cancelled: Explainable {
    package var explanation: Explanation { Explanation("cancelled", .advice("run it again when you are ready")) }
}

extension Remedy {
    static let reportBug: Remedy = .advice("try again, and report a bug if it stays")
    static let tellOperator: Remedy = .advice("tell the server's operator")
}

extension DisplayText {
    /// Short enough that a server's text cannot push the host off the screen.
    package static func brief(_ text: String) -> DisplayText { DisplayText(untrusted: text, limit: 64) }

    /// The first few of a list.
    static func sample<Element>(of all: [Element], separator: DisplayText = ", ", _ describe: (Element) -> DisplayText)
        -> DisplayText
    {
        let shown = all.prefix(5).map(describe)
        return (shown + (all.count > shown.count ? ["..."] : [])).joined(separator: separator)
    }
}
