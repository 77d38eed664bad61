import Camera
import CodeSources
import PictureFormats
import SafeText
import TiqrProtocol

extension SourceError: Explainable {
    package var explanation: Explanation {
        let pathOrLink = Remedy.advice("give the path of a file, or a whole link in quotes")
        let checkFile = Remedy.advice("check that it is the file you mean")
        let reinstall = Remedy.advice("install tiqr-client again; links work without it")
        let newScreenshot = Remedy.advice(
            "take a screenshot with the whole code in it, or copy the link behind the code")
        return switch self {
        case .unreadable(nil, .tooLarge): Explanation("standard input is larger than 64 MiB", checkFile)
        case .unreadable(let path?, .tooLarge): Explanation("\(path) is larger than 64 MiB", checkFile)
        case .unreadable(nil, let cause): Explanation("cannot read standard input: \(phrase: cause.reason)", pathOrLink)
        case .unreadable(let path?, let cause): Explanation("cannot read \(path): \(phrase: cause.reason)", pathOrLink)
        case .neitherFileNorLink(let cause): Explanation("cannot read the source: \(phrase: cause.reason)", pathOrLink)
        case .empty: Explanation("the source is empty", .advice("give a picture of the QR code, or its link"))
        case .emptyClipboard:
            Explanation("the clipboard holds no picture or text", .advice("copy the code or its link"))
        case .neitherPictureNorText:
            Explanation(
                "the source is neither a picture nor text",
                .advice("give a PNG, JPEG, WebP, GIF or BMP picture of the QR code, or its link"))
        case .noPictureInDataURI: Explanation("the data: URI holds no picture", .advice("copy the whole URI again"))
        case .tooManyLinks(let limit):
            Explanation("the source holds over \(limit) links", .commandLine("use --batch for a list"))
        case .noCode(isPicture: true): Explanation("no QR code was found in the picture", newScreenshot)
        case .noCode: Explanation("no QR code was found in the text", newScreenshot)
        case .badLink(let error, let isWebAddress):
            Explanation("\(phrase: error.description)", error.remedy(isWebAddress: isWebAddress))
        case .noLinkInText:
            Explanation(
                "the text holds no Tiqr link",
                .advice("Tiqr links start with tiqrenroll:// or tiqrauth://; a screenshot of the code works too"))
        case .mayBeFolded:
            Explanation(
                "the link ends with its line and may be folded, but nothing shows whether the next line belongs to it",
                .advice("give the link on one line by itself, or between < and >"))
        case .shortened:
            Explanation(
                "the link is shortened: it ends in an ellipsis",
                .advice("copy the link's address, and not the text that shows it"))
        case .runsIntoPrompt:
            Explanation(
                "the link runs into a shell prompt, and nothing shows where it ends",
                .advice("print it again with a line end after it"))
        case .quotedPrintable:
            Explanation(
                "the link is in quoted-printable, as in the raw source of a mail",
                .advice("copy it from the mail as your mail program shows it"))
        case .rewrittenByMailFilter:
            Explanation(
                "a mail filter or redirect has rewritten the link in a way that cannot be undone safely",
                .advice("open it in the browser and copy the address that it leads to, or use a screenshot of the code")
            )
        case .octalEscapes:
            Explanation(
                "the drawn code arrived as octal escapes, which ssh writes for colours and outside a UTF-8 locale",
                .advice("run ssh with a UTF-8 locale, such as LC_ALL=C.UTF-8, and have the code drawn without colours"))
        case .notUTF8:
            Explanation(
                "the text holds no Tiqr link, and its encoding is not UTF-8",
                .advice("save it as UTF-8, or take a screenshot of the code"))
        case .pictureInMail:
            Explanation(
                "this is a mail with a picture attached, and attachments are not unpacked",
                .advice("save the attachment, and give that file"))
        case .onlySpentCodes:
            Explanation("this code has been used already", .advice("reload the page for a fresh code"))
        case .nothingInOtherPanes:
            Explanation(
                "the window's other panes hold no Tiqr code or link",
                .advice("have the code shown in a pane of this window first"))
        case .otherKind(found: .enrollment):
            Explanation("this is an enrolment code", .commandLine("use tiqr-client enroll for it"))
        case .otherKind: Explanation("this is a login code", .commandLine("use tiqr-client auth for it"))
        case .severalFit(let links):
            Explanation(
                "the source holds \(links.count) codes that fit (\(Self.numbered(links)))",
                .commandLine("choose one with --pick N"))
        case .cameraSawNoCode(sawOtherCode: true):
            Explanation(
                "the camera saw a QR code, but no Tiqr code", .advice("hold the login or enrolment code before it"))
        case .cameraSawNoCode:
            Explanation(
                "the camera saw no QR code in time",
                .advice("hold the code still, large and without glare, about 30 cm before the camera"))
        case .scannerStopped:
            Explanation(
                "tiqr-scan, which reads pictures, has stopped", .advice("run it by hand to see whether it starts"))
        case .scannerMissing: Explanation("tiqr-scan, which reads pictures, is not beside this program", reinstall)
        case .scannerDoesNotStart(let path, let cause):
            Explanation("cannot start \(path): \(phrase: cause.reason)", reinstall)
        case .scannerLacksLibrary(let path):
            Explanation("\(path) lacks a library", .advice("run it by hand to see which"))
        }
    }

