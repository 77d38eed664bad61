import Cryptography
import Failures
import Keystore
import POSIX
import Settings
import Synchronization

/// Where the keystore is, and the files that open it.
package final class KeystoreAccess: Sendable {

    package let passphraseFile: String?
    package let keyFiles: [String]
    /// It holds the PIN of a TPM or security key.
    package let slotPINFile: String?
    package let keeper: (any KeyKeeper)?
    private let namedPath: String?
    private let settings: Settings
    /// A pipe gives its line only once.
    private let linesRead: Mutex<[SecretRole: SecretBytes]> = Mutex([:])

    /// Takes what the caller named. Naming one credential silences the variables for both kinds, unless
    /// `takesEveryCredential`.
    package init(
        path: String?, passphraseFile: String?, keyFiles: [String], slotPINFile: String? = nil,
        takesEveryCredential: Bool = false, settings: Settings = Settings(), keeper: (any KeyKeeper)? = nil
    ) throws {
        namedPath = path
        self.settings = settings
        self.keeper = keeper
        self.slotPINFile = slotPINFile
        let readsVariables = takesEveryCredential || (passphraseFile == nil && keyFiles.isEmpty)
        func variable(_ name: String) throws -> String? { readsVariables ? try Environment.path(name) : nil }
        self.passphraseFile = try passphraseFile ?? variable("TIQR_PASSPHRASE_FILE")
        self.keyFiles = keyFiles.isEmpty ? [try variable("TIQR_KEY_FILE")].compactMap { $0 } : keyFiles
    }

    /// The path that a flag or the variable gives.
    package var givenPath: String? {
        get throws { try namedPath ?? Environment.path("TIQR_KEYSTORE") }
    }

    /// It throws if the keystore may exist but is out of reach, so that no caller takes it for a missing one.
    package var path: String {
        get throws {
            let path = try givenPath ?? settings.keystore(usual: try? Self.usualPath) ?? Self.usualPath
            try Files.requireNoBrokenLink(on: path)
            return path
        }
    }

    private static var usualPath: String {
        get throws {
            guard let folder = try Environment.dataFolder else { throw AccessError.noHomeFolder }
            return "\(folder)/tiqr-client/keystore.db"
        }
    }

    package var hasCredentialFiles: Bool { passphraseFile != nil || !keyFiles.isEmpty }

    /// By the credential files if any were named, and otherwise by a remembered key. Nil if it stays locked.
    package func unlock(_ file: KeystoreFile, usingRememberedKey: Bool) throws -> Keystore? {
        if hasCredentialFiles {
            let keys = try keyFiles.map { try SecretFiles.keyFile(at: $0, isNew: false) }
            return try file.unlock(with: keys + passphraseFromFile())
        }
        let remembered = usingRememberedKey ? keeper?.key(id: file.keyID) : nil
        return try remembered.flatMap { try file.unlock(with: $0.key) }
    }

    /// When the keystore's remembered key will go. Nil if there is none.
    package var unlockedUntil: Timestamp? {
        (try? KeystoreFile.open(path)).flatMap { keeper?.key(id: $0.keyID)?.until }
    }

    /// Only a passphrase that was supplied in this run verifies the user. A key file or a remembered key does not.
    ///
    /// - Parameter keystore: Nil if it is yet to be created, which takes a passphrase unless a key file is given.
    package func verifiesUser(openedAs keystore: Keystore?) -> Bool {
        keystore?.wasOpenedByPassphrase ?? (passphraseFile != nil || keyFiles.isEmpty)
    }

    /// Creates the keystore under the given ways to unlock, or else under the credential files.
    package func create(under given: [any UnlockMethod]? = nil, sharing: Bool = true) throws -> Keystore {
        // The passphrase is read first, so that a bad one leaves no new key file behind.
        let methods = try given ?? passphraseFromFile() + keyFiles.map(newKeyFile)
        return try (sharing ? KeystoreFile.createOrShare : KeystoreFile.create)(path, methods)
    }

    /// A key file for a new slot. A missing one is generated.
    package func newKeyFile(at file: String) throws -> KeyFile {
        let path = try path
        guard file != path, Files.resolved(file) ?? file != Files.resolved(path) else {
            throw AccessError.keyFileIsKeystore
        }
        return try SecretFiles.newKeyFile(at: file)
    }

    @discardableResult
    package func passphraseFromFile() throws -> [Passphrase] {
        try passphraseFile.map { [Passphrase(try line(at: $0, holding: .passphrase))] } ?? []
    }

    @discardableResult
    package func slotPINFromFile() throws -> SecretBytes? { try slotPINFile.map { try line(at: $0, holding: .pin) } }

    private func line(at path: String, holding role: SecretRole) throws -> SecretBytes {
        try linesRead.withLock { known in
            let line = try known[role] ?? SecretFiles.line(at: path, holding: role)
            known[role] = line
            return line
        }
    }
}

package enum AccessError: CodedError {
    case noHomeFolder
    case noKeystore(path: String)
    case needsKeyFile
    case keyFileIsKeystore
    /// A UAF check never asks.
    case lockedDuringCheck
    /// A keyring or device did not open it, and there is nobody to ask for the passphrase.
    case noWayOpens(cause: any Error)
    case slotPINNeeded
    /// The screen was locked, or the machine slept, while a question was waiting.
    case sessionLocked
    /// A key is not remembered while the screen is locked.
    case screenIsLocked
    case noAgent

    package var code: FailureCode {
        switch self {
        case .noHomeFolder, .keyFileIsKeystore: .usage
        case .noKeystore: .unknownIdentity
        case .needsKeyFile, .lockedDuringCheck, .slotPINNeeded, .sessionLocked, .screenIsLocked: .locked
        case .noAgent: .cacheUnavailable
        case .noWayOpens(let cause): FailureCode(of: cause)
        }
    }
}
