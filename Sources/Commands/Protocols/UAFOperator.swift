import Authenticator
import Keystore
import Support
import UAF

/// Puts the command line's questions between the steps of UAF operations.
final class UAFOperator {
    private let context: Context
    private let aaid: String
    private var opened: Keystore?

    init(_ context: Context) throws {
        self.context = context
        aaid =
            try context.arguments.read(.aaid, expected: "the form FFFF#0001") { UAFRequest.isAAID($0) ? $0 : nil }
            ?? AuthenticatorDescription.defaultAAID
    }

    /// It reads no keystore, so it goes by what would open one.
    var discoveryData: JSONObject {
        let isVerified = context.arguments.has(.assumeVerified) || (try? context.vault)?.passphraseFile != nil
        return AuthenticatorDescription(aaid: aaid, isUserVerified: isVerified).discoveryData
    }

    /// The error code that `process` would end with. It never prompts, so a locked keystore is thrown.
    func check(_ message: @autoclosure () throws -> UAFMessage, origin: String) throws -> Int {
        do {
            let checked = try PreparedUAF(UAFRequest(message()), for: Facet(origin), http: context.http)
            switch try context.vault.access() {
            case .open(let keystore): opened = keystore
            case .missing: break
            case .needsPassphrase:
                throw Failure(
                    .locked, "the keystore is locked, and a check never asks",
                    hint: "pass --passphrase-file or --key-file")
            }
            _ = try client().prepare(checked, in: opened)
            return 0
        } catch let failure as Failure where [3, 5, 7].contains(failure.code.exitStatus) {
            context.console.note(failure.message)
            return ErrorCode(failure).rawValue
        }
    }

    /// Nil for a deregistration.
    func process(_ message: UAFMessage, for facet: Facet, channelBinding: JSONObject, rule: Consent.Rule) throws
        -> JSON?
    {
        let checked = try PreparedUAF(UAFRequest(message), for: facet, http: context.http)
        opened = try opened ?? context.existingKeystore()
        let client = try client()
        let prepared = try client.prepare(checked, for: context.arguments[.user], in: opened)
        var approval = Approval(
            question: "", facts: [.init("Origin", "\(facet.id)"), .init("AppID", "\(prepared.appID)")])
        if rule == .unlessYes { approval.warnings = ["The origin is only what the caller claims."] }
        var key: Record?
        switch prepared.request.operation {
        case .register(let username, _, _):
            approval.question = "Register a key?"
            approval.facts.append(.init("User", "\(username)"))
        case .authenticate(_, let transaction, _):
            key = try context.chooseKey(among: prepared.keys)
            approval.question = transaction == nil ? "Approve this login?" : "Confirm this transaction?"
            approval.facts +=
                [.init("User", "\(key?.user ?? "")")] + (transaction.map { [.init("Transaction", "\($0)")] } ?? [])
        case .deregister:
            guard !prepared.keys.isEmpty else { return nil }
            approval.question = "Delete these keys?"
            approval.facts += prepared.keys.map { .init("Key of", "\($0.user)") }
        }
        let isTransaction = prepared.transaction != nil
        try Consent(isTransaction ? .unlessYes : rule, in: context).obtain(approval, isAlwaysShown: isTransaction)
        let keystore = try opened ?? context.keystoreCreatingIfMissing()
        opened = keystore
        return try client.commit(prepared, with: key, channelBinding: channelBinding, in: keystore)
    }

    /// For a status that the caller only claims, where `notify` takes one that came from the server.
    func act(onReported status: Int, of message: UAFMessage, rule: Consent.Rule) throws {
        let facts = [Approval.Fact("AppID", "\(try SentResponse(message).appID)"), .init("Status", "\(status)")]
        if ![1200, 1202].contains(status) || rule == .unlessYes {
            try Consent(rule, in: context).obtain(
                Approval(question: "Act on this status? It may delete the key.", facts: facts))
        }
        _ = try notify(status: status, of: message)
    }

    private func notify(status: Int, of message: UAFMessage) throws -> Record? {
        let sent = try SentResponse(message)
        opened = try opened ?? context.existingKeystore()
        return try opened.flatMap { try UAFClient.notify(status: status, of: sent, in: $0) }
    }

    /// The whole transport profile. Returns the members of the result.
    func run(_ operation: String, over profile: TransportProfile) throws -> JSONObject {
        var (message, result): (UAFMessage, JSONObject) = (try profile.request(operation), ["statusCode": 1200])
        var (tokens, failure): ([JSON], Failure?) = ([], nil)
        // The server may ask for other operations, but only the one that was wanted makes this a success.
        var unmet: Failure? = Failure(
            .unexpectedReply, "the server asked for another operation than \(operation), so that did not happen",
            hint: "see the exchange with --trace")
        for _ in 0..<TransportProfile.mostOperations {
            let response = try process(
                message, for: profile.facet, channelBinding: profile.channelBinding, rule: .unlessUnattended)
            var followUp: UAFMessage?
            if let response {
                let verdict = try profile.send(response)
                let key = try notify(status: verdict.status, of: UAFMessage(response))
                tokens += verdict.members["additionalTokens"].array ?? []
                result = verdict.members + ["additionalTokens": tokens, "credential": key?.keyJSON]
                (followUp, failure) = (verdict.followUp, verdict.failure)
            }
            if try UAFRequest(message).operationName == operation { unmet = response == nil ? nil : failure }
            guard let followUp else { return try (unmet ?? failure).map { throw $0 } ?? result }
            message = followUp
        }
        throw Failure(
            .unexpectedReply, "the server asks for more than \(TransportProfile.mostOperations) operations in a row",
            hint: "see the exchange with --trace")
    }

    private func client() throws -> UAFClient {
        UAFClient(AuthenticatorDescription(aaid: aaid, isUserVerified: try context.isUserVerified(by: opened)))
    }
}
