import Cryptography
import Encodings
import HTTPTransport
import TiqrProtocol

/// What an enrolment link leads to.
package struct EnrollmentOffer: Sendable {
    package let metadata: Metadata
    /// The one that answered, after any redirects.
    package let metadataURL: WebURL
    package let enrollmentURL: WebURL
    package let loginURL: WebURL

    /// Reads the reply to a link, and checks that its URLs may be contacted.
    package init(_ reply: HTTPResponse, to linkURL: WebURL, under policy: TransportPolicy) throws {
        guard reply.isSuccess else { throw EnrollmentError.noMetadata(reply.maskingMetadata(of: linkURL)) }
        do { metadata = try Metadata(json: reply.body) } catch let error as MetadataError {
            throw EnrollmentError.badMetadata(error, reply.maskingMetadata(of: linkURL))
        }
        func admit(_ text: String, as member: String) throws -> WebURL {
            try policy.admit(
                text, namedBy: reply.url,
                malformed: EnrollmentError.metadataURLMalformed(member: member, reply.maskingMetadata(of: linkURL)))
        }
        metadataURL = reply.url
        enrollmentURL = try admit(metadata.enrollmentURL, as: "enrollmentUrl")
        loginURL = try admit(metadata.authenticationURL, as: "authenticationUrl")
    }
}

/// Tiqr's three requests.
package struct Wire: Sendable {
    package static let secretBytes: Int = 32
    private static let getHeaders: [HTTPHeader] = [("Accept", "application/json"), ("X-TIQR-Protocol-Version", "2")]
    private static let postHeaders: [HTTPHeader] = getHeaders + [("Content-Type", Form.contentType)]

    package var language: String = "en"
    package var notificationType: String = ""
    package var notificationAddress: String = ""
    package var headers: [HTTPHeader] = []

    package init() {}

    /// Sending it spends the link.
    package func metadataRequest(_ linkURL: WebURL) -> HTTPRequest {
        var request = HTTPRequest(linkURL, headers: Self.getHeaders)
        request.givenHeaders = headers
        request.hasSecretURL = true
        request.maskReply = { String(lossy: Masking.metadata($0, fetchedFrom: [linkURL])) }
        return request
    }

    package func registration(of secret: SecretBytes, at url: WebURL) throws -> HTTPRequest {
        // The secret is the last field, so that it can be added in guarded memory.
        let start = form(operation: "register", [("secret", "")])
        var request = post(.secret(try secret.hexEncoded(after: start)), to: url)
        request.hasSecretURL = true
        request.maskedBody = start + Trace.mask
        // An error page may quote the request and its URL, so a trace shows only the protocol's own replies.
        request.maskReply = { body in
            guard ServerReply(status: 200, body: body) != .unrecognized else { return nil }
            return (try? Masking.reply(body, toPostOf: secret, at: url)).map { String(lossy: $0) }
        }
        return request
    }

    package func login(at url: WebURL, sessionKey: String, user: String, response: String) -> HTTPRequest {
        let start = form(operation: "login", [("sessionKey", sessionKey), ("userId", user), ("response", "")])
        var request = post(.plain((start + response).bytes), to: url)
        request.maskedBody = start + Trace.mask
        request.maskReply = { String(lossy: $0.replacing(text: response, with: Trace.mask)) }
        return request
    }

    private func post(_ body: HTTPRequest.Body, to url: WebURL) -> HTTPRequest {
        var request = HTTPRequest(url, headers: Self.postHeaders, body: body)
        request.givenHeaders = headers
        return request
    }

    /// The push fields are sent even when empty: Stepup-tiqr 3.4.6 to 4.0.4 fails without them.
    private func form(operation: String, _ last: [Form.Field]) -> String {
        let first: [Form.Field] = [
            ("operation", operation), ("language", language), ("notificationType", notificationType),
            ("notificationAddress", notificationAddress),
        ]
        return Form.encode(first + last)
    }
}
