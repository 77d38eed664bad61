import CCurl
import Encodings
import Failures
import POSIX
import Product

/// One libcurl easy handle, used by one thread at a time.
final class CurlHandle: @unchecked Sendable {
    /// What the callbacks gather during one request.
    private final class Transfer {
        var headers: [HTTPHeader] = []
        var headerBytes: Int = 0
        var body: Bytes = []
        var isTooLarge: Bool = false
        /// Set once the connection stands, just before the first byte of the request.
        var hasBegun: Bool = false
        var cancellation: Cancellation?
        /// Only for a body whose last byte is held back.
        var unsent: ArraySlice<UInt8> = []
        var beforeLastByte: (() -> Void)?

        static func from(_ context: UnsafeMutableRawPointer?) -> Transfer? {
            context.map { Unmanaged<Transfer>.fromOpaque($0).takeUnretainedValue() }
        }

        func take(header line: UnsafeRawBufferPointer) -> Int {
            headerBytes += line.count
            isTooLarge = headerBytes > Limits.messageBytes
            if line.starts(with: "HTTP/".utf8) {
                headers = []  // those before belonged to a proxy or to an interim reply
            } else if case (let name, let value?) = line.cut(at: ":") {
                headers.append((String(lossy: name).asciiLowercased, String(lossy: value.trimmed)))
            }
            return isTooLarge ? 0 : line.count
        }

        func give(bodyTo room: UnsafeMutableRawBufferPointer) -> Int {
            if unsent.count == 1 { beforeLastByte?() }
            let part = unsent.prefix(min(room.count, max(1, unsent.count - 1)))
            room.copyBytes(from: part)
            unsent = unsent.dropFirst(part.count)
            return part.count
        }

        func take(body part: UnsafeRawBufferPointer) -> Int {
            isTooLarge = body.count + part.count > Limits.messageBytes
            if !isTooLarge { body += part }
            return isTooLarge ? 0 : part.count
        }
    }

    static let isLibraryReady: Bool = curl_global_init(Int(CURL_GLOBAL_DEFAULT)) == CURLE_OK

    /// OpenSSL's X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT, the same _LOCALLY, and _UNABLE_TO_VERIFY_LEAF_SIGNATURE.
    private static let missingIssuerResults: [Int] = [2, 20, 21]
    private static let socksLoginErrors: [Int] = [CURLPX_NO_AUTH, CURLPX_USER_REJECTED].map { Int($0.rawValue) }

    private let handle: UnsafeMutableRawPointer
    private let policy: TransportPolicy
    private let keepsCookies: Bool
    private let errorText: UnsafeMutablePointer<CChar> = .allocate(capacity: Int(CURL_ERROR_SIZE))
    private var hasRoots: Bool = false

    init(policy: TransportPolicy, keepsCookies: Bool) throws {
        guard Self.isLibraryReady, let handle = curl_easy_init() else { throw Fault("libcurl did not start") }
        self.handle = handle
        self.policy = policy
        self.keepsCookies = keepsCookies
        errorText.initialize(to: 0)
        try check(curl_set_pointer(handle, CURLOPT_ERRORBUFFER, errorText))
        try set(CURLOPT_PROTOCOLS_STR, "http,https")
        try set(CURLOPT_NOSIGNAL, 1)
        try set(CURLOPT_SSL_VERIFYPEER, 1)
        try set(CURLOPT_SSL_VERIFYHOST, 2)
        try set(CURLOPT_SSLVERSION, CURL_SSLVERSION_TLSv1_2)
        // libcurl sends a request again when a reused connection dies or an HTTP/2 stream is refused.
        try set(CURLOPT_FRESH_CONNECT, 1)
        try set(CURLOPT_FORBID_REUSE, 1)
        try set(CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1)
        // Otherwise a name look-up that hangs would outlast the timeout.
        try set(CURLOPT_QUICK_EXIT, 1)
        try set(CURLOPT_NOPROGRESS, 0)
        // Compression is not asked for, but some servers use it anyway. The size limit meets the unpacked bytes.
        try set(CURLOPT_ACCEPT_ENCODING, "identity")
        if keepsCookies { try set(CURLOPT_COOKIEFILE, "") }
        try check(
            curl_set_writer(handle, CURLOPT_HEADERFUNCTION) { start, _, count, context in
                Transfer.from(context)?.take(header: .init(start: start, count: count)) ?? 0
            })
        try check(
            curl_set_writer(handle, CURLOPT_WRITEFUNCTION) { start, _, count, context in
                Transfer.from(context)?.take(body: .init(start: start, count: count)) ?? 0
            })
        try check(
            curl_set_writer(handle, CURLOPT_READFUNCTION) { start, _, count, context in
                Transfer.from(context)?.give(bodyTo: .init(start: start, count: count)) ?? 0
            })
        try check(
            curl_set_progress(handle) { context, _, _, _, _ in
                Transfer.from(context)?.cancellation?.isCancelled == true ? 1 : 0
            })
        try check(
            curl_set_prerequest(handle) { context, _, _, _, _ in
                Transfer.from(context)?.hasBegun = true
                return CURL_PREREQFUNC_OK
            })
    }

