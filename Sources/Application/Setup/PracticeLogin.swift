import Consent
import Encodings
import Failures
import Flows
import Glibc
import HTTPTransport
import JSONCoding
import Keystore
import POSIX
import Product
import TiqrClient
import TiqrProtocol
import Unlocking

/// A login at the practice server, with an identity in a keystore of its own. Both go when this does.
///
/// The key's command finds that keystore by the link, so the user's own is never touched.
package final class PracticeLogin {
    private struct Offer: Decodable {
        let link: String
        let status: String
    }

    private struct Status: Decodable {
        let state: String
    }

    private let server: Coprocess
    private let http: HTTPClient = HTTPClient(policy: TransportPolicy())
    private let login: Offer

    package init() throws {
        guard let program = HelperProgram(name: "tiqr-sandbox").path else { throw PracticeError.noServer }
        server = try Coprocess(Subprocess(program, ["--challenge-seconds", "900"]))
        guard let address = try server.nextLine(cancellation: nil).map({ String(lossy: $0) }) else {
            throw PracticeError.noServer
        }
        Self.tidyUp()
        let (folder, http) = (try Self.folder, http)
        func offer(_ kind: String) throws -> Offer {
            var request = HTTPRequest(try WebURL("\(address)/api/\(kind)"), headers: [])
            request.body = .plain("user=you".bytes)
            return try Offer(decodingJSON: http.send(request).body)
        }
        guard case .enrollment(let challenge) = try TiqrLink(offer("enrollments").link) else {
            throw PracticeError.noServer
        }
        let client = TiqrClient(keystore: try Self.access(in: folder).create(), http: http, wire: Wire())
        var choices = EnrollmentChoices()
        choices.name = "Practice"
        _ = try client.commit(client.prepare(challenge), choices: choices)
        login = try offer("logins")
        try Files.overwrite("\(folder)/link", with: login.link.bytes, mode: 0o600)
    }

    deinit { Self.tidyUp() }

    package var link: String { login.link }

    package func isApproved() throws -> Bool {
        try Status(decodingJSON: http.send(HTTPRequest(WebURL(login.status), headers: [])).body).state
            == "approved"
    }

    /// Nil unless the practice code is among the codes. It then stands alone, with the flows that answer it.
    package static func answering(_ delivery: Delivery) -> (delivery: Delivery, flows: Flows)? {
        guard let folder = try? folder, let link = try? Files.read("\(folder)/link", limit: Limits.linkBytes),
            let code = delivery.codes.first(where: { $0.text.bytes == link }), let access = try? access(in: folder)
        else { return nil }
        return (
            Delivery([code], delivery.arrival),
            Flows(access: access, http: HTTPClient(policy: TransportPolicy()), attendance: .inPerson)
        )
    }

    package static func tidyUp() {
        guard let folder = try? folder else { return }
        for name in (try? Files.names(in: folder)) ?? [] { unlink("\(folder)/\(name)") }
        rmdir(folder)
    }

    private static var folder: String {
        get throws {
            guard let runtime = try Environment.runtimeFolder else { throw PracticeError.noServer }
            return "\(runtime)/\(Product.name)-practice"
        }
    }

    private static func access(in folder: String) throws -> KeystoreAccess {
        try KeystoreAccess(path: "\(folder)/keystore.db", passphraseFile: nil, keyFiles: ["\(folder)/key"])
    }
}

package enum PracticeError: CodedError {
    case noServer

    package var code: FailureCode { .helperMissing }
}
