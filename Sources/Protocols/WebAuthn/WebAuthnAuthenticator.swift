import Cryptography
import Encodings
import JSONCoding
import Keystore
import SigningKeys

/// An ES256 authenticator whose credentials are all discoverable.
package struct WebAuthnAuthenticator: Sendable {
    private enum Flag {
        static let userPresent: UInt8 = 0x01
        static let userVerified: UInt8 = 0x04
        static let hasCredentialData: UInt8 = 0x40
    }

    private let isUserVerified: Bool

    package init(isUserVerified: Bool) { self.isUserVerified = isUserVerified }

    /// The index term by which a user's credentials at an origin are found.
    package static func term(user: String, at origin: WebAuthnOrigin) -> String {
        Record.term(SigningKey.Kind.webAuthn.rawValue, "user", origin.text, user)
    }

    /// Fails if `create` may not go ahead.
    package func prepare(_ options: CreationOptions, in keystore: Keystore?) throws {
        guard
            try !held(for: options.ceremony, in: keystore).contains(where: {
                options.ceremony.listedIDs.contains($0.keyID)
            })
        else {
            throw WebAuthnError.alreadyRegistered(relyingParty: options.ceremony.relyingPartyID)
        }
    }

    /// The credentials that could answer. There is at least one.
    package func prepare(_ ceremony: Ceremony, in keystore: Keystore?) throws -> [SigningKey] {
        let fitting = try held(for: ceremony, in: keystore).filter { key in
            ceremony.listedIDs.isEmpty || ceremony.listedIDs.contains(key.keyID)
        }
        guard !fitting.isEmpty else {
            throw WebAuthnError.noCredentialFits(relyingParty: ceremony.relyingPartyID)
        }
        return fitting
    }

    /// Stores a new key, and returns its PublicKeyCredential.
    ///
    /// - Parameter pendingUser: Set when the caller will hear the server's verdict, and confirm or remove the key.
    package func create(_ options: CreationOptions, pendingUser: String? = nil, in keystore: Keystore) throws -> (
        credential: JSONObject, pending: PendingKey
    ) {
        let ceremony = options.ceremony
        let id = Random.bytes(32)
        let (pair, point) = try CurvePrivateKey.generate(on: .p256)
        var details = SigningKey.Details(keyID: id, site: ceremony.relyingPartyID, host: ceremony.relyingPartyID)
        details.userHandle = Base64.encodeURL(options.userHandle)
        details.account = pendingUser
        let key = try SigningKey(
            .webAuthn, user: options.userName, details: details,
            terms: [Self.term(user: pendingUser ?? options.userName, at: ceremony.origin)],
            isConfirmed: pendingUser == nil)
        // Key type EC2, algorithm ES256, curve P-256, and the two coordinates.
        let coseKey = CBOR.map([
            (.integer(1), .integer(2)), (.integer(3), .integer(-7)), (.integer(-1), .integer(1)),
            (.integer(-2), .bytes(Bytes(point[1...32]))), (.integer(-3), .bytes(Bytes(point[33...]))),
        ])
        let attested = Bytes(repeating: 0, count: 16) + UInt16(id.count).bigEndianBytes + id + coseKey.encoded
        let data = try authenticatorData(ceremony, attested: attested)
        let client = clientData("create", ceremony)
        let statement: [(CBOR, CBOR)] =
            options.attests
            ? [
                (.text("alg"), .integer(-7)),
                (.text("sig"), .bytes(try pair.sign(data + HashFunction.sha256.hash(client)))),
            ] : []
        let attestation = CBOR.map([
            (.text("fmt"), .text(options.attests ? "packed" : "none")), (.text("attStmt"), .map(statement)),
            (.text("authData"), .bytes(data)),
        ])
        let pending = try PendingKey(key, pair: pair, in: keystore)
        let response: JSONObject = [
            "attestationObject": Base64.encodeURL(attestation.encoded), "transports": ["internal"],
            "publicKeyAlgorithm": -7,
            "publicKey": Base64.encodeURL(CurvePublicKey.p256InfoPrefix + point),
        ]
        return (credential(key, client: client, data: data, response), pending)
    }

    package func get(_ ceremony: Ceremony, with key: SigningKey, in keystore: Keystore) throws -> JSONObject {
        let data = try authenticatorData(ceremony, attested: [])
        let client = clientData("get", ceremony)
        let signature = try keystore.sign(data + HashFunction.sha256.hash(client), with: key)
        return credential(
            key, client: client, data: data,
            ["signature": Base64.encodeURL(signature), "userHandle": key.details.userHandle])
    }

    private func held(for ceremony: Ceremony, in keystore: Keystore?) throws -> [SigningKey] {
        guard isUserVerified || !ceremony.requiresVerification else {
            throw WebAuthnError.verificationRequired
        }
        return try keystore?.keys(filedUnder: SigningKey.term(.webAuthn, site: ceremony.relyingPartyID)) ?? []
    }

    /// The counter stays 0, which means "not kept" and lets a restored backup go on working.
    private func authenticatorData(_ ceremony: Ceremony, attested: Bytes) throws -> Bytes {
        var flags = Flag.userPresent
        if isUserVerified { flags |= Flag.userVerified }
        if !attested.isEmpty { flags |= Flag.hasCredentialData }
        return try HashFunction.sha256.hash(ceremony.relyingPartyID.bytes) + [flags, 0, 0, 0, 0] + attested
    }

    private func clientData(_ type: String, _ ceremony: Ceremony) -> Bytes {
        let data: JSONObject = [
            "type": "webauthn.\(type)", "challenge": Base64.encodeURL(ceremony.challenge),
            "origin": ceremony.origin.text, "crossOrigin": false,
        ]
        return data.jsonBytes
    }

    private func credential(_ key: SigningKey, client: Bytes, data: Bytes, _ more: JSONObject) -> JSONObject {
        let response: JSONObject = [
            "clientDataJSON": Base64.encodeURL(client), "authenticatorData": Base64.encodeURL(data),
        ]
        return [
            "id": key.details.keyId, "rawId": key.details.keyId, "type": "public-key",
            "response": response + more,
            "authenticatorAttachment": "platform", "clientExtensionResults": [:] as JSONObject,
        ]
    }
}
