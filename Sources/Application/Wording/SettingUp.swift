import Desktop
import Flows
import SafeText
import Setup

extension SetupStep {
    package var title: DisplayText {
        switch self {
        case .unlock: "Unlocking"
        case .recovery: "Recovery code"
        case .backup: "Backup"
        case .links: "Links"
        case .key: "Key"
        case .screenshots: "Screenshots"
        case .browser: "Browser"
        case .practice: "Practice login"
        }
    }
}

extension SetupState {
    package var words: DisplayText {
        switch self {
        case .noKeystore: "there is no keystore yet"
        case .asksEveryTime: "you are asked at every login"
        case .asksOnce: "you are asked once, and again after the screen has locked"
        case .neverAsks: "the keystore opens without asking"
        case .noRecoveryCode: "there is none"
        case .hasRecoveryCode: "the keystore has one"
        case .noSyncFolder: "no folder gets a copy of each change"
        case .hasSyncFolder: "each change goes to your sync folder"
        case .linksNotHandled: "Tiqr links do not open here"
        case .linksHandled: "Tiqr links open here"
        case .keyNotBound: "none is bound"
        case .keyBound(let keys): "\(keys) reads the code on the screen"
        case .keyByHand(_, isProved: true): "you have bound one yourself"
        case .keyByHand: "you have to bind one yourself on this desktop"
        case .screenshotsNotAllowed: "tiqr-client has no permission for them"
        case .screenshotsAllowed: "tiqr-client may take them"
        case .screenshotsNeedNoPermission: "they need no permission here"
        case .noBrowser: "there is none here that could use the extension"
        case .extensionNotOffered: "without the extension, a phishing page's code is not noticed"
        case .extensionOffered: "your browsers can reach tiqr-client through the extension"
        case .notPractised: "not done yet"
        case .practised: "it has worked"
        case .needsKeystore: "this needs a keystore first"
        case .noDesktop: "there is no desktop here"
        case .failing(let error): Explanation(error).message
        }
    }

    /// What a yes changes. Nil for a step that is not a question of yes or no.
    package var offer: Approval? {
        switch self {
        case .asksEveryTime:
            Approval(
                "Unlock once, and again only after the screen has locked?", warnings: [Setup.Unlocking.remembering])
        case .noRecoveryCode:
            Approval(
                "Make a recovery code?", warnings: ["It lets you in if you forget the passphrase or a device breaks."])
        case .linksNotHandled:
            Approval(
                "Open Tiqr links from the browser here?",
                warnings: ["This adds a desktop entry, and names it in mimeapps.list."])
        case .keyNotBound:
            Approval(
                "Bind a key that logs you in?",
                warnings: ["This adds a shortcut to your desktop's settings, on a key that is free."])
        case .screenshotsNotAllowed:
            Approval(
                "Let tiqr-client take screenshots without asking?",
                warnings: ["The key needs one to read the code. It is deleted at once, and sent nowhere."])
        case .extensionNotOffered:
            Approval(
                "Set up the browser extension?",
                warnings: [
                    "It refuses a code that a phishing page shows, and makes a login one click. This adds files to your browsers' folders."
                ])
        case .notPractised:
            Approval(
                "Try a practice login?", warnings: ["It uses a server on this machine, and leaves no identity behind."])
        default: nil
        }
    }
}

extension Setup.Unlocking {
    package static var remembering: DisplayText {
        "Unlocking once is the setting remember-for, of 12 hours. Each login still asks for your approval."
    }

    package var title: DisplayText {
        switch way {
        case .tpm: "Type a PIN once, and again after the screen has locked"
        case .passphrase where isRemembered: "Type a passphrase once, and again after the screen has locked"
        case .securityKey: "Touch a security key at every login"
        case .keyring: "Never be asked: rely on my login password"
        case .passphrase, .recoveryCode: "Type a passphrase at every login"
        }
    }
}

extension DesktopKind {
    /// For the desktop's settings file: the line that binds the key, and the one that locks with the screen.
    package func lines(binding command: String) -> [String] {
        switch self {
        case .sway:
            [
                "bindsym $mod+t exec \(command)",
                "exec swayidle -w timeout 300 'tiqr-client lock; swaylock -f' before-sleep 'tiqr-client lock; swaylock -f'",
            ]
        case .i3: ["bindsym $mod+t exec \(command)", "exec \"xss-lock -- sh -c 'tiqr-client lock; i3lock -n'\""]
        case .hyprland: ["bind = SUPER, T, exec, \(command)", "bind = SUPER, L, exec, tiqr-client lock; hyprlock"]
        case .gnome, .kde, .xfce, .other: [command]
        }
    }
}

extension PracticeError: Explainable {
    package var explanation: Explanation {
        Explanation("the practice server, tiqr-sandbox, did not start", .advice("install tiqr-client again"))
    }
}
