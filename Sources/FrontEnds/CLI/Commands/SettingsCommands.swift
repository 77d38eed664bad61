import JSONCoding
import SafeText
import Settings
import Wording

extension Command {
    static let listSettings: Command = Command(
        "config list", summary: "Show the settings", details: "A flag beats a variable, which beats a setting."
    ) { context, _ in
        let settings = try Settings.load()
        let facts = Setting.allCases.flatMap { setting in
            let value = settings[setting]
            return [
                Fact("\(setting.rawValue)", value.isNull ? "not set" : "\(value.string ?? value.jsonText)"),
                Fact("", context.console.output.paint(setting.meaning, .faint)),
            ]
        }
        try context.console.result(settings.json, text: context.console.output.list(facts))
        context.console.warn(ofFlawsIn: settings)
    }

    static let setSetting: Command = Command(
        "config set", ["NAME", "VALUE"], summary: "Change a setting",
        details: "The names are remember-for, lock-after, passphrase-command, watch, keystore and ca-file.",
        examples: ["config set remember-for 8h", "config set passphrase-command 'pass show tiqr'"]
    ) { context, _ in
        let name = context.arguments.operand(0)
        let settings = try Settings.set(name, to: context.arguments.operand(1))
        try context.console.done(settings.json, "\(name) is set.")
        context.console.warn(ofFlawsIn: settings)
    }

    static let unsetSetting: Command = Command("config unset", ["NAME"], summary: "Give a setting its default again") {
        context, _ in
        let name = context.arguments.operand(0)
        let settings = try Settings.unset(name)
        try context.console.done(settings.json, "\(name) is not set.")
        context.console.warn(ofFlawsIn: settings)
    }
}

extension Settings {
    /// A broken file stops no login with the usual keystore.
    init(warningOn console: Console) {
        self.init()
        do {
            self = try Settings.load()
            console.warn(ofFlawsIn: self)
        } catch SettingsError.noHomeFolder {
            // A script may run without one.
        } catch {
            self = Settings(failedToLoad: error)
            console.warn(Explanation(error).line)
        }
    }

    fileprivate var json: JSONObject { ["file": try? Self.path, "settings": values] }
}

extension Console {
    fileprivate func warn(ofFlawsIn settings: Settings) {
        for flaw in settings.flaws.prefix(5) { warn(flaw.explanation.line) }
    }
}
