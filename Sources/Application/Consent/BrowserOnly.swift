import Cryptography
import Desktop
import Encodings
import Glibc
import Keystore
import POSIX
import Product
import TiqrClient

/// Whether an account answers, on this machine, only codes that the browser extension reports.
///
/// Each setting is an empty file outside the keystore. So it does not travel to a machine without the extension, and
/// `browser remove` needs no credential.
package struct BrowserOnly {
    private enum Mark: String {
        case on
        /// The user has turned it off, so no login turns it on again.
        case off
    }

    private let name: String

    /// The name is the same for each of the account's secrets.
    package init(_ identity: Identity, in keystore: Keystore) throws {
        name = try Hex.encode(HashFunction.sha256.hash("\(keystore.id)/\(identity.record.subject)".bytes))
    }

    /// How many accounts have it on, in all keystores.
    package static var count: Int { marksThatAreOn.count }

    package static func turnAllOff() throws(DesktopError) {
        for path in marksThatAreOn { try OwnFiles.delete(path) }
        if let folder { rmdir(folder) }
    }

    package var isOn: Bool { has(.on) }

    package func set(_ isOn: Bool) throws(DesktopError) {
        guard let new = path(of: isOn ? .on : .off), let old = path(of: isOn ? .off : .on) else { throw .noHomeFolder }
        try OwnFiles.write([], to: new)
        try OwnFiles.delete(old)
    }

    /// Returns whether this has turned it on.
    package func turnOnUnlessDecided() throws(DesktopError) -> Bool {
        guard !has(.on), !has(.off) else { return false }
        try set(true)
        return true
    }

    private static var folder: String? { (try? Environment.stateFolder).map { "\($0)/\(Product.name)/browser-only" } }

    private static var marksThatAreOn: [String] {
        guard let folder, let names = try? Files.names(in: folder) else { return [] }
        return names.filter { $0.endsWithBytes(".\(Mark.on.rawValue)") }.map { "\(folder)/\($0)" }
    }

    private func has(_ mark: Mark) -> Bool { path(of: mark).map(Files.isRegular) ?? false }

    private func path(of mark: Mark) -> String? { Self.folder.map { "\($0)/\(name).\(mark.rawValue)" } }
}
