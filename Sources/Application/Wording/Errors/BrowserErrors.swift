import Browser
import Consent
import SafeText
import TiqrClient

// A refusal names no way round it: a phishing page would only have to say "do what it says".
extension PageError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .refused(let page, let flaw, let identity):
            let cause = flaw.words(of: page)
            return Explanation(
                identity.map { "this code logs in at \($0.loginOrigin), but \(cause)" }
                    ?? "this code enrols, but \(cause)",
                .advice("this may be phishing, so close the page, and go to the service by its own address"))
        case .browserOnly(let identity):
            return Explanation(
                "this identity answers only codes that the browser extension sees on \(identity.loginOrigin)",
                .advice("press the extension's button; a page that asks for anything else may be phishing"),
                .advice("if the extension does not work, tiqr-client doctor says why"))
        case .nobodyToWarn(let obstacle):
            return Explanation(obstacle.blocking("--any-page always asks"), .advice("run it on a terminal"))
        }
    }
}

extension Page.Flaw {
    fileprivate func words(of page: Page) -> DisplayText {
        switch self {
        case .otherOrigin: "the page that shows it is \(page.origin)"
        case .inFrame: "it is in a frame from \(page.origin), inside another page"
        case .notHTML: "it is a bare picture or file from \(page.origin), and no web page"
        case .opaque: "the page that shows it has no origin of its own (\(page.origin))"
        }
    }
}

extension OriginError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .notAnOrigin(nil):
            Explanation("that is not the origin of one site", .advice("write it as https://host, or https://host:port"))
        case .notAnOrigin(let origin?):
            Explanation(
                "an origin is a whole site, with nothing after its host and port",
                .advice("this address is on \(origin)"))
        case .notTrusted(let origin, let identity):
            Explanation(
                "\(origin) is not among this identity's origins",
                .advice("they are: \(DisplayText.sample(of: identity.origins) { "\($0)" })"))
        case .isLoginOrigin(let origin):
            Explanation("\(origin) is where this identity logs in, so it stays", .advice("remove the identity instead"))
        }
    }
}

extension MessageError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .tooLarge: Explanation("the browser's message has more than 8 MiB", .advice("use a smaller picture"))
        case .cutShort: Explanation("the browser's message ends before its length says", .installInBrowser)
        case .malformed:
            Explanation(
                "the browser's message is not JSON with origin, topFrame, contentType and code", .installInBrowser)
        }
    }
}

extension BrowserError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .noBrowser:
            Explanation(
                "no folder of Chromium, Chrome, Brave, Edge, Vivaldi or Firefox was found",
                .advice("start your browser once, and try again"))
        case .extensionMissing:
            Explanation("the extension's files are not with this program", .advice("install tiqr-client again"))
        case .hostDoesNotAnswer(let browser):
            Explanation("the host that \(browser.title) starts does not answer", .installInBrowser)
        case .notRegistered(let browser):
            Explanation("\(browser.title) does not know the extension's host", .installInBrowser)
        case .extensionOutdated(let browser):
            Explanation("\(browser.title) has the extension of another version", .installInBrowser)
        case .confined(let browser):
            Explanation(
                browser.mayReachHost
                    ? "\(browser.title) is confined, and reaches the host only on a system with a portal for that, such as Ubuntu"
                    : "\(browser.title) is confined, so it cannot start the host",
                .advice("use a browser that is neither a Snap nor a Flatpak"))
        case .terminalIsOpen:
            Explanation("an earlier code is still waiting in a terminal", .advice("answer that question"))
        case .nothingHandedOver:
            Explanation("the browser has left no code", .advice("press the extension's button on the page"))
        }
    }
}

extension Remedy {
    fileprivate static var installInBrowser: Remedy { .commandLine("run tiqr-client browser install") }
}
