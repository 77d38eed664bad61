import SafeText

struct KeyHint {
    let key: DisplayText
    let meaning: DisplayText
    var isEnabled: Bool = true

    init(_ key: DisplayText, _ meaning: DisplayText, isEnabled: Bool = true) {
        self.key = key
        self.meaning = meaning
        self.isEnabled = isEnabled
    }

    init(_ extra: ExtraKey) { self.init("\(String(extra.key))", extra.meaning) }
}

extension App {
    /// What the footer shows.
    var keysAtHand: [KeyHint] {
        switch dialog {
        case nil where list.isFiltering: [KeyHint("Enter", "keep the filter"), KeyHint("Esc", "clear it")]
        case nil:
            KeyBinding.all.compactMap { binding in
                binding.short.map { KeyHint(binding.name, $0, isEnabled: !binding.needsEntry || list.selected != nil) }
            }
        case .working: [KeyHint("Esc", "cancel")]
        case .question where isHoldingQuestionBack: []
        case .question(let question):
            [KeyHint(ExtraKey(key: "y", meaning: question.verb, run: question.yes))] + question.others.map(KeyHint.init)
                + [question.wayOut]
        case .field(let field):
            [KeyHint("Enter", "go on")] + (field.completesPaths ? [KeyHint("Tab", "complete the path")] : []) + [
                KeyHint("Esc", field.canClose ? "cancel" : "quit")
            ]
        case .menu: [KeyHint("j k", "move"), KeyHint("Enter", "choose"), KeyHint("Esc", "back")]
        case .message(let message):
            (message.action.map { [KeyHint("Enter", $0.label)] } ?? [])
                + message.others.map(KeyHint.init)
                + (message.canClose ? [KeyHint("Esc", "back")] : [])
                + [KeyHint("q", "quit")]
        }
    }
}

extension Confirmation {
    fileprivate var wayOut: KeyHint {
        if others.contains(where: { $0.key == "n" }) { return KeyHint("Esc", "cancel") }
        return KeyHint(loss == nil ? "any other key" : "n", "no")
    }
}
