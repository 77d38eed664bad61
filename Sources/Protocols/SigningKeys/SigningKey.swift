import Cryptography
import Encodings
import Failures
import Keystore

/// What the protocols with a key pair have in common: a P-256 key for one user at one site.
package struct SigningKey: Sendable, Equatable {
    package enum Kind: String, Sendable {
        case uaf
        case webAuthn = "webauthn"
    }

    package struct Details: RecordDetails {
        /// In Base64URL.
        package let keyId: String
        /// The AppID or RP ID.
        package let site: String
        package let host: String
        /// UAF's authenticator model.
        package var aaid: String?
        /// The user name that was asked for, since a server may register a key under one of its own.
        package var account: String?
        /// WebAuthn's, in Base64URL.
        package var userHandle: String?

        package init(keyID: Bytes, site: String, host: String) {
            keyId = Base64.encodeURL(keyID)
            self.site = site
            self.host = host
        }
    }

    package let record: Record
    package let details: Details

    /// Nil for a record of another kind.
    package init?(_ record: Record) {
        guard Kind(rawValue: record.kind) != nil, let details = record.details(as: Details.self) else { return nil }
        self.record = record
        self.details = details
    }

    /// The subject is unique, since a server may hold several keys of one user and none replaces another.
    package init(_ kind: Kind, user: String, details: Details, terms: [String] = [], isConfirmed: Bool) throws {
        self.details = details
        record = try Record(
            kind: kind.rawValue,
            subject: Record.term(kind.rawValue, "key", Hex.encode(Base64.decode(details.keyId) ?? [])),
            terms: [Self.term(kind, site: details.site)] + terms, name: details.host, user: user,
            isConfirmed: isConfirmed,
            enrolledAt: .now, details: details)
    }

    /// The index term by which all keys of a site are found.
    package static func term(_ kind: Kind, site: String) -> String { Record.term(kind.rawValue, "site", site) }

    package var id: String { record.id }
    package var user: String { record.user }
    package var keyID: Bytes { Base64.decode(details.keyId) ?? [] }

    /// The user for whom the key was made. The server's name cannot stand in: some give every user the same one.
    package var owner: String { details.account ?? user }

    /// - Parameters:
    ///   - name: The owner, if only that user's keys will do.
    ///   - reference: An id, a name or either user name. It narrows the choice, and never overrides `name`.
    package func fits(user name: String?, reference: String? = nil) -> Bool {
        (name?.isSameBytes(as: owner) ?? true)
            && (reference.map { [id, record.name, user, owner].contains(where: $0.isSameBytes) } ?? true)
    }

    package func event(_ action: HistoryEvent.Action, failure: FailureCode? = nil) -> HistoryEvent {
        HistoryEvent(action, of: record, host: details.host, failure: failure)
    }

    /// Those that a server has confirmed rank higher, and then the newer.
    fileprivate var rank: (Int, Int) { (record.isConfirmed ? 1 : 0, record.enrolledAt?.microseconds ?? 0) }
}

extension [SigningKey] {
    /// The first key of each user. WebAuthn tells users apart by their handles.
    package var firstOfEachUser: [SigningKey] {
        var users = Set<[Bytes]>()
        return filter { key in
            users.insert(key.details.userHandle.map { [$0.bytes] } ?? [key.user.bytes, key.owner.bytes]).inserted
        }
    }
}

extension Keystore {
    /// The likeliest first.
    package func keys(filedUnder term: String) throws -> [SigningKey] {
        let records = try read { try $0.find(term: term) }.records
        return records.filter { !$0.standing.isDisplaced }.compactMap(SigningKey.init).sorted { $0.rank > $1.rank }
    }

    package func sign(_ message: Bytes, with key: SigningKey) throws -> Bytes {
        guard let pair = try CurvePrivateKey(scalar: read { try $0.open(id: key.id).secret }, on: .p256) else {
            throw KeystoreError.damaged(path: path, .recordHoldsNoKey(id: key.id))
        }
        return try pair.sign(message)
    }

    /// Best effort: an unconfirmed key works just as well.
    package func confirm(_ key: SigningKey) -> SigningKey {
        guard !key.record.isConfirmed else { return key }
        let confirmed = try? write { try $0.update(id: key.id) { $0.isConfirmed = true } }
        return confirmed.flatMap(SigningKey.init) ?? key
    }

    /// Drops a new key that the server refused or never got. If this fails it stays unconfirmed, which harms nothing.
    package func discard(_ key: SigningKey) { try? write { try $0.erase(id: key.id) } }

    package func remove(keys: [SigningKey]) throws {
        guard !keys.isEmpty else { return }
        try write { records in
            for key in keys { try records.erase(id: key.id) }
            try records.append(keys.map { $0.event(.remove) })
        }
    }
}
