import Keystore
import POSIX

extension Flows {
    /// Asks for the backup's own passphrase, and writes a new file.
    package func backUp(_ keystore: ProvenKeystore, to path: String) throws -> Step<OpenedRecords> {
        guard !Files.exists(path) else { throw KeystoreError.exists(path: path) }
        return .enterNew(.newBackupPassphrase) { passphrase in
            .work(.backingUp) { _ in .done(try keystore.backUp(to: path, passphrase: passphrase)) }
        }
    }
}
