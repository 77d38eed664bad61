/// One question about a server. They are asked in this order, and scripts see their names.
package enum Check: String, CaseIterable, Sendable {
    case enroll
    case login
    case metadataOnce = "metadata-once"
    case enrollmentSecretDiffers = "enrollment-secret-differs"
    case enrollmentOnce = "enrollment-once"
    case enrollmentKeys = "enrollment-keys"
    case wrongResponse = "wrong-response"
    case missingResponse = "missing-response"
    case refusedSecret = "refused-secret"
    case secretOwner = "secret-owner"
    case oldSecret = "old-secret"
    case noSecret = "no-secret"
    case otherSession = "other-session"
    case replay
    case parallelReplay = "parallel-replay"
    case otherUser = "other-user"
    case otherBrowser = "other-browser"
    case browserUser = "browser-user"
    case expiry
    case randomChallenge = "random-challenge"
    case randomSessionKey = "random-session-key"
    case randomEnrollmentKey = "random-enrollment-key"
    case numericResponse = "numeric-response"
    case shortSecret = "short-secret"
    case malformedSecret = "malformed-secret"
    case wrongUserID = "wrong-user-id"
    case loginByGET = "login-by-get"
    case errorPages = "error-pages"
    /// Last, since it blocks a user.
    case lockout

    /// What a verdict rests on.
    package enum Ground: String, Sendable {
        case protocolText = "protocol"
        case rfc6287 = "RFC 6287"
        case goodPractice = "good practice"
    }

    package var ground: Ground {
        switch self {
        case .enroll, .login, .metadataOnce, .malformedSecret, .loginByGET: .protocolText
        case .wrongResponse, .missingResponse, .otherSession, .randomChallenge, .shortSecret: .rfc6287
        default: .goodPractice
        }
    }

    /// Whether finding this flaw is only a warning: it weakens the server, but lets nobody in by itself.
    var onlyWarns: Bool {
        [.numericResponse, .shortSecret, .malformedSecret, .wrongUserID, .loginByGET, .lockout, .errorPages].contains(
            self)
    }

    /// Whether it has nothing to compare with unless a right response is accepted.
    var needsLogin: Bool {
        ![
            .enroll, .metadataOnce, .enrollmentSecretDiffers, .enrollmentOnce, .randomEnrollmentKey, .shortSecret,
            .malformedSecret,
        ].contains(self)
    }

}
