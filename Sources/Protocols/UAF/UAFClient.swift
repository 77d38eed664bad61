import Cryptography
import Encodings
import Failures
import HTTPTransport
import JSONCoding
import Keystore
import SigningKeys

/// A request that has passed the facet check, with what it would do. Nothing is signed or changed yet.
package struct PreparedUAF {
    package let request: UAFRequest
    package let facet: Facet
    package let appID: String
    /// The keys that could sign an authentication, or that a deregistration would delete.
    package fileprivate(set) var keys: [SigningKey] = []
    /// Why a deregistration finds nothing to delete, if the user has a key under another AAID.
    package fileprivate(set) var mismatch: UAFError?
    /// The user that the caller named.
    fileprivate var account: String?

    /// Checks that the facet may use the request's AppID. This needs no keystore.
    package init(_ request: UAFRequest, for facet: Facet, http: any Transport) throws {
        self.request = request
        self.facet = facet
        appID = try facet.appID(for: request, http: http)
    }
}

/// A signed response, and the key that signed it.
package struct UAFResponse {
    package let message: JSON
    package let key: SigningKey
    /// Set for a registration.
    package let pending: PendingKey?

    package func event(failure: FailureCode?) -> HistoryEvent {
        key.event(pending == nil ? .login : .enroll, failure: failure)
    }
}

