import Cryptography
import Keystore
import Support

/// Where the keystore is and what opens it.
package final class Vault: Sendable {
    /// What stands between the caller and an open keystore.
    package enum Access: Sendable {
        case open(Keystore)
        case needsPassphrase(KeystoreFile)
        case missing
    }

    package let path: String
    package let passphraseFile: String?
    package let keyFiles: [String]
    /// A pipe gives its line only once.
    private let passphrase: Monitor<SecretBytes?> = Monitor(nil)

    /// Takes what the flags said. A flag for one credential silences the variables for both kinds, unless
    /// `takesEveryCredential`.
    package init(path: String?, passphraseFile: String?, keyFiles: [String], takesEveryCredential: Bool = false) throws
    {
        guard
            let path = path ?? Environment.value("TIQR_KEYSTORE")
                ?? Environment.dataFolder.map({ "\($0)/tiqr-client/keystore.db" })
        else { throw Failure(.usage, "there is no home folder to keep the keystore in", hint: "pass --keystore") }
        self.path = path
        let readsVariables = takesEveryCredential || (passphraseFile == nil && keyFiles.isEmpty)
        func variable(_ name: String) -> String? { readsVariables ? Environment.value(name) : nil }
        self.passphraseFile = passphraseFile ?? variable("TIQR_PASSPHRASE_FILE")
        self.keyFiles = keyFiles.isEmpty ? [variable("TIQR_KEY_FILE")].compactMap { $0 } : keyFiles
    }

    /// Whether files open the keystore, which marks a run as unattended.
    package var hasCredentialFiles: Bool { passphraseFile != nil || !keyFiles.isEmpty }

    /// Tries the credential files if any were named, and otherwise the cache.
    package func access(usingCache: Bool = true) throws -> Access {
        guard let file = try KeystoreFile.open(path) else { return .missing }
        if hasCredentialFiles {
            let keys = try keyFiles.map { try SecretFiles.keyFile(at: $0, unusable: .wrongCredential) }
            return .open(try file.unlock(with: keys + passphraseFromFile()))
        }
        if usingCache, let cached = try file.unlockFromCache() { return .open(cached.keystore) }
        guard file.has(.passphrase) else {
            throw Failure(
                .locked, "the keystore opens only with a key file", hint: "pass --key-file, or set TIQR_KEY_FILE")
        }
        return .needsPassphrase(file)
    }

    /// Creates the keystore under the credential files, or under a passphrase that was typed.
    ///
    /// - Parameter sharing: If a simultaneous first run gets there first, opens its keystore instead of failing.
    package func create(passphrase typed: SecretBytes? = nil, sharing: Bool = true) throws -> Keystore {
        // The passphrase is read first, so that a bad one leaves no new key file behind.
        let credentials =
            try typed.map { [Credential.passphrase($0)] } ?? passphraseFromFile() + keyFiles.map(newKeyFile)
        return try (sharing ? KeystoreFile.createOrShare : KeystoreFile.create)(path, credentials)
    }

    /// A key file for a new slot. A missing one is generated.
    package func newKeyFile(at file: String) throws -> Credential {
        guard file != path, Files.resolved(file) ?? file != Files.resolved(path) else {
            throw Failure(.usage, "the key file and the keystore are one file", hint: "give each a path of its own")
        }
        return try SecretFiles.newKeyFile(at: file)
    }

    @discardableResult
    package func passphraseFromFile() throws -> [Credential] {
        guard let passphraseFile else { return [] }
        return try passphrase.update { known in
            let line = try known ?? SecretFiles.line(at: passphraseFile, holding: "passphrase", unreadable: .locked)
            known = line
            return [.passphrase(line)]
        }
    }
}
