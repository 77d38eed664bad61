import CodeSources
import Consent
import Cryptography
import Encodings
import Flows
import POSIX
import SafeText
import Unlocking

extension App {
    func handleInDialog(_ input: Input) {
        switch (dialog, input) {
        case (_, .paste(let text)) where !isUnlocked && keepUntilUnlocked(text): break
        case (.field(let field), _): handle(input, in: field)
        case (.question(let question), .character("q")) where question.loss != nil: break
        case (_, .character("q")): quit()
        case (.working(let job), .escape):
            job.cancellation.cancel()
            guard !job.changesThings else { return }
            dialog = nil
            job.failed(Cancelled())
        // A paste can hold its own end mark, so what follows it at once is dropped too.
        case (.question, .paste): hasUnseenQuestion = true
        case (.question(let question), .character("y")): close(then: question.yes)
        case (.question(let question), _):
            let key = input.scalar == "N" ? "n" : input.scalar
            if let other = question.others.first(where: { $0.key == key }) { return close(then: other.run) }
            guard question.loss == nil || input == .escape || key == "n" else { return }
            show(question.loss ?? ConsentError.declined)
        case (.menu, .paste(let line)), (.message, .paste(let line)): if isUnlocked { take(CodeSource(typed: line)) }
        case (.menu(let menu), .pick(let index)) where index == menu.cursor.index: handleInDialog(.enter)
        case (.menu(let menu), .enter): if !menu.items.isEmpty { close(then: menu.items[menu.cursor.index].run) }
        case (.menu, .escape): if isUnlocked { dialog = nil } else { quit() }
        case (.menu(let menu), _): menu.cursor.move(by: input, count: menu.items.count)
        case (.message(let message), .enter): close(then: message.action?.run ?? {})
        case (.message(let message), .escape), (.message(let message), .character("?")):
            if message.canClose { dialog = nil }
        case (.message(var message), .down), (.message(var message), .character("j")):
            message.linesScrolled = min(message.linesScrolled + 1, message.facts.count + message.paragraphs.count)
            dialog = .message(message)
        case (.message(var message), .up), (.message(var message), .character("k")):
            message.linesScrolled = max(0, message.linesScrolled - 1)
            dialog = .message(message)
        case (.message(let message), .character(let key)):
            if let other = message.others.first(where: { $0.key == key }) { close(then: other.run) }
        default: break
        }
    }

    /// - Parameter content: What the field starts with.
    @discardableResult
    func ask(
        _ title: DisplayText, label: DisplayText, explanation: [DisplayText] = [], content: String = "",
        then: @escaping (String) -> Void
    ) -> Field {
        let field = Field(title, label: label, explanation: explanation, isSecret: false) {
            then($0.read { String(lossy: $0) })
        }
        field.edit(with: .paste(content))
        dialog = .field(field)
        return field
    }

    /// Asks twice, since a typo in a new passphrase or PIN locks a person out.
    func askNewSecret(
        _ role: SecretRole, for request: SecretRequest, title: DisplayText, explanation: [DisplayText],
        then: @escaping (SecretBytes) -> Void
    ) {
        func present(_ label: DisplayText, submit: @escaping (SecretBytes) -> Void) {
            let field = Field(title, label: label, explanation: explanation, isSecret: true, submit: submit)
            field.canClose = isUnlocked
            dialog = .field(field)
        }
        func startAgain(because notice: Notice) {
            askNewSecret(role, for: request, title: title, explanation: explanation, then: then)
            self.notice = notice
        }
        present("New \(role.noun)") { first in
            do { try request.check(new: first) } catch { return startAgain(because: Notice(error)) }
            present("Repeat the \(role.noun)") { second in
                guard !first.matches(second) else { return then(first) }
                startAgain(because: Notice(style: .bad, text: "The two entries differ. Try again."))
            }
        }
    }

    private func handle(_ input: Input, in field: Field) {
        switch input {
        case .enter where field.content == nil && field.suggestions != nil:
            field.suggestions.map { close(then: $0.items[$0.cursor.index].run) }
        case .up, .down, .pick: field.suggestions.map { $0.cursor.move(by: input, count: $0.items.count) }
        case .enter:
            if let content = field.content {
                close { field.submit(content) }
            } else if let other = field.submitEmpty {
                close(then: other)
            }
        case .escape: if field.canClose { show(Cancelled()) } else { quit() }
        default: field.edit(with: input)
        }
    }

    private func close(then action: () -> Void) {
        dialog = nil
        notice = nil
        action()
    }
}
