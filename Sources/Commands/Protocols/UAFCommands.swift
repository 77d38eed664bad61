import Authenticator
import Support
import UAF

extension Option {
    static let aaid: Option = Option("--aaid", "A", help: "The authenticator model to claim; FFFF#0001 by default")
    static let statusCode: Option = Option("--status", "CODE", help: "The server's status code, such as 1200")
    static let transaction: Option = Option("--transaction", "TEXT", help: "Ask the server for this transaction")
    static let requestPath: Option = Option("--request-path", "P", help: "Where requests come from; /get by default")
    static let responsePath: Option = Option("--response-path", "P", help: "Where responses go; /respond by default")

    fileprivate static let claims: [Option] = [aaid, assumeVerified]
}

extension Command {
    static let uaf: [Command] = [
        Command("uaf discover", summary: "Describe the FIDO UAF authenticator", options: Option.claims) { context in
            try context.console.write(json: UAFOperator(context).discoveryData)
        },
        answering(
            "uaf check", "Say whether the UAF message on stdin could be processed", [.origin.required] + Option.claims
        ) {
            let code = try UAFOperator($0).check(UAFMessage($0.readJSONMessage()), origin: $0.arguments.value(.origin))
            return .object(["errorCode": code])
        },
        answering(
            "uaf process", "Answer the UAF message on stdin", [.origin.required, .identity, .user] + Option.claims
        ) {
            let (message, facet) = try (UAFMessage($0.readJSONMessage()), Facet($0.arguments.value(.origin)))
            return message.answer(
                with: try UAFOperator($0).process(message, for: facet, channelBinding: [:], rule: .unlessUnattended))
        },
        answering("uaf notify", "Take the server's verdict on the UAF response on stdin", [.statusCode.required]) {
            let status = try $0.arguments.integer(.statusCode, in: 1000...9999) ?? 0
            try UAFOperator($0).act(onReported: status, of: UAFMessage($0.readJSONMessage()), rule: .unlessUnattended)
            return .object(["errorCode": 0])
        },
        overHTTPS("register", "Reg", "Register a key at a UAF server"),
        overHTTPS("auth", "Auth", "Log in at a UAF server, or confirm a transaction", [.transaction, .identity]),
        overHTTPS("deregister", "Dereg", "Delete a user's keys at a UAF server, and here"),
        Command(
            "uaf callback", ["URL"], summary: "Answer a UAF x-callback-url request",
            details: "It prints the reply URL, which also carries any UAF error. With - the URL is read from stdin.",
            options: [.identity] + Option.claims, run: answerCallback),
    ]

    /// A command of the application API, whose output is UAF's own JSON, on failure too.
    private static func answering(
        _ name: String, _ summary: String, _ options: [Option], _ answer: @escaping @Sendable (Context) throws -> JSON
    ) -> Command {
        Command(name, summary: summary, options: options) { context in
            do { try context.console.write(json: answer(context)) } catch let failure as Failure {
                try context.console.write(json: ["errorCode": ErrorCode(failure).rawValue] as JSONObject)
                throw context.console.explained(failure)
            }
        }
    }

    private static func overHTTPS(_ action: String, _ operation: String, _ summary: String, _ more: [Option] = [])
        -> Command
    {
        let options = Option.webSession + [.user.required, .requestPath, .responsePath] + more + Option.claims
        return Command("uaf \(action)", summary: summary, options: options) { context in
            let result = try UAFExchange(operation, in: context).run()
            try context.console.done(
                result,
                result["statusCode"].integer == 1202
                    ? "Accepted, but the server has not finished."
                    : ["Reg": "Registered.", "Auth": "Accepted."][operation] ?? "Deregistered.")
            if let location = result["location"].string { context.console.note("The server points to \(location)") }
        }
    }

    private static func answerCallback(in context: Context) throws {
        let operand = context.arguments.operand(0)
        let callback = try Callback(operand == "-" ? String(lossy: context.readMessage()) : operand)
        let (uaf, origin) = (try UAFOperator(context), callback.arguments["origin"].string ?? "")
        var result: JSONObject = ["errorCode": 0]
        var refusal: Failure?
        switch callback.kind {
        case .discover: result["discoveryData"] = uaf.discoveryData.jsonText.json
        case .checkPolicy:
            result["errorCode"] = try uaf.check(UAFMessage(callback.nested("message")), origin: origin).json
        case .completionStatus:
            let message = try UAFMessage(callback.nested("message"))
            guard let status = callback.arguments["responseCode"].integer else {
                throw Failure(.invalidMessage, "the request has no responseCode", hint: "give the server's status code")
            }
            try uaf.act(onReported: status, of: message, rule: .unlessYes)
            return try context.console.result([:], text: nil)
        case .operation:
            do {
                let (message, binding) = try (
                    UAFMessage(callback.nested("message")), callback.nested("channelBindings")
                )
                let response = try uaf.process(
                    message, for: Facet(origin), channelBinding: binding.object ?? [:], rule: .unlessYes)
                result["message"] = message.answer(with: response).jsonText.json
            } catch let failure as Failure where [3, 5, 7, 9].contains(failure.code.exitStatus) {
                (result["errorCode"], refusal) = (ErrorCode(failure).rawValue.json, failure)
            }
        }
        let url = try callback.replyURL(result)
        if var refusal, refusal.code == .declined {
            if !context.console.isJSON { try context.console.write((url + "\n").bytes) }
            refusal.context["url"] = url.json
            throw refusal
        }
        refusal.map { context.console.warn($0.message) }
        try context.console.result(["url": url, "errorCode": result["errorCode"]], text: DisplayText(trusted: url))
    }
}
