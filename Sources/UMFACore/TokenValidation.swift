import HTTPTransport
import Support

/// The out-of-band check that an application's back end makes.
package enum TokenValidation {
    /// Returns the members of the result. Only HTTP 200 with a user means valid.
    ///
    /// - Parameter token: A JWT, or a PublicKeyCredential as JSON.
    package static func validate(
        _ token: Bytes, user: String, applicationID: String, traceID: String?, apiKey: String, on session: WebSession
    ) throws -> JSONObject {
        let text = String(lossy: token.trimmed)
        var body: JSONObject = ["application_id": applicationID, "user_id": user, "token": text]
        if let credential = (try? JSON(parsing: token))?.object {
            body = body + ["token": credential, "token_type": "credential"]
        }
        if let traceID { body["trace_id"] = traceID.json }
        var reply = try session.post("/api/umfa/validate-token", body)
        for secret in [apiKey, text] where secret.utf8.count >= 8 {
            reply.body = reply.body.replacing(text: secret, with: Trace.mask)
        }

        let document = (try? JSON(parsing: reply.body)) ?? .null
        let reason = document["message"].string.map { "\($0)" } ?? reply.summary
        switch reply.status {
        case 200 where document["user_id"].string != nil:
            return ["userId": document["user_id"], "traceId": document["trace_id"], "reply": reply.json]
        case 400:
            throw reply.failure(
                .invalidRequest, "the server calls the request malformed: \(reason)", hint: "check the token file")
        case 401, 403:
            throw reply.failure(
                .refused, "the token is not valid: \(reason)",
                hint: "check the user, the application and the API key, or authenticate again")
        case 500...:
            throw reply.failure(
                .unexpectedReply, "the server failed: \(reason)", hint: "the token was not judged; try again")
        default: throw reply.unexpected(insteadOf: "a verdict")
        }
    }
}
