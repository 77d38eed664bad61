import Cryptography
import Encodings
import Failures
import Flows
import HTTPTransport
import JSONCoding
import POSIX
import PictureFormats
import Product
import QRWriter
import SafeText
import SealedToken
import Unlocking

extension Option {
    static let privateKeyFile: Option = Option("--private-key-file", "F", help: "The business's private key, in Base64")
    static let publicKey: Option = Option("--public-key", "B64", help: "The key that sealed keygen printed")
    static let clientSecretFile: Option = Option(
        "--client-secret-file", "F", help: "Read the OAuth client secret from F")
    static let scope: Option = Option("--scope", "S", help: "A scope to ask for; may be repeated")
    static let state: Option = Option("--state", "S", help: "The OAuth state; random by default")
    static let requestID: Option = Option("--request-id", "ID", help: "The requestIdentifier; random by default")
    static let title: Option = Option("--title", "TEXT", help: "The text of the message's bubble")
    static let image: Option = Option("--image", "F", help: "A PNG picture for the bubble; a second is for the reply's")
    static let queryExchange: Option = Option(
        "--query-exchange", help: "Put the token request's fields in its query, as devices did before iOS 15")
    static let authorizeURL: Option = Option("--authorize-url", "U", help: "The provider's sign-in page")
    static let tokenURL: Option = Option("--token-url", "U", help: "The provider's token endpoint")
    static let clientID: Option = Option("--client-id", "C", help: "The business's OAuth client id")
    static let userHandle: Option = Option("--user-handle", "H", help: "The customer's opaque id")
    static let redirectURI: Option = Option(
        "--redirect-uri", "U",
        help: "Where the browser comes back to; a free loopback port by default. Any other is pasted")
}

extension Command {
    static let sealed: [Command] = [
        Command(
            "sealed keygen", summary: "Write a P-384 private key, and print its public key",
            options: [.privateKeyFile.required]
        ) { context, flows in
            let (key, point) = try CurvePrivateKey.generate(on: .p384)
            try key.scalar.base64Line().read {
                try Files.publishPrecious($0, at: context.arguments.value(.privateKeyFile))
            }
            try context.console.result(
                ["publicKey": Base64.encode(point)], text: DisplayText(trusted: Base64.encode(point)))
        },
        Command("sealed seal", summary: "Seal stdin as Apple's devices seal a token", options: [.publicKey.required]) {
            context, flows in
            let recipient = try Sealing.publicKey(context.arguments.value(.publicKey))
            let token = try Sealing.seal(context.readMessage(for: flows), to: recipient)
            try context.console.result(["token": token], text: DisplayText(trusted: token))
        },
        Command(
            "sealed open", summary: "Open the token, or the reply message, on stdin",
            options: [.privateKeyFile.required], run: openToken),
        Command(
            "sealed request", summary: "Compose a business's authentication message",
            options: [.publicKey.required, .clientSecretFile.required, .scope, .state, .requestID, .title, .image]
        ) { context, flows in
            let arguments = context.arguments
            let secret = try SecretFiles.line(at: arguments.value(.clientSecretFile), holding: .clientSecret)
            try context.console.write(
                json: AuthenticationRequest.compose(
                    publicKey: arguments.value(.publicKey), scope: arguments.all(.scope),
                    state: arguments[.state] ?? Random.hex(bytes: 16),
                    clientSecret: secret.read { String(lossy: $0) },
                    identifier: arguments[.requestID] ?? Random.hex(bytes: 16),
                    title: arguments[.title] ?? "Sign in",
                    images: arguments.all(.image).map { try context.readPNG(at: $0, flows) }))
        },
        Command(
            "sealed respond", summary: "Play the device for the authentication message on stdin",
            details:
                "It prints the sign-in address on stderr, and waits five minutes, or --timeout, for the browser to come back.",
            options: [
                .authorizeURL.required, .tokenURL.required, .clientID.required, .userHandle.required, .redirectURI,
                .queryExchange,
            ], run: respond),
    ]

