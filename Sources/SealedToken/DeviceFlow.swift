import Cryptography
import HTTPTransport
import Support

/// The device's part: the OAuth code flow, and sealing its token for the business.
package struct DeviceFlow {
    /// What a business registers with Apple, so no message carries it.
    package struct Provider {
        package let authorizeURL: WebURL
        package let tokenURL: WebURL
        let clientID: String

        package init(authorizeURL: WebURL, tokenURL: WebURL, clientID: String) {
            self.authorizeURL = authorizeURL
            self.tokenURL = tokenURL
            self.clientID = clientID
        }
    }

    /// Where the user signs in.
    package let signInURL: String
    private let request: AuthenticationRequest
    private let provider: Provider
    private let redirectURI: String
    private let recipient: CurvePublicKey

    /// Checks the key first, so that nobody signs in for nothing.
    package init(_ request: AuthenticationRequest, provider: Provider, userHandle: String, redirectURI: String) throws {
        recipient = try Sealing.publicKey(request.publicKey)
        (self.request, self.provider, self.redirectURI) = (request, provider, redirectURI)
        let query = Form.encode([
            ("response_type", "code"), ("client_id", provider.clientID), ("redirect_uri", redirectURI),
            ("scope", request.scope.joined(separator: " ")), ("state", request.state),
            ("responseEncryptionKey", request.publicKey), ("userHandle", userHandle),
        ])
        let base = provider.authorizeURL.text.split(byte: "#")[0]
        signInURL = base + (base.containsBytes("?") ? "&" : "?") + query
    }

    /// Takes the URL that the browser was sent to, and returns the sealed token.
    package func finish(redirect: String, http: HTTPClient) throws -> String {
        let fields = Form.decode(redirect.bytes.trimmed.cut(at: "#").head.cut(at: "?").tail ?? [])
        let again: DisplayText = "run it again, and sign in at the address that it prints"
        guard ConstantTime.equal((fields["state"] ?? "").bytes, request.state.bytes) else {
            throw AppleError.noCode.failure(.invalidMessage, "the redirect's state is not this request's", hint: again)
        }
        guard let code = fields["code"], !code.isEmpty else {
            throw AppleError.noCode.failure(
                .refused, "the provider gave no code: \(fields["error"] ?? "no reason")", hint: again)
        }
        return try Sealing.seal(exchange(code, http: http).bytes, to: recipient)
    }

    /// The reply is never quoted, since it may hold a token.
    private func exchange(_ code: String, http: HTTPClient) throws -> String {
        let form = Form.encode([
            ("grant_type", "authorization_code"), ("code", code), ("redirect_uri", redirectURI),
            ("client_id", provider.clientID), ("client_secret", request.clientSecret),
        ])
        let headers: [HTTPHeader] = [("Content-Type", Form.contentType), ("Accept", "application/json")]
        let reply: HTTPResponse
        do {
            reply = try http.send(HTTPRequest(provider.tokenURL, headers: headers, body: .plain(form.bytes)))
        } catch let failure as Failure {
            throw AppleError.emptyReply.failure(failure.code, failure.message, hint: failure.hint)
        }
        let hint: DisplayText = "check --token-url, --client-id and the request's client secret"
        guard !reply.body.trimmed.isEmpty else {
            throw AppleError.emptyReply.failure(
                .unexpectedReply, "the token endpoint answered with nothing (HTTP \(reply.status))", hint: hint)
        }
        let document = (try? JSON(parsing: reply.body)) ?? .null
        guard reply.isSuccess, let token = document["access_token"].string, !token.isEmpty else {
            let error = document["error"].string?.replacingBytes(request.clientSecret, with: Trace.mask)
            throw AppleError.noAccessToken.failure(
                error == nil ? .unexpectedReply : .refused,
                "the token endpoint gave no access token (HTTP \(reply.status)\(error.map { ", " + $0 } ?? ""))",
                hint: hint)
        }
        return token
    }
}
