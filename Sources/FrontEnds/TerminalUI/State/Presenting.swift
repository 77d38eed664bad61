import Consent
import Cryptography
import Failures
import Flows
import Inventory
import SafeText

/// Shows a flow's steps as dialogs.
extension App {
    /// - Parameter failed: Shows the error in the list by default.
    func present<Outcome>(
        _ first: @autoclosure () throws -> Step<Outcome>, then done: @escaping (Outcome) -> Void,
        failed: ((any Error) -> Void)? = nil
    ) {
        let fail = failed ?? { self.show($0) }
        func proceed(_ next: () throws -> Step<Outcome>) { present(try next(), then: done, failed: failed) }
        let step: Step<Outcome>
        do { step = try first() } catch { return fail(error) }
        switch step {
        case .done(let outcome):
            done(outcome)
        case .work(let activity, let work) where activity.changesThings:
            change(
                activity.title, work, keptWhileLocked: { .done(try $0.outcomeSoFar()) },
                then: { next in proceed { next } }, failed: fail)
        case .work(let activity, let work):
            run(activity.title, work, then: { next in proceed { next } }, failed: fail)
        case .choose(let choice, let take):
            let items: [Menu.Item] = choice.titles.enumerated().map { index, title in
                (title, "", { proceed { try take(index) } })
            }
            dialog = .menu(Menu(choice.question, items))
        case .ask(let question, let yes, let others):
            ask(question, yes: { proceed(yes) }, others: others.mapValues { next in { proceed(next) } })
        case .mention(_, let next):
            proceed(next)
        case .enter(let request, let take):
            ask(request) { secret in proceed { try take(secret) } }
        case .warn(let caution, let next):
            if case .wrongCredential(let error) = caution {
                notice = Notice(error)
            } else {
                notice = Notice(caution.explanation, style: .warning)
            }
            proceed(next)
        case .setback(let error, let ways):
            guard !ways.isEmpty else { return fail(error) }
            recover(from: error, ways.mapValues { next in { proceed(next) } })
        }
    }

    private func ask(_ question: Question, yes: @escaping () -> Void, others: [Answer: () -> Void]) {
        var confirmation = Confirmation(approval: question.approval, verb: question.verb, yes: yes)
        confirmation.others = Answer.allCases.compactMap { answer in others[answer].map(answer.key) }
        confirmation.loss = question.lossOnDeclining
        if case .logIn(let login, _) = question {
            list.select(id: login.identity.id)
            confirmation.logo = Logo(of: login.identity)
        }
        dialog = .question(confirmation)
    }

