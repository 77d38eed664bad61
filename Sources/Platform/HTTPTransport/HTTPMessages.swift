import Cryptography
import Encodings

package typealias HTTPHeader = (name: String, value: String)

package struct HTTPRequest {
    package enum Body {
        case plain(Bytes)
        case secret(SecretBytes)

        package func read<Result>(_ use: (UnsafeRawBufferPointer) throws -> Result) rethrows -> Result {
            switch self {
            case .plain(let bytes): try bytes.withUnsafeBytes(use)
            case .secret(let secret): try secret.read(use)
            }
        }
    }

    package var url: WebURL
    package var headers: [HTTPHeader]
    /// The user's own. They take the place of others of their name, and do not follow a redirect to another origin.
    package var givenHeaders: [HTTPHeader] = []
    /// With a body this is a POST.
    package var body: Body?
    /// Whether the URL works as a password, so that a trace shows only its origin.
    package var hasSecretURL: Bool = false
    /// What a trace shows in place of the body that is sent. Nil shows only its length.
    package var maskedBody: String?
    /// What a trace shows in place of the body that is received. Nil shows only its length.
    package var maskReply: (Bytes) -> String? = { _ in nil }
    /// For a request that is not worth the policy's whole timeout.
    package var mostMilliseconds: Int = .max
    /// Runs when all of the body but its last byte has been sent, so that several requests can end at one moment.
    package var beforeLastByte: (() -> Void)?
    package var wantsCertificate: Bool = false
    /// Whether a GET may follow this redirect. A POST follows none.
    package var allowsRedirect: (HTTPResponse) -> Bool = { _ in true }

    package init(_ url: WebURL, headers: [HTTPHeader] = [], body: Body? = nil) {
        self.url = url
        self.headers = headers
        self.body = body
    }

    /// A line break would let a value add headers of its own.
    package static func check(_ header: HTTPHeader) throws(TransportError) {
        guard header.name.utf8.allSatisfy({ $0 >= 0x20 }), header.value.utf8.allSatisfy({ $0 >= 0x20 }) else {
            throw .controlCharacterInHeader(name: header.name)
        }
    }

    /// The method and the URL, as a trace or a report may show them.
    package var maskedLine: String {
        "\(method) \(url.origin)\(hasSecretURL ? "/" + Trace.mask : url.pathAndQuery)"
    }

    var method: String { body == nil ? "GET" : "POST" }

    /// One with an empty value is not sent, and keeps libcurl from sending its own.
    func allHeaders(userAgent: String) -> [HTTPHeader] {
        let replaced = givenHeaders.map(\.name.asciiLowercased)
        let ours = [(name: "User-Agent", value: userAgent)] + headers
        return replaced.isEmpty ? ours : ours.filter { !replaced.contains($0.name.asciiLowercased) } + givenHeaders
    }
}

package struct HTTPResponse: Sendable {
    /// The URL that answered, after any redirects.
    package let url: WebURL
    package let status: Int
    package let headers: [HTTPHeader]
    package var body: Bytes
    /// The server's own, in DER, if the request wanted it.
    package let certificate: Bytes?

    package init(url: WebURL, status: Int, headers: [HTTPHeader] = [], body: Bytes, certificate: Bytes? = nil) {
        self.url = url
        self.status = status
        self.headers = headers
        self.body = body
        self.certificate = certificate
    }

    package var isSuccess: Bool { (200..<300).contains(status) }
    package var isRedirect: Bool { (300..<400).contains(status) }
    /// The server turned the request down. After a 408, a 5xx or a firewall's page it may still have acted on it.
    package var isRefusal: Bool { (400..<500).contains(status) && status != 408 && !mayBeFromFirewall }

    /// Whether the words are a gateway's, which does not know what the server did.
    package var isFromGateway: Bool { [408, 502, 503, 504].contains(status) || (status == 406 && isWebPage) }

    /// `name` is in lower case.
    package func header(_ name: String) -> String? { headers.first { $0.name == name }?.value }
}
