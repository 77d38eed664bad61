import Consent
import Encodings
import Flows
import JSONCoding
import Keystore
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
            let existing = try context.run(flows.existingKeystore())
            let authenticator = WebAuthnAuthenticator(isUserVerified: context.isUserVerified(by: existing, flows))
            try authenticator.prepare(options, in: existing)
            try context.approve(.create, options.ceremony, user: options.userName, flows)
            let keystore = try existing ?? context.run(flows.keystoreCreatingIfMissing())
            let (credential, pending) = try authenticator.create(options, in: keystore)
            keystore.log(pending.key.event(.enroll))
            try context.console.write(json: credential)
        },
        Command(
            "webauthn get", summary: "Answer the WebAuthn login options on stdin",
            options: [.origin.required, .identity, .user, .challengeAsText, .assumeVerified]
        ) { context, flows in
            let arguments = context.arguments
            let ceremony = try Ceremony(
                request: context.readJSONMessage(for: flows), at: WebAuthnOrigin(arguments.value(.origin)),
                signsChallengeAsText: arguments.has(.challengeAsText))
            let keystore = try context.run(flows.requiredKeystore())
            let authenticator = WebAuthnAuthenticator(isUserVerified: context.isUserVerified(by: keystore, flows))
            let fitting = try authenticator.prepare(ceremony, in: keystore)
            let key = try context.run(flows.key(among: fitting, of: arguments[.user], named: arguments[.identity]))
            try context.approve(.logIn, ceremony, user: key.user, flows)
            let credential = try authenticator.get(ceremony, with: key, in: keystore)
            keystore.log(key.event(.login))
            try context.console.write(json: credential)
        },
    ]

    static let umfa: [Command] = [
        operation("enroll", "Enrol over WebAuthn, and print the token") { context, flows, server in
            let keystore = try context.run(flows.keystoreCreatingIfMissing())
            let operations = context.operations(at: server, keystore, flows)
            let options = try operations.prepareEnrollment(in: keystore)
            try context.approve(.enroll, options.ceremony, user: options.userName, flows)
            try context.report(operations.commit(options, in: keystore), from: server)
        },
        operation("auth", "Log in over WebAuthn, and print the token", options: [.identity]) { context, flows, server in
            let keystore = try context.run(flows.requiredKeystore())
            let operations = context.operations(at: server, keystore, flows)
            let login = try operations.prepareLogin(with: context.arguments[.identity], in: keystore)
            try context.approve(.logIn, login.ceremony, user: login.key.user, flows)
            try context.report(operations.commit(login, in: keystore), from: server)
        },
        operation("status", "Say whether this keystore has the user's credential") { context, flows, server in
            let keystore = try context.run(flows.existingKeystore())
            let key = try context.operations(at: server, keystore, flows).keys(in: keystore).first
            try context.console.result(
                ["enrolled": key != nil, "credential": key?.json], text: key == nil ? "not enrolled" : "enrolled")
        },
        operation("unenroll", "Delete the user's credentials from this keystore") { context, flows, server in
            let keystore = try context.run(flows.requiredKeystore())
            let operations = context.operations(at: server, keystore, flows)
            let keys = try operations.keys(in: keystore)
            guard let key = keys.first else { throw operations.notEnrolled }
            try context.run(
                flows.attendance.approval(
                    of: .unenroll(origin: server.origin.text, user: key.user), under: .unlessUnattended))
            try keystore.remove(keys: keys)
            try context.console.done(["removed": keys.count], "Unenrolled.")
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
        run: @escaping @Sendable (Context, Flows, ConformanceServer) throws -> Void
    ) -> Command {
        Command(
            "umfa \(action)", ["USER"], summary: summary,
            options: [.server.required, .assumeVerified] + options
        ) {
            context, flows in
            try run(context, flows, ConformanceServer(context.webSession(for: flows)))
        }
    }
}

extension Context {
    fileprivate func isUserVerified(by keystore: Keystore?, _ flows: Flows) -> Bool {
        arguments.has(.assumeVerified) || flows.access.verifiesUser(openedAs: keystore)
    }

    fileprivate func approve(_ action: Question.WebAuthnAction, _ ceremony: Ceremony, user: String, _ flows: Flows)
        throws
    {
        try run(flows.attendance.approval(of: .webAuthn(action, ceremony, user: user), under: .unlessUnattended))
    }

    fileprivate func operations(at server: ConformanceServer, _ keystore: Keystore?, _ flows: Flows) -> UMFAOperations {
        UMFAOperations(server: server, user: arguments.operand(0), isUserVerified: isUserVerified(by: keystore, flows))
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
