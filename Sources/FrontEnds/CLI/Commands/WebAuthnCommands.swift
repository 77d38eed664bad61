import Encodings
import Flows
import JSONCoding
import SafeText
import UMFACore
import Unlocking
import WebAuthn

extension Option {
    static let challengeAsText: Option = Option(
        "--challenge-as-text", help: "Sign the challenge's text undecoded, as privacyIDEA wants")
    static let attestation: Option = Option(
        "--attestation", "KIND", help: "none or packed, whatever the options ask for")
    static let applicationID: Option = Option("--application-id", "A", help: "The application's id at the server")
    static let tokenFile: Option = Option("--token-file", "F", help: "A JWT, or the JSON of a credential")
    static let apiKeyFile: Option = Option("--api-key-file", "F", help: "Read the API key from F")
    static let traceID: Option = Option("--trace-id", "T", help: "An id for the server's logs")
}

extension Command {
    static let webAuthn: [Command] = [
        Command(
            "webauthn create", summary: "Make a WebAuthn credential for the options on stdin",
            options: [.origin.required, .attestation, .challengeAsText, .assumeVerified]
        ) { context, flows in
            let arguments = context.arguments
            var options = try CreationOptions(
                context.readJSONMessage(for: flows), at: WebAuthnOrigin(arguments.value(.origin)),
                signsChallengeAsText: arguments.has(.challengeAsText))
            options.attests =
                try arguments.read(.attestation, expected: "none or packed") { ["none": false, "packed": true][$0] }
                ?? options.attests
            try context.console.write(json: context.webAuthn(flows).create(options))
        },
        Command(
            "webauthn get", summary: "Answer the WebAuthn login options on stdin",
            options: [.origin.required, .identity, .user, .challengeAsText, .assumeVerified]
        ) { context, flows in
            let arguments = context.arguments
            let ceremony = try Ceremony(
                request: context.readJSONMessage(for: flows), at: WebAuthnOrigin(arguments.value(.origin)),
                signsChallengeAsText: arguments.has(.challengeAsText))
            let credential = try context.webAuthn(flows).get(
                ceremony, user: arguments[.user], key: arguments[.identity])
            try context.console.write(json: credential)
        },
    ]

    static let umfa: [Command] = [
        operation("enroll", "Enrol over WebAuthn, and print the token") { context, flow, server in
            try context.report(flow.enroll(), from: server)
        },
        operation("auth", "Log in over WebAuthn, and print the token", options: [.identity]) { context, flow, server in
            try context.report(flow.logIn(keyID: context.arguments[.identity]), from: server)
        },
        operation("status", "Say whether this keystore has the user's credential") { context, flow, _ in
            let key = try flow.enrolledKey()
            try context.console.result(
                ["enrolled": key != nil, "credential": key?.json], text: key == nil ? "not enrolled" : "enrolled")
        },
        operation("unenroll", "Delete the user's credentials from this keystore") { context, flow, _ in
            let removed = try flow.unenroll()
            try context.console.done(["removed": removed.count], "Unenrolled.")
        },
        Command(
            "umfa validate-token", summary: "Ask a server whether a UMFA token is valid",
            options: [
                .server.required,
                .applicationID.required, .user.required, .tokenFile.required, .apiKeyFile.required, .traceID,
            ]
        ) { context, flows in
            let arguments = context.arguments
            let apiKey = try SecretFiles.line(at: arguments.value(.apiKeyFile), holding: .apiKey).read {
                String(lossy: $0)
            }
            let result = try TokenValidation.validate(
                context.readMessage(from: arguments.value(.tokenFile), for: flows).asUTF8, user: arguments.value(.user),
                applicationID: arguments.value(.applicationID), traceID: arguments[.traceID], apiKey: apiKey,
                on: context.webSession(adding: [("Authorization", "Bearer \(apiKey)")], for: flows))
            try context.console.done(
                ["userId": result.userID, "traceId": result.traceID, "reply": result.reply.json],
                "The token is valid, for \(result.userID).")
        },
    ]

    private static func operation(
        _ action: String, _ summary: DisplayText, options: [Option] = [],
        run: @escaping @Sendable (Context, UMFAFlow, ConformanceServer) throws -> Void
    ) -> Command {
        Command(
            "umfa \(action)", ["USER"], summary: summary,
            options: [.server.required, .assumeVerified] + options
        ) { context, flows in
            let server = try ConformanceServer(context.webSession(for: flows))
            try run(
                context, UMFAFlow(user: context.arguments.operand(0), at: server, over: context.webAuthn(flows)), server
            )
        }
    }
}

extension Context {
    fileprivate func webAuthn(_ flows: Flows) -> WebAuthnFlow {
        WebAuthnFlow(assumesVerified: arguments.has(.assumeVerified), flows: flows, frontEnd: self)
    }

    fileprivate func report(_ success: UMFAOperations.Success, from server: ConformanceServer) throws {
        try console.result(
            [
                "token": success.token, "tokenType": success.tokenType, "credential": success.key.json,
                "reply": server.lastReply?.json,
            ],
            text: success.token.withControlsEscaped)
    }
}
