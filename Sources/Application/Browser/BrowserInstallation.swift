import Consent
import Cryptography
import Desktop
import Encodings
import Glibc
import JSONCoding
import POSIX
import Product

/// Makes the host and the extension known to this user's browsers, as far as that goes without a store.
package struct BrowserInstallation {
    /// What the user still has to do in one browser.
    package enum Remainder: Sendable, Equatable {
        case restart
        case loadUnpacked(folder: String)
        case openUnsigned(package: String)
        /// Nothing would help.
        case confined
    }

    /// The extension's `background.js` has it too.
    private static let hostName: String = "tiqr_client"
    /// Where the Debian package puts the extension for Debian's Firefox, which needs no signature there.
    private static let firefoxSystemFolder: String =
        "/usr/share/mozilla/extensions/{ec8030f7-c20a-464f-9b0e-13a3a9e97384}"

    package let browsers: [KnownBrowser] = KnownBrowser.present
    /// Holds the host's script, the packages, and the key that signs Chromium's.
    private let folder: String

    package init() throws {
        guard let state = try Environment.stateFolder else { throw DesktopError.noHomeFolder }
        folder = "\(state)/\(Product.name)/browser"
    }

    package var hostPath: String { "\(folder)/host" }
    package var isInstalled: Bool { Files.exists(hostPath) }

    /// - Parameter command: Starts the host. A browser passes arguments of its own, so a script stands between them.
    package func install(command: [String]) throws -> [(browser: KnownBrowser, left: Remainder)] {
        guard !browsers.isEmpty else { throw BrowserError.noBrowser }
        let shipped = try ShippedExtension()
        let script = "#!/bin/sh\nexec \(command.map(TypedPath.quoted).joined(separator: " "))\n"
        try OwnFiles.write(script.bytes, to: hostPath, mode: 0o700)
        return try browsers.map { ($0, $0.mayReachHost ? try install(shipped, in: $0) : .confined) }
    }

    /// It also turns browser-only off, which would lock the user out from now on.
    package func remove() throws {
        try BrowserOnly.turnAllOff()
        let ownFiles = ((try? Files.names(in: folder)) ?? []).map { "\(folder)/\($0)" }
        for path in browsers.flatMap({ [manifestPath(in: $0)] + pointers(in: $0) }) + ownFiles {
            try OwnFiles.delete(path)
            rmdir(Files.folder(of: path))
        }
        rmdir(Files.folder(of: folder))
    }

    /// Why that browser's extension would get no answer. It starts the host as the browser does.
    package func obstacle(in browser: KnownBrowser) -> BrowserError? {
        guard browser.confinement == nil else { return .confined(browser) }
        guard let path = Self.json(at: manifestPath(in: browser))["path"].string else { return .notRegistered(browser) }
        var host = Subprocess(path)
        host.input = NativePipe.framed([:])
        guard case .exited(_, let reply)? = try? host.run(),
            (try? JSON(parsing: Bytes(reply.dropFirst(4))))?["ok"].bool != nil
        else { return .hostDoesNotAnswer(browser) }
        let versions = pointers(in: browser).map { Self.json(at: $0)["external_version"].string }
        return versions.allSatisfy { $0 == Product.version } ? nil : .extensionOutdated(browser)
    }

    package func isRegistered(with browser: KnownBrowser) -> Bool {
        isInstalled && Files.exists(manifestPath(in: browser))
    }

    private var chromiumPackage: String { "\(folder)/\(Product.name).crx" }

    private func install(_ shipped: ShippedExtension, in browser: KnownBrowser) throws -> Remainder {
        func register(_ member: String, _ callers: [String]) throws {
            var manifest: JSONObject = [
                "name": Self.hostName, "description": Product.name, "path": hostPath, "type": "stdio",
            ]
            manifest[member] = callers.json
            try OwnFiles.write(manifest.jsonBytes, to: manifestPath(in: browser))
        }
        guard browser.kind != .firefox else {
            try register("allowed_extensions", [shipped.firefoxID])
            let package = "\(folder)/\(Product.name).xpi"
            try OwnFiles.write(shipped.archive, to: package)
            let isLoaded =
                browser.confinement == nil && Files.isFolder("\(Self.firefoxSystemFolder)/\(shipped.firefoxID)")
                && Environment.find(program: "firefox-esr") != nil
            return isLoaded ? .restart : .openUnsigned(package: package)
        }
        let packedIDs = browser.kind == .chromium ? [try offerPackage(of: shipped, to: browser)] : []
        try register("allowed_origins", ([shipped.unpackedID()] + packedIDs).map { "chrome-extension://\($0)/" })
        return packedIDs.isEmpty ? .loadUnpacked(folder: shipped.folder) : .restart
    }

    /// Returns the package's id.
    private func offerPackage(of shipped: ShippedExtension, to browser: KnownBrowser) throws -> String {
        let (key, point) = try signingKey()
        let publicKey = CurvePublicKey.p256InfoPrefix + point
        try OwnFiles.write(shipped.signed(with: key, publicKey: publicKey), to: chromiumPackage)
        for old in pointers(in: browser) { try OwnFiles.delete(old) }
        let id = try ShippedExtension.id(of: publicKey)
        let pointer: JSONObject = ["external_crx": chromiumPackage, "external_version": shipped.version]
        try OwnFiles.write(pointer.jsonBytes, to: "\(Self.pointersFolder(of: browser))/\(id).json")
        return id
    }

    /// It is kept, since another key would make another extension, without the sites that the user has granted.
    private func signingKey() throws -> (key: CurvePrivateKey, point: Bytes) {
        let (path, size) = ("\(folder)/key", Curve.p256.size)
        if let kept = try? Files.read(path, limit: Limits.linkBytes), kept.count > size,
            let key = try CurvePrivateKey(scalar: SecretBytes(Bytes(kept.prefix(size))), on: .p256)
        {
            return (key, Bytes(kept.dropFirst(size)))
        }
        let new = try CurvePrivateKey.generate(on: .p256)
        try OwnFiles.write(new.key.scalar.read { Bytes($0) } + new.point, to: path, mode: 0o600)
        return new
    }

    private func manifestPath(in browser: KnownBrowser) -> String { "\(browser.hostsFolder)/\(Self.hostName).json" }

    /// The files that tell Chromium of our package.
    private func pointers(in browser: KnownBrowser) -> [String] {
        let folder = Self.pointersFolder(of: browser)
        return ((try? Files.names(in: folder)) ?? []).map { "\(folder)/\($0)" }.filter {
            Self.json(at: $0)["external_crx"].string == chromiumPackage
        }
    }

    private static func pointersFolder(of browser: KnownBrowser) -> String { "\(browser.folder)/External Extensions" }

    private static func json(at path: String) -> JSON {
        (try? JSON(parsing: Files.read(path, limit: Limits.messageBytes))) ?? .null
    }
}
