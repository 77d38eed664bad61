import Encodings
import Flows
import HTTPTransport
import JSONCoding
import POSIX
import Product

extension Option {
    static let origin: Option = Option("--origin", "O", help: "The web origin that the message came from")
    static let server: Option = Option("--server", "URL", help: "The URL below which the server's endpoints are")
    static let user: Option = Option("--user", "NAME", help: "The user's name at the server")
    static let assumeVerified: Option = Option(
        "--assume-verified", help: "Claim user verification without a passphrase, for tests")
}

/// What the commands of the other protocols share.
extension Context {
    /// One message from stdin, or from a file.
    func readMessage(from path: String = "/dev/stdin", limit: Int = Limits.messageBytes, for flows: Flows) throws
        -> Bytes
    {
        try takeSecretsFromStandardInput(for: flows)
        let name = path == "/dev/stdin" ? "standard input" : path
        do { return try Files.read(path, limit: limit) } catch {
            throw error.isTooLarge
                ? Failure(.tooLarge, "\(name) holds more than \(limit >> 20) MiB", hint: "give one message")
                : Failure(.unreadableSource, "cannot read \(name): \(phrase: error.reason)", hint: "check the path")
        }
    }

    func readJSONMessage(for flows: Flows) throws -> JSON {
        let text = try readMessage(for: flows).asUTF8
        guard let message = try? JSON(parsing: text) else {
            throw Failure(.invalidMessage, "the message is not JSON", hint: "give one message on stdin")
        }
        return message
    }

    func webSession(adding extra: [HTTPHeader] = [], for flows: Flows) throws -> WebSession {
        try WebSession(server: arguments.value(.server), http: flows.http, headers: flows.wire.headers + extra)
    }
}
