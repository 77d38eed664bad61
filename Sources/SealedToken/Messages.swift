import Support

/// The errors that a device reports to the business.
package enum AppleError: String {
    case emptyKey
    case undecodableKey
    case invalidKey
    case noCode
    case emptyReply
    case noAccessToken

    /// Apple gives only the stem of the second domain.
    private var identity: JSONObject {
        let codes: [AppleError: Int] = [
            .emptyKey: 1, .undecodableKey: 2, .invalidKey: 3, .noCode: 1, .emptyReply: 2, .noAccessToken: 3,
        ]
        let isCryptor = [.emptyKey, .undecodableKey, .invalidKey].contains(self)
        return [
            "code": codes[self],
            "domain": "com.apple.icloud.messages.business." + (isCryptor ? "cryptor" : "authentication"),
        ]
    }

    func failure(
        _ code: Failure.Code, _ message: DisplayText,
        hint: DisplayText = "a public key is Base64 of 97 bytes; see sealed keygen"
    ) -> Failure {
        var failure = Failure(code, message, hint: hint)
        failure.details["appleError"] = .object(identity)
        return failure
    }

    /// An element of a reply's `errors`. The message is the hint-free text, which holds no secret.
    static func describe(_ failure: Failure, otherwise: AppleError) -> JSONObject {
        (failure.details["appleError"].object ?? otherwise.identity) + ["message": failure.message.description]
    }
}

/// The authentication message of Apple Messages for Business.
package struct AuthenticationRequest {
    private static let bid: String =
        "com.apple.messages.MSMessageExtensionBalloonPlugin:0000000000:com.apple.icloud.apps.messages.business.extension"

    package let scope: [String]
    package let state: String
    package let publicKey: String
    let clientSecret: String
    private let content: JSON

    /// The business's side.
    package static func compose(
        publicKey: String, scope: [String], state: String, clientSecret: String, identifier: String, title: String
    ) throws -> JSONObject {
        let oauth: JSONObject = [
            "responseType": "code", "scope": scope, "state": state,
            "responseEncryptionKey": Base64.encode(try Sealing.publicKey(publicKey).point),
            "clientSecret": clientSecret,
        ]
        let data: JSONObject = [
            "version": "1.0", "requestIdentifier": identifier, "images": JSON.array([]),
            "authenticate": ["oauth2": oauth] as JSONObject,
        ]
        let content: JSONObject = [
            "bid": bid, "data": data, "receivedMessage": ["title": title] as JSONObject,
            "replyMessage": ["title": "Signed in"] as JSONObject,
        ]
        return ["type": "interactive", "interactiveData": content]
    }

    package init(_ message: JSON) throws {
        content = Self.content(of: message)
        let oauth = content["data"]["authenticate"]["oauth2"]
        guard content["data"]["requestIdentifier"].string != nil, oauth["responseType"].string == "code",
            let scope = oauth["scope"].array?.compactMap(\.string), let state = oauth["state"].string, !state.isEmpty,
            let clientSecret = oauth["clientSecret"].string
        else {
            throw Failure(
                .invalidMessage, "the message is no authentication request for an OAuth code",
                hint: "it needs requestIdentifier, and oauth2 with responseType, scope, state and clientSecret")
        }
        (self.scope, self.state, self.clientSecret) = (scope, state, clientSecret)
        publicKey = oauth["responseEncryptionKey"].string ?? ""
    }

    package func reply(token: String) -> JSONObject { reply(["status": "authenticated", "token": token]) }

    package func reply(_ failure: Failure) -> JSONObject {
        reply(["status": "failed", "errors": [AppleError.describe(failure, otherwise: .noCode)]])
    }

    /// The sealed token in a device's reply.
    package static func token(inReply message: JSON) throws -> String {
        let result = content(of: message)["data"]["authenticate"]
        guard let token = result["token"].string else {
            let reason: DisplayText = result["errors"].array?.first?["message"].string.map { ": \($0)" } ?? ""
            throw Failure(.invalidMessage, "the reply holds no token\(reason)", hint: "send a new request")
        }
        return token
    }

    private func reply(_ result: JSONObject) -> JSONObject {
        let asked = content["data"]
        let data: JSONObject = [
            "version": "1.0", "requestIdentifier": asked["requestIdentifier"], "images": asked["images"].array ?? [],
            "authenticate": result,
        ]
        return ["receivedMessage", "replyMessage"].filter { !content[$0].isNull }
            .reduce(into: ["bid": Self.bid, "data": data]) { $0[$1] = content[$1] }
    }

    private static func content(of message: JSON) -> JSON {
        message["interactiveData"].isNull ? message : message["interactiveData"]
    }
}
