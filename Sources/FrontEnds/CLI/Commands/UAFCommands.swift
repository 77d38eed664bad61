import Encodings
import Failures
import Flows
import JSONCoding
import SafeText
import UAF
import Wording

extension Option {
    static let aaid: Option = Option("--aaid", "A", help: "The authenticator model to claim; FFFF#0001 by default")
    static let statusCode: Option = Option("--status", "CODE", help: "The server's status code, such as 1200")
    static let transaction: Option = Option("--transaction", "TEXT", help: "Ask the server for this transaction")
    static let requestPath: Option = Option("--request-path", "P", help: "Where requests come from; /get by default")
    static let responsePath: Option = Option("--response-path", "P", help: "Where responses go; /respond by default")
    static let bare: Option = Option(
        "--bare", help: "Post the bare message array as application/json, as eBay's server wants")
    static let channelBindings: Option = Option(
        "--channel-bindings", "F", help: "Sign the ChannelBinding that F holds as JSON; none by default")

    fileprivate static let claims: [Option] = [aaid, assumeVerified]
}

extension Command {
    static let uaf: [Command] = [
        Command("uaf discover", summary: "Describe the FIDO UAF authenticator", options: Option.claims) {
            context, flows in
            try context.console.write(json: context.withUAF(flows, \.discoveryData))
        },
        answering(
            "uaf check", "Say whether the UAF message on stdin could be processed", [.origin.required] + Option.claims
        ) { context, flows, uaf in
            let refusal = try uaf.check(
                UAFMessage(context.readJSONMessage(for: flows)), origin: context.arguments.value(.origin))
            return .object(["errorCode": context.errorCode(noting: refusal)])
        },
        answering(
            "uaf process", "Answer the UAF message on stdin",
            [.origin.required, .identity, .user, .channelBindings] + Option.claims
        ) { context, flows, uaf in
            let message = try UAFMessage(context.readJSONMessage(for: flows))
            let facet = try Facet(context.arguments.value(.origin))
            let binding = try context.channelBinding(for: flows)
            return message.answer(
                with: try uaf.process(message, for: facet, channelBinding: binding, rule: .unlessUnattended))
        },
        answering("uaf notify", "Take the server's verdict on the UAF response on stdin", [.statusCode.required]) {
            context, flows, uaf in
            let status = UAFStatus(try context.arguments.integer(.statusCode, in: 1000...9999) ?? 0)
            try uaf.act(
                onReported: status, of: UAFMessage(context.readJSONMessage(for: flows)), rule: .unlessUnattended)
            return .object(["errorCode": UAFErrorCode.noError.rawValue])
        },
        overHTTPS("register", .registration, "Register a key at a UAF server", done: "Registered."),
        overHTTPS(
            "auth", .login, "Log in at a UAF server, or confirm a transaction", done: "Accepted.",
            [.transaction, .identity]),
        overHTTPS(
            "deregister", .deregistration, "Delete a user's keys at a UAF server, and here", done: "Deregistered."),
        Command(
            "uaf callback", ["URL"], summary: "Answer a UAF x-callback-url request",
            details: "It prints the reply URL, which also carries any UAF error. With - the URL is read from stdin.",
            options: [.identity] + Option.claims
        ) { context, flows in
            let operand = context.arguments.operand(0)
            let callback = try Callback(operand == "-" ? String(lossy: context.readMessage(for: flows)) : operand)
            try context.withUAF(flows) { try context.answer(callback, by: $0) }
        },
    ]

    /// A command of the application API, whose output is UAF's own JSON, on failure too.
    private static func answering(
        _ name: String, _ summary: DisplayText, _ options: [Option],
        _ answer: @escaping @Sendable (Context, Flows, UAFFlow) throws -> JSON
    ) -> Command {
        Command(name, summary: summary, options: options) { context, flows in
            do { try context.console.write(json: context.withUAF(flows) { try answer(context, flows, $0) }) } catch let
                error as any CodedError
            {
                try context.console.write(json: ["errorCode": UAFErrorCode(of: error).rawValue] as JSONObject)
                throw context.console.explained(Failure(error))
            }
        }
    }