    private static func openToken(in context: Context, flows: Flows) throws {
        let path = context.arguments.value(.privateKeyFile)
        let scalar = try SecretFiles.line(at: path, holding: .privateKey).base64Decoded()
        guard let key = try scalar.flatMap({ try CurvePrivateKey(scalar: $0, on: .p384) }) else {
            throw Failure(
                .invalidMessage, "\(path) holds no P-384 private key",
                hint: "it is Base64 of 48 bytes, as sealed keygen writes it")
        }
        // Base64 makes a token a third longer than the largest message that can be sealed.
        let input = try context.readMessage(limit: 2 * Limits.messageBytes, for: flows).asUTF8
        let message = try? JSON(parsing: input)
        let token =
            try message?.object.map { try AuthenticationRequest.token(inReply: .object($0)) } ?? String(lossy: input)
        let plaintext = try Sealing.open(token, with: key)
        let console = context.console
        // Anyone can seal a token, so a terminal gets it as text that cannot act.
        guard console.isJSON || Descriptor.standardOutput.isTerminal else { return try console.write(plaintext) }
        try console.result(
            ["base64": Base64.encode(plaintext), "text": String(utf8: plaintext)],
            text: String(lossy: plaintext).withControlsEscaped)
    }

    private static func respond(in context: Context, flows: Flows) throws {
        let arguments = context.arguments
        func url(_ option: Option) throws -> WebURL {
            try flows.http.policy.admit(
                arguments.value(option), malformed: arguments.usage("\(option.name) takes a URL"))
        }
        var provider = try DeviceFlow.Provider(
            authorizeURL: url(.authorizeURL), tokenURL: url(.tokenURL), clientID: arguments.value(.clientID))
        provider.takesQuery = arguments.has(.queryExchange)
        let request = try AuthenticationRequest(context.readJSONMessage(for: flows))
        do {
            let catcher = try RedirectCatcher(
                uri: arguments[.redirectURI], closingPage: "You can close this page and go back to the terminal.")
            let flow = try DeviceFlow(
                request, provider: provider, userHandle: arguments.value(.userHandle),
                redirectURI: catcher?.redirectURI ?? arguments.value(.redirectURI))
            func terminal() throws -> Prompt {
                try context.prompt(
                    for: "the redirect has to be pasted", or: "use a loopback --redirect-uri, or leave it out")
            }
            let prompt = try catcher == nil ? terminal() : context.prompt
            context.console.say(
                "The business gets a token from \(provider.tokenURL.shownHost). To allow that, sign in at:\n\(flow.signInURL.withControlsEscaped)"
            )
            prompt?.say("If the browser does not come back by itself, paste the address that it ends at.")
            let seconds = arguments.has(.timeout) ? flows.http.policy.timeoutSeconds : 300
            let redirect =
                try prompt.map { prompt in
                    try prompt.line { terminal in try catcher?.wait(seconds: seconds, or: terminal) }
                } ?? catcher?.wait(seconds: seconds, or: nil)
            try context.console.write(
                json: request.reply(token: flow.finish(redirect: redirect ?? "", http: flows.http)))
        } catch let error
            where error is SealedTokenError || ![.thisProgram, .call].contains(FailureCode(of: error).category)
        {
            let failure = Failure(error)
            try context.console.write(json: request.reply(error, message: failure.message.english.description))
            throw context.console.explained(failure)
        }
    }
}

extension Context {
    /// Two of them, in Base64, still fit in a message.
    private static let imageBytes: Int = Limits.messageBytes / 4

    fileprivate func readPNG(at path: String, _ flows: Flows) throws -> Bytes {
        guard arguments.all(.image).count <= 2 else { throw arguments.usage("--image may be given twice at most") }
        let picture = try readMessage(from: path, for: flows)
        guard PictureFormat(of: picture) == .png, picture.count <= Self.imageBytes else {
            throw Failure(
                .invalidMessage, "\(path) is not a PNG picture of at most \(Self.imageBytes >> 10) KiB",
                hint: "save it as a small PNG")
        }
        return picture
    }
}
