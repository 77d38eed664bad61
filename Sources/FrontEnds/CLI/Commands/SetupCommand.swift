import Desktop
import JSONCoding
import POSIX
import SafeText
import Setup
import Wording

extension Option {
    static let undo: Option = Option("--undo", help: "Take back all that setup and desktop install did, and lock")
}

extension Command {
    static let setup: Command = Command(
        "setup", summary: "Set up unlocking, a backup, and the key that logs you in",
        details: """
            Each step says what it changes, and can be skipped. Run again, it shows what is done and offers the rest. With \
            --json it changes nothing. --undo leaves the keystore and its copies.
            """,
        options: [.undo]
    ) { context, flows in
        let setup = Setup(flows)
        if context.arguments.has(.undo) { return try context.report(setup.undo()) }
        guard context.console.isJSON else { return try SetupDialogue.run(setup, in: context) }
        let steps: [JSONObject] = SetupStep.allCases.map { step in
            let state = setup.state(of: step)
            return ["name": step.rawValue, "done": state.isDone, "detail": state.words.english.description]
        }
        try context.console.result(["steps": steps], text: nil)
    }
}

extension Context {
    fileprivate func report(_ undone: Setup.Undone) throws {
        let taken: DisplayText =
            undone.steps.isEmpty
            ? "There was nothing to take back." : "Taken back: \(DisplayText.all(undone.steps.map(\.title)))."
        var lines = [taken, "It is locked."]
        if !undone.staying.isEmpty {
            lines += ["These hold your secrets, and stay:"] + undone.staying.map { "  \($0)" }
        }
        if undone.hasSyncFolder {
            lines.append("So does your sync folder. tiqr-client sync --off stops writing to it.")
        }
        if undone.failures.isEmpty || !console.isJSON {
            try console.result(
                ["undone": undone.steps.map(\.rawValue), "staying": undone.staying], text: lines.joined(separator: "\n")
            )
        }

        if let failure = undone.failures.first { throw failure }
    }
}
