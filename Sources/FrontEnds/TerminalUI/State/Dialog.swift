import Consent
import Inventory
import POSIX
import SafeText
import Wording

/// What covers the list.
enum Dialog {
    case working(Job)
    case question(Confirmation)
    case field(Field)
    case menu(Menu)
    case message(Message)

    var isField: Bool { if case .field = self { true } else { false } }
}

final class Job {
    let title: DisplayText
    let changesThings: Bool
    let failed: (any Error) -> Void
    let cancellation: Cancellation = Cancellation()
    let clock: Stopwatch = Stopwatch()
    var viewfinder: Viewfinder?
    /// Set if the app was locked while this was changing something. It goes on, and its outcome waits.
    var isBehindLock: Bool = false

    init(title: DisplayText, changesThings: Bool, failed: @escaping (any Error) -> Void) {
        self.title = title
        self.changesThings = changesThings
        self.failed = failed
    }
}

/// One more key that a dialog takes.
struct ExtraKey {
    let key: Unicode.Scalar
    let meaning: DisplayText
    let run: () -> Void
}

/// Only `y` says yes.
struct Confirmation {
    let approval: Approval
    var logo: Logo?
    /// What `y` does, as a verb.
    let verb: DisplayText
    var others: [ExtraKey] = []
    /// If a no costs something, only `n` and Esc say it.
    var loss: ConsentError?
    let yes: () -> Void
}

struct Message {
    let title: DisplayText
    var paragraphs: [DisplayText] = []
    var facts: [Fact] = []
    /// Shown in large digits.
    var response: String?
    var logo: Logo?
    /// What Enter does, if not just close it.
    var action: (label: DisplayText, run: () -> Void)?
    var others: [ExtraKey] = []
    /// For one that is longer than the window.
    var linesScrolled: Int = 0
    /// False where there is nothing to go back to.
    var canClose: Bool = true
}

final class Menu {
    typealias Item = (title: DisplayText, detail: DisplayText, run: () -> Void)

    let title: DisplayText
    let items: [Item]
    var cursor: Cursor = Cursor()

    init(_ title: DisplayText, _ items: [Item]) {
        self.title = title
        self.items = items
    }
}
