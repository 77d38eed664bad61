import Cryptography

/// Where a secret is that a server may hold.
package enum Rescue: Sendable, Equatable {
    case inKeystore
    /// A new keystore that holds only this secret, and opens as the old one did.
    case inFile(path: String)
    case lost
}

extension Keystore {
    /// Makes sure that a secret that was on its way is first in line, in the file that is at the path now.
    package func keep(_ record: Record, secret: SecretBytes) -> Rescue {
        (try? write { try $0.putFirst(record, secret: secret) }) == nil ? rescue(record, secret: secret) : .inKeystore
    }
    /// Saves a secret that a server may hold, though the file at the path may be another keystore by now, or gone.
    package func rescue(_ record: Record, secret: SecretBytes) -> Rescue {
        let store: (Transaction) throws -> Void = { try $0.putFirst(record, secret: secret) }
        // A row's id and kind are in the clear, so this needs no key.
        let rows = try? file.transaction(for: .reading) {
            try $0.integer("SELECT count(*) FROM records WHERE id = ? AND kind != 'erased'", .text(record.id))
        }
        if rows == 1 { return .inKeystore }
        let present = try? file.unlock(with: proofs.filter(\.slot.kind.isPortable).map(\.method))
        if (try? present?.write(store)) != nil { return .inKeystore }
        let spare = SideFiles(of: path).name(.rescued, record.id)
        return (try? publishSibling(at: spare, fill: store)) == nil ? .lost : .inFile(path: spare)
    }
}
