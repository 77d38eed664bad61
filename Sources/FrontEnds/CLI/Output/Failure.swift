import Devices
import Failures
import HTTPTransport
import JSONCoding
import SafeText
import SealedToken
import TiqrClient
import TiqrProtocol
import UAF
import Wording

/// The one shape in which an error reaches a person or a script.
struct Failure: CodedError, Explainable {
    let code: FailureCode
    var explanation: Explanation
    /// Further members of the JSON `error` object, such as `attemptsLeft`.
    private var details: JSONObject = [:]
    /// Members that stand beside `error`, such as `reply`.
    var siblings: JSONObject = [:]

    /// For what only the command line can get wrong.
    init(_ code: FailureCode, _ message: DisplayText, hint: DisplayText) {
        self.code = code
        explanation = Explanation(message, .commandLine(hint))
    }

    init(_ error: any Error) {
        if let failure = error as? Failure {
            self = failure
            return
        }
        code = FailureCode(of: error)
        explanation = Explanation(error)
        details = Self.details(of: error)
        if let reply = (error as? any ReplyError)?.reply {
            var members = reply.json
            if let host = reply.redirectHost { members["redirectHost"] = host.json }
            siblings["reply"] = .object(members)
        }
        if let identity = (error as? EnrollmentError)?.keptIdentity { siblings["identity"] = .object(identity.json) }
    }

    var message: DisplayText { explanation.message }
    var hint: DisplayText { explanation.remedies.map(\.words).joined(separator: "; ") }

    var json: JSONObject {
        let error: JSONObject = [
            "code": code.rawValue, "message": message.english.description, "hint": hint.english.description,
        ]
        return ["ok": false, "error": error + details] + siblings
    }

    var exitStatus: Int32 {
        switch code.category {
        case .thisProgram: 1
        case .call: 2
        case .input: 3
        case .unlocking: 4
        case .identity: 5
        case .server: 6
        case .connection: 7
        case .storage: 8
        case .user: 9
        }
    }

    private static func details(of error: any Error) -> JSONObject {
        switch error {
        case LoginError.refused(let refusal): details(of: refusal.meaning)
        case EnrollmentError.refused(let meaning, _): details(of: meaning)
        case EnrollmentError.outcomeUnknown(let cause, _, _): details(of: cause)
        case DeviceError.wrongPIN(_, let attemptsLeft?): ["attemptsLeft": attemptsLeft]
        case UAFError.refused(let status, _, _): ["statusCode": status]
        case UAFError.registrationUnknown(let cause): details(of: cause)
        case let error as UAFError: error.applicationCode.map { ["errorCode": $0.rawValue] } ?? [:]
        case let error as SealedTokenError: error.appleError.map { ["appleError": $0.json] } ?? [:]
        default: [:]
        }
    }

    private static func details(of meaning: ServerReply) -> JSONObject {
        switch meaning {
        case .invalidResponse(let attemptsLeft?): ["attemptsLeft": attemptsLeft]
        case .accountBlocked(let minutes?): ["blockedMinutes": minutes]
        default: [:]
        }
    }
}

extension Explanation {
    /// With its remedies, on one line.
    var line: DisplayText { ([message] + remedies.map(\.words)).joined(separator: "; ") }
}

extension Remedy {
    fileprivate var words: DisplayText {
        switch self {
        case .advice(let text), .commandLine(let text): text
        case .enrollFirst: "enrol first, with tiqr-client enroll; tiqr-client list shows what this keystore has"
        case .restoreOrEnroll: "run tiqr-client recover, or restore a backup; see tiqr-client doctor"
        case .seeList: "see tiqr-client list"
        case .chooseIdentity: "choose one with --identity ID"
        case .confirmIdentity(let id): "if that is the one you mean, pass --identity \(id); see tiqr-client doctor"
        case .nextSecret(let id):
            "this account has another stored secret, which the next login tries, as --identity \(id) would; the same code can be tried again"
        case .otherSecret(let id): "this account has another stored secret: try --identity \(id)"
        case .recover: "tiqr-client recover brings back what the safety copy has"
        case .undoRemoval(let id): "tiqr-client recover \(id) brings it back"
        case .givePIN: "pass --pin-file, or run it on a terminal"

        case .takeBackupsSecret: "--newer or --replace takes the backup's"
        case .usePassphrase:
            "the passphrase or a recovery code also opens it: pass --passphrase-file, or leave a PIN prompt empty"
        case .giveSlotPIN: "pass --slot-pin-file, or run it on a terminal"
        case .startOver:
            "if it is forgotten, tiqr-client restore --start-over BACKUP keeps this keystore and makes a new one"
        case .respondOffline: "if the page takes a one-time code, --offline prints one"
        }
    }
}
