import Encodings
import HTTPTransport
import TiqrProtocol

/// A request and its reply, with secrets, right responses and one-time URLs masked.
package struct Exchange: Sendable {
    /// The method, the URL and the form.
    package let request: String
    package let reply: HTTPResponse
    /// What the reply meant before it was masked.
    package let meaning: ServerReply

    /// Whether the reply had the right response in it, as a word.
    var revealsResponse: Bool = false

    init(_ request: HTTPRequest, _ reply: HTTPResponse, maskedBody: Bytes) {
        self.request = ([request.maskedLine] + [request.maskedBody].compactMap { $0 }).joined(separator: " ")
        meaning = ServerReply(status: reply.status, body: reply.body)
        let location = reply.headers.filter { $0.name == "location" }
        self.reply = HTTPResponse(url: reply.url, status: reply.status, headers: location, body: maskedBody)
    }

    var isAccepted: Bool { meaning == .accepted }

    /// Whether the refusal can be about the response, and not about the user, the challenge or a sign-in.
    var mayHaveCompared: Bool {
        switch meaning {
        case .invalidResponse, .refused: true
        default: false
        }
    }

    var tellsOfBlock: Bool {
        switch meaning {
        case .accountBlocked, .invalidResponse(attemptsLeft: 0): true
        default: false
        }
    }

    /// The reply from the first sign of a stack trace on.
    package var stackTrace: String? { StackTrace.find(in: reply.body).map { String(lossy: $0.prefix(400)) } }

    /// Throws unless the server's own code gave this reply.
    func checkJudged() throws(Skip) {
        if reply.isFromGateway || [407, 429, 511].contains(reply.status) { throw .notJudged(reply) }
    }
}