    private func ask(_ request: SecretRequest, then take: @escaping (SecretBytes) -> Void) {
        switch request {
        case .passphrase(let path, _, let isRecoveryCode):
            let name: DisplayText = isRecoveryCode ? "Recovery code" : isUnlocked ? "Keystore passphrase" : "Passphrase"
            let field = askToUnlock(name, explanation: isUnlocked ? [] : ["Unlock \(path)"], then: take)
            // `unlock` may have been run meanwhile, or a device plugged in.
            if !isUnlocked { field.submitEmpty = start }
        case .slotPIN(let device, let canBeSkipped):
            let field = askToUnlock(
                device == .tpm ? "TPM PIN" : "Security key PIN",
                explanation: canBeSkipped ? ["Enter alone leads to the passphrase or recovery code."] : [], then: take)
            if canBeSkipped { field.submitEmpty = { (try? SecretBytes([])).map(take) } }
        case .wayThatStays(let kind):
            askToUnlock(
                kind == .recovery ? "Recovery code" : "Keystore passphrase",
                explanation: ["Show that you have the way in that stays."], then: take)
        case .newPassphrase:
            askNewSecret(
                .newPassphrase, for: request, title: "Change the passphrase",
                explanation: ["If you forget it, only a recovery code or a backup gets you back in."], then: take)
        case .newSlotPIN(let mayBeShort):
            askNewSecret(
                .pin, for: request, title: "TPM",
                explanation: [SecretRequest.adviceOnTPMPIN(mayBeShort: mayBeShort)], then: take)
        case .firstPassphrase(let path):
            let explanation: [DisplayText] = [
                "tiqr-client approves Tiqr logins (SURFsecureID, eduID, privacyIDEA) as the phone app does.",
                "First choose a passphrase for the keystore that will hold your secrets. A recovery code, for when you forget it, comes next.",
                "The keystore will be \(path)",
            ]
            askNewSecret(.passphrase, for: request, title: "Welcome", explanation: explanation, then: take)
        case .pin(let identity):
            dialog = .field(
                Field(
                    "Log in", label: "PIN", explanation: ["\(identity.userTitle) at \(identity.host)"], isSecret: true,
                    submit: take))
        case .enrollmentPIN, .changedPIN:
            askNewSecret(
                .pin, for: request, title: "A PIN for this identity",
                explanation: ["You will type it at every login. Only the server can tell if it is right."], then: take)
        case .newBackupPassphrase:
            askNewSecret(
                .backupPassphrase, for: request, title: "Back up",
                explanation: ["The backup has a passphrase of its own. You need it to restore."], then: take)
        case .newSyncPassphrase:
            askNewSecret(
                .syncPassphrase, for: request, title: "Sync folder",
                explanation: ["You need it on each other machine, and to restore."], then: take)
        case .syncPassphrase: dialog = .field(Field("Sync folder", label: "Passphrase", isSecret: true, submit: take))
        case .passphraseOfCopy(let path):
            askToUnlock("Passphrase", explanation: ["Of \(path). Enter alone passes that copy over."], then: take)
                .submitEmpty = { (try? SecretBytes([])).map(take) }
        case .codeToRenew:
            askToUnlock("Recovery code", explanation: ["Enter alone leads to a new one."], then: take).submitEmpty = {
                (try? SecretBytes([])).map(take)
            }
        case .backupPassphrase:
            dialog = .field(Field("Restore", label: "Backup passphrase", isSecret: true, submit: take))
        }
    }

    @discardableResult
    private func askToUnlock(
        _ label: DisplayText, explanation: [DisplayText], then take: @escaping (SecretBytes) -> Void
    ) -> Field {
        let field = Field(
            isUnlocked ? "Confirm" : "Locked", label: label, explanation: explanation, isSecret: true, submit: take)
        field.canClose = isUnlocked
        dialog = .field(field)
        return field
    }

    /// Another try at a server costs an attempt, so that waits for a key. The other ways are taken at once.
    private func recover(from error: any Error, _ ways: [Recovery: () -> Void]) {
        guard FailureCode(of: error) == .invalidResponse, let tryAgain = ways[.tryAgain] else {
            notice = Notice(error)
            (ways[.offline] ?? ways[.tryAgain])?()
            return
        }
        var message = Message(title: "Wrong PIN", paragraphs: [Notice(error).text], action: ("try again", tryAgain))
        if let otherSecret = ways[.otherSecret] {
            message.paragraphs += [
                "", "If you are sure of the PIN, press s to try this account's other stored secret.",
            ]
            message.others = [Answer.otherSecret.key(otherSecret)]
        }
        dialog = .message(message)
    }
}

extension Question {
    /// What `y` does.
    fileprivate var verb: DisplayText {
        switch self {
        case .contact: "contact it"
        case .enroll(let enrollment, _): enrollment.existing.isEmpty ? "enrol" : "replace"
        case .recover: "recover"
        case .renewSlot: "renew it"
        case .showResponse: "show it"
        case .remove, .removeTwin, .removeSlot: "remove"
        case .keepRecoveryCode, .startOver, .enrollWithoutPIN: "go on"
        case .useBackupsSecret: "use the backup's"
        default: "approve"
        }
    }
}

extension Answer {
    fileprivate func key(_ run: @escaping () -> Void) -> ExtraKey {
        switch self {
        case .no: ExtraKey(key: "n", meaning: "no", run: run)
        case .offline: ExtraKey(key: "o", meaning: "offline response", run: run)
        case .otherSecret: ExtraKey(key: "s", meaning: "other secret", run: run)
        case .changePIN: ExtraKey(key: "P", meaning: "change the PIN", run: run)
        case .newerForAll: ExtraKey(key: "a", meaning: "the newer for all", run: run)
        case .setPIN: ExtraKey(key: "p", meaning: "set a PIN first", run: run)
        }
    }
}
