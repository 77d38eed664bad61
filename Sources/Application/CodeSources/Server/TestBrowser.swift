import Encodings
import Failures
import HTTPTransport
import TiqrProtocol

/// As much of a browser as a check needs: cookies, and a page's pictures. It runs no script.
struct TestBrowser {
    private static let mostPictures: Int = 8

    private let http: HTTPClient
    private let headers: [HTTPHeader]

    init(policy: TransportPolicy, headers: [HTTPHeader]) {
        http = HTTPClient(policy: policy, keepsCookies: true)
        self.headers = headers
    }

    func fetch(_ url: WebURL, following allowsRedirect: @escaping (HTTPResponse) -> Bool = { _ in true }) throws
        -> HTTPResponse
    {
        var request = HTTPRequest(url)
        request.givenHeaders = headers
        request.hasSecretURL = true
        request.allowsRedirect = allowsRedirect
        return try http.send(request)
    }

    /// From the page, or else from a picture on its own origin. Each is fetched once, since that may begin an enrolment.
    func link(_ kind: ScannedCode.Kind, at url: WebURL) throws -> (TiqrLink, page: WebURL) {
        let page = try fetch(url)
        // A server must not name a file of ours, so its reply is only ever content.
        do { return (try CodeSource.content(page.body).scan().onlyLink(of: kind), page.url) } catch let error
            where FailureCode(of: error).category == .input
        {
            // The user's headers do not follow a redirect to another origin, so neither do they go to its pictures.
            for picture in page.isSuccess && page.url.origin == url.origin ? Self.pictures(on: page) : [] {
                let content = try fetch(picture) { reply in
                    reply.header("location").flatMap { try? WebURL($0, relativeTo: reply.url) }?.origin == url.origin
                }
                if let link = try? CodeSource.content(content.body).scan().onlyLink(of: kind) {
                    return (link, page.url)
                }
            }
            throw ServerLinkError.noLink(kind, page: (page.url.authority, page.status), cause: error)
        }
    }

    private static func pictures(on page: HTTPResponse) -> [WebURL] {
        var found: [WebURL] = []
        for tag in page.body.pieces("<")
        where found.count < mostPictures && String(lossy: tag.prefix(3)).asciiLowercased == "img" {
            let address = source(in: tag.prefix { !$0.is(">") }).map {
                String(lossy: $0.trimmed.replacing(text: "&amp;", with: "&"))
            }
            guard let url = address.flatMap({ try? WebURL($0, relativeTo: page.url) }), url.origin == page.url.origin,
                !found.contains(url)
            else { continue }
            found.append(url)
        }
        return found
    }

    private static func source(in tag: ArraySlice<UInt8>) -> ArraySlice<UInt8>? {
        guard let start = tag.map({ $0.isSpace ? 0x20 : $0.asciiLowercased }).offset(of: " src=") else { return nil }
        let value = tag.dropFirst(start + " src=".utf8.count)
        guard let quote = value.first, quote.is("\"") || quote.is("'") else { return value.prefix { !$0.isSpace } }
        return value.dropFirst().prefix { $0 != quote }
    }
}
