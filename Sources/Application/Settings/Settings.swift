import Encodings
import Failures
import JSONCoding
import Keystore
import POSIX
import Product

/// The settings file. Names that this version does not know are kept.
package struct Settings: Sendable {
    package private(set) var values: JSONObject = [:]
    private var loadFailure: (any Error)?

    /// None is set.
    package init() {}

    /// For a file that could not be loaded. None is set, but nobody can say which keystore it names.
    package init(failedToLoad error: any Error) { loadFailure = error }

    package static var path: String {
        get throws {
            guard let folder = try Environment.configFolder else { throw SettingsError.noHomeFolder }
            return "\(folder)/\(Product.name)/settings.json"
        }
    }

    package static func load() throws -> Settings {
        let path = try path
        if let link = BrokenLink(on: path) { throw SettingsError.brokenLink(link) }
        var settings = Settings()
        let text: Bytes
        do { text = try Files.read(path, limit: Limits.messageBytes).asUTF8 } catch {
            guard error.isMissing || !Files.exists(path) else { throw SettingsError.unreadable(path: path, error) }
            return settings
        }
        guard !text.trimmed.isEmpty else { return settings }
        guard let values = (try? JSON(parsing: text))?.object else { throw SettingsError.malformed(path: path) }
        settings.values = values
        return settings
    }

    package static func set(_ name: String, to text: String) throws -> Settings {
        var value = JSON.string(text)
        if let setting = Setting(rawValue: name) {
            let text = setting.isPath && !text.isEmpty ? try Files.absolute(TypedPath.expandingHome(text)) : text
            guard let valid = setting.value(of: text) else { throw SettingsError.badValue(setting) }
            if setting.isPath, Files.isFolder(text) { throw SettingsError.badValue(setting) }
            if setting == .keystore { try makeFolder(ofKeystore: text) }
            value = valid
        }
        return try change { $0[name] = value }
    }

    package static func unset(_ name: String) throws -> Settings { try change { $0.remove(name) } }

    package var rememberSeconds: Int? { self[.rememberFor].string.flatMap(TimeSpan.seconds) }
    package var lockAfterSeconds: Int? { self[.lockAfter].string.flatMap(TimeSpan.seconds) }
    package var passphraseCommand: String? { self[.passphraseCommand].string }
    package var watches: Bool { self[.watch].bool ?? false }
    package var caFile: String? { self[.caFile].string }

    /// Nil means the usual one. A file that cannot be read may name another, so it never leads to a new keystore.
    package func keystore(usual: String?) throws -> String? {
        if let loadFailure, usual.map(Files.exists) != true { throw SettingsError.keystoreUnknown(cause: loadFailure) }
        guard !values[Setting.keystore.rawValue].isNull else { return nil }
        guard let path = self[.keystore].string else {
            throw SettingsError.keystoreUnknown(cause: SettingsError.badValue(.keystore))
        }
        try Files.requireNoBrokenLink(on: path)
        let folder = Files.folder(of: path)
        guard Files.exists(folder) else { throw KeystoreError.folderGone(folder) }
        return path
    }

    /// What is in the file but has no effect.
    package var flaws: [SettingsError] {
        values.members.compactMap { member in
            guard let setting = Setting(rawValue: member.name) else { return .unknownName(member.name) }
            return self[setting].isNull && !member.value.isNull ? .ignoredValue(setting) : nil
        }
    }

    /// Null unless it is set to something valid.
    package subscript(setting: Setting) -> JSON {
        let stored = values[setting.rawValue]
        return (stored.string ?? stored.bool.map(String.init)).flatMap(setting.value) ?? .null
    }

    /// From then on, a missing folder means a drive that is not mounted, and not a first run.
    private static func makeFolder(ofKeystore path: String) throws {
        try Files.requireNoBrokenLink(on: path)
        let folder = Files.folder(of: path)
        do { try Files.makeFolders(folder) } catch {
            throw KeystoreError.unwritable(path: folder, reason: error.reason)
        }
    }

    /// A file that cannot be read is not overwritten.
    private static func change(_ edit: (inout JSONObject) -> Void) throws -> Settings {
        let path = try path
        do {
            try Files.makeFolders(Files.folder(of: path))
            return try Files.withLockIfPossible(onFolder: Files.folder(of: path), milliseconds: 10_000) {
                var settings = BrokenLink(on: path) == nil ? try load() : Settings()
                edit(&settings.values)
                let lines = settings.values.members.map { "  \($0.name.jsonText): \($0.value.jsonText)" }
                try Files.replace(path, with: "{\n\(lines.joined(separator: ",\n"))\n}\n".bytes, mode: 0o600)
                return settings
            }
        } catch let error as SystemError {
            if error.isMissing, let link = BrokenLink(on: path) { throw SettingsError.brokenLink(link) }
            throw SettingsError.unwritable(path: path, error)
        }
    }
}

package enum SettingsError: CodedError {
    case noHomeFolder
    case unreadable(path: String, SystemError)
    case unwritable(path: String, SystemError)
    case malformed(path: String)
    case brokenLink(BrokenLink)
    case keystoreUnknown(cause: any Error)
    case badValue(Setting)
    case ignoredValue(Setting)
    case unknownName(String)

    package var code: FailureCode { if case .unwritable = self { .internal } else { .usage } }
}
