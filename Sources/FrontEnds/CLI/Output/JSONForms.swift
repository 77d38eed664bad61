import Browser
import Checkup
import CodeSources
import Encodings
import Flows
import HTTPTransport
import Inventory
import JSONCoding
import Keystore
import POSIX
import SigningKeys
import TiqrClient

// The objects of `--json` output, which `docs/scripting.md` describes. A released member never changes.

extension Identity {
    var json: JSONObject {
        [
            "id": id, "name": name, "service": service.description, "serviceName": serviceName,
            "user": user.description, "userName": userName, "authenticationUrl": authenticationURL, "ocraSuite": suite,
            "state": record.state, "hasPin": hasPIN, "enrolledAt": record.enrolledAt?.rfc3339,
            "lastUsedAt": lastUsedAt?.rfc3339, "metadataOrigin": metadataOrigin, "infoUrl": infoURL,
        ]
    }
}

extension Record {
    fileprivate func credentialJSON(_ details: SigningKey.Details?) -> JSONObject {
        [
            "id": id, "name": name, "kind": kind, "site": details?.site ?? "", "user": user, "keyId": details?.keyId,
            "state": state, "enrolledAt": enrolledAt?.rfc3339,
        ]
    }
}

extension SigningKey {
    var json: JSONObject { record.credentialJSON(details) }
}

extension InventoryEntry {
    var json: JSONObject {
        let members = identity?.json ?? record.credentialJSON(key?.details) + ["lastUsedAt": note.lastUsedAt?.rfc3339]
        return record.versions.removedAt.map { members + ["removedAt": $0.rfc3339] } ?? members
    }
}

extension HTTPResponse {
    var json: JSONObject { ["status": status, "body": String(lossy: body)] }
}

extension TiqrClient.Success {
    var json: JSONObject { ["identity": identity.json, "reply": reply.json] }
}

extension LoginFlow.Outcome {
    var json: JSONObject {
        switch self {
        case .accepted(let success, _): success.json
        case .response(let response, let identity, _): ["identity": identity.json, "response": response]
        }
    }
}

extension HistoryEvent {
    var json: JSONObject {
        let members: JSONObject = [
            "time": time.rfc3339, "id": id, "name": name, "user": user, "host": host, "action": action,
            "outcome": outcome,
        ]
        return page.map { members + ["page": $0] } ?? members
    }
}

extension SlotSummary {
    var json: JSONObject {
        ["id": id, "kind": kind.name, "name": name, "addedAt": addedAt?.rfc3339, "openedThisRun": openedThisRun]
    }
}

extension Merge {
    var json: JSONObject {
        ["added": added, "unchanged": unchanged, "conflicts": conflicts.count, "changes": changes.map(\.json)]
    }

    var conflictsJSON: [JSONObject] {
        conflicts.map { $0.json(using: "keystore") } + replaced.map { $0.json(using: "backup") }
    }
}

extension Merge.Change {
    var json: JSONObject {
        let change =
            switch kind {
            case .added: "added"
            case .returned: "returned"
            case .replaced: "replaced"
            case .spare: "spare"
            case .renamed: "renamed"
            case .pinDropped: "pin_dropped"
            case .pinChanged: "pin_changed"
            case .enrolledAgain: "enrolled_again"
            case .removed: "removed"
            case .erased: "erased"
            }
        return ["id": record.id, "name": record.name, "user": record.user, "change": change]
    }
}

extension Conflict {
    fileprivate func json(using side: String) -> JSONObject {
        [
            "id": stored.id, "name": stored.name, "user": stored.user, "keystoreEnrolledAt": stored.enrolledAt?.rfc3339,
            "backupEnrolledAt": incoming.enrolledAt?.rfc3339, "used": side,
        ]
    }
}

extension SyncSettings {
    var json: JSONObject {
        [
            "folder": folder, "writtenAt": state.writtenAt?.rfc3339, "failingSince": state.failingSince?.rfc3339,
            "error": state.failure.map { SystemError($0).reason },
            "passedOver": (state.passedOver ?? [:]).sorted(by: <).map { ["file": $0, "reason": $1] as JSONObject },
        ]
    }
}

extension KeystoreStatus {
    var json: JSONObject {
        [
            "keystore": path, "exists": file != nil, "locked": file != nil && inventory == nil,
            "cachedUntil": cachedUntil?.rfc3339, "hasPassphrase": file?.has(.passphrase), "keyFiles": keyFileCount,
            "entries": inventory?.entries.count, "damaged": inventory?.damaged, "notBackedUp": notBackedUp?.map(\.json),
            "needsRecovery": trouble != nil, "otherCopies": otherCopies, "sync": sync?.json,
            "agent": agentProcess.map { ["pid": $0] as JSONObject },
        ]
    }
}

extension Checkup.Finding {
    var json: JSONObject { ["name": name, "status": verdict.rawValue, "detail": explanation.line.english.description] }
}

extension ScannedCode {
    var json: JSONObject {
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

extension Binding {
    var resultMembers: JSONObject {
        ["identity": identity.json + ["origins": identity.origins, "browserOnly": isBrowserOnly]]
    }
}
