import CCurl
import Encodings
import POSIX

/// The proxy variable that libcurl goes by. Its value may hold a password, so only its name is ever shown.
struct ProxySetting {
    /// Given to libcurl in place of a malformed value. A request then fails before it contacts anything, unless
    /// `no_proxy` exempts its host.
    static let unusableAddress: String = "http://["

    private static let schemes: [String] = ["http", "https", "socks", "socks4", "socks4a", "socks5", "socks5h"]
    /// Shorter pieces of the credentials could be part of any page by chance.
    private static let shortestMaskedPiece: Int = 8

    let variable: String
    /// libcurl would quote such a value in its error, or take a piece of the password for the proxy's host.
    let isMalformed: Bool
    /// As they stand in the `Proxy-Authorization` header.
    private let credentials: String

    /// Nil if no variable is set for this URL, or it is on loopback.
    init?(for url: WebURL) {
        // libcurl's order. It ignores HTTP_PROXY, which a CGI program's visitor can set.
        let names = (url.isHTTPS ? ["https_proxy", "HTTPS_PROXY"] : ["http_proxy"]) + ["all_proxy", "ALL_PROXY"]
        guard !url.isLoopback, let variable = names.first(where: { Environment.value($0) != nil }) else { return nil }
        self.variable = variable

        let address = curl_url()
        defer { curl_url_cleanup(address) }
        func get(_ part: CURLUPart, flags: Int32 = 0) -> String {
            var value: UnsafeMutablePointer<CChar>?
            guard curl_url_get(address, part, &value, UInt32(flags)) == CURLUE_OK, let value else { return "" }
            defer { curl_free(value) }
            return String(cString: value)
        }
        let flags = UInt32(CURLU_NON_SUPPORT_SCHEME | CURLU_GUESS_SCHEME)
        // An unescaped @, /, ? or # in the password leaves the last @ in a later part of the address.
        isMalformed =
            curl_url_set(address, CURLUPART_URL, Environment.value(variable), flags) != CURLUE_OK
            || !Self.schemes.contains(get(CURLUPART_SCHEME).asciiLowercased)
            || [CURLUPART_HOST, CURLUPART_PATH, CURLUPART_QUERY, CURLUPART_FRAGMENT].contains {
                get($0).containsBytes("@")
            }
        let parts = [CURLUPART_USER, CURLUPART_PASSWORD].map { get($0, flags: CURLU_URLDECODE) }
        credentials = Base64.encode(parts.joined(separator: ":").bytes)
    }

    /// A proxy's error page may quote the request's headers, with Base64's punctuation escaped in any way.
    func maskingCredentials(in body: Bytes) -> Bytes {
        credentials.bytes.split { !$0.isLetter && !$0.isDigit }
            .filter { $0.count >= Self.shortestMaskedPiece }
            .reduce(body) { $0.replacing(text: String(lossy: $1), with: Trace.mask) }
    }
}
