import Cryptography
import Desktop
import POSIX
import SafeText

extension CryptographyError: Explainable {
    package var explanation: Explanation {
        let freeMemory = Remedy.advice("close other programs and try again")
        return switch self {
        case .noMemoryForKey: Explanation("there is no memory left for a key", freeMemory)
        case .noMemoryForDerivation(let mebibytes):
            Explanation("deriving a key needs \(mebibytes) MiB of memory, which is not there", freeMemory)
        case .openSSL(let operation, let reason?):
            Explanation("OpenSSL failed in \(operation): \(phrase: reason)", .advice("check OpenSSL's configuration"))
        case .openSSL(let operation, nil):
            Explanation("OpenSSL failed in \(operation): no reason given", .advice("check OpenSSL's configuration"))
        }
    }
}

extension ListenError: Explainable {
    package var explanation: Explanation {
        Explanation("cannot listen on port \(port): \(phrase: cause.reason)", .advice("choose another port"))
    }
}

extension PathNotUTF8: Explainable {
    package var explanation: Explanation {
        Explanation("\(source) is not UTF-8", .advice("rename the file, or name it through a link whose path is UTF-8"))
    }
}

extension BrokenLink {
    var explanation: Explanation {
        Explanation(
            "\(path) is a link to \(target), which is not there",
            .advice("mount the drive that holds it, or mend the link"))
    }
}

extension DesktopError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .noClipboard:
            Explanation(
                "there is no clipboard here: wl-paste needs WAYLAND_DISPLAY, and xclip needs DISPLAY",
                .advice("run it in a desktop session, or give the link or a picture file"))
        case .noClipboardTool(let program, let package):
            Explanation("reading the clipboard needs \(program)", .advice("install the package \(package)"))
        case .outputTooLarge(let tool): Explanation("\(tool) gave more than 64 MiB", .advice("use a smaller picture"))
        case .cannotCapture(let failedTool, let isX11):
            Explanation(
                failedTool.map {
                    "cannot capture the screen: \($0) failed, and xdg-desktop-portal offers no screenshots"
                }
                    ?? "cannot capture the screen: xdg-desktop-portal offers no screenshots",
                .advice(
                    isX11
                        ? "in a desktop session, install its portal or a tool (maim, scrot or ImageMagick's import); or give a screenshot file"
                        : "in a desktop session, install its portal or a tool (grim on wlroots, maim on X11); or give a screenshot file"
                ))
        case .noScreenshotGiven:
            Explanation(
                "the desktop did not give a screenshot",
                .commandLine("allow it in the desktop's dialog, or for good with tiqr-client setup"))
        case .unreadableScreenshot(let cause):
            Explanation("cannot read the screenshot: \(phrase: cause.reason)", .advice("give a screenshot file"))
        case .unreadableFolder(let folder, let cause):
            Explanation("cannot read \(folder): \(phrase: cause.reason)", .advice("choose another folder"))
        case .cannotWatch(let folders, let cause):
            Explanation(
                "cannot watch \(DisplayText.all(folders.map { "\($0)" })): \(phrase: cause.reason)",
                .advice("name the folder that your screenshots go to"))
        case .screenshotRefused:
            Explanation(
                "the desktop has refused the permission to take screenshots, and remembers that",
                .advice(
                    "allow it with tiqr-client setup; or, to be asked again, delete ~/.local/share/flatpak/db/screenshot and log in anew, or run: flatpak permission-remove screenshot screenshot"
                ))
        case .clipboardToolFails(let tool, let words?):
            Explanation("\(tool) failed: \(DisplayText(untrusted: words, limit: 100))", .checkDisplay)
        case .clipboardToolFails(let tool, nil): Explanation("\(tool) failed", .checkDisplay)
        case .noBusLibrary:
            Explanation(
                "notifications need libdbus, which is missing, so --notify opens a terminal",
                .advice("install libdbus-1-3"))
        case .noNotifications:
            Explanation(
                "no notification service is running, so --notify opens a terminal",
                .advice("start one, such as dunst or mako"))
        case .notificationsLackButtons:
            Explanation(
                "the notification service has no actions, so --notify opens a terminal",
                .advice("use another, such as dunst or mako"))
        case .noPinentry:
            Explanation(
                "no pinentry can show a window, so --notify asks for a passphrase or PIN in a terminal",
                .advice("install pinentry-gnome3, pinentry-qt or pinentry-gtk2"))
        case .noTerminalProgram:
            Explanation(
                "this needs a terminal, and none could be started", .advice("name your terminal program in TERMINAL"))
        case .notInTmux:
            Explanation("this is not running in tmux", .advice("run it in a pane beside the one that shows the code"))
        case .tmuxFailed:
            Explanation(
                "tmux does not list this window's panes",
                .advice("check that tmux is on the PATH, and that its server still runs"))
        case .noOtherPane:
            Explanation(
                "this tmux session has no other pane",
                .advice("run it beside the pane that shows the code, or in another window"))
        case .notOurs(let path):
            Explanation(
                "\(path) was made by something else, perhaps as a shortcut, and is left as it is",
                .advice("remove that shortcut or file, and try again"))
        case .noPermissionStore:
            Explanation("the desktop's store of permissions does not answer", .advice("install xdg-desktop-portal"))
        case .noScreenshotPermission:
            Explanation(
                "the desktop gives no screenshot to a program that a key has started, until it has permission",
                .commandLine("tiqr-client setup asks for it"))
        case .cannotReachKeys(let program):
            Explanation("the desktop's shortcuts cannot be reached through \(program)", .advice("bind the key by hand"))
        case .keyIsOnAnotherDesktop:
            Explanation(
                "the key can be removed only from within the desktop that has it", .advice("run this again there"))
        case .keyProgramGone(let path):
            Explanation("the key starts \(path), which is gone", .commandLine("tiqr-client setup binds it again"))
        case .noFreeKey: Explanation("all the keys that were tried are in use", .advice("bind the key by hand"))
        case .brokenLink(let link): link.explanation

        case .noHomeFolder: Explanation("there is no home folder", .advice("set HOME"))
        case .cannotChange(let path, let cause):
            Explanation(
                "cannot change \(path): \(phrase: cause.reason)", .advice("check its permissions and the free space"))
        }
    }
}

extension DisplayText {
    /// "A and B".
    package static func all(_ items: [DisplayText]) -> DisplayText {
        guard let last = items.last, items.count > 1 else { return items.first ?? "" }
        return "\(items.dropLast().joined(separator: ", ")) and \(last)"
    }
}

extension Remedy {
    fileprivate static let checkDisplay: Remedy = .advice(
        "check WAYLAND_DISPLAY and DISPLAY, which an old tmux session keeps from an earlier login")
}