    deinit {
        curl_easy_cleanup(handle)
        errorText.deallocate()
    }

    func perform(
        _ request: HTTPRequest, headers: [HTTPHeader], milliseconds: Int, cancellation: Cancellation?
    ) throws -> HTTPResponse {
        let transfer = Transfer()
        transfer.cancellation = cancellation
        for option in [
            CURLOPT_HEADERDATA, CURLOPT_READDATA, CURLOPT_WRITEDATA, CURLOPT_XFERINFODATA, CURLOPT_PREREQDATA,
        ] {
            try check(curl_set_pointer(handle, option, Unmanaged.passUnretained(transfer).toOpaque()))
        }
        try set(CURLOPT_URL, request.url.text)
        try set(CURLOPT_TIMEOUT_MS, max(1, milliseconds))
        // Empty means no proxy, and nil means the one that the environment names.
        let proxy = ProxySetting(for: request.url)
        try set(CURLOPT_PROXY, proxy.map { $0.isMalformed ? ProxySetting.unusableAddress : nil } ?? "")
        if request.url.isHTTPS {
            try loadRoots()
            // A resumed TLS session shows no certificate.
            try set(CURLOPT_CERTINFO, request.wantsCertificate ? 1 : 0)
            try set(CURLOPT_SSL_SESSIONID_CACHE, request.wantsCertificate ? 0 : 1)
        }

        var list = curl_slist_append(nil, "Expect:")
        defer { curl_slist_free_all(list) }
        var cookies: [String] = []
        for (name, value) in headers {
            try HTTPRequest.check((name, value))
            // libcurl then puts these on one line with those that it has kept.
            guard !keepsCookies || name.asciiLowercased != "cookie" else {
                cookies.append(value)
                continue
            }
            list = curl_slist_append(list, "\(name): \(value)") ?? list
        }
        try check(curl_set_pointer(handle, CURLOPT_HTTPHEADER, list))
        if keepsCookies { try set(CURLOPT_COOKIE, cookies.isEmpty ? nil : cookies.joined(separator: "; ")) }

        let result = try withExtendedLifetime(transfer) { try run(request, as: transfer) }
        guard result == CURLE_OK else {
            let cause =
                transfer.isTooLarge
                ? .replyTooLarge : proxy.flatMap { self.cause(of: result, at: $0) } ?? cause(of: result)
            throw RequestError(cause, host: request.url.authority, mayHaveArrived: transfer.hasBegun)
        }
        var status = 0
        try check(curl_get_long(handle, CURLINFO_RESPONSE_CODE, &status))
        // Inside a tunnel, neither side has seen the proxy's credentials.
        let body = request.url.isHTTPS ? transfer.body : proxy?.maskingCredentials(in: transfer.body) ?? transfer.body
        return HTTPResponse(
            url: request.url, status: status, headers: transfer.headers, body: body,
            certificate: request.wantsCertificate && request.url.isHTTPS ? serverCertificate : nil)
    }

