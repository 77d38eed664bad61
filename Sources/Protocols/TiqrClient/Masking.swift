import Cryptography
import Encodings
import HTTPTransport
import JSONCoding
import TiqrProtocol

/// Keeps an enrolment's secret and one-time URLs out of replies, which are shown and logged.
package enum Masking {
    /// Shorter values are words such as "enrollment", not credentials.
    private static let shortestKey: Int = 11
    private static let shortestKeyInPath: Int = 16

    /// A server's error page may quote the request.
    package static func reply(_ reply: Bytes, toPostOf secret: SecretBytes, at url: WebURL) throws -> Bytes {
        let body = hiding(url, in: reply)
        guard body.count >= 2 * secret.count, secret.count >= 8 else { return body }
        return try secret.hexEncoded().read { digits in
            var masked = Bytes()
            var rest = body[...]
            while let byte = rest.first {
                let isSecret = rest.starts(with: digits) { $0.asciiLowercased == $1 }
                masked += isSecret ? Trace.mask.bytes : [byte]
                rest = rest.dropFirst(isSecret ? digits.count : 1)
            }
            return masked
        }
    }

    /// Metadata that is broken may hold its enrolment URL anywhere, so there every URL loses what could be a key.
    static func metadata(_ reply: Bytes, fetchedFrom urls: [WebURL]) -> Bytes {
        let rewritten = hidingEnrollmentURL(in: reply)
        let body = urls.reduce(rewritten ?? reply) { hiding($1, in: $0) }
        // Usable metadata cannot always be rewritten: a display name in Latin-1 is passed over, but is not JSON.
        if rewritten != nil, (try? Metadata(json: reply)) != nil { return body }
        return replacingRuns(in: body[...], of: { !$0.isSpace && !"\"'<>".utf8.contains($0) }, with: hidingKeys)
    }

    private static func hiding(_ url: WebURL, in reply: Bytes) -> Bytes {
        let target = url.pathAndQuery
        let (path, query) = target.bytes.cut(at: "?")
        let keys =
            Form.split(query ?? []).values.filter { $0.count >= shortestKey } + path.pieces("/").filter(isKeyInPath)
        let body = target.utf8.count >= shortestKey ? reply.replacing(text: target, with: "/" + Trace.mask) : reply
        return keys.prefix(8).reduce(body) { $0.replacing(text: String(lossy: $1), with: Trace.mask) }
    }

    private static func hidingEnrollmentURL(in body: Bytes) -> Bytes? {
        guard var document = (try? JSON(parsing: body))?.object, var service = document["service"].object,
            let url = service["enrollmentUrl"].string, !url.isEmpty
        else { return nil }
        service["enrollmentUrl"] = .string("\((try? WebURL(url).origin) ?? "")/\(Trace.mask)")
        document["service"] = .object(service)
        return document.jsonBytes
    }

    private static func hidingKeys(in word: ArraySlice<UInt8>) -> Bytes {
        let (path, query) = word.cut(at: "?")
        let hasQuery = query?.contains { $0.is("=") } == true
        guard hasQuery || path.contains(where: { $0.is("/") }) else { return Bytes(word) }
        let shown = replacingRuns(
            in: hasQuery ? path : word, of: { $0.isLetter || $0.isDigit || $0.is("-") || $0.is("_") },
            with: { isKeyInPath($0) ? Trace.mask.bytes : Bytes($0) })
        return hasQuery ? shown + ("?" + Trace.mask).bytes : shown
    }

    private static func isKeyInPath(_ piece: ArraySlice<UInt8>) -> Bool {
        piece.count >= shortestKeyInPath && piece.contains(where: \.isDigit)
    }

    private static func replacingRuns(
        in text: ArraySlice<UInt8>, of belongs: (UInt8) -> Bool, with replace: (ArraySlice<UInt8>) -> Bytes
    ) -> Bytes {
        var result = Bytes()
        var rest = text
        while !rest.isEmpty {
            let run = rest.prefix(while: belongs)
            let gap = rest[run.endIndex...].prefix { !belongs($0) }
            result += replace(run) + gap
            rest = rest[gap.endIndex...]
        }
        return result
    }
}

extension HTTPResponse {
    package func maskingMetadata(of linkURL: WebURL) -> HTTPResponse {
        var masked = self
        masked.body = Masking.metadata(body, fetchedFrom: [linkURL, url])
        return masked
    }
}
