import Encodings
import HTTPTransport
import JSONCoding
import SigningKeys
import UAF

/// One run of UAF's HTTPS transport profile. The server may ask for other operations on the way, but only the one that
/// was wanted makes the run a success.
package struct UAFExchange {
    package struct Outcome {
        package fileprivate(set) var status: UAFStatus = .ok
        /// The last verdict's members, with the tokens of all of them.
        package fileprivate(set) var members: JSONObject = ["statusCode": UAFStatus.ok.number]
        /// The key that signed last, if it is still there.
        package fileprivate(set) var key: SigningKey?
        /// Of the last request, if the server stated it.
        package fileprivate(set) var lifetimeMilliseconds: Int?
        package fileprivate(set) var reply: HTTPResponse?
    }

    private let uaf: UAFFlow
    private let profile: TransportProfile
    private let wanted: UAFPurpose
    private let transaction: String?

    package init(
        _ purpose: UAFPurpose, transaction: String?, by uaf: UAFFlow, on session: WebSession,
        endpoints: TransportProfile.Endpoints
    ) throws {
        self.uaf = uaf
        self.transaction = transaction
        wanted = transaction == nil ? purpose : .transaction
        var context: JSONObject = ["username": uaf.request.user]
        if let transaction { context["transaction"] = transaction.json }
        if purpose == .deregistration { context["deregisterAAID"] = uaf.request.aaid.json }
        profile = try TransportProfile(session, endpoints: endpoints, context: context)
    }

    package func run() throws -> Outcome {
        var offer = try profile.request(wanted)
        // Once is enough to make up for a slow answer. After that the server's verdict stands.
        var mayRenew = true
        var outcome = Outcome()
        var others: [UAFPurpose] = []
        var wasAsked = false
        var ownRefusal: UAFError?
        var lastRefusal: UAFError?
        for _ in 0..<TransportProfile.mostOperations {
            let request = try UAFRequest(offer.message)
            try checkText(of: request)
            let response = try uaf.sign(
                offer.message, for: profile.facet, channelBinding: profile.channelBinding, rule: .unlessUnattended)
            let isWithheld = mayRenew && response != nil && offer.hasExpired
            if isWithheld { response.map(uaf.withdraw) }
            let verdict = try isWithheld ? nil : response.map { try send($0, noting: &outcome) }
            // A transaction that was sent may have been carried out, whatever the status says.
            let wasTooLate =
                verdict?.status.isExpiry == true && verdict?.followUp == nil && request.purpose != .transaction
            if isWithheld || (mayRenew && wasTooLate) {
                do { offer = try profile.request(request.purpose, replacing: offer) } catch {
                    throw verdict?.refusal ?? error
                }
                mayRenew = false
                continue
            }
            outcome.lifetimeMilliseconds = offer.lifetimeMilliseconds
            if let verdict { lastRefusal = verdict.refusal }
            if request.purpose == wanted || (wanted == .login && request.purpose == .transaction) {
                wasAsked = true
                ownRefusal = verdict?.refusal
            } else {
                others.append(request.purpose)
            }
            if let followUp = verdict?.followUp {
                offer = followUp
                continue
            }
            if let refusal = ownRefusal ?? lastRefusal { throw refusal }
            guard wasAsked else { throw UAFError.otherOperations(done: others, wanted: wanted, profile.lastReply) }
            if wanted == .deregistration, let mismatch = uaf.mismatch { throw mismatch }
            if uaf.removed.contains(where: { $0.id == outcome.key?.id }) { outcome.key = nil }
            outcome.reply = profile.lastReply
            return outcome
        }
        throw UAFError.tooManyOperations
    }

    /// A yes in advance was for the caller's own text, not for whatever the server makes of it.
    private func checkText(of request: UAFRequest) throws {
        guard uaf.flows.attendance.isWaived, let transaction, let text = request.transaction,
            !text.isSameBytes(as: transaction)
        else { return }
        throw UAFError.otherTransaction(text)
    }

    private func send(_ response: UAFResponse, noting outcome: inout Outcome) throws -> TransportProfile.Verdict {
        let verdict: TransportProfile.Verdict
        do {
            verdict = try profile.send(response.message)
            // The server may have stored a new key before it failed.
            if response.pending != nil, verdict.status.isServerError, let failure = verdict.refusal { throw failure }
        } catch {
            defer { uaf.conclude(response, error: error) }
            guard let pending = response.pending, !error.leftRequestUnsent else { throw error }
            try pending.keep()
            throw UAFError.registrationUnknown(cause: error)
        }
        if verdict.refusal == nil { try response.pending?.keep() }
        uaf.conclude(response, error: verdict.refusal)
        let tokens = [outcome.members, verdict.members].flatMap { $0["additionalTokens"].array ?? [] }
        outcome.status = verdict.status
        outcome.members = verdict.members + ["additionalTokens": tokens]
        outcome.key = try uaf.notify(status: verdict.status, of: UAFMessage(response.message))
        return verdict
    }
}
