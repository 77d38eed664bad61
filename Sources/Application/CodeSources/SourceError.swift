import Failures
import POSIX
import TiqrProtocol

package enum SourceError: CodedError {
    /// Without a path it is standard input.
    case unreadable(path: String?, SystemError)
    /// What was taken for a path may be a piece of a link, which is not to be repeated.
    case neitherFileNorLink(SystemError)
    case empty
    case emptyClipboard
    case neitherPictureNorText
    case noPictureInDataURI
    case tooManyLinks(limit: Int)
    case noCode(isPicture: Bool)
    case badLink(LinkError, isWebAddress: Bool)
    case noLinkInText
    /// `start` is the link as far as its line goes. It is never shown.
    case mayBeFolded(start: String)
    case shortened
    case runsIntoPrompt
    case quotedPrintable
    case rewrittenByMailFilter
    case octalEscapes
    case notUTF8
    case pictureInMail
    case nothingInOtherPanes
    case onlySpentCodes
    case otherKind(found: ScannedCode.Kind)
    case severalFit([TiqrLink])
    case cameraSawNoCode(sawOtherCode: Bool)
    case scannerMissing
    case scannerStopped
    case scannerDoesNotStart(path: String, SystemError)
    case scannerLacksLibrary(path: String)

    package var code: FailureCode {
        switch self {
        case .unreadable(_, let cause): cause.isTooLarge ? .tooLarge : .unreadableSource
        case .neitherFileNorLink, .empty, .emptyClipboard, .neitherPictureNorText, .noPictureInDataURI:
            .unreadableSource
        case .tooManyLinks, .badLink(.tooLong, _): .tooLarge
        case .noCode, .nothingInOtherPanes, .onlySpentCodes, .cameraSawNoCode: .noQRCode
        case .badLink, .noLinkInText, .mayBeFolded, .shortened, .runsIntoPrompt, .quotedPrintable,
            .rewrittenByMailFilter, .octalEscapes,
            .notUTF8, .pictureInMail:
            .invalidLink
        case .otherKind: .wrongLinkKind
        case .severalFit: .ambiguousSource
        case .scannerMissing, .scannerStopped, .scannerDoesNotStart, .scannerLacksLibrary: .helperMissing
        }
    }
}
