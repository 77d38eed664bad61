import Encodings
import JSONCoding
import Product

/// What this authenticator says about itself. All of it is true of software on a desktop.
package struct AuthenticatorDescription: Sendable {
    /// A placeholder: vendor codes come from the FIDO Alliance, and we have none.
    package static let defaultAAID: String = "FFFF#0001"
    static let version: Int = 1
    static let scheme: String = "UAFV1TLV"
    /// P-256 ECDSA in DER, with keys as SubjectPublicKeyInfo.
    static let signatureAlgorithm: Int = 2
    static let keyEncoding: Int = 0x0101
    /// Software, internal, any display: the lowest bit of each of the four masks.
    private static let plainest: Int = 1
    /// One transparent pixel.
    private static let icon: String =
        "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAAC0lEQVR4nGNgAAIAAAUAAXpeqz8AAAAASUVORK5CYII="

    private(set) var aaid: String
    private let userVerification: Int

    /// A passphrase counts as a passcode. Without one, only presence is claimed.
    package init(aaid: String, isUserVerified: Bool) {
        self.aaid = aaid.asciiUppercased
        userVerification = isUserVerified ? 4 : 1
    }

    package var discoveryData: JSONObject {
        let versions = UAFRequest.minorVersions.map { ["major": 1, "minor": $0] as JSONObject }
        let product = Product.version.split(byte: ".").compactMap { Int($0) }
        let authenticator: JSONObject = [
            "title": Product.name, "aaid": aaid, "description": "Software authenticator of \(Product.name)",
            "supportedUAFVersions": versions, "assertionScheme": Self.scheme,
            "authenticationAlgorithm": Self.signatureAlgorithm,
            "attestationTypes": [Int(Tag.surrogateAttestation.rawValue)],
            "userVerification": userVerification, "keyProtection": Self.plainest, "matcherProtection": Self.plainest,
            "attachmentHint": Self.plainest, "isSecondFactorOnly": false, "tcDisplay": Self.plainest,
            "tcDisplayContentType": "text/plain", "icon": "data:image/png;base64," + Self.icon,
            "supportedExtensionIDs": [String](),
        ]
        return [
            "supportedUAFVersions": versions, "clientVendor": Product.name,
            "clientVersion": ["major": product.first, "minor": product.dropFirst().first] as JSONObject,
            "availableAuthenticators": [authenticator],
        ]
    }

    func claiming(_ other: String?) -> AuthenticatorDescription {
        var copy = self
        copy.aaid = other ?? aaid
        return copy
    }

    /// Every member that is present has to match.
    func matches(_ criteria: JSON, holding keyIDs: [Bytes]) -> Bool {
        func lists(_ name: String, _ isOurs: (String) -> Bool) -> Bool {
            // The standard's own examples give a single value where a list belongs.
            criteria[name].isNull
                || (criteria[name].array ?? [criteria[name]]).compactMap(\.text).contains(where: isOurs)
        }
        func number(_ name: String, _ fits: (Int) -> Bool) -> Bool {
            criteria[name].isNull || criteria[name].integer.map(fits) == true
        }
        let results = [
            lists("aaid") { $0.asciiUppercased == aaid }, lists("vendorID") { $0.asciiUppercased == aaid.prefix(4) },
            lists("keyIDs") { Base64.decode($0).map(keyIDs.contains) == true },
            lists("assertionSchemes") { $0 == Self.scheme },
            lists("authenticationAlgorithms") { Int($0) == Self.signatureAlgorithm },
            lists("attestationTypes") { UInt16($0) == Tag.surrogateAttestation.rawValue },
            number("authenticatorVersion") { $0 <= Self.version },
            // 0x400 asks for all of the named methods at once.
            number("userVerification") { $0 & 0x400 == 0 && $0 & userVerification != 0 },
            (try? UAFRequest.checkExtensions(criteria["exts"])) != nil,
        ]
        return !results.contains(false)
            && ["keyProtection", "matcherProtection", "attachmentHint", "tcDisplay"].allSatisfy {
                number($0) { $0 & Self.plainest != 0 }
            }
    }
}

package struct Policy {
    /// Sets that need several authenticators are left out, since we are one.
    private let accepted: [JSON]
    private let disallowed: [JSON]

    init(_ policy: JSON) throws {
        let sets = policy["accepted"].array?.compactMap(\.array) ?? []
        guard !sets.isEmpty, sets.count == policy["accepted"].array?.count,
            let disallowed = policy["disallowed"].isNull ? [] : policy["disallowed"].array,
            (sets.joined() + disallowed).allSatisfy({ $0.object != nil })
        else { throw UAFError.malformed(.badPolicy) }
        accepted = sets.filter { $0.count == 1 }.map { $0[0] }
        self.disallowed = disallowed
    }

    func allows(_ authenticator: AuthenticatorDescription, holding keyIDs: [Bytes]) -> Bool {
        accepted.contains { authenticator.matches($0, holding: keyIDs) }
            && !disallowed.contains { authenticator.matches($0, holding: keyIDs) }
    }
}
