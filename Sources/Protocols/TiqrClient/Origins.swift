import Encodings
import Failures
import HTTPTransport
import Keystore

/// The web origins that may show an identity's codes. Each is whole: scheme, host and port.
///
/// A domain's other hosts are not among them, nor is the page that showed the enrolment, which can be a relay too.
extension Identity {
    /// Services that are known to show their codes on a second host.
    private static let companions: [String: [String]] = ["https://login.eduid.nl": ["https://mijn.eduid.nl"]]

    /// The first is that of the login URL.
    package var origins: [String] {
        let companions = Self.companions[loginOrigin] ?? []
        return [loginOrigin] + (record.trust?.trusted(besides: companions) ?? companions).filter { $0 != loginOrigin }
    }
}

package enum OriginError: CodedError {
    /// `instead` is the origin of the URL that was given.
    case notAnOrigin(instead: String?)
    case notTrusted(String, Identity)
    case isLoginOrigin(String)

    package var code: FailureCode { .usage }
}

extension WebURL {
    /// Takes an origin as a person would type it, and refuses whatever looks wider or narrower than one.
    package init(origin text: String) throws(OriginError) {
        guard let url = try? WebURL(text.trimmed), !url.host.containsBytes("*") else {
            throw .notAnOrigin(instead: nil)
        }
        guard url.pathAndQuery == "/", !text.containsBytes("@"), !text.containsBytes("#") else {
            throw .notAnOrigin(instead: url.origin)
        }
        self = url
    }
}

extension Keystore {
    /// Distrusting one that was not trusted is an error, since a slip of the finger would leave the real one in place.
    package func setTrust(in origin: String, to isTrusted: Bool, for identity: Identity) throws -> Identity {
        guard isTrusted || origin != identity.loginOrigin else { throw OriginError.isLoginOrigin(origin) }
        guard isTrusted || identity.origins.contains(origin) else { throw OriginError.notTrusted(origin, identity) }
        return try write { records in
            try records.setTrust(in: origin, to: isTrusted, for: records.listedRecord(id: identity.id))
            return identity.updated(to: try records.record(id: identity.id))
        }
    }
}
