import Cryptography
import Encodings
import JSONCoding

package enum Tag: UInt16 {
    case registration = 0x3e01
    case authentication = 0x3e02
    case registrationData = 0x3e03
    case signedData = 0x3e04
    case surrogateAttestation = 0x3e08
    case signature = 0x2e06
    case keyID = 0x2e09
    case finalChallenge = 0x2e0a
    case aaid = 0x2e0b
    case publicKey = 0x2e0c
    case counters = 0x2e0d
    case info = 0x2e0e
    case nonce = 0x2e0f
    case transactionHash = 0x2e10

    /// The tag, the length and the value. UAF's integers are little-endian.
    package func element(_ parts: Bytes...) -> Bytes {
        let value = Bytes(parts.joined())
        return rawValue.littleEndianBytes + UInt16(clamping: value.count).littleEndianBytes + value
    }

    /// The value of the first element with this tag, in a row of elements.
    package func value(in elements: Bytes?) -> Bytes? {
        var rest = (elements ?? [])[...]
        while case let head = rest.prefix(4).map(Int.init), head.count == 4 {
            let tag = head[0] | head[1] << 8
            let length = head[2] | head[3] << 8
            let value = rest.dropFirst(4).prefix(length)
            guard value.count == length else { return nil }
            if tag == rawValue { return Bytes(value) }
            rest = rest.dropFirst(4 + length)
        }
        return nil
    }
}

/// The signed part of a UAFV1TLV assertion.
package struct SignedData {
    private let aaid: Bytes
    private let keyID: Bytes
    private let finalChallenge: Bytes

    /// The hash is of the Base64 text itself.
    package init(aaid: String, keyID: Bytes, fcParams: String) throws {
        self.aaid = Tag.aaid.element(aaid.bytes)
        self.keyID = Tag.keyID.element(keyID)
        finalChallenge = Tag.finalChallenge.element(try HashFunction.sha256.hash(fcParams.bytes))
    }

    package static func fcParams(appID: String, challenge: String, facetID: String, channelBinding: JSONObject)
        -> String
    {
        let parameters: JSONObject = [
            "appID": appID, "challenge": challenge, "facetID": facetID, "channelBinding": channelBinding,
        ]
        return Base64.encodeURL(parameters.jsonBytes)
    }

    /// Counters of 0 mean "not kept", which lets a restored backup go on working.
    package func registration(point: Bytes, counter: UInt32 = 0) -> Bytes {
        Tag.registrationData.element(
            aaid, Tag.info.element(info(mode: 1), UInt16(AuthenticatorDescription.keyEncoding).littleEndianBytes),
            finalChallenge, keyID, Tag.counters.element([0, 0, 0, 0], counter.littleEndianBytes),
            Tag.publicKey.element(CurvePublicKey.p256InfoPrefix, point))
    }

    package func authentication(transaction: String?, nonce: Bytes = Random.bytes(16), counter: UInt32 = 0) throws
        -> Bytes
    {
        Tag.signedData.element(
            aaid, Tag.info.element(info(mode: transaction == nil ? 1 : 2)), Tag.nonce.element(nonce), finalChallenge,
            Tag.transactionHash.element(try transaction.map { try HashFunction.sha256.hash($0.bytes) } ?? []), keyID,
            Tag.counters.element(counter.littleEndianBytes))
    }

    private func info(mode: UInt8) -> Bytes {
        UInt16(AuthenticatorDescription.version).littleEndianBytes + [mode]
            + UInt16(AuthenticatorDescription.signatureAlgorithm).littleEndianBytes
    }
}

/// What is needed of a sent response to find its key again, and confirm or delete it.
package struct SentResponse {
    package let isRegistration: Bool
    package let appID: String
    let aaid: String
    package let keyID: Bytes

    package init(_ message: UAFMessage) throws {
        let entry = message.entries[0]
        let assertion = entry["assertions"].array?.first?["assertion"].string.flatMap(Base64.decode)
        let registration = Tag.registrationData.value(in: Tag.registration.value(in: assertion))
        let signed = registration ?? Tag.signedData.value(in: Tag.authentication.value(in: assertion))
        guard let keyID = Tag.keyID.value(in: signed), let aaid = Tag.aaid.value(in: signed),
            let parameters = entry["fcParams"].string.flatMap(Base64.decode),
            let appID = try UAFMessage.parse(parameters)["appID"].string
        else { throw UAFError.malformed(.notAResponse) }
        isRegistration = registration != nil
        self.appID = appID
        self.aaid = String(lossy: aaid)
        self.keyID = keyID
    }
}
