import Failures

package enum BrowserError: CodedError {
    case noBrowser
    case extensionMissing
    case hostDoesNotAnswer(KnownBrowser)
    case notRegistered(KnownBrowser)
    case extensionOutdated(KnownBrowser)
    case confined(KnownBrowser)
    case terminalIsOpen
    case nothingHandedOver

    package var code: FailureCode {
        switch self {
        case .noBrowser, .extensionMissing, .hostDoesNotAnswer, .notRegistered, .extensionOutdated, .confined:
            .helperMissing
        case .terminalIsOpen: .declined
        case .nothingHandedOver: .usage
        }
    }
}
