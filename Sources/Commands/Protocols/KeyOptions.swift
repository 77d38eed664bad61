import Authenticator
import HTTPTransport
import Keystore
import Support

extension Option {
    static let origin: Option = Option("--origin", "O", help: "The web origin that the message came from")
    static let server: Option = Option("--server", "URL", help: "The URL below which the server's endpoints are")
    static let user: Option = Option("--user", "NAME", help: "The user's name at the server")
    static let assumeVerified: Option = Option(
        "--assume-verified", help: "Claim user verification without a passphrase, for tests")
    static let header: Option = Option("--header", "TEXT", help: "Send this \"Name: value\" too; may be repeated")
    static let headerFile: Option = Option(
        "--header-file", "F", help: "Send each line of F as a header, for cookies and keys")

    static let webSession: [Option] = [server.required, header, headerFile]
}

/// What the commands of the protocols with key pairs share.
extension Context {
    /// One message from stdin, or from a file.
    func readMessage(from path: String = "/dev/stdin", limit: Int = Limits.messageBytes) throws -> Bytes {
        try takeSecretsFromStandardInput()
        let name = path == "/dev/stdin" ? "standard input" : path
        do { return try Files.read(path, limit: limit) } catch {
            throw error.isTooLarge
                ? Failure(.tooLarge, "\(name) holds more than \(limit >> 20) MiB", hint: "give one message")
                : Failure(.unreadableSource, "cannot read \(name): \(error.reason)", hint: "check the path")
        }
    }

    func readJSONMessage() throws -> JSON {
        let text = try readMessage().asUTF8
        do { return try JSON(parsing: text) } catch {
            throw Failure(
                .invalidMessage, "the message is not JSON: \(error.problem)", hint: "give one message on stdin")
        }
    }

    /// Only a passphrase that was supplied in this run verifies the user. A key file or the cache does not.
    ///
    /// - Parameter keystore: Nil if it is yet to be created, which takes a passphrase unless a key file is given.
    func isUserVerified(by keystore: Keystore?) throws -> Bool {
        try arguments.has(.assumeVerified)
            || keystore?.wasOpenedByPassphrase ?? (vault.passphraseFile != nil || vault.keyFiles.isEmpty)
    }

    func webSession(adding extra: [HTTPHeader] = []) throws -> WebSession {
        let file = try arguments[.headerFile].map { String(lossy: try readMessage(from: $0).asUTF8) } ?? ""
        let headers = try (arguments.all(.header) + file.split(byte: "\n")).filter { !$0.trimmed.isEmpty }.map { line in
            guard case (let name, let value?) = line.bytes.cut(at: ":"), !name.isEmpty else {
                throw arguments.usage("a header has the form \"Name: value\"")
            }
            return (name: String(lossy: name.trimmed), value: String(lossy: value.trimmed))
        }
        return try WebSession(server: arguments.value(.server), http: http, headers: headers + extra)
    }

    /// The key to sign with. Only several users are a choice.
    func chooseKey(among keys: [Record]) throws -> Record {
        let reference = arguments[.identity] ?? arguments[.user]
        let fitting = keys.filter { key in
            reference.map { [key.id, key.name].contains(where: $0.isSameBytes) || key.belongs(to: $0) } ?? true
        }
        guard !fitting.isEmpty else {
            throw Failure(.unknownIdentity, "no key of \"\(reference ?? "")\" fits", hint: "see tiqr-client list")
        }
        return try single(among: fitting.firstOfEachUser, hint: "choose one with --identity ID") {
            "\($0.id) (\(DisplayText.brief($0.user)))"
        }
    }
}
