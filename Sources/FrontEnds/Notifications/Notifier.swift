import Consent
import Cryptography
import Desktop
import Flows
import Keystore
import POSIX
import SafeText
import Session
import Wording

/// Shows one flow's steps as notifications, and asks for secrets with pinentry.
final class Notifier {
    /// The step can be shown only in a terminal.
    struct NeedsTerminal: Error {}

    private enum Button: String {
        case approve
        case deny
        /// A click on the body. It never approves.
        case `default`
    }

    /// Why the response is shown instead of sent.
    private(set) var causeOfOfflineResponse: (any Error)?
    private let service: NotificationService
    private let offer: Offer
    /// What went wrong since the last dialog. The next one says so.
    private var remark: DisplayText?

    init(_ service: NotificationService, for offer: Offer) {
        self.service = service
        self.offer = offer
    }

    private var millisecondsLeft: Int { offer.millisecondsLeft ?? DesktopLogins.usualLifetimeSeconds * 1000 }

    /// Rounded up.
    private var secondsLeft: Int { (millisecondsLeft + 999) / 1000 }

    func run<Outcome>(_ first: Step<Outcome>) throws -> Outcome {
        var step = first
        while true {
            switch step {
            case .done(let outcome): return outcome
            case .work(let activity, let work): step = try perform(activity, work)
            case .choose: throw NeedsTerminal()
            case .ask(let question, let yes, _):
                try ask(question)
                step = try yes()
            case .mention(_, let next): step = try next()
            case .enter(let request, let take): step = try take(secret(for: request))
            case .warn(let caution, let next):
                remark = caution.explanation.message.asSentence
                step = try next()
            case .setback(let error, let ways):
                // Which of the account's secrets to try is a choice.
                if ways[.otherSecret] != nil, TerminalProgram.mayOpen { throw NeedsTerminal() }
                if ways[.offline] != nil { causeOfOfflineResponse = error }
                remark = Explanation(error).message.asSentence
                // Another try asks for the PIN, so it waits for the user.
                guard let next = ways[.offline] ?? ways[.tryAgain] else { throw error }
                step = try next()
            }
        }
    }

    private func perform<Next>(_ activity: Activity, _ work: (Cancellation) throws -> Next) throws -> Next {
        let reminder =
            activity == .waitingForTouch ? try? service.show(.init(summary: activity.title.description, body: "")) : nil
        defer { reminder.map(service.close) }
        // A login that has been approved is not withdrawn any more.
        return try work(activity.changesThings ? Cancellation() : offer.interruption)
    }

    /// Returns only after Approve.
    private func ask(_ question: Question) throws {
        guard let brief = question.brief else { throw NeedsTerminal() }
        var content = NotificationService.Content(
            summary: brief.question.description,
            body: brief.facts.map { "\($0.label): \($0.value)" }.joined(separator: "\n"))
        // GNOME gives the keyboard's focus to the first button when the pointer enters the notification.
        let buttons: [(Button, DisplayText)] =
            [(.deny, "Deny"), (.approve, "Approve")]
            + (TerminalProgram.mayOpen ? [(.default, "Show in a terminal")] : [])
        content.actions = buttons.map { ($0.rawValue, $1.description) }
        guard millisecondsLeft > 0 else { throw ConsentError.expired }
        content.seconds = secondsLeft
        let ending = try service.ending(
            of: service.show(content), within: millisecondsLeft, cancellation: offer.withdrawal)
        switch ending {
        case .action(key: Button.approve.rawValue): return
        case .action(key: Button.default.rawValue) where TerminalProgram.mayOpen: throw NeedsTerminal()
        case .expired: throw ConsentError.expired
        default: throw ConsentError.declined
        }
    }

    private func secret(for request: SecretRequest) throws -> SecretBytes {
        guard let (description, prompt) = request.dialogWords, var dialog = try? Pinentry() else {
            throw NeedsTerminal()
        }
        dialog.description = description.description
        dialog.prompt = prompt.description
        dialog.error = remark?.description
        remark = nil
        guard millisecondsLeft > 0 else { throw ConsentError.expired }
        let secret: SecretBytes
        do { secret = try dialog.secret(seconds: secondsLeft, cancellation: offer.interruption) } catch DesktopError
            .noPinentry
        {
            throw NeedsTerminal()
        }
        // Sent as a PIN, nothing would only cost one of the server's attempts.
        if secret.count == 0, case .pin = request { throw Cancelled() }
        return secret
    }
}

extension SecretRequest {
    /// Nil for what a login never needs.
    fileprivate var dialogWords: (description: DisplayText, prompt: DisplayText)? {
        switch self {
        case .passphrase(let path, _, let isRecoveryCode):
            (
                "A Tiqr code is waiting. Unlock \(path) to see which login it is.",
                isRecoveryCode ? "Recovery code:" : "Passphrase:"
            )
        case .slotPIN(let device, _):
            (
                "A Tiqr code is waiting. Unlock the keystore to see which login it is.",
                device == .tpm ? "TPM PIN:" : "Security key PIN:"
            )
        case .pin(let identity): ("Log in at \(identity.host) as \(identity.briefUserTitle).", "PIN:")
        default: nil
        }
    }
}
