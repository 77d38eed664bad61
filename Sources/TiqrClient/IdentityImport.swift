import HTTPTransport
import Keystore
import OCRA
import Support
import TiqrProtocol

/// Identities with plain secrets, in the form that Stepup-tiqr's test commands keep them.
package struct IdentityImport {
    package private(set) var entries: [(record: Record, secret: Bytes)] = []

    /// Checks every entry, so that a bad one changes nothing.
    package init(_ file: Bytes) throws {
        let document: JSON
        do { document = try JSON(parsing: file.asUTF8) } catch {
            throw Self.failure("the file is not JSON: \(error.problem), on line \(error.line)")
        }
        var subjects = Set<String>()
        for service in try Self.members(of: document, "the file") {
            let place: DisplayText = "service \"\(service.name)\""
            guard !service.name.isEmpty else { throw Self.failure("a service has no identifier") }
            guard let url = service.value["authenticationUrl"].string.flatMap({ try? WebURL($0) }) else {
                throw Self.failure("\(place) has no authenticationUrl that is an HTTP or HTTPS URL")
            }
            let suite: OCRASuite
            do { suite = try OCRASuite(tiqr: service.value["ocraSuite"].string ?? "") } catch {
                throw Self.failure("\(place) has no usable ocraSuite (\(String(describing: error)))")
            }
            let serviceName = service.value["displayName"].string ?? service.name
            for user in try Self.members(of: service.value["identities"], "\"identities\" of \(place)") {
                let entry: DisplayText = "user \"\(user.name)\" of \(place)"
                guard !user.name.isEmpty else { throw Self.failure("a user of \(place) has no identifier") }
                guard let secret = user.value["secret"].string.flatMap({ Hex.decode($0.utf8) }), !secret.isEmpty else {
                    throw Self.failure("\(entry) has no secret in pairs of hex digits")
                }
                let account = Account(
                    service: Identifier(service.name), user: Identifier(user.name), loginURL: url,
                    metadataOrigin: url.origin)
                let record = account.newRecord(
                    serviceName: serviceName, userName: user.value["displayName"].string ?? user.name, suite: suite)
                guard subjects.insert(record.subject).inserted else { throw Self.failure("\(entry) stands twice") }
                entries.append((record, secret))
            }
        }
    }

    /// PHP writes an empty object as `[]`.
    private static func members(of value: JSON, _ place: DisplayText) throws -> [JSONObject.Member] {
        guard let members = value == .array([]) ? [] : value.object?.members else {
            throw failure("\(place) is not a JSON object")
        }
        return members
    }

    private static func failure(_ message: DisplayText) -> Failure {
        Failure(.invalidMessage, message, hint: "nothing was imported; tiqr-client help import shows the form")
    }
}
