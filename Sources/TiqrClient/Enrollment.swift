import Cryptography
import HTTPTransport
import Keystore
import Support
import TiqrProtocol

/// An enrolment whose metadata was fetched. The link is spent, but nothing is stored or sent yet.
package struct PreparedEnrollment: Sendable {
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
    package func url(under policy: TransportPolicy) throws -> WebURL {
        try policy.admit(
            metadataURL,
            malformed: Failure(
                .invalidLink, "the link's server address is malformed", hint: "copy the whole link again"))
    }
}

extension TiqrClient {
    /// Fetches the metadata, which spends the link.
    package func prepare(_ challenge: EnrollmentChallenge, cancellation: Cancellation? = nil) throws
        -> PreparedEnrollment
    {
        let linkURL = try challenge.url(under: http.policy)
        try keystore.checkWritable()
        var request = HTTPRequest(linkURL, headers: Self.headers)
        request.hasSecretURL = true
        request.maskReply = Self.maskingEnrollmentURL
        let response = try http.send(request, cancellation: cancellation)
        let metadata = try Self.metadata(in: response)

        func admit(_ text: String, as member: String) throws -> WebURL {
            let malformed = Failure(
                .invalidMetadata, "the metadata's \(member) is not a URL", hint: "tell the server's operator")
            return try http.policy.admit(text, namedBy: response.url, malformed: malformed)
        }
        var enrollment = PreparedEnrollment(
            metadata: metadata, linkURL: linkURL, metadataURL: response.url,
            enrollmentURL: try admit(metadata.enrollmentURL, as: "enrollmentUrl"),
            loginURL: try admit(metadata.authenticationURL, as: "authenticationUrl"))
        enrollment.logoURL = metadata.logoURL.flatMap { try? admit($0, as: "logoUrl") }
        let account = enrollment.account
        try keystore.read { records in
            enrollment.existing = try records.find(term: account.subject).records.compactMap { Identity($0) }
            enrollment.isNewServerForKnownService =
                try records.contains(term: Account.lookupTerm(service: account.service, user: nil))
                && !records.contains(term: account.serverTerm)
        }
        return enrollment
    }

    /// Stores the secret, and only then sends it. It is deleted again only if the server definitely refused it.
    package func commit(
        _ enrollment: PreparedEnrollment, choices: EnrollmentChoices, cancellation: Cancellation? = nil
    ) throws -> Success {
        let secret = try choices.secret ?? .random(count: 32)
        let mask = PINMask()
        let storedSecret = try choices.pin.map { try mask.apply(to: secret, pin: $0) } ?? secret
        let request = try registration(of: secret, at: enrollment.enrollmentURL)
        try cancellation?.check()
        let identity = try store(storedSecret, mask: choices.pin == nil ? nil : mask, for: enrollment, choices)

        var reply: HTTPResponse
        do { reply = try http.send(request, cancellation: cancellation) } catch {
            throw keeping(identity, secret: storedSecret, after: Failure(error))
        }
        reply.body = try Self.masking(secret, and: request.url, in: reply.body)
        let meaning = ServerReply(status: reply.status, body: reply.body)
        if let failure = meaning.failure(of: .enrollment, reply: reply) {
            // Under these statuses the words are a gateway's, which does not know what the server did.
            guard reply.isRefusal || (meaning != .unrecognized && ![408, 502, 503, 504].contains(reply.status)) else {
                throw keeping(identity, secret: storedSecret, after: failure)
            }
            // If this write fails, an unconfirmed record stays behind, which harms nothing.
            _ = try? keystore.write { records in
                try records.delete(id: identity.id)
                try records.append([Event("enroll", of: identity.record, host: identity.host, failure: failure)])
            }
            throw failure
        }
        // A server that accepts an enrolment without a secret has confirmed nothing.
        guard !options.omittedFields.contains("secret") else { return Success(identity: identity, reply: reply) }
        do { return Success(identity: try activate(identity, secret: storedSecret), reply: reply) } catch {
            var failure = Failure(error)
            failure.message = "the server accepted the enrolment, but it is not marked as active: \(failure.message)"
            failure.hint = "the secret is stored and logs in; \(failure.hint)"
            failure.context = ["reply": reply.json, "identity": identity.json]
            throw failure
        }
    }

    /// Marks an identity as accepted by its server, and retires those that it was made to replace.
    func confirm(_ identity: Identity, in records: Transaction) throws -> Record {
        for id in identity.replacedIDs { try records.delete(id: id) }
        return try records.update(id: identity.id) { record in
            record.isConfirmed = true
            record.fields["replaces"] = .array([])
        }
    }