    private static func numbered(_ links: [TiqrLink]) -> DisplayText {
        .sample(of: Array(links.enumerated()), separator: "; ") { "\($0.offset + 1): \($0.element.choiceTitle)" }
    }
}

extension LinkError {
    fileprivate func remedy(isWebAddress: Bool) -> Remedy {
        guard self == .notTiqr else {
            return .advice("copy the whole link and put it in quotes, or use a screenshot of the QR code")
        }
        return .advice(
            isWebAddress
                ? "web addresses are not fetched: if it is a picture of the code, save the image and give the file"
                : "Tiqr links start with tiqrenroll:// or tiqrauth://; a screenshot of the code works too")
    }
}

extension PictureError: Explainable {
    package var explanation: Explanation {
        let crop = Remedy.advice("crop it to the code, or take a screenshot")
        return switch self {
        case .undecodable:
            Explanation("the picture cannot be decoded", .advice("take a new screenshot, or save it again as PNG"))
        case .broken(let format):
            Explanation(
                "the \(format.rawValue) picture is cut short or corrupt",
                .advice("save or download it again, or take a new screenshot"))
        case .unsupported(let format):
            Explanation(
                "the source is in \(format.rawValue) format, which is not read",
                .advice("open it and take a screenshot of the code, or convert it to PNG or JPEG"))
        case .tooManyPixels(let width, let height):
            Explanation("the picture has \(width) by \(height) pixels, and the limit is 120 megapixels", crop)
        case .needsTooMuchMemory: Explanation("decoding the picture needs too much memory", crop)
        case .cannotBeConfined:
            Explanation(
                "the picture reader cannot be confined here, so it does not run",
                .advice("use the link in place of the picture, or a kernel with seccomp filters"))
        }
    }
}

extension CameraError: Explainable {
    package var explanation: Explanation {
        let another = Remedy.commandLine("name another with --camera-device, such as /dev/video2")
        return switch self {
        case .absent(nil):
            Explanation("no camera was found", .advice("connect one, or check that its privacy switch is off"))
        case .absent(let path?): Explanation("there is no camera at \(path)", .advice("connect it"), another)
        case .busy(let path):
            Explanation("the camera \(path) is in use", .advice("close the program that has it, such as a video call"))
        case .notPermitted(let path):
            Explanation(
                "you have no permission to use the camera \(path)",
                .advice("work at the machine's own screen, or join the group video and log in again"))
        case .notACamera(let path): Explanation("\(path) is not a camera", another)
        case .noUsableFormat(let path):
            Explanation("the camera \(path) has no picture format that can be read", another)
        case .noFrames(let path):
            Explanation(
                "the camera \(path) sends no pictures", .advice("check its shutter and privacy switch"), another)
        case .failed(let path, let cause):
            Explanation("the camera \(path) failed: \(phrase: cause.reason)", .advice("connect it again"), another)
        }
    }
}

extension CodeWatcher.Outdated: Explainable {
    package var explanation: Explanation {
        Explanation("tiqr-client has been upgraded or removed since it began to watch", .advice("start it again"))
    }
}
