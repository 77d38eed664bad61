import Cryptography
import Encodings

/// The habits of five real servers, which `docs/protocol.md` lists.
enum Dialect: String {
    /// The reference library's own test server.
    case php
    case stepup
    /// The simpleSAMLphp module.
    case ssp
    case eduid
    case privacyidea

    var service: String {
        switch self {
        case .eduid: "eduID local"
        case .privacyidea: "org.privacyidea"
        default: "sandbox.example.org"
        }
    }

    var suite: String {
        switch self {
        case .eduid: "OCRA-1:HOTP-SHA1-6:QH10-S064"
        case .privacyidea: "OCRA-1:HOTP-SHA1-6:QN10"
        default: "OCRA-1:HOTP-SHA1-6:QH10-S"
        }
    }

    /// Wrong responses in a row before a block. eduID suspends instead.
    var attempts: Int? {
        switch self {
        case .stepup: 5
        case .ssp: 3
        case .privacyidea: 10
        case .php, .eduid: nil
        }
    }

    /// Those that the real server has. One that lacks a limit of attempts has that flaw too.
    var flaws: Set<Flaw> {
        switch self {
        case .php: [.acceptsShortSecret, .acceptsMalformedSecret, .showsStackTraces]
        case .stepup: []
        case .ssp: [.acceptsShortSecret, .acceptsMalformedSecret, .acceptsGET]
        case .eduid: [.acceptsShortSecret, .acceptsMalformedSecret, .ignoresUserID]
        case .privacyidea:
            [
                .servesMetadataAgain, .postsToLinksKey, .takesEmptySecret, .acceptsShortSecret, .acceptsMalformedSecret,
                .ignoresUserID,
                .acceptsGET,
            ]
        }
    }

    /// The fields of an enrolment that it refuses to do without. An empty one counts as absent where PHP tests it.
    func missingField(inEnrollment form: [String: String]) -> String? {
        guard [.php, .stepup].contains(self) else { return form["secret"] == nil ? "secret" : nil }
        return ["secret", "operation"].first { form[$0, default: ""].isEmpty }
    }

    func missingField(inLogin form: [String: String]) -> String? {
        let required =
            ["sessionKey", "userId"] + (self == .php ? [] : ["response"])
            + ([.ssp, .eduid].contains(self) ? [] : ["operation"])
        return required.first { form[$0] == nil }
    }

    func accepts(pushType: String) -> Bool {
        self != .eduid || ["", "APNS", "APNS_DIRECT", "FCM", "FCM_DIRECT", "GCM"].contains(pushType)
    }

    /// What ends a login link.
    var version: String? {
        switch self {
        case .eduid: "0.0.1"
        case .privacyidea: nil
        default: "2"
        }
    }

    func newSessionKey() -> String {
        switch self {
        case .privacyidea: Self.random(20, from: "0123456789")
        case .eduid, .ssp: Random.hex(bytes: 32)
        case .php, .stepup: Random.hex(bytes: 16)
        }
    }

    func newIdentifier(for user: String) -> String {
        switch self {
        case .privacyidea: "\(user)_sandbox"
        case .eduid: [4, 2, 2, 2, 6].map(Random.hex(bytes:)).joined(separator: "-")
        default: user
        }
    }

    static func random(_ count: Int, from alphabet: String) -> String {
        String((0..<count).compactMap { _ in alphabet.randomElement() })
    }
}
