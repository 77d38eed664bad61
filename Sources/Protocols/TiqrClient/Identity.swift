import Encodings
import HTTPTransport
import Keystore
import OCRA
import POSIX
import TiqrProtocol

/// An account at a Tiqr server, as the keystore holds it.
package struct Identity: Sendable, Equatable {
    /// As `docs/formats.md` describes them.
    package struct Details: RecordDetails {
        let service: String
        let serviceName: String
        let userName: String
        let authenticationUrl: String
        let loginOrigin: String
        let metadataOrigin: String
        let ocraSuite: String
        var pin: PINMask?
        var infoUrl: String?
        /// In Base64.
        package var logo: String?
    }

    package static let kind: String = "tiqr"

    package let record: Record
    package let details: Details
    package var lastUsedAt: Timestamp?

    /// Nil for a record of another kind.
    package init?(_ record: Record) {
        guard record.kind == Self.kind, let details = record.details(as: Details.self) else { return nil }
        self.init(record, details: details)
    }

    fileprivate init(_ record: Record, details: Details) {
        self.record = record
        self.details = details
    }

    package var id: String { record.id }
    package var name: String { record.name }
    package var service: Identifier { Identifier(details.service) }
    package var serviceName: String { details.serviceName }
    package var user: Identifier { Identifier(record.user) }
    package var userName: String { details.userName }
    package var authenticationURL: String { details.authenticationUrl }
    package var loginOrigin: String { details.loginOrigin }
    package var metadataOrigin: String { details.metadataOrigin }
    package var suite: String { details.ocraSuite }
    /// As the server gave it. It is shown, and never contacted.
    package var infoURL: String? { details.infoUrl }
    package var hasPIN: Bool { details.pin != nil }
    /// It differs for each PIN that is set, and tells nothing of that PIN.
    package var pinSalt: String? { details.pin?.salt }
    package var countsSpaceAroundPIN: Bool { hasPIN && details.pin?.trimmed != true }

    /// The host that a login goes to. Plain HTTP keeps its scheme, as a warning.
    package var host: String {
        loginOrigin.startsWithBytes("https://") ? String(loginOrigin.dropFirst("https://".count)) : loginOrigin
    }

    var serverTerm: String {
        Account.serverTerm(service: service, loginOrigin: loginOrigin, metadataOrigin: metadataOrigin)
    }

    /// With its record's name, state or place in line as they are now.
    func updated(to record: Record?) -> Identity { Identity(record ?? self.record, details: details) }
}

/// The four things that make an identity what it is.
///
/// Any server can claim any identifiers and any login URL, but not the origin that served the metadata. So no server
/// can replace another's identity.
struct Account {
    let service: Identifier
    let user: Identifier
    let loginURL: WebURL
    let metadataOrigin: String

    var subject: String {
        Record.term(Identity.kind, "identity", service.description, user.description, loginURL.origin, metadataOrigin)
    }

    /// Shared by all identities of this service at these origins.
    var serverTerm: String {
        Self.serverTerm(service: service, loginOrigin: loginURL.origin, metadataOrigin: metadataOrigin)
    }

    static func serverTerm(service: Identifier, loginOrigin: String, metadataOrigin: String) -> String {
        Record.term(Identity.kind, "server", folded(service), loginOrigin, metadataOrigin)
    }

    /// Every spelling of the identifiers gives the same term.
    static func lookupTerm(service: Identifier, user: Identifier?) -> String {
        guard let user else { return Record.term(Identity.kind, "service", folded(service)) }
        return Record.term(Identity.kind, "user", folded(service), user.description.replacingBytes("+", with: " "))
    }

    static func folded(_ service: Identifier) -> String {
        service.description.lowercased().replacingBytes("+", with: " ")
    }

    func newIdentity(
        name: String?, serviceName: String, userName: String, suite: OCRASuite, pin: PINMask? = nil,
        infoURL: String? = nil, isConfirmed: Bool,
        at time: Timestamp?
    ) throws -> Identity {
        let details = Identity.Details(
            service: service.description, serviceName: serviceName, userName: userName,
            authenticationUrl: loginURL.text,
            loginOrigin: loginURL.origin, metadataOrigin: metadataOrigin, ocraSuite: suite.description, pin: pin,
            infoUrl: infoURL)
        let terms = [
            Self.lookupTerm(service: service, user: nil), Self.lookupTerm(service: service, user: user), serverTerm,
        ]
        let record = try Record(
            kind: Identity.kind, subject: subject, terms: terms, name: name ?? serviceName, user: user.description,
            isConfirmed: isConfirmed, enrolledAt: time, details: details)
        return Identity(record, details: details)
    }
}
