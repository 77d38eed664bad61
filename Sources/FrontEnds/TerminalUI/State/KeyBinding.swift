import Inventory
import SafeText
import Wording

/// One key of the main screen. This table drives input, the footer and the help screen.
struct KeyBinding: Sendable {
    let keys: [Input]
    let name: DisplayText
    /// Its word in the footer, if it is there.
    let short: DisplayText?
    let meaning: DisplayText
    let needsEntry: Bool
    let action: @Sendable (App) -> Void

    private init(
        _ key: Unicode.Scalar, also other: Input? = nil, short: DisplayText? = nil, _ meaning: DisplayText,
        needsEntry: Bool = false, action: @escaping @Sendable (App) -> Void
    ) {
        let named: [Unicode.Scalar: (Input, DisplayText)] = ["\r": (.enter, "Enter"), "\u{1b}": (.escape, "Esc")]
        keys = [named[key]?.0 ?? .character(key)] + (other.map { [$0] } ?? [])
        name = named[key]?.1 ?? DisplayText(trusted: String(key))
        self.short = short
        self.meaning = meaning
        self.needsEntry = needsEntry
        self.action = action
    }

    static let all: [KeyBinding] = [
        KeyBinding("c", also: .control("v"), short: "clipboard", "Read a code from the clipboard") {
            $0.take(.clipboard)
        },
        KeyBinding("s", short: "screen", "Read a code from the screen") { $0.take(.screen()) },
        KeyBinding("t", "Read the newest code in the other tmux panes") { $0.take(.tmux) },
        KeyBinding("v", "Read a code with the camera") { $0.useCamera() },
        KeyBinding("o", short: "open", "Open a screenshot or another file") { $0.pickScreenshot() },
        KeyBinding("w", short: "watch", "Watch for new screenshots and copied codes, or stop") { $0.toggleWatching() },
        KeyBinding("/", short: "filter", "Filter the list") { $0.list.isFiltering = true },
        KeyBinding("\u{1b}", "Clear the filter; go back; cancel") { $0.list.clearFilter() },
        KeyBinding("\r", "Show all about the identity", needsEntry: true) { $0.showDetails() },
        KeyBinding("r", "Rename the identity", needsEntry: true) { $0.rename() },
        KeyBinding("P", "Set or change the identity's PIN", needsEntry: true) { $0.explainChangingPIN() },
        KeyBinding("d", "Remove the identity", needsEntry: true) { $0.remove() },
        KeyBinding("U", "Bring back an identity that was removed") { $0.showRemoved() },
        KeyBinding("b", short: "back up", "Back up all identities to a file", needsEntry: true) { $0.backUp() },
        KeyBinding("R", "Restore a backup") { $0.restore() },
        KeyBinding("p", "Change the passphrase") { $0.add(.passphrase) },
        KeyBinding("u", "Add or remove a way to unlock") { $0.showWaysToUnlock() },
        KeyBinding("S", "Set up a recovery code, a backup and the desktop's key") { $0.leaveForSetup() },
        KeyBinding("L", also: .character("l"), "Lock") { $0.lockEverywhere() },
        KeyBinding("?", short: "keys", "List the keys") { $0.showKeys() },
        KeyBinding("q", short: "quit", "Quit; so does Ctrl-C") { $0.quit() },
    ]
}

extension App {
    fileprivate func showKeys() {
        let others = [
            Fact("paste", "Paste a link, or drop a file"),
            Fact("j k", "Move; so do the arrows, g, G and the mouse"),
        ]
        dialog = .message(
            Message(title: "Keys", facts: others + KeyBinding.all.map { Fact($0.name, $0.meaning) }))
    }

    fileprivate func explainChangingPIN() {
        let paragraphs: [DisplayText] = [
            "Only the server can tell whether a PIN is right, so a PIN is changed during a login.", "",
            "Start a login in the browser and give its code here. At the question, press P.",
        ]
        dialog = .message(Message(title: "A PIN for this identity", paragraphs: paragraphs))
    }

    fileprivate func showDetails() {
        dialog = list.selected.map {
            .message(Message(title: "Identity", facts: $0.facts, logo: Logo(of: $0.identity)))
        }
    }
}