    private var serverCertificate: Bytes? {
        let facts = curl_first_certificate(handle).map {
            sequence(first: $0) { $0.pointee.next }.map { String(cString: $0.pointee.data) }
        }
        return facts?.first { $0.startsWithBytes("Cert:") }.flatMap { Base64.decodePEM($0) }
    }

    private func run(_ request: HTTPRequest, as transfer: Transfer) throws -> CURLcode {
        guard let body = request.body else {
            try set(CURLOPT_HTTPGET, 1)
            return curl_easy_perform(handle)
        }
        return try body.read { bytes in
            transfer.beforeLastByte = request.beforeLastByte
            if request.beforeLastByte != nil { transfer.unsent = ArraySlice(bytes) }
            try set(CURLOPT_POSTFIELDSIZE, bytes.count)
            // Without an address, libcurl asks `give` for the body.
            try check(curl_set_pointer(handle, CURLOPT_POSTFIELDS, transfer.unsent.isEmpty ? bytes.baseAddress : nil))
            return curl_easy_perform(handle)
        }
    }

    private func loadRoots() throws {
        guard !hasRoots else { return }
        if let roots = TrustedRoots.choose(caFile: policy.caFile) {
            try set(CURLOPT_CAINFO, roots.file)
            try set(CURLOPT_CAPATH, roots.folder)
        }
        // A proxy that is reached by HTTPS is judged by the system's roots, whichever the server has to have.
        if let roots = TrustedRoots.system {
            try set(CURLOPT_PROXY_CAINFO, roots.file)
            try set(CURLOPT_PROXY_CAPATH, roots.folder)
        }
        hasRoots = true
    }

    private func set(_ option: CURLoption, _ value: some BinaryInteger) throws {
        try check(curl_set_long(handle, option, Int(value)))
    }

    private func set(_ option: CURLoption, _ value: String?) throws { try check(curl_set_text(handle, option, value)) }

    private func check(_ result: CURLcode) throws {
        guard result == CURLE_OK else {
            throw Fault("libcurl refused a setting: \(String(cString: curl_easy_strerror(result)))")
        }
    }

    /// A fact about the last request, or 0 if libcurl has none.
    private func number(_ fact: CURLINFO) -> Int {
        var value = 0
        return curl_get_long(handle, fact, &value) == CURLE_OK ? value : 0
    }

    /// Nil unless the proxy's variable is to blame.
    private func cause(of result: CURLcode, at proxy: ProxySetting) -> RequestError.Cause? {
        if proxy.isMalformed, result == CURLE_COULDNT_RESOLVE_PROXY { return .malformedProxy(variable: proxy.variable) }
        let wantsPassword =
            number(CURLINFO_HTTP_CONNECTCODE) == 407
            || (result == CURLE_PROXY && Self.socksLoginErrors.contains(number(CURLINFO_PROXY_ERROR)))
        return wantsPassword ? .proxyWantsPassword(variable: proxy.variable) : nil
    }

    private func cause(of result: CURLcode) -> RequestError.Cause {
        let detail = errorText.pointee == 0 ? String(cString: curl_easy_strerror(result)) : String(cString: errorText)
        return switch result {
        case CURLE_ABORTED_BY_CALLBACK: .cancelled
        case CURLE_OPERATION_TIMEDOUT: .timeout
        case CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_ISSUER_ERROR:
            .untrustedCertificate(
                detail, lacksIssuer: Self.missingIssuerResults.contains(number(CURLINFO_SSL_VERIFYRESULT)))
        case CURLE_SSL_CACERT_BADFILE: .unreadableRoots(detail)
        case CURLE_SSL_CONNECT_ERROR, CURLE_SSL_CIPHER, CURLE_SSL_CERTPROBLEM, CURLE_SSL_CLIENTCERT:
            .noSecureConnection(detail)
        case CURLE_UNSUPPORTED_PROTOCOL, CURLE_WEIRD_SERVER_REPLY, CURLE_PARTIAL_FILE, CURLE_BAD_CONTENT_ENCODING,
            CURLE_OUT_OF_MEMORY:
            .malformedReply(detail)
        default: .unreachable(detail)
        }
    }
}
