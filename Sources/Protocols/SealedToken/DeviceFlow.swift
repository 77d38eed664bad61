import Cryptography
import Encodings
import HTTPTransport
import JSONCoding

/// The device's part: the OAuth code flow, and sealing its token for the business.
package struct DeviceFlow {
    /// What a business registers with Apple, so no message carries it.
    package struct Provider {
        package let authorizeURL: WebURL
        package let tokenURL: WebURL
        let clientID: String
        /// Whether the token request has its fields in the query, as devices had before iOS 15.
        package var takesQuery: Bool = false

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
        self.request = request
        self.provider = provider
        self.redirectURI = redirectURI
        let query = Form.encode([
            ("response_type", "code"), ("client_id", provider.clientID), ("redirect_uri", redirectURI),
            ("scope", request.scope.joined(separator: " ")), ("state", request.state),
            ("responseEncryptionKey", request.publicKey), ("userHandle", userHandle),
        ])
        signInURL = Form.adding(query, to: provider.authorizeURL.text)
    }

    /// Takes the URL that the browser was sent to, and returns the sealed token.
    package func finish(redirect: String, http: any Transport) throws -> String {
        let fields = Form.decode(redirect.bytes.trimmed.cut(at: "#").head.cut(at: "?").tail ?? [])
        guard ConstantTime.equal((fields["state"] ?? "").bytes, request.state.bytes) else {
            throw SealedTokenError.foreignState
        }
        guard let code = fields["code"], !code.isEmpty else {
            throw SealedTokenError.noCode(providersError: fields["error"])
        }
        let token = try exchange(code, http: http)
        do { return try Sealing.seal(token.bytes, to: recipient) } catch {
            throw SealedTokenError.sealingFailed(cause: error)
        }
    }

    /// The reply is never quoted, since it may hold a token.
    private func exchange(_ code: String, http: any Transport) throws -> String {
        let form = Form.encode([
            ("grant_type", "authorization_code"), ("code", code), ("redirect_uri", redirectURI),
            ("client_id", provider.clientID), ("client_secret", request.clientSecret),
        ])
        let headers: [HTTPHeader] = [("Content-Type", Form.contentType), ("Accept", "application/json")]
        var post = HTTPRequest(provider.tokenURL, headers: headers, body: .plain(provider.takesQuery ? [] : form.bytes))
        let reply: HTTPResponse
        do {
            if provider.takesQuery {
                post.url = try http.policy.admit(
                    Form.adding(form, to: provider.tokenURL.text), malformed: TransportError.serverIsNoURL)
                post.hasSecretURL = true
            }
            reply = try http.send(post)
        } catch { throw SealedTokenError.tokenEndpointUnreachable(cause: error) }
        guard !reply.body.trimmed.isEmpty else { throw SealedTokenError.emptyTokenReply(reply) }
        let document = (try? JSON(parsing: reply.body)) ?? .null
        guard reply.isSuccess, let token = document["access_token"].string, !token.isEmpty else {
            let error = document["error"].string?.replacingBytes(request.clientSecret, with: Trace.mask)
            throw SealedTokenError.noAccessToken(reply, providersError: error)
        }
        return token
    }
}
