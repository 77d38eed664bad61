import JSONCoding
import SafeText
import Settings

extension Setting {
    package var meaning: DisplayText {
        switch self {
        case .rememberFor: "How long a typed passphrase or PIN keeps the keystore unlocked; off by default"
        case .lockAfter: "How long the app stays unlocked without a key; 5m by default"
        case .passphraseCommand: "A shell command that prints the passphrase"
        case .watch: "Whether the app starts out watching; false by default"
        case .keystore: "The keystore, if not the one in ~/.local/share/tiqr-client"
        case .caFile: "Trust these certificates in place of the system's"
        }
    }

    fileprivate var expected: DisplayText {
        switch self {
        case .rememberFor: "a time from 1s to 720h, with s, m or h, or off"
        case .lockAfter: "a time from 1s to 720h, with s, m or h"
        case .passphraseCommand: "a shell command"
        case .watch: "true or false"
        case .keystore, .caFile: "the full path of a file"
        }
    }
}

extension SettingsError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .noHomeFolder: Explanation("there is no home folder to keep settings in", .advice("set XDG_CONFIG_HOME"))
        case .unreadable(let path, let cause):
            Explanation(
                "cannot read the settings in \(path): \(phrase: cause.reason)", .advice("check its permissions"))
        case .unwritable(let path, let cause):
            Explanation(
                "cannot write the settings to \(path): \(phrase: cause.reason)",
                .advice("check the free space and its permissions"))
        case .malformed(let path):
            Explanation(
                "the settings in \(path) are not one JSON object in UTF-8",
                .advice("look for a missing comma, quote or brace. To find the line, run: jq empty FILE"))
        case .brokenLink(let link): link.explanation
        case .keystoreUnknown(let cause):
            Explanation(cause).forUnknownKeystore
        case .badValue(let setting):
            Explanation("\(setting.rawValue) takes \(setting.expected)", .commandLine("see tiqr-client config list"))
        case .ignoredValue(let setting):
            Explanation(
                "the setting \(setting.rawValue) is ignored: it takes \(setting.expected)",
                .commandLine("change it with tiqr-client config set"))
        case .unknownName(let name):
            Explanation(
                "the setting \"\(DisplayText.brief(name))\" is unknown, and has no effect",
                .commandLine("tiqr-client config list shows the known ones"))
        }
    }
}

extension Explanation {
    fileprivate var forUnknownKeystore: Explanation {
        var whole = adding(.commandLine("or name the keystore with --keystore"))
        whole.message = "the settings do not tell which keystore to use: \(message)"
        return whole
    }
}