package struct UAFClient {
    private let authenticator: AuthenticatorDescription

    package init(_ authenticator: AuthenticatorDescription) { self.authenticator = authenticator }

    /// Applies the policy, and finds the keys. Only those of the checked AppID are ever seen.
    ///
    /// - Parameters:
    ///   - user: Only this user's keys sign. A deregistration of "all keys" stops at them too, since the server keeps
    ///     the others'.
    ///   - reference: The id or name of the key to sign with.
    package func prepare(
        _ checked: PreparedUAF, for user: String? = nil, key reference: String? = nil, in keystore: Keystore?
    ) throws -> PreparedUAF {
        var prepared = checked
        prepared.account = user
        let all = try Self.keys(of: checked.appID, aaid: nil, in: keystore)
        var wanted = all.filter { $0.fits(user: user, reference: reference) }
        switch checked.request.operation {
        case .register(_, _, let policy):
            let held = all.filter(hasOurAAID)
            guard !policy.allows(authenticator, holding: held.map(\.keyID)) else { break }
            throw policy.allows(authenticator, holding: []) ? UAFError.alreadyRegistered : .authenticatorNotAccepted
        case .authenticate(_, _, let policy):
            guard all.isEmpty || !wanted.isEmpty else { throw KeyError.noKeyFits(user: user, reference: reference) }
            // Where the policy names no key, the server logs in whoever it registered the key for. So a key that it
            // registered under another name must not stand in for one under the user's own.
            let underOwnName = wanted.filter { user?.isSameBytes(as: $0.user) == true }
            if !underOwnName.isEmpty, policy.allows(authenticator, holding: []) { wanted = underOwnName }
            prepared.keys = wanted.filter { hasOurAAID($0) && policy.allows(authenticator, holding: [$0.keyID]) }
            guard prepared.keys.isEmpty else { break }
            let named = wanted.filter { policy.allows(authenticator.claiming($0.details.aaid), holding: [$0.keyID]) }
            throw mismatch(of: named) ?? mismatch(of: wanted)
                ?? UAFError.noKeyMeetsPolicy(appID: checked.appID, hasKeys: !wanted.isEmpty)
        case .deregister(let targets):
            prepared.keys = all.filter { key in
                targets.contains { aaid, keyID in
                    guard aaid.isEmpty || aaid == key.details.aaid else { return false }
                    return keyID.isEmpty ? key.fits(user: user) : keyID == key.keyID
                }
            }
            if prepared.keys.isEmpty { prepared.mismatch = mismatch(of: wanted) }
        }
        return prepared
    }

    /// Returns the response, which a deregistration lacks. The caller logs what came of it.
    ///
    /// - Parameter key: Which of `keys` signs an authentication.
    package func commit(
        _ prepared: PreparedUAF, with key: SigningKey?, channelBinding: JSONObject, in keystore: Keystore
    ) throws -> UAFResponse? {
        func fcParams(_ challenge: String) -> String {
            SignedData.fcParams(
                appID: prepared.appID, challenge: challenge, facetID: prepared.facet.id, channelBinding: channelBinding)
        }
        func response(_ challenge: String, _ assertion: Bytes) -> JSON {
            let wrapped: JSONObject = [
                "assertionScheme": AuthenticatorDescription.scheme, "assertion": Base64.encodeURL(assertion),
            ]
            return .array([
                .object(["header": prepared.request.header, "fcParams": fcParams(challenge), "assertions": [wrapped]])
            ])
        }
        switch prepared.request.operation {
        case .register(let username, let challenge, _):
            let (pair, point) = try CurvePrivateKey.generate(on: .p256)
            var details = SigningKey.Details(
                keyID: Random.bytes(32), site: prepared.appID, host: (try? WebURL(prepared.appID))?.authority ?? "")
            details.aaid = authenticator.aaid
            details.account = prepared.account ?? username
            let key = try SigningKey(.uaf, user: username, details: details, isConfirmed: false)
            let signed = try SignedData(aaid: authenticator.aaid, keyID: key.keyID, fcParams: fcParams(challenge))
                .registration(point: point)
            let attestation = Tag.surrogateAttestation.element(Tag.signature.element(try pair.sign(signed)))
            return UAFResponse(
                message: response(challenge, Tag.registration.element(signed, attestation)), key: key,
                pending: try PendingKey(key, pair: pair, in: keystore))
        case .authenticate(let challenge, let transaction, _):
            guard let key, prepared.keys.contains(key) else { throw Fault("no key was chosen") }
            let signed = try SignedData(aaid: authenticator.aaid, keyID: key.keyID, fcParams: fcParams(challenge))
                .authentication(transaction: transaction)
            let signature = Tag.signature.element(try keystore.sign(signed, with: key))
            return UAFResponse(
                message: response(challenge, Tag.authentication.element(signed, signature)), key: key, pending: nil)
        case .deregister:
            try keystore.remove(keys: prepared.keys)
            return nil
        }
    }

    /// Does what the server's status code calls for. Nil if the key is not here.
    package static func notify(status: UAFStatus, of sent: SentResponse, in keystore: Keystore) throws -> (
        key: SigningKey, isRemoved: Bool
    )? {
        guard let key = try keys(of: sent.appID, aaid: sent.aaid, in: keystore).first(where: { $0.keyID == sent.keyID })
        else { return nil }
        switch status {
        case .ok: return (keystore.confirm(key), false)
        case _ where status == .accepted || status.isServerError: return (key, false)
        // A registration that is refused as a replay must not cost the key that the server took the first time.
        case _ where sent.isRegistration && !key.record.isConfirmed: keystore.discard(key)
        case .unknownKey where !sent.isRegistration: try keystore.remove(keys: [key])
        default: return (key, false)
        }
        return (key, true)
    }

    private func hasOurAAID(_ key: SigningKey) -> Bool { key.details.aaid == authenticator.aaid }

    /// Nil unless there are keys, and all have another AAID than the one that is claimed.
    private func mismatch(of keys: [SigningKey]) -> UAFError? {
        guard !keys.contains(where: hasOurAAID), let registered = keys.first?.details.aaid else { return nil }
        return .keyHasOtherAAID(registered: registered, claimed: authenticator.aaid)
    }

    private static func keys(of appID: String, aaid: String?, in keystore: Keystore?) throws -> [SigningKey] {
        let all = try keystore?.keys(filedUnder: SigningKey.term(.uaf, site: appID)) ?? []
        return all.filter { aaid == nil || $0.details.aaid == aaid }
    }
}
