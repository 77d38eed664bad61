import Cryptography
import Encodings
import JSONCoding
import POSIX
import Product

/// The extension as it comes with this program, and the packages that browsers take it in.
struct ShippedExtension {
    /// Where it is from the program's folder: in an installation, and in a clone that has been built.
    private static let places: [String] = ["../share/\(Product.name)/extension", "../../../Resources/extension"]

    let folder: String
    private let manifest: JSONObject
    private let otherFiles: [(name: String, content: Bytes)]

    init() throws(BrowserError) {
        let beside = Environment.program.map(Files.folder(of:)) ?? ""
        guard let folder = Self.places.lazy.compactMap({ Files.resolved("\(beside)/\($0)") }).first,
            let files = try? Self.files(in: folder),
            let manifest = files.first(where: { $0.name == "manifest.json" }).flatMap({ try? JSON(parsing: $0.content) }
            )
        else { throw .extensionMissing }
        self.folder = folder
        self.manifest = manifest.object ?? [:]
        otherFiles = files.filter { $0.name != "manifest.json" }
    }

    var version: String { manifest["version"].string ?? "" }
    var firefoxID: String { manifest["browser_specific_settings"]["gecko"]["id"].string ?? "" }

    /// Its id in Chromium's family, when it is loaded from its folder.
    func unpackedID() throws -> String { try Self.id(of: manifest["key"].string.flatMap(Base64.decode) ?? []) }

    /// Chromium names an extension by its public key, in hex with the letters a to p.
    static func id(of publicKey: Bytes) throws -> String {
        String(lossy: try rawID(of: publicKey).flatMap { [$0 >> 4, $0 & 15] }.map { UInt8(ascii: "a") + $0 })
    }

    /// It is Firefox's package as it stands. The manifest's key is left out, since a package has its own.
    var archive: Bytes {
        var manifest = manifest
        manifest.remove("key")
        return ZipArchive.of([("manifest.json", manifest.jsonBytes)] + otherFiles)
    }

    /// Chromium's package, in the format CRX3: a header in Protocol Buffers, and then the archive.
    func signed(with key: CurvePrivateKey, publicKey: Bytes) throws -> Bytes {
        func varint(_ number: Int) -> Bytes {
            number < 128 ? [UInt8(number)] : [UInt8(number & 127 | 128)] + varint(number >> 7)
        }
        func field(_ number: Int, _ content: Bytes) -> Bytes {
            varint(number << 3 | 2) + varint(content.count) + content
        }
        func prefixed(_ content: Bytes) -> Bytes { UInt32(content.count).littleEndianBytes + content }
        let (archive, signedData) = (archive, field(1, try Self.rawID(of: publicKey)))
        let signature = try key.sign("CRX3 SignedData\0".bytes + prefixed(signedData) + archive)
        let proof = field(3, field(1, publicKey) + field(2, signature))
        return "Cr24".bytes + UInt32(3).littleEndianBytes + prefixed(proof + field(10_000, signedData)) + archive
    }

    private static func rawID(of publicKey: Bytes) throws -> Bytes {
        Bytes(try HashFunction.sha256.hash(publicKey).prefix(16))
    }

    private static func files(in folder: String) throws -> [(name: String, content: Bytes)] {
        try Files.names(in: folder).sorted().flatMap { name in
            let path = "\(folder)/\(name)"
            guard Files.isFolder(path) else { return [(name, try Files.read(path, limit: Limits.messageBytes))] }
            return try files(in: path).map { ("\(name)/\($0.name)", $0.content) }
        }
    }
}
