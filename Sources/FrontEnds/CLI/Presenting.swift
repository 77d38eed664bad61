import Cryptography
import Flows
import Keystore
import POSIX
import SafeText
import Unlocking
import Wording

/// Shows a flow's steps as lines on the terminal.
extension Context: BlockingFrontEnd {
    @discardableResult
    func run<Outcome>(_ first: Step<Outcome>) throws -> Outcome {
        var step = first.whileOpen(offer)
        while true {
            switch step {
            case .done(let outcome):
                return outcome
            case .work(.openingKeystore, let work), .work(.runningCommand, let work):
                // It may be reading a passphrase from this terminal, which a sign of life would disturb.
                step = try work(Cancellation())
            case .work(let activity, let work):
                step = try console.showingProgress(activity.title) { try work(Cancellation()) }
            case .choose(let choice, let take):
                step = try take(terminal().choose(choice.question, from: choice.titles))
            case .ask(let question, let yes, let others):
                let isYes = try terminal().confirm(
                    question.approval, style: question.lossOnDeclining == nil ? .noByDefault : .noDefault)
                guard let next = isYes ? yes : others[.no] else {
                    throw question.lossOnDeclining ?? .declined
                }
                step = try next()
            case .mention(let question, let next):
                if question.mustBeShown || !(console.isQuiet || console.isJSON) {
                    console.say(console.messages.describe(question.approval))
                }
                step = try next()
            case .enter(let request, let take):
                step = try take(secret(for: request))
            case .warn(.wrongCredential(let error), let next):
                try terminal().say(Explanation(error).message.asSentence + " " + "Try again.")
                step = try next()
            case .warn(let caution, let next):
                console.warn(caution.explanation.line)
                step = try next()
            case .setback(let error, let ways):
                throw try failure(after: error, ways: ways)
            }
        }
    }

    /// A flow asks only where its attendance says that it can.
    private func terminal() throws -> Prompt {
        guard let prompt else { throw Cancelled() }
        return prompt
    }

    /// A command makes one attempt, so a way out is only pointed to, or made ready for the next run.
    private func failure<Outcome>(after error: any Error, ways: [Recovery: Step<Outcome>.Next]) throws -> any Error {
        guard !ways.isEmpty else { return error }
        var failure = Failure(error)
        if ways[.offline] != nil { failure.explanation.remedies.append(.respondOffline) }
        guard let switchSecret = ways[.otherSecret], !console.isJSON, !arguments.has(.yes), let prompt else {
            return failure
        }
        let exit = console.explained(failure)
        let question = Approval(
            "Try the other secret next time?", warnings: ["Say yes only if you are sure that the PIN was right."])
        if (try? prompt.confirm(question)) == true, case .work(_, let work) = try switchSecret() {
            _ = try work(Cancellation())
        }
        return exit
    }

    private func secret(for request: SecretRequest) throws -> SecretBytes {
        switch request {
        case .passphrase(_, let cacheWouldDo, let isRecoveryCode):
            let alternative: DisplayText =
                cacheWouldDo
                ? "pass --passphrase-file or --key-file, or run tiqr-client unlock first"
                : "pass --passphrase-file or --key-file"
            return try prompt(for: "the keystore is locked", or: alternative, code: .locked).secret(
                isRecoveryCode ? "Recovery code: " : "Keystore passphrase: ")
        case .newPassphrase: return try secret(.newPassphrase, from: .newPassphraseFile, new: request)
        case .wayThatStays(let kind):
            return try terminal().secret(
                kind == .recovery
                    ? "The recovery code, to show that you have it: " : "The passphrase, to show that you know it: ")
        case .slotPIN(let device, let canBeSkipped):
            let prompt = try prompt(for: "the security key needs its PIN", or: "pass --slot-pin-file")
            let name: DisplayText = device == .tpm ? "TPM PIN" : "Security key PIN"
            return try prompt.secret(canBeSkipped ? "\(name) (Enter for another way): " : "\(name): ")
        case .newSlotPIN(let mayBeShort):
            let prompt = try prompt(for: "a new PIN is needed", or: "pass --slot-pin-file, or --no-pin")
            prompt.say(SecretRequest.adviceOnTPMPIN(mayBeShort: mayBeShort))
            return try prompt.newSecret(SecretRole.pin.noun, for: request)
        case .firstPassphrase(let path):
            let prompt = try prompt(
                for: "a new keystore needs a passphrase",
                or: "pass --passphrase-file, or --key-file with a path for a new key", code: .locked)
            prompt.say(
                "Creating the keystore \(path)\nIf you forget its passphrase, only a recovery code or a backup gets you back in. tiqr-client setup offers both."
            )
            return try prompt.newSecret(SecretRole.passphrase.noun, for: request)
        case .pin: return try secret(.pin, from: .pinFile)
        case .enrollmentPIN: return try secret(.pin, from: .pinFile, new: request)
        case .changedPIN: return try secret(.pin, from: .newPINFile, new: request)
        case .newBackupPassphrase: return try secret(.backupPassphrase, from: .backupPassphraseFile, new: request)
        case .syncPassphrase: return try secret(.syncPassphrase, from: .backupPassphraseFile)
        case .newSyncPassphrase: return try secret(.syncPassphrase, from: .backupPassphraseFile, new: request)
        case .passphraseOfCopy(let path):
            return try terminal().secret("Passphrase of \(path) (Enter to pass it over): ")
        case .codeToRenew: return try terminal().secret("The recovery code (Enter for a new one): ")
        case .backupPassphrase: return try secret(.backupPassphrase, from: .backupPassphraseFile)
        }
    }
}