    private func store(
        _ secret: SecretBytes, mask: PINMask?, for enrollment: PreparedEnrollment, _ choices: EnrollmentChoices
    ) throws -> Identity {
        let metadata = enrollment.metadata
        return try keystore.write { records in
            // Looked up again under the write lock: another process may have enrolled since `prepare`.
            let rivals = try records.find(term: enrollment.account.subject).records
            guard rivals.isEmpty || choices.replaces else { throw enrollment.alreadyEnrolled }
            var record = enrollment.account.newRecord(
                serviceName: metadata.serviceName, userName: metadata.userName, suite: metadata.suite)
            record.name = choices.name ?? rivals.first?.name ?? record.name
            record.isConfirmed = false
            record.fields["replaces"] = rivals.map(\.id).json
            if let mask { record.fields["pin"] = mask.stored }
            try records.insert(record, secret: secret)
            return Identity(record: record)
        }
    }

    private func activate(_ identity: Identity, secret: SecretBytes) throws -> Identity {
        try keystore.write { records in
            let record = try reviveIfRetired(identity, secret: secret, in: records) ?? confirm(identity, in: records)
            try records.append([Event("enroll", of: record, host: identity.host)])
            return Identity(record: record)
        }
    }

    /// A simultaneous enrolment may have retired this one, though the server took this secret last. Only a login can
    /// tell, so it comes back unconfirmed and first in line.
    private func reviveIfRetired(_ identity: Identity, secret: SecretBytes, in records: Transaction) throws -> Record? {
        guard try records.record(id: identity.id) == nil else { return nil }
        var record = identity.record
        record.fields["replaces"] = try records.find(term: record.subject).records.map(\.id).json
        try records.insert(record, secret: secret)
        return record
    }

    private func keeping(_ identity: Identity, secret: SecretBytes, after cause: Failure) -> Failure {
        _ = try? keystore.write { try reviveIfRetired(identity, secret: secret, in: $0) }
        keystore.log(Event("enroll", of: identity.record, host: identity.host, failure: cause))
        var failure = cause
        failure.hint = """
            the server may have the secret, so it is kept as unconfirmed identity \(identity.id): try a login, \
            and if that fails, enrol again with a new code and --replace
            """
        failure.context["identity"] = .object(identity.json)
        return failure
    }

    private func registration(of secret: SecretBytes, at url: WebURL) throws -> HTTPRequest {
        // The secret is the last field, so that it can be added in guarded memory.
        let start = form(operation: "register", [("secret", "")])
        let isOmitted = options.omittedFields.contains("secret")
        var request = HTTPRequest(
            url, headers: Self.postHeaders,
            body: isOmitted ? .plain(start.bytes) : .secret(try secret.hexEncoded(after: start)))
        request.hasSecretURL = true
        request.maskedBody = isOmitted ? start : start + Trace.mask
        // An error page may quote the request and its URL, so a trace shows only the protocol's own replies.
        request.maskReply = { body in
            guard ServerReply(status: 200, body: body) != .unrecognized else { return nil }
            return (try? Self.masking(secret, and: url, in: body)).map { String(lossy: $0) }
        }
        return request
    }

    private static func metadata(in response: HTTPResponse) throws -> Metadata {
        let host = response.url.authority
        let newCode: DisplayText = "an enrolment code works once and expires in minutes: get a new one in the browser"
        guard response.isSuccess else {
            throw Failure(
                .invalidMetadata, "\(host) answered HTTP \(response.status): the link is probably used or expired",
                hint: response.status == 511 ? "sign in to this network in a browser first" : newCode)
        }
        do { return try Metadata(json: response.body) } catch let error as MetadataError {
            let message: DisplayText = "cannot enrol at \(host): \(error.description)"
            switch error {
            case .linkSpent: throw Failure(.invalidMetadata, message, hint: newCode)
            case .webPage, .notJSON:
                throw Failure(
                    .invalidMetadata, message, hint: "if this network has a sign-in page, sign in; then get a new code")
            case .missing, .tooLong: throw Failure(.invalidMetadata, message, hint: "tell the server's operator")
            case .unsupportedSuite: throw Failure(.unsupportedSuite, message, hint: "tell the server's operator")
            }
        }
    }
}

extension PreparedEnrollment {
    package var alreadyEnrolled: Failure {
        Failure(
            .alreadyEnrolled, "\(metadata.user.description) is already enrolled at \(metadata.serviceName)",
            hint: "to replace that identity, get a new code and pass --replace")
    }
}
