import Consent
import Failures
import JSONCoding
import Keystore
import SigningKeys
import UAF

/// FIDO UAF's operations, with their questions. An exchange can chain several, so it needs a front end that waits.
package final class UAFFlow {
    /// What the caller decided beforehand.
    package struct Request {
        package var aaid: String = AuthenticatorDescription.defaultAAID
        package var assumesVerified: Bool = false
        package var user: String?
        /// The id or name of the key to sign with.
        package var key: String?

        package init() {}
    }

    /// The keys that this run has deleted.
    package private(set) var removed: [SigningKey] = []
    /// Set if the last request was a deregistration that missed the user's key, because of its AAID.
    private(set) var mismatch: UAFError?
    let flows: Flows
    let request: Request
    private let frontEnd: any BlockingFrontEnd
    private var opened: Keystore?

    package init(_ request: Request, flows: Flows, frontEnd: any BlockingFrontEnd) {
        self.request = request
        self.flows = flows
        self.frontEnd = frontEnd
    }

    /// Discovery opens no keystore, so it claims user verification if a passphrase file was given.
    package var discoveryData: JSONObject {
        let isVerified = request.assumesVerified || flows.access.passphraseFile != nil
        return AuthenticatorDescription(aaid: request.aaid, isUserVerified: isVerified).discoveryData
    }

    /// The error that `process` would end with, if any. It never asks, so a locked keystore is thrown.
    package func check(_ message: @autoclosure () throws -> UAFMessage, origin: String) throws -> (any Error)? {
        do {
            let checked = try PreparedUAF(UAFRequest(message()), for: Facet(origin), http: flows.http)
            opened = try flows.keystoreWithoutAsking()
            _ = try client.prepare(checked, in: opened)
            return nil
        } catch { return try Self.refusal(error) }
    }

    /// The error as an answer to the message, if UAF has an error code for it. Others, such as a locked keystore, are thrown.
    private static func refusal(_ error: any Error) throws -> any Error {
        guard [.input, .identity, .connection, .user].contains(FailureCode(of: error).category) else { throw error }
        return error
    }

    /// For a response that the caller takes to the server. Nil for a deregistration.
    package func process(_ message: UAFMessage, for facet: Facet, channelBinding: JSONObject, rule: Attendance.Rule)
        throws -> JSON?
    {
        let response = try sign(message, for: facet, channelBinding: channelBinding, rule: rule)
        if let response { opened?.log(response.event(failure: nil)) }
        return response?.message
    }

    /// Acts on a server's status that the caller passes on. We did not see the server say it, so a refusal needs consent.
    package func act(onReported status: UAFStatus, of message: UAFMessage, rule: Attendance.Rule) throws {
        let sent = try SentResponse(message)
        if status.failureCode != nil || rule == .unlessWaived {
            try frontEnd.run(flows.attendance.approval(of: .actOnUAFStatus(status, appID: sent.appID), under: rule))
        }
        guard let key = try notify(status: status, of: message) ?? removed.last, let failure = status.failureCode else {
            return
        }
        // A replay of a registration that was confirmed does not undo it.
        guard !(sent.isRegistration && key.record.isConfirmed) else { return }
        opened?.correctLog(key.event(sent.isRegistration ? .enroll : .login, failure: failure))
    }

    /// The reply URL, which also carries the refusal if there is one. Nil for a request that takes no reply.
    package func answer(_ callback: Callback) throws -> (url: String, refusal: (any Error)?)? {
        let origin = callback.arguments["origin"].string ?? ""
        var members: JSONObject = [:]
        var refusal: (any Error)?
        switch callback.kind {
        case .discover: members["discoveryData"] = discoveryData.jsonText.json
        case .checkPolicy: refusal = try check(UAFMessage(callback.nested("message")), origin: origin)
        case .completionStatus:
            let message = try UAFMessage(callback.nested("message"))
            guard let status = callback.arguments["responseCode"].integer else { throw UAFError.callbackLacksStatus }
            try act(onReported: UAFStatus(status), of: message, rule: .unlessWaived)
            return nil
        case .operation:
            do {
                let message = try UAFMessage(callback.nested("message"))
                let binding = try callback.nested("channelBindings").object ?? [:]
                let response = try process(message, for: Facet(origin), channelBinding: binding, rule: .unlessWaived)
                members["message"] = message.answer(with: response).jsonText.json
            } catch { refusal = try Self.refusal(error) }
        }
        let code = refusal.map(UAFErrorCode.init(of:)) ?? .noError
        return (try callback.replyURL(["errorCode": code.rawValue] + members), refusal)
    }

    /// Nil for a deregistration.
    func sign(_ message: UAFMessage, for facet: Facet, channelBinding: JSONObject, rule: Attendance.Rule) throws
        -> UAFResponse?
    {
        let checked = try PreparedUAF(UAFRequest(message), for: facet, http: flows.http)
        opened = try opened ?? frontEnd.run(flows.existingKeystore())
        let client = client
        let prepared = try client.prepare(checked, for: request.user, key: request.key, in: opened)
        mismatch = prepared.mismatch
        let action: Question.UAFAction
        var key: SigningKey?
        switch prepared.request.operation {
        case .register(let username, _, _): action = .register(user: username)
        case .authenticate(_, let transaction, _):
            let chosen = try frontEnd.run(flows.key(among: prepared.keys, of: request.user, named: request.key))
            action = transaction.map { .confirm(transaction: $0, user: chosen.user) } ?? .logIn(user: chosen.user)
            key = chosen
        case .deregister:
            guard !prepared.keys.isEmpty else { return nil }
            action = .delete(prepared.keys)
        }
        let question = Question.uaf(
            action, origin: facet.id, appID: prepared.appID, isOriginUnchecked: rule == .unlessWaived)
        try frontEnd.run(flows.attendance.approval(of: question, under: question.mustBeShown ? .unlessWaived : rule))
        let keystore = try opened ?? newKeystore()
        opened = keystore
        let response = try client.commit(prepared, with: key, channelBinding: channelBinding, in: keystore)
        if response == nil { removed += prepared.keys }
        return response
    }

    /// Enters in the history what came of a response that was sent. A new key that never left is dropped.
    func conclude(_ response: UAFResponse, error: (any Error)?) {
        if error?.leftRequestUnsent == true { withdraw(response) }
        opened?.log(response.event(failure: error.map(FailureCode.init(of:))))
    }

    /// Confirms or deletes the key that signed `message`, as the status says. Returns it unless it was deleted.
    func notify(status: UAFStatus, of message: UAFMessage) throws -> SigningKey? {
        let sent = try SentResponse(message)
        opened = try opened ?? frontEnd.run(flows.existingKeystore())
        guard let opened, let (key, isRemoved) = try UAFClient.notify(status: status, of: sent, in: opened) else {
            return nil
        }
        if isRemoved { removed.append(key) }
        return isRemoved ? nil : key
    }

    /// Drops a response that will not be sent, and with it a new key.
    func withdraw(_ response: UAFResponse) { if response.pending != nil { opened?.discard(response.key) } }

    private func newKeystore() throws -> Keystore {
        do { return try frontEnd.run(flows.keystoreCreatingIfMissing()) } catch {
            let isNobodyThere = [.inputRequired, .locked].contains(FailureCode(of: error))
            throw isNobodyThere ? NoWayToVerifyUser(cause: error) : error
        }
    }

    private var client: UAFClient {
        let isVerified = request.assumesVerified || flows.access.verifiesUser(openedAs: opened)
        return UAFClient(AuthenticatorDescription(aaid: request.aaid, isUserVerified: isVerified))
    }
}
