import Cryptography
import Encodings
import HTTPTransport
import JSONCoding
import POSIX

/// The two POSTs of UAF's HTTPS transport profile.
package final class TransportProfile {
    /// The server's verdict on a response.
    package struct Verdict {
        package let status: UAFStatus
        package let followUp: Offer?
        /// `additionalTokens`, `location` and the like, for the caller to act on.
        package let members: JSONObject
        package let refusal: UAFError?
    }

    /// Where a server's endpoints are, and how it departs from the profile.
    package struct Endpoints {
        package var requestPath: String = "/get"
        package var responsePath: String = "/respond"
        /// Whether it wants plain JSON, and the response without its wrapper.
        package var isBare: Bool = false

        package init() {}
    }

    /// A request, with what its server said about its life.
    package struct Offer {
        package let message: UAFMessage
        package fileprivate(set) var lifetimeMilliseconds: Int?
        /// The request as the server wrote it, to send back as `previousRequest`.
        fileprivate let text: String
        private let age: Stopwatch = Stopwatch()

        fileprivate init?(_ value: JSON) throws {
            guard !value.isNull, value.string != "" else { return nil }
            text = value.string ?? value.jsonText
            message = try UAFMessage(value.string.map { try UAFMessage.parse($0.bytes) } ?? value)
        }

        package var hasExpired: Bool { lifetimeMilliseconds.map { age.milliseconds >= $0 } ?? false }
    }

    /// A server may follow one operation with another, but not for ever.
    package static let mostOperations: Int = 5

    private static let type: String = "application/fido+uaf; charset=utf-8"

    package let facet: Facet
    /// From the certificate of the server that gave the request. Empty without TLS.
    package private(set) var channelBinding: JSONObject = [:]
    private let session: WebSession
    private let endpoints: Endpoints
    private let context: String

    package init(_ session: WebSession, endpoints: Endpoints, context: JSONObject) throws {
        facet = try Facet(session.server.origin)
        self.session = session
        self.endpoints = endpoints
        self.context = context.jsonText
    }

    package var lastReply: HTTPResponse? { session.lastReply }

    /// The server may answer with a request for something else.
    package func request(_ purpose: UAFPurpose, replacing expired: Offer? = nil) throws -> Offer {
        let operation =
            switch purpose {
            case .registration: "Reg"
            case .login, .transaction: "Auth"
            case .deregistration: "Dereg"
            }
        let previous: JSONObject = expired.map { ["previousRequest": $0.text] } ?? [:]
        let (reply, document, status) = try post(
            endpoints.requestPath, .object(["op": operation, "context": context] + previous), isForRequest: true)
        if let refusal = Self.refusal(status, document, reply) { throw refusal }
        guard var offer = try Offer(document["uafRequest"]) else { throw UAFError.noRequest(reply) }
        offer.lifetimeMilliseconds = document["lifetimeMillis"].integer.flatMap { $0 > 0 ? $0 : nil }
        return offer
    }

    package func send(_ response: JSON) throws -> Verdict {
        let (reply, document, status) = try post(
            endpoints.responsePath,
            endpoints.isBare ? response : .object(["uafResponse": response.jsonText, "context": context]))
        for token in document["additionalTokens"].array ?? [] where token["type"].string == "HTTP_COOKIE" {
            session.keep(cookie: token["value"].string ?? "")
        }
        var members: JSONObject = ["statusCode": status.number]
        for name in ["description", "additionalTokens", "location", "postData"] where !document[name].isNull {
            members[name] = document[name]
        }
        // The verdict counts even if what follows it is malformed.
        let followUp = status == .forbidden ? nil : try? Offer(document["newUAFRequest"])
        return Verdict(
            status: status, followUp: followUp, members: members, refusal: Self.refusal(status, document, reply))
    }

    private func post(_ path: String, _ body: JSON, isForRequest: Bool = false) throws -> (
        HTTPResponse, JSON, status: UAFStatus
    ) {
        let reply = try session.post(path, body, type: endpoints.isBare ? "application/json" : Self.type)
        if let certificate = reply.certificate {
            channelBinding = ["tlsServerCertificate": Base64.encodeURL(certificate)]
            if let hash = OpenSSL.endPointHash(ofCertificate: certificate) {
                channelBinding["serverEndPoint"] = Base64.encodeURL(hash).json
            }
        }
        guard !reply.isRedirect, let document = document(in: reply, isForRequest: isForRequest),
            let status = document["statusCode"].integer, (1200..<1600).contains(status)
        else { throw UAFError.noStatus(reply) }
        guard reply.isSuccess || status > UAFStatus.accepted.number else {
            throw UAFError.contradictoryStatus(status, reply)
        }
        return (reply, document, UAFStatus(status))
    }

    private func document(in reply: HTTPResponse, isForRequest: Bool) -> JSON? {
        guard endpoints.isBare, let list = try? JSON(parsing: reply.body), let first = list.array?.first else {
            // Some servers put text such as "while(1);" before the JSON.
            return try? JSON(parsing: Bytes(reply.body.drop { !$0.is("{") }))
        }
        // eBay's server gives a bare request too, and its verdict as a list of records.
        if isForRequest {
            return first["header"].isNull ? nil : .object(["statusCode": UAFStatus.ok.number, "uafRequest": list])
        }
        return first["status"].string.map { word in
            .object([
                "statusCode": (word == "SUCCESS" ? UAFStatus.ok : .unacceptableContent).number, "description": word,
            ])
        }
    }

    private static func refusal(_ status: UAFStatus, _ document: JSON, _ reply: HTTPResponse) -> UAFError? {
        guard status.failureCode != nil else { return nil }
        return .refused(
            status: status.number, description: document["description"].string ?? document["Description"].string, reply)
    }
}
