import Cryptography
import Keystore
import Support

/// An ES256 authenticator whose credentials are all discoverable.
package struct WebAuthnAuthenticator: Sendable {
    package static let kind: String = "webauthn"

    private let isUserVerified: Bool

    package init(isUserVerified: Bool) { self.isUserVerified = isUserVerified }

    /// Under which a credential is filed for the user that asked for it at an origin.
    package static func term(user: String, at origin: WebAuthnOrigin) -> String {
        Record.term(kind, "user", origin.text, user)
    }

    /// Fails if `create` may not go ahead.
    package func prepare(_ options: CreationOptions, in keystore: Keystore?) throws {
        guard
            try !held(for: options.ceremony, in: keystore).contains(where: {
                options.ceremony.listedIDs.contains($0.keyID)
            })
        else {
            throw Failure(
                .alreadyEnrolled, "\(options.ceremony.relyingPartyID) already has a credential of this keystore",
                hint: "log in with it, or delete it at the server first")
        }
    }

    /// The credentials that could answer. There is at least one.
    package func prepare(_ ceremony: Ceremony, in keystore: Keystore?) throws -> [Record] {
        let fitting = try held(for: ceremony, in: keystore).filter { key in
            ceremony.listedIDs.isEmpty || ceremony.listedIDs.contains(key.keyID)
        }
        guard !fitting.isEmpty else {
            throw Failure(
                .unknownIdentity, "no credential here fits this login at \(ceremony.relyingPartyID)",
                hint: "register first")
        }
        return fitting
    }

    /// Stores a new key, and returns its PublicKeyCredential.
    ///
    /// - Parameter pendingUser: Set when the caller will hear the server's verdict, and confirm or remove the key.
    package func create(_ options: CreationOptions, pendingUser: String? = nil, in keystore: Keystore) throws -> (
        JSONObject, Record
    ) {
        let (ceremony, id) = (options.ceremony, Random.bytes(32))
        let (key, point) = try CurvePrivateKey.generate(on: .p256)
        var record = Record(
            keyOf: Self.kind, keyID: id, site: ceremony.relyingPartyID, user: options.userName,
            host: ceremony.relyingPartyID,
            terms: [Self.term(user: pendingUser ?? options.userName, at: ceremony.origin)],
            fields: ["userHandle": Base64.encodeURL(options.userHandle)])
        record.isConfirmed = pendingUser == nil
        // Key type EC2, algorithm ES256, curve P-256, and the two coordinates.
        let coseKey = CBOR.map([
            (.integer(1), .integer(2)), (.integer(3), .integer(-7)), (.integer(-1), .integer(1)),
            (.integer(-2), .bytes(Bytes(point[1...32]))), (.integer(-3), .bytes(Bytes(point[33...]))),
        ])
        let attested = Bytes(repeating: 0, count: 16) + UInt16(id.count).bigEndianBytes + id + coseKey.encoded
        let (data, client) = (try authenticatorData(ceremony, attested: attested), clientData("create", ceremony))
        let statement: [(CBOR, CBOR)] =
            options.attests
            ? [
                (.text("alg"), .integer(-7)),
                (.text("sig"), .bytes(try key.sign(data + HashFunction.sha256.hash(client)))),
            ] : []
        let attestation = CBOR.map([
            (.text("fmt"), .text(options.attests ? "packed" : "none")), (.text("attStmt"), .map(statement)),
            (.text("authData"), .bytes(data)),
        ])
        try keystore.add(record, key: key)
        let response: JSONObject = [
            "attestationObject": Base64.encodeURL(attestation.encoded), "transports": ["internal"],
            "publicKeyAlgorithm": -7,
            "publicKey": Base64.encodeURL(CurvePublicKey.p256InfoPrefix + point),
        ]
        return (credential(record, client: client, data: data, response), record)
    }

    package func get(_ ceremony: Ceremony, with record: Record, in keystore: Keystore) throws -> JSONObject {
        let (data, client) = (try authenticatorData(ceremony, attested: []), clientData("get", ceremony))
        let signature = try keystore.sign(data + HashFunction.sha256.hash(client), with: record)
        return credential(
            record, client: client, data: data,
            ["signature": Base64.encodeURL(signature), "userHandle": record.fields["userHandle"]])
    }

    private func held(for ceremony: Ceremony, in keystore: Keystore?) throws -> [Record] {
        guard isUserVerified || !ceremony.requiresVerification else {
            throw Failure(
                .inputRequired, "the server requires user verification, and no passphrase was supplied",
                hint: "open the keystore with --passphrase-file; in a test, pass --assume-verified")
        }
        return try keystore?.keys(filedUnder: Record.term(Self.kind, "site", ceremony.relyingPartyID)) ?? []
    }

    /// The counter stays 0, which means "not kept" and lets a restored backup go on working.
    private func authenticatorData(_ ceremony: Ceremony, attested: Bytes) throws -> Bytes {
        let flags: UInt8 = 0x01 | (isUserVerified ? 0x04 : 0) | (attested.isEmpty ? 0 : 0x40)
        return try HashFunction.sha256.hash(ceremony.relyingPartyID.bytes) + [flags, 0, 0, 0, 0] + attested
    }

    private func clientData(_ type: String, _ ceremony: Ceremony) -> Bytes {
        let data: JSONObject = [
            "type": "webauthn.\(type)", "challenge": Base64.encodeURL(ceremony.challenge),
            "origin": ceremony.origin.text, "crossOrigin": false,
        ]
        return data.jsonBytes
    }

    private func credential(_ record: Record, client: Bytes, data: Bytes, _ more: JSONObject) -> JSONObject {
        let response: JSONObject = [
            "clientDataJSON": Base64.encodeURL(client), "authenticatorData": Base64.encodeURL(data),
        ]
        return [
            "id": record.fields["keyId"], "rawId": record.fields["keyId"], "type": "public-key",
            "response": response + more,
            "authenticatorAttachment": "platform", "clientExtensionResults": [:] as JSONObject,
        ]
    }
}
