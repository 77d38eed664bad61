import Encodings
import Failures
import HTTPTransport
import JSONCoding
import Keystore
import OCRA
import TiqrProtocol

/// Identities with plain secrets, in the form that Stepup-tiqr's test commands keep them.
package struct IdentityImport: Sendable {
    package private(set) var entries: [(record: Record, secret: Bytes)] = []

    /// Checks every entry, so that a bad one changes nothing.
    package init(_ file: Bytes) throws {
        // Its names are user identifiers, which a dictionary would merge if they were repeated or only spelled alike.
        guard let document = try? JSON(parsing: file.asUTF8) else { throw ImportError.notJSON }
        guard let services = Self.members(of: document) else { throw ImportError.notAnObject }
        var subjects = Set<String>()
        for service in services { try add(service, subjects: &subjects) }
    }

    private mutating func add(_ service: JSONObject.Member, subjects: inout Set<String>) throws {
        guard !service.name.isEmpty else { throw ImportError.unnamedService }
        guard let url = service.value["authenticationUrl"].string.flatMap({ try? WebURL($0) }) else {
            throw ImportError.noURL(service: service.name)
        }
        let suite: OCRASuite
        do { suite = try OCRASuite(tiqr: service.value["ocraSuite"].string ?? "") } catch let error as MetadataError {
            throw ImportError.noSuite(service: service.name, error)
        }
        guard let users = Self.members(of: service.value["identities"]) else {
            throw ImportError.identitiesNotAnObject(service: service.name)
        }
        for user in users {
            guard !user.name.isEmpty else { throw ImportError.unnamedUser(service: service.name) }
            guard let secret = user.value["secret"].string.flatMap({ Hex.decode($0.utf8) }), !secret.isEmpty else {
                throw ImportError.noSecret(user: user.name, service: service.name)
            }
            let account = Account(
                service: Identifier(service.name), user: Identifier(user.name), loginURL: url,
                metadataOrigin: url.origin)
            let identity = try account.newIdentity(
                name: nil, serviceName: service.value["displayName"].string ?? service.name,
                userName: user.value["displayName"].string ?? user.name, suite: suite, isConfirmed: true, at: nil)
            guard subjects.insert(identity.record.subject).inserted else {
                throw ImportError.repeated(user: user.name, service: service.name)
            }
            entries.append((identity.record, secret))
        }
    }

    /// PHP writes an empty object as `[]`.
    private static func members(of value: JSON) -> [JSONObject.Member]? {
        value == .array([]) ? [] : value.object?.members
    }
}

package enum ImportError: CodedError, Equatable {
    case notJSON
    case notAnObject
    case unnamedService
    case noURL(service: String)
    case noSuite(service: String, MetadataError)
    case identitiesNotAnObject(service: String)
    case unnamedUser(service: String)
    case noSecret(user: String, service: String)
    case repeated(user: String, service: String)

    package var code: FailureCode { .invalidMessage }
}
