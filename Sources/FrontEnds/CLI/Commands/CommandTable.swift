import SafeText

extension Command {
    static let all: [Command] = Group.allCases.flatMap(table)

    static let forPeople: [Command] = [
        setup, enroll, auth, list, rename, remove, recover, sync, backup, restore, doctor,
    ]

    static func table(_ group: Group) -> [Command] {
        switch group {
        case .everyday:
            [
                setup, app, enroll, auth, open, watch, scan, list, show, rename, remove, history, installHandler,
                removeHandler,
            ]
        case .browser: [installBrowser, removeBrowser, trustOrigin, distrustOrigin, browserOnly, browserHost]
        case .keystore:
            [
                initialize, status, doctor, unlock, lock, passwd, listSlots, addSlot, removeSlot, addKeyFile,
                listKeyFiles, removeKeyFile, rekey,
                backup, restore, recover, sync, listSettings, setSetting, unsetSetting,
            ]
        case .testing: [check, importIdentities, ocra, qr, completions, help]
        case .protocols: uaf + webAuthn + umfa + sealed
        }
    }

    static let help: Command = Command(
        "help", ["[TOPIC]", "[ACTION]"], summary: "Show help on a command, on all of them, or on options",
        examples: ["help auth", "help all", "help options"]
    ) { context, flows in
        try context.console.show(help: Help(for: context.console.output).page(on: context.arguments.operands))
    }
}

extension Console {
    /// Help is for people, so it keeps its language in a pipe.
    func show(help page: DisplayText) throws {
        try result(["help": page.description], text: DisplayText(trusted: page.description))
    }
}
