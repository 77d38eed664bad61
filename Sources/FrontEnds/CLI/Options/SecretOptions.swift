import Cryptography
import Flows
import POSIX
import Synchronization
import Unlocking

/// Passphrases, PINs and secrets, from the files that options name or from the terminal.
extension Context {
    /// By option. A pipe gives its line only once, and a process has only one of each.
    private static let linesRead: Mutex<[String: SecretBytes]> = Mutex([:])

    /// - Parameter new: The request, if the secret is being chosen.
    func secret(_ role: SecretRole, from option: Option, new: SecretRequest? = nil) throws -> SecretBytes {
        guard let path = try file(named: option) else { return try askSecret(role, or: option, new: new) }
        return try Self.linesRead.withLock { lines in
            let line = try lines[option.name] ?? SecretFiles.line(at: path, holding: role)
            lines[option.name] = line
            return line
        }
    }

    /// When stdin carries both secrets and data, the secrets' lines come first.
    func takeSecretsFromStandardInput(for flows: Flows) throws {
        if Self.isStandardInput(flows.access.passphraseFile) { try flows.access.passphraseFromFile() }
        if Self.isStandardInput(flows.access.slotPINFile) { try flows.access.slotPINFromFile() }
        for option in [Option.pinFile, .newPINFile] where Self.isStandardInput(try file(named: option)) {
            _ = try secret(.pin, from: option)
        }
    }

    /// The secret of `--secret-file`, if that was given.
    func testersSecret(for flows: Flows) throws -> SecretBytes? {
        guard let path = arguments[.secretFile] else { return nil }
        let otherFiles = [flows.access.passphraseFile, try file(named: .pinFile)]
        let isShared = arguments.has(.batch) || otherFiles.contains(where: Self.isStandardInput)
        return try SecretFiles.hex(at: path, isOneLine: Self.isStandardInput(path) && isShared)
    }

    func file(named option: Option) throws -> String? {
        try arguments[option] ?? option.variable.flatMap(Environment.path)
    }

    private func askSecret(_ role: SecretRole, or option: Option, new: SecretRequest?) throws -> SecretBytes {
        let prompt = try prompt(
            for: new == nil ? "a \(role.noun) is needed" : "a new \(role.noun) is needed", or: "pass \(option.name)")
        let secret =
            try new.map { try prompt.newSecret(role.noun, for: $0) } ?? prompt.secret("Enter the \(role.noun): ")
        // Sending it would only cost one of the server's attempts.
        guard secret.count > 0 else { throw Cancelled() }
        return secret
    }

    private static func isStandardInput(_ path: String?) -> Bool { path == "/dev/stdin" || path == "/dev/fd/0" }
}
