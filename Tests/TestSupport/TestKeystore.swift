import Cryptography
import Encodings
import Failures
import Inventory
import JSONCoding
import POSIX
import TiqrClient
import Unlocking

@testable import Keystore

/// A new keystore in a folder of its own, under a key file.
package final class TestKeystore: Sendable {
    package let folder: ScratchFolder
    package let access: KeystoreAccess
    package let keystore: Keystore

    package init() throws {
        folder = try ScratchFolder()
        access = try KeystoreAccess(
            path: folder.file("keystore.db"), passphraseFile: nil, keyFiles: [folder.file("key")])
        keystore = try access.create()
    }

    /// Imports an identity, and returns its record's id.
    @discardableResult
    package func add(
        _ user: String, at origin: String = FakeServer.origin, service: String = "idp", secret: Bytes = countingKey,
        replacing: Bool = false, displayName: String? = nil
    ) throws -> String {
        let file = """
            {\(service.jsonText):{"authenticationUrl":"\(origin)/login","ocraSuite":"\(FakeServer.suite)","identities":
            {\(user.jsonText):{"secret":"\(Hex.encode(secret))","displayName":\((displayName ?? user).jsonText)}}}}
            """
        let identities = try IdentityImport(file.bytes)
        _ = try keystore.merge(identities) { _ in replacing }
        return identities.entries[0].record.id
    }

    /// Enrols ann at the server, and returns her record's id.
    @discardableResult
    package func enroll(at server: FakeServer, pin: String? = nil) throws -> String {
        let client = TiqrClient(keystore: keystore, http: server, wire: Wire())
        var choices = EnrollmentChoices()
        choices.pin = try pin.map(secret)
        choices.replaces = true
        return try client.commit(client.prepare(enrollmentLink()), choices: choices).identity.id
    }

    /// Every record, displaced or not. Those of one account are in the order in which logins try them.
    package func records() throws -> [Record] { try keystore.read { SecretLine(try $0.all().records).records } }

    /// What those records hold.
    package func secrets() throws -> [Bytes] {
        try records().map { record in try keystore.read { try $0.open(id: record.id).secret.bytes } }
    }

    package func history() throws -> [HistoryEvent] { try keystore.read { try $0.history() } }

    package func damage(_ id: String) throws {
        try keystore.write { try $0.database.run("UPDATE records SET sealed = x'00' WHERE id = ?", .text(id)) }
    }

    /// What a backup made now would hold, without the cost of a passphrase.
    package func snapshot() throws -> Backup { try keystore.salvage() }
}

extension Keystore {
    package var proven: ProvenKeystore {
        get throws {
            guard let proven = ProvenKeystore(self) else { throw Fault("no credential opened it") }
            return proven
        }
    }
}

extension SecretBytes {
    package var bytes: Bytes { read { Bytes($0) } }
}

package func secret(_ text: String) throws -> SecretBytes { try SecretBytes(text.bytes) }
