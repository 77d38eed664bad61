import Flows
import JSONCoding
import SafeText
import TiqrClient
import TiqrProtocol

extension ChoiceError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .nothingFits(let challenge, damagedRecords: 0):
            Explanation("there is no identity for \(challenge.account)", .enrollFirst)
        case .nothingFits(let challenge, let count):
            Explanation(
                .counted(
                    count, one: "no identity for \(challenge.account) opens, and the keystore has 1 damaged record",
                    many: "no identity for \(challenge.account) opens, and the keystore has \(count) damaged records"),
                .restoreOrEnroll)
        case .removed(let identity):
            Explanation(
                "the identity of \(identity.knownUser) at \(identity.host) was removed on \(identity.record.versions.removedAt?.words ?? "")",
                .undoRemoval(id: identity.id))
        case .noSuchIdentity(let reference):
            Explanation(
                "no identity \"\(reference)\" fits this link",
                .commandLine("leave out --identity, or see tiqr-client list"))
        case .severalFit(let identities):
            Explanation(
                "\(identities.count) identities fit: \(DisplayText.sample(of: identities) { "\($0.id) (\($0.user.description) at \($0.place))" })",
                .chooseIdentity)
        case .damagedRecordMayFit(let identity):
            Explanation(
                "\(identity.user.description) at \(identity.place) fits, but so may a damaged record",
                .confirmIdentity(id: identity.id))
        }
    }
}

extension AuthenticationChallenge {
    fileprivate var account: DisplayText {
        let service = serviceSpellings.first?.description ?? ""
        return userSpellings.first.map { "\($0.description) at \(service)" } ?? "\(service)"
    }
}

extension LoginError: Explainable {
    package var explanation: Explanation {
        let copyAgain = Remedy.advice("copy the whole link again, or get a fresh code")
        switch self {
        case .linkDoesNotFit(let suite, let error):
            return Explanation("the link does not fit the suite \(suite): \(phrase: error.description)", copyAgain)
        case .linkCutShort(let length, let expected):
            return Explanation(
                "the link is cut short: its challenge has \(length) of \(expected) characters", copyAgain)
        case .storedURLMalformed: return Explanation("the identity's login URL is malformed", .advice("enrol again"))
        case .pinSettingsOutOfBounds:
            return Explanation("the identity's PIN settings are out of bounds", .advice("enrol again"))
        case .pinMissing: return Explanation("this identity has a PIN", .givePIN)
        case .secretChanged:
            return Explanation(
                "the account got another secret meanwhile, with a PIN of its own, so nothing was sent",
                .advice("log in again; the same code still works"))
        case .refused(let refusal): return refusal.explanation
        case .newPINNotSaved(let cause, _):
            var explanation = Explanation(cause)
            explanation.message = "logged in, but saving the new PIN failed: \(explanation.message)"
            return explanation
        }
    }
}

extension RefusedEarlier: Explainable {
    package var explanation: Explanation {
        Explanation(
            "not sent, because the server refused this identity earlier in the batch",
            .advice("check the PIN, then run the batch again"))
    }
}

extension EnrollmentError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .linkURLMalformed:
            return Explanation("the link's server address is malformed", .advice("copy the whole link again"))
        // Real servers answer a used link with 400 or 500.
        case .noMetadata(let reply) where [400, 410, 500].contains(reply.status):
            return Explanation(
                "\(reply.host) answered HTTP \(reply.status): the link is probably used or expired", .newEnrollmentCode)
        case .noMetadata(let reply) where reply.status == 406:
            return ServerReply.clientNotAllowed.explanation(of: reply)
        case .noMetadata(let reply):
            return reply.obstacle
                ?? Explanation(
                    "\(reply.host) answered HTTP \(reply.status) instead of the metadata",
                    .advice("check that the link is whole; if it is, get a new code in the browser"))
        case .badMetadata(_, let reply) where reply.afterPHPNotices != nil:
            return Explanation(
                "cannot enrol at \(reply.host): PHP printed a notice before the metadata", .hidePHPNotices,
                .newCodeForSpentLink)
        case .badMetadata(let error, let reply):
            return Explanation("cannot enrol at \(reply.host): \(error.words)", error.remedy)
        case .metadataURLMalformed(let member, _):
            return Explanation("the metadata's \(member) is not a URL", .tellOperator)
        case .alreadyEnrolled(let metadata):
            return Explanation(
                "\(metadata.user.description) is already enrolled at \(metadata.serviceName)",
                .commandLine("to replace that identity, get a new code and pass --replace"))
        case .refused(let meaning, let reply): return meaning.explanation(ofEnrollment: reply)
        case .notSent(let cause): return Explanation(cause).adding(.newCodeForSpentLink)
        case .outcomeUnknown(let cause, let identity, let place):
            return Explanation(cause).with(
                place.remedy
                    ?? .advice(
                        "the server may have the secret, so it is kept as unconfirmed identity \(identity.id): try a login, which shows whether it does"
                    ))
        case .notActivated(let cause, _, let place, _):
            var explanation = Explanation(cause)
            explanation.message =
                "the server accepted the enrolment, but it is not marked as active: \(explanation.message)"
            explanation.remedies =
                place.remedy.map { [$0] } ?? [.advice("the secret is stored and logs in")] + explanation.remedies
            return explanation
        }
    }
}

extension Remedy {
    fileprivate static let newEnrollmentCode: Remedy = .advice(
        "an enrolment code works once and expires in minutes: get a new one in the browser")
}

extension MetadataError {
    /// The public libraries word their own errors, since their callers have no `Wording`.
    fileprivate var words: DisplayText {
        DisplayText(phrase: description)
    }

    fileprivate var remedy: Remedy {
        switch self {
        case .linkSpent: .newEnrollmentCode
        case .webPage, .notJSON: .advice("if this network has a sign-in page, sign in; then get a new code")
        case .missing, .tooLong, .unsupportedSuite: .tellOperator
        }
    }
}

extension ImportError: Explainable {
    package var explanation: Explanation {
        let message: DisplayText =
            switch self {
            case .notJSON: "the file is not JSON: it is malformed or cut short. To find the line, run: jq empty FILE"
            case .notAnObject: "the file is not a JSON object"
            case .unnamedService: "a service has no identifier"
            case .noURL(let service): "service \"\(service)\" has no authenticationUrl that is an HTTP or HTTPS URL"
            case .noSuite(let service, let error): "service \"\(service)\" has no usable ocraSuite (\(error.words))"
            case .identitiesNotAnObject(let service): "\"identities\" of service \"\(service)\" is not a JSON object"
            case .unnamedUser(let service): "a user of service \"\(service)\" has no identifier"
            case .noSecret(let user, let service):
                "user \"\(user)\" of service \"\(service)\" has no secret in pairs of hex digits"
            case .repeated(let user, let service): "user \"\(user)\" of service \"\(service)\" stands twice"
            }
        return Explanation(message, .commandLine("nothing was imported; tiqr-client help import shows the form"))
    }
}
