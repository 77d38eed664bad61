import Encodings
import HTTPTransport
import JSONCoding
import SigningKeys
import UAF

/// One run of UAF's HTTPS transport profile: get a request, sign it, send the response, and repeat for each follow-up.
///
/// - An expired request is renewed once. If the user takes two minutes over a request that lives for one, the server is
///   asked for another. If that expires too, the server's verdict stands.
/// - Only the wanted operation makes a success: see `Tally`.
/// - `--yes` covers only the caller's own text: see `checkApprovedText`.
/// - A new key is kept if the server may have it: see `deliver`.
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
        var mayRenew = true
        var tally = Tally(wanted: wanted)
        var outcome = Outcome()
        for _ in 0..<TransportProfile.mostOperations {
            let request = try UAFRequest(offer.message)
            try checkApprovedText(of: request)
            let response = try uaf.sign(
                offer.message, for: profile.facet, channelBinding: profile.channelBinding, rule: .unlessUnattended)
            if mayRenew, let response, offer.hasExpired {
                uaf.withdraw(response)
                offer = try profile.request(request.purpose, replacing: offer)
                mayRenew = false
                continue
            }
            // A deregistration has no response, and so no verdict.
            let verdict = try response.map { try send($0, noting: &outcome) }
            if mayRenew, let verdict, verdict.callsForRenewal(of: request) {
                do { offer = try profile.request(request.purpose, replacing: offer) } catch {
                    throw verdict.refusal ?? error
                }
                mayRenew = false
                continue
            }
            outcome.lifetimeMilliseconds = offer.lifetimeMilliseconds
            tally.note(request.purpose, verdict: verdict)
            guard let followUp = verdict?.followUp else { return try finish(outcome, tally) }
            offer = followUp
        }
        throw UAFError.tooManyOperations
    }

    /// `--yes --transaction "Pay 5"` approves that text. If the server sends "Pay 500" to be signed, nothing is signed.
    private func checkApprovedText(of request: UAFRequest) throws {
        guard uaf.flows.attendance.isWaived, let transaction, let text = request.transaction,
            !text.isSameBytes(as: transaction)
        else { return }
        throw UAFError.otherTransaction(text)
    }

    private func send(_ response: UAFResponse, noting outcome: inout Outcome) throws -> TransportProfile.Verdict {
        let verdict = try deliver(response)
        let tokens = [outcome.members, verdict.members].flatMap { $0["additionalTokens"].array ?? [] }
        outcome.status = verdict.status
        outcome.members = verdict.members + ["additionalTokens": tokens]
        outcome.key = try uaf.notify(status: verdict.status, of: UAFMessage(response.message))
        return verdict
    }

    /// Posts the response. After a timeout or status 1500 the server may have stored a new key, so that key is kept.
    private func deliver(_ response: UAFResponse) throws -> TransportProfile.Verdict {
        let verdict: TransportProfile.Verdict
        do {
            verdict = try profile.send(response.message)
            if response.pending != nil, verdict.status.isServerError, let failure = verdict.refusal { throw failure }
        } catch {
            defer { uaf.conclude(response, error: error) }
            guard let newKey = response.pending, !error.leftRequestUnsent else { throw error }
            try newKey.keep()
            throw UAFError.registrationUnknown(cause: error)
        }
        if verdict.refusal == nil { try response.pending?.keep() }
        uaf.conclude(response, error: verdict.refusal)
        return verdict
    }

    private func finish(_ outcome: Outcome, _ tally: Tally) throws -> Outcome {
        try tally.checkSuccess(lastReply: profile.lastReply)
        if wanted == .deregistration, let mismatch = uaf.mismatch { throw mismatch }
        var outcome = outcome
        if uaf.removed.contains(where: { $0.id == outcome.key?.id }) { outcome.key = nil }
        outcome.reply = profile.lastReply
        return outcome
    }
}

/// Whether the operations of a run add up to the one that was wanted.
///
/// A server may have the user log in before a registration. If it stops after that login, the run has failed.
private struct Tally {
    private let wanted: UAFPurpose
    private var wasWantedOffered: Bool = false
    private var refusalOfWanted: UAFError?
    private var refusalOfLast: UAFError?
    private var others: [UAFPurpose] = []

    init(wanted: UAFPurpose) { self.wanted = wanted }

    mutating func note(_ purpose: UAFPurpose, verdict: TransportProfile.Verdict?) {
        if let verdict { refusalOfLast = verdict.refusal }
        // A confirmed transaction is a login too, but a plain login confirms no transaction.
        if purpose == wanted || (wanted == .login && purpose == .transaction) {
            wasWantedOffered = true
            refusalOfWanted = verdict?.refusal
        } else {
            others.append(purpose)
        }
    }

    func checkSuccess(lastReply: HTTPResponse?) throws {
        if let refusal = refusalOfWanted ?? refusalOfLast { throw refusal }
        guard wasWantedOffered else { throw UAFError.otherOperations(done: others, wanted: wanted, lastReply) }
    }
}

extension TransportProfile.Verdict {
    /// A login that gets status 1408 is worth another request. A payment is not: it may have been made all the same.
    fileprivate func callsForRenewal(of request: UAFRequest) -> Bool {
        status.isExpiry && followUp == nil && request.purpose != .transaction
    }
}
