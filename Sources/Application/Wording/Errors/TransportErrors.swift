import Encodings
import HTTPTransport
import POSIX
import Product
import SafeText

extension RequestError: Explainable {
    package var explanation: Explanation {
        let checkServer = Remedy.advice("check that the link is for a real server, or tell its operator")
        return switch cause {
        case .unreachable(let detail):
            Explanation("no reply from \(host): \(detail)", .advice("check the network, VPN and proxy"))
        case .timeout:
            Explanation("\(host) did not answer in time", .commandLine("check the network, or raise --timeout"))
        case .cancelled: Cancelled().explanation
        case .malformedProxy(let variable):
            Explanation(
                "\(variable) is not a proxy's address, so nothing was sent",
                .advice(
                    "write it as http://NAME:PASSWORD@HOST:PORT, and percent-encode the name and password: %40 for @, %2F for /"
                ))
        case .proxyWantsPassword(let variable):
            Explanation(
                "the proxy wants a name and password",
                .advice("put the right ones in \(variable), percent-encoded: http://NAME:PASSWORD@HOST:PORT"))
        case .untrustedCertificate(let detail, lacksIssuer: true):
            Explanation(
                "the certificate of \(host) is not trusted: \(detail)",
                .advice("the server's chain may be incomplete: ask its operator to send the intermediate certificate"),
                .commandLine("for a private authority, pass --ca-file"))
        case .untrustedCertificate(let detail, lacksIssuer: false):
            Explanation(
                "the certificate of \(host) is not trusted: \(detail)",
                .commandLine("check the clock and the network's sign-in page; for a private authority, pass --ca-file"))
        case .unreadableRoots(let detail):
            Explanation(
                "the trusted certificates cannot be loaded: \(detail)",
                .commandLine("--ca-file and SSL_CERT_FILE take a readable PEM file"))
        case .noSecureConnection(let detail):
            Explanation(
                "no secure connection to \(host): \(detail)", .advice("the server has to speak TLS 1.2 or later"))
        case .malformedReply(let detail):
            Explanation("the reply from \(host) is not whole HTTP: \(detail)", checkServer)
        case .replyTooLarge: Explanation("the reply from \(host) is larger than 1 MiB", checkServer)
        }
    }
}

extension TransportError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .plainHTTP(let origin):
            Explanation(
                "\(origin) is plain HTTP, which anyone on the way can read and change",
                .commandLine("use HTTPS, or pass --allow-http if this is a test server"))
        case .otherScheme:
            Explanation("a URL is neither HTTPS nor HTTP, and is not opened", .advice("tell the operator"))
        case .pointsAtThisMachine(let server, let target):
            Explanation(
                "\(server) points at this machine (\(target)), which is not followed",
                .advice("if you trust that server, tell its operator that its URLs are wrong"))
        case .redirectToPlainHTTP(let host):
            Explanation(
                "\(host) redirects from HTTPS to plain HTTP",
                .advice("tell its operator; such a redirect is never followed"))
        case .malformedRedirect(let host):
            Explanation("\(host) redirects to a malformed URL", .advice("tell its operator"))
        case .tooManyRedirects(let host):
            Explanation(
                "\(host) redirects more than \(Limits.redirects) times",
                .advice("if this network has a sign-in page, sign in first; otherwise tell the operator"))
        case .controlCharacterInHeader(let name):
            Explanation("the \(name) header holds a control character", .advice("give it as one line"))
        case .serverIsNoURL: Explanation("the server's address is not a URL", .advice("give it with https://"))
        case .notAPath(let path): Explanation("\(path) is not a path on the server", .advice("start it with a slash"))
        }
    }
}

extension HTTPResponse {
    var host: String { url.authority }

    /// The status and the start of the body.
    var summary: DisplayText {
        if let rest = afterPHPNotices { return "a PHP notice and then \(rest.summary)" }
        let text = body.trimmed
        if isWebPage { return "a web page (HTTP \(status))" }
        if text.isEmpty { return "nothing (HTTP \(status))" }
        return "\"\(DisplayText(untrusted: String(lossy: text.prefix(400)), limit: 80))\" (HTTP \(status))"
    }

    /// What is in the way, if the status says that this is not the answer of the server's own code. It never quotes the body.
    var obstacle: Explanation? {
        switch status {
        case 300..<400:
            Explanation(
                redirectHost.map { "\(host) redirected the request to \($0) (HTTP \(status)), which is never followed" }
                    ?? "\(host) redirected the request (HTTP \(status)), which is never followed",
                .advice("if this network has a sign-in page, sign in; otherwise tell the operator"))
        case _ where mayBeFromFirewall:
            Explanation(
                "\(host) answered with a web page (HTTP \(status)), so a firewall may be in the way",
                .advice("try another network, or tell the operator"))
        case 407:
            Explanation(
                "the proxy wants a name and password (HTTP 407)",
                .advice("put them in the proxy's variable, such as https_proxy"))
        case 511:
            Explanation(
                "this network wants a sign-in (HTTP 511)", .advice("sign in to this network in a browser first"))
        case 429:
            Explanation("\(host) is getting too many requests (HTTP 429)", .advice("wait a while, then try again"))
        case 502, 503, 504:
            Explanation("\(host) is not available (HTTP \(status))", .advice("try again later, or tell its operator"))
        default: nil
        }
    }
}

extension Remedy {
    static let hidePHPNotices: Remedy = .advice("ask the operator to turn off PHP's display_errors")
}