    private static func overHTTPS(
        _ action: String, _ purpose: UAFPurpose, _ summary: DisplayText, done: DisplayText, _ more: [Option] = []
    ) -> Command {
        let options = [.server.required, .user.required, .requestPath, .responsePath, .bare] + more + Option.claims
        return Command("uaf \(action)", summary: summary, options: options) { context, flows in
            let (outcome, removed) = try context.withUAF(flows) {
                (try context.exchange(purpose, by: $0, flows), $0.removed)
            }
            try context.console.done(
                outcome.members + [
                    "credential": outcome.key?.json, "removed": removed.map(\.id), "reply": outcome.reply?.json,
                    "lifetimeMillis": outcome.lifetimeMilliseconds,
                ],
                outcome.status == .accepted ? "Accepted, but the server has not finished." : done)
            if let key = outcome.key, !key.user.isSameBytes(as: key.owner) {
                context.console.note("The server calls this user \(DisplayText.brief(key.user)).")
            }
            if let location = outcome.members["location"].string {
                context.console.note("The server points to \(location)")
            }
        }
    }
}

extension Context {
    /// However `body` ends, the keys that it deleted are named.
    fileprivate func withUAF<Value>(_ flows: Flows, _ body: (UAFFlow) throws -> Value) throws -> Value {
        var request = UAFFlow.Request()
        request.aaid =
            try arguments.read(.aaid, expected: "the form FFFF#0001") { UAFRequest.isAAID($0) ? $0 : nil }
            ?? request.aaid
        request.assumesVerified = arguments.has(.assumeVerified)
        request.user = arguments[.user]
        request.key = arguments[.identity]
        let uaf = UAFFlow(request, flows: flows, frontEnd: self)
        defer {
            for key in uaf.removed { console.note("The key \(key.id) of \(DisplayText.brief(key.user)) is deleted.") }
        }
        return try body(uaf)
    }

    fileprivate func channelBinding(for flows: Flows) throws -> JSONObject {
        try arguments[.channelBindings].map {
            try UAFMessage.channelBinding(in: readMessage(from: $0, for: flows).asUTF8)
        } ?? [:]
    }

    fileprivate func errorCode(noting refusal: (any Error)?) -> Int {
        guard let refusal else { return UAFErrorCode.noError.rawValue }
        console.note(Explanation(refusal).message)
        return UAFErrorCode(of: refusal).rawValue
    }

    fileprivate func exchange(_ purpose: UAFPurpose, by uaf: UAFFlow, _ flows: Flows) throws -> UAFExchange.Outcome {
        var endpoints = TransportProfile.Endpoints()
        endpoints.requestPath = arguments[.requestPath] ?? endpoints.requestPath
        endpoints.responsePath = arguments[.responsePath] ?? endpoints.responsePath
        endpoints.isBare = arguments.has(.bare)
        let exchange = try UAFExchange(
            purpose, transaction: arguments[.transaction], by: uaf, on: webSession(for: flows),
            endpoints: endpoints)
        do { return try exchange.run() } catch {
            guard !uaf.removed.isEmpty else { throw error }
            var failure = Failure(error)
            failure.siblings["removed"] = uaf.removed.map(\.id).json
            throw failure
        }
    }

    fileprivate func answer(_ callback: Callback, by uaf: UAFFlow) throws {
        guard let (url, refusal) = try uaf.answer(callback) else { return try console.result([:], text: nil) }
        var failure = refusal.map(Failure.init)
        failure?.siblings["url"] = url.json
        if let failure, failure.code == .declined {
            if !console.isJSON { try console.write((url + "\n").bytes) }
            throw failure
        }
        if let failure { (callback.kind == .checkPolicy ? console.note : console.warn)(failure.message) }
        let code = refusal.map(UAFErrorCode.init(of:)) ?? .noError
        try console.result(["url": url, "errorCode": code.rawValue], text: DisplayText(trusted: url))
    }
}
