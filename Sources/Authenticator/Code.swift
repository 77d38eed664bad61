import HTTPTransport
import Support
import TiqrClient
import TiqrProtocol

/// The text of one QR code or link.
package struct Code: Sendable, Equatable {
    package enum Kind: String, Sendable {
        case enrollment
        case authentication
        case other
    }

    package let text: String
    package let link: TiqrLink?

    package var kind: Kind {
        switch link {
        case .enrollment: .enrollment
        case .authentication: .authentication
        case nil: .other
        }
    }

    /// Whether it is meant to be a Tiqr link but cannot be used.
    var isBrokenLink: Bool {
        do { return try TiqrLink(text) != link } catch { return error as? LinkError != .notTiqr }
    }

    /// An element of `codes` in JSON output.
    package var json: JSONObject {
        let common: JSONObject = ["text": text, "kind": kind.rawValue]
        switch link {
        case .enrollment(let enrollment):
            return common + ["metadataUrl": enrollment.metadataURL]
        case .authentication(let login):
            return common + [
                "service": login.serviceSpellings.first?.description, "user": login.userSpellings.first?.description,
                "sessionKey": login.sessionKey, "challenge": login.challenge, "label": login.label,
                "version": login.version, "returnUrl": login.returnURL,
            ]
        case nil:
            return common
        }
    }
}

extension Code {
    package init(text: String) { self.init(text: text, link: try? TiqrLink(text)) }

    /// Fails unless the text is a Tiqr link.
    package init(link text: String) throws { self.init(text: text, link: try TiqrLink.read(text)) }
}

extension TiqrLink {
    /// One line that tells it from the others in a choice, and gives away no one-time value.
    package var choiceTitle: DisplayText {
        switch self {
        case .enrollment(let enrollment):
            return "enrol at \((try? WebURL(enrollment.metadataURL))?.shown ?? "a malformed address")"
        case .authentication(let login):
            let user: DisplayText = login.userSpellings.first.map { " as \(DisplayText.brief($0.description))" } ?? ""
            return "log in at \(DisplayText.brief(login.serviceSpellings.first?.description ?? ""))\(user)"
        }
    }
}

extension [Code] {
    var distinct: [Code] {
        var seen = Set<Bytes>()
        return filter { seen.insert($0.text.bytes).inserted }
    }

    /// The links of the kind needed, or of either kind for nil. There is at least one.
    package func links(of kind: Code.Kind?) throws -> [TiqrLink] {
        let fitting = filter { kind == nil || $0.kind == kind }.compactMap(\.link)
        guard fitting.isEmpty else { return fitting }
        if let other = first(where: { $0.link != nil }) {
            let (found, command) = other.kind == .enrollment ? ("an enrolment", "enroll") : ("a login", "auth")
            throw Failure(.wrongLinkKind, "this is \(found) code", hint: "use tiqr-client \(command) for it")
        }
        return [try TiqrLink.read((first(where: \.isBrokenLink) ?? first)?.text ?? "")]
    }
}
