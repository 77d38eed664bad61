import Cryptography
import Encodings
import HTTPTransport
import TiqrClient

/// Who may fetch the metadata and post a secret, how often, and what counts as a secret.
extension Examiner {
    private static var spoiledKeys: [(Probe, (String) -> String)] {
        [
            // The last character stays, since Base64 has several spellings for it.
            (.changedKey, { $0.dropLast(2) + ($0.dropLast().last == "0" ? "1" : "0") + $0.suffix(1) }),
            (.shortenedKey, { String($0.prefix($0.count / 2)) }), (.emptyKey, { _ in "" }),
        ]
    }

    /// A server may end an enrolment with its POST and not with the first fetch, or open it again.
    func metadataOnce() throws -> Verdict {
        let begun = try users.begin()
        try expectNoMetadata(at: begun.linkURL)
        try expectNoMetadata(at: users.first().linkURL)
        return .sound()
    }

    /// Both URLs may share a serial number or an id, if each also has a key that the other lacks.
    func enrollmentSecretDiffers() throws -> Verdict {
        let account = try users.first()
        let keys = EnrollmentKeys(of: account, besides: try? users.begin())
        guard !keys.inLink.isEmpty else { throw Skip.linkHasNoKey }
        guard !keys.postHoldsLinksKey else { throw Flaw(account.latest) }
        return .sound()
    }

    /// Some servers end an enrolment only with the tester's finish command, so the second POST comes before that.
    /// A third comes after a login, which may have changed the token's state.
    func enrollmentOnce() throws -> Verdict {
        let begun = try users.begin()
        func postAgain() throws { try expectNoEnrollment(at: begun.offer.enrollmentURL, of: begun) }
        let account = try users.complete(begun, meanwhile: postAgain)
        if (try? logIn(account)) != nil { try postAgain() }
        return .sound()
    }

    /// Each URL gets the keys that are nearest to its own, while an enrolment is open that they could be taken for.
    func enrollmentKeys() throws -> Verdict {
        let model = try users.enroll()
        let modelKeys = EnrollmentKeys(of: model, besides: try users.begin())
        guard !modelKeys.inLink.isEmpty, !modelKeys.onlyInPost.isEmpty else { throw Skip.linkHasNoKey }

        let sessionKey = try begin(model).answer.sessionKey
        try expectNoMetadata(at: modelKeys.link { _ in sessionKey }, .sessionKeyAsKey)
        try expectNoEnrollment(at: modelKeys.post { _ in sessionKey }, of: model, .sessionKeyAsKey)

        let name = users.nextName()
        let unopened = EnrollmentKeys(link: try users.link(for: name), of: name, besides: model)
        for (probe, spoil) in Self.spoiledKeys { try expectNoMetadata(at: unopened.link(spoil), probe) }
        for key in unopened.inLink {
            try expectNoEnrollment(at: modelKeys.post { _ in key }, of: model, .linksKeyInPost)
        }

        let open = try users.begin()
        let keys = EnrollmentKeys(of: open, besides: model)
        for key in keys.inLink { try expectNoEnrollment(at: keys.post { _ in key }, of: open, .linksKeyInPost) }
        for key in keys.onlyInPost { try expectNoMetadata(at: keys.link { _ in key }, .postsKeyInLink) }
        for (probe, spoil) in Self.spoiledKeys { try expectNoEnrollment(at: keys.post(spoil), of: open, probe) }
        try users.enroll()
        return .sound()
    }

    /// Nil leaves the field out.
    func refusal(ofSecrets texts: [String?]) throws -> Verdict {
        let name = users.nextName()
        for text in texts {
            let begun = try users.begin(users.successor(of: name))
            try expectNoEnrollment(at: begun.offer.enrollmentURL, of: begun) { request in
                if let text { request.setFields["secret"] = text } else { request.omittedFields.append("secret") }
            }
        }
        // The refusals say something about the secrets only if this user can enrol at all.
        try users.enroll(users.successor(of: name))
        return .sound()
    }

    private func expectNoMetadata(at url: WebURL, _ probe: Probe? = nil) throws {
        guard let (exchange, offer) = try unlessDropped({ try phone.fetch(url) }) else { return }
        guard case .failure = offer else { throw Flaw(exchange, probe.map(Symptom.wasAccepted)) }
        try exchange.checkJudged()
    }

    private func expectNoEnrollment(
        at url: WebURL, of account: TestAccount, _ probe: Probe? = nil,
        changing change: (inout Tampering) -> Void = { _ in }
    ) throws {
        let secret = try SecretBytes.random(count: Wire.secretBytes)
        guard let exchange = try unlessDropped({ try phone.register(secret, at: url, changing: change) }) else {
            return
        }
        guard exchange.isAccepted else { return try exchange.checkJudged() }
        users.note(account)
        throw Flaw(exchange, probe.map(Symptom.wasAccepted))
    }
}
