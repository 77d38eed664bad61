import Encodings
import OCRA
import Product

/// What a Tiqr QR code or link asks for.
public enum TiqrLink: Sendable, Hashable {
    case enrollment(EnrollmentChallenge)
    case authentication(AuthenticationChallenge)

    /// Reads a link with a custom scheme or in universal (`https`) form.
    ///
    /// What copying adds is ignored: white space, a byte order mark, quotes, angle brackets and `&amp;`.
    /// - Throws: ``LinkError``.
    public init(_ text: String) throws {
        self = try LinkParser.parse(text)
    }

    /// What is contacted or answered. A label or a return address changes nothing.
    package var meaning: [Identifier] {
        switch self {
        case .enrollment(let enrollment): [Identifier(enrollment.metadataURL)]
        case .authentication(let login):
            [Identifier(login.sessionKey), Identifier(login.challenge)] + login.serviceSpellings.prefix(1)
                + login.userSpellings.prefix(1)
        }
    }
}

/// An invitation to enrol.
public struct EnrollmentChallenge: Sendable, Hashable {
    /// Where the ``Metadata`` is. It works as a password, and most servers answer it only once.
    public let metadataURL: String
}

/// A request to log in. Nothing in it is authenticated, and nothing in it is ever contacted.
public struct AuthenticationChallenge: Sendable, Hashable {
    /// The readings of the service identifier, likeliest first. Servers differ in what they escape.
    public let serviceSpellings: [Identifier]
    /// The readings of the user identifier, with `+` as a space first. Empty if any user may answer.
    public let userSpellings: [Identifier]
    /// Names the login at the server, and is posted back unchanged.
    public let sessionKey: String
    /// The OCRA question.
    public let challenge: String
    /// What the link claims the login is for.
    public let label: String?
    /// The protocol version as written, which need not be an integer.
    public let version: String?
    /// Where the server wants the browser to go afterwards.
    public let returnURL: String?
    /// Whether nothing follows the challenge in the link, so that a cut would not show.
    package let endsInChallenge: Bool

    /// The OCRA input that answers this challenge.
    ///
    /// - Throws: `OCRAError` if the suite cannot take the challenge or the session key.
    public func input(for suite: OCRASuite) throws -> OCRAInput {
        guard challenge.utf8.count <= suite.questionLength else {
            throw OCRAError.invalidInput("the challenge is longer than \(suite.questionLength) characters")
        }
        let number = version.flatMap { Int(digits: $0.utf8) } ?? 1
        let input = OCRAInput(
            question: challenge, sessionHex: sessionKey, numericRule: number >= 2 ? .digitsAsHex : .convert)
        _ = try suite.message(for: input)
        return input
    }
}

/// Why text is no usable Tiqr link. No case quotes the text, which may hold a secret.
public enum LinkError: Error, Equatable, CustomStringConvertible {
    case notTiqr
    case incomplete(missing: String)
    case malformed(String)
    case tooLong

    /// The cause, as a clause.
    public var description: String {
        switch self {
        case .notTiqr: "this is not a Tiqr link"
        case .incomplete(let missing): "the link is incomplete: it has no \(missing)"
        case .malformed(let reason): "the link is malformed: \(reason)"
        case .tooLong: "the link is longer than \(Limits.linkBytes >> 10) KiB"
        }
    }
}
