import Cryptography
import Encodings
import Failures
import HTTPTransport
import POSIX
import TiqrProtocol

/// An enrolment whose metadata was fetched. The link is spent, but nothing is stored or sent yet.
package struct PreparedEnrollment: Sendable {
    let link: TiqrLink
    package let metadata: Metadata
    /// The URL in the link, and the one that answered after redirects.
    package let linkURL: WebURL
    package let metadataURL: WebURL
    package let enrollmentURL: WebURL
    package let loginURL: WebURL
    /// Nil if there is none, or it may not be contacted.
    package internal(set) var logoURL: WebURL?
    /// The stored identities that this one would replace.
    package internal(set) var existing: [Identity] = []
    /// Whether only other servers have used this service identifier so far.
    package internal(set) var isNewServerForKnownService: Bool = false

    var account: Account {
        Account(service: metadata.service, user: metadata.user, loginURL: loginURL, metadataOrigin: metadataURL.origin)
    }
}

/// What the user decided about an enrolment.
package struct EnrollmentChoices: Sendable {
    package var name: String?
    package var pin: SecretBytes?
    package var replaces: Bool = false
    /// A tester's own secret, in place of a random one.
    package var secret: SecretBytes?

    package init() {}
}

extension EnrollmentChallenge {
    /// The URL that would be fetched, if the policy allows it.
    package func url(under policy: TransportPolicy, namedBy page: WebURL? = nil) throws -> WebURL {
        try policy.admit(metadataURL, namedBy: page, malformed: EnrollmentError.linkURLMalformed)
    }
}

extension TiqrClient {
    /// Fetches the metadata, which spends the link.
    package func prepare(_ challenge: EnrollmentChallenge, cancellation: Cancellation? = nil) throws
        -> PreparedEnrollment
    {
        let linkURL = try challenge.url(under: http.policy)
        try keystore.checkWritable()
        let reply = try http.send(wire.metadataRequest(linkURL), cancellation: cancellation)
        let offer = try EnrollmentOffer(reply, to: linkURL, under: http.policy)
        var enrollment = PreparedEnrollment(
            link: .enrollment(challenge), metadata: offer.metadata, linkURL: linkURL, metadataURL: offer.metadataURL,
            enrollmentURL: offer.enrollmentURL, loginURL: offer.loginURL)
        enrollment.logoURL = offer.metadata.logoURL.flatMap {
            try? http.policy.admit($0, namedBy: offer.metadataURL, malformed: WebURL.Problem.malformed)
        }
        let account = enrollment.account
        try keystore.read { records in
            enrollment.existing = try records.line(of: account.subject).listed.compactMap { Identity($0) }
            enrollment.isNewServerForKnownService =
                try records.contains(term: Account.lookupTerm(service: account.service, user: nil))
                && !records.contains(term: account.serverTerm)
        }
        return enrollment
    }

    /// Stores the secret, and only then sends it. It is deleted again only if it was never sent, or definitely refused.
    package func commit(
        _ enrollment: PreparedEnrollment, choices: EnrollmentChoices, cancellation: Cancellation? = nil
    ) throws -> Success {
        let secret =
            try http.tampering?.givenSecret.map(SecretBytes.init) ?? choices.secret ?? .random(count: Wire.secretBytes)
        let request = try wire.registration(of: secret, at: enrollment.enrollmentURL)
        var pending = try PendingSecret(secret, for: enrollment, choices, by: self)
        try cancellation?.check()
        let isKept = http.tampering?.sendsSecret ?? true
        if isKept { try pending.store() }

        var reply: HTTPResponse
        do { reply = try http.send(request, cancellation: cancellation) } catch {
            if error.leftRequestUnsent, FailureCode(of: error) != .declined {
                throw pending.discard(after: EnrollmentError.notSent(cause: error))
            }
            throw isKept && !error.leftRequestUnsent ? pending.keep(after: error) : pending.discard(after: error)
        }
        reply.body = try Masking.reply(reply.body, toPostOf: secret, at: request.url)
        let meaning = ServerReply(status: reply.status, body: reply.body)
        guard meaning == .accepted else {
            let refusal = EnrollmentError.refused(meaning, reply)
            let isDefinite =
                !reply.readsAsYes && (reply.isRefusal || (meaning != .unrecognized && !reply.isFromGateway))
            throw isKept && !isDefinite ? pending.keep(after: refusal) : pending.discard(after: refusal)
        }
        return Success(identity: isKept ? try pending.activate(after: reply) : pending.identity, reply: reply)
    }
}
