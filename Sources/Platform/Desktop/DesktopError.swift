import Failures
import POSIX

package enum DesktopError: CodedError {
    case noClipboard
    case noClipboardTool(program: String, package: String)
    case outputTooLarge(tool: String)
    case cannotCapture(failedTool: String?, isX11: Bool)
    case noScreenshotGiven
    case unreadableScreenshot(SystemError)
    case unreadableFolder(String, SystemError)
    case cannotWatch(folders: [String], SystemError)
    case screenshotRefused
    /// With the first line of what it said.
    case clipboardToolFails(tool: String, words: String?)
    case noBusLibrary
    case noNotifications
    case notificationsLackButtons
    case noPinentry
    case noTerminalProgram
    case notInTmux
    case tmuxFailed
    case noOtherPane
    case noHomeFolder
    case cannotChange(path: String, SystemError)
    case brokenLink(BrokenLink)
    case notOurs(path: String)
    case noPermissionStore
    case noScreenshotPermission
    case cannotReachKeys(through: String)
    case noFreeKey
    case keyIsOnAnotherDesktop
    case keyProgramGone(String)

    package var code: FailureCode {
        switch self {
        case .noClipboard, .noClipboardTool, .cannotCapture, .notInTmux, .tmuxFailed, .noBusLibrary, .noNotifications,
            .notificationsLackButtons, .noPinentry, .noTerminalProgram, .noPermissionStore, .noScreenshotPermission,
            .cannotReachKeys, .noFreeKey, .keyIsOnAnotherDesktop, .keyProgramGone:
            .helperMissing
        case .outputTooLarge: .tooLarge
        case .noScreenshotGiven, .screenshotRefused: .declined
        case .unreadableScreenshot, .unreadableFolder, .cannotWatch, .clipboardToolFails, .noOtherPane:
            .unreadableSource
        case .noHomeFolder: .usage
        case .notOurs: .fileExists
        case .cannotChange, .brokenLink: .internal
        }
    }
}
