import HTTPTransport
import JSONCoding
import WebAuthn

/// The relying party's half of the two ceremonies. An error with the code `refused` is a definite no.
package protocol UMFAServer {
    var origin: WebAuthnOrigin { get }
    func creationOptions(for user: String) throws -> JSON
    func requestOptions(for user: String) throws -> JSON
    /// `register` and `verify` return the server's token, if it gives one.
    func register(_ credential: JSONObject, for user: String) throws -> String?
    func verify(_ credential: JSONObject, for user: String) throws -> String?
}

/// The four POSTs of FIDO's conformance testing API.
package struct ConformanceServer: UMFAServer {
    package let origin: WebAuthnOrigin
    private let session: WebSession

    package init(_ session: WebSession) throws {
        origin = try WebAuthnOrigin(session.server.origin)
        self.session = session
    }

    package var lastReply: HTTPResponse? { session.lastReply }

    package func creationOptions(for user: String) throws -> JSON {
        try post("/attestation/options", ["username": user, "displayName": user])
    }

    package func requestOptions(for user: String) throws -> JSON { try post("/assertion/options", ["username": user]) }

    package func register(_ credential: JSONObject, for user: String) throws -> String? {
        try finish("/attestation/result", credential)
    }

    package func verify(_ credential: JSONObject, for user: String) throws -> String? {
        try finish("/assertion/result", credential)
    }

    /// The profile has its own name for the extension results.
    private func finish(_ path: String, _ credential: JSONObject) throws -> String? {
        try post(path, credential + ["getClientExtensionResults": [:] as JSONObject])["token"].string
    }

    private func post(_ path: String, _ body: JSONObject) throws -> JSON {
        let reply = try session.post(path, body)
        let document = (try? JSON(parsing: reply.body)) ?? .null
        if reply.isSuccess, document["status"].string == "ok" { return document }
        guard reply.isRefusal || (reply.isSuccess && document["status"].string == "failed") else {
            throw UMFAFailure.noVerdict(reply)
        }
        throw UMFAFailure.refused(reason: document["errorMessage"].string, reply)
    }
}
