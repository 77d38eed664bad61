// swift-tools-version: 6.2
import PackageDescription

/// The folders of `Sources`, from the top down.
enum Layer: String {
    case frontEnds = "FrontEnds"
    case application = "Application"
    case protocols = "Protocols"
    case storage = "Storage"
    case pictures = "Pictures"
    case platform = "Platform"
    case practice = "Practice"
}

let strict: [SwiftSetting] = [.treatAllWarnings(as: .error)]

func program(_ name: String, uses dependencies: String...) -> Target {
    .executableTarget(
        name: name, dependencies: dependencies.map { .target(name: $0) }, path: "Sources/Programs/\(name)",
        swiftSettings: strict)
}

func module(_ name: String, in layer: Layer, uses dependencies: [String], plugins: [Target.PluginUsage] = []) -> Target
{
    .target(
        name: name, dependencies: dependencies.map { .target(name: $0) }, path: "Sources/\(layer.rawValue)/\(name)",
        swiftSettings: strict, plugins: plugins)
}

/// A folder of `Tests`.
func tests(_ name: String, uses dependencies: [String]) -> Target {
    .testTarget(name: name, dependencies: dependencies.map { .target(name: $0) }, swiftSettings: strict)
}

/// A C library behind a module map.
func system(_ name: String, apt package: String, pkgConfig: String? = nil) -> Target {
    .systemLibrary(name: name, path: "Sources/Platform/C/\(name)", pkgConfig: pkgConfig, providers: [.apt([package])])
}

/// Our own file gives the headers of libdbus without linking it. SwiftPM would split its path at a space.
let dbusHeaders: String =
    Context.packageDirectory.contains(" ")
    ? "dbus-1" : "\(Context.packageDirectory)/Sources/Platform/C/CDBus/headers.pc"

// A module uses only modules that stand below it here.
let package: Package = Package(
    name: "tiqr-client",
    products: [
        .executable(name: "tiqr-client", targets: ["tiqr-client"]),
        .executable(name: "tiqr-scan", targets: ["tiqr-scan"]),
        .executable(name: "tiqr-selection", targets: ["tiqr-selection"]),
        .executable(name: "tiqr-tpm", targets: ["tiqr-tpm"]),
        .executable(name: "tiqr-fido2", targets: ["tiqr-fido2"]),
        .executable(name: "tiqr-sandbox", targets: ["tiqr-sandbox"]),
        .library(name: "OCRA", targets: ["OCRA"]),
        .library(name: "TiqrProtocol", targets: ["TiqrProtocol"]),
        .library(name: "UMFA", targets: ["UMFA"]),
    ],
    targets: [
        tests("CLITests", uses: ["CLI"]),
        tests(
            "TerminalUITests",
            uses: ["Consent", "Encodings", "Flows", "Keystore", "SafeText", "TerminalUI", "TestSupport", "TiqrClient"]),
        tests(
            "ApplicationTests",
            uses: [
                "CodeSources", "Conformance", "Consent", "Cryptography", "Desktop", "Encodings", "Failures", "Flows",
                "HTTPTransport", "Inventory", "JSONCoding", "Keystore", "POSIX", "Session", "Syncing", "TestSupport",
                "TiqrClient", "TiqrProtocol", "UAF", "Unlocking",
            ]),
        tests(
            "OtherProtocolTests",
            uses: [
                "CLinux", "Cryptography", "Encodings", "JSONCoding", "POSIX", "SealedToken", "TestSupport", "UAF",
                "UMFA",
            ]),
        tests(
            "TiqrClientTests",
            uses: [
                "Cryptography", "Encodings", "HTTPTransport", "JSONCoding", "Keystore", "POSIX", "TestSupport",
                "TiqrClient", "TiqrProtocol",
            ]),
        tests("TiqrProtocolTests", uses: ["Encodings", "OCRA", "TestSupport", "TiqrProtocol"]),
        tests(
            "KeystoreTests",
            uses: ["Cryptography", "Encodings", "JSONCoding", "Keystore", "OCRA", "POSIX", "TestSupport", "TiqrClient"]),
        tests(
            "PlatformTests",
            uses: [
                "Cryptography", "Desktop", "Encodings", "HTTPTransport", "JSONCoding", "POSIX", "SafeText",
                "TestSupport",
            ]),
        tests("FuzzTests", uses: ["Encodings", "Fuzz", "TestSupport"]),
        tests(
            "TestSupport",
            uses: [
                "Cryptography", "Encodings", "Failures", "HTTPTransport", "Inventory", "JSONCoding", "Keystore", "OCRA",
                "POSIX", "TiqrClient", "TiqrProtocol", "Unlocking",
            ]),
        .target(
            name: "Fuzz",
            dependencies: [
                "Browser", "CodeSources", "Consent", "Cryptography", "Encodings", "Inventory", "JSONCoding", "Keystore",
                "OCRA", "POSIX", "PictureFormats", "QRReader", "QRWriter", "SafeText", "SealedToken", "TiqrProtocol",
                "UAF", "WebAuthn",
            ],
            path: "Tests/Fuzz", exclude: ["pictures.py"], swiftSettings: strict),

        program("tiqr-client", uses: "Agent", "CLI", "Desktop", "Syncing"),
        program("tiqr-scan", uses: "QRReader"),
        program("tiqr-selection", uses: "SelectionHelper"),
        program("tiqr-tpm", uses: "TPMHelper"),
        program("tiqr-fido2", uses: "SecurityKeyHelper"),
        program("tiqr-sandbox", uses: "Sandbox"),

        module(
            "Sandbox", in: .practice,
            uses: [
                "WebAuthn", "UAF", "OCRA", "QRWriter", "HTTPTransport", "Cryptography", "JSONCoding", "POSIX",
                "SafeText", "Encodings", "Failures", "Product", "CMicroHTTPD", "COpenSSL",
            ]),

        module(
            "CLI", in: .frontEnds,
            uses: [
                "Notifications", "TerminalUI", "Wording", "Checkup", "Setup", "Browser", "Agent", "Flows", "Syncing",
                "Session", "Consent", "Unlocking", "Inventory", "CodeSources", "Settings", "Conformance", "SealedToken",
                "UMFACore", "WebAuthn", "UAF", "SigningKeys", "TiqrClient", "TiqrProtocol", "OCRA", "Keystore",
                "QRWriter", "PictureFormats", "Devices", "Desktop", "HTTPTransport", "Cryptography", "JSONCoding",
                "POSIX", "SafeText", "Encodings", "Failures", "Product",
            ]),
        module(
            "Notifications", in: .frontEnds,
            uses: [
                "Wording", "Setup", "Browser", "Agent", "Flows", "Session", "Consent", "Unlocking", "CodeSources",
                "Keystore", "Desktop", "Cryptography", "JSONCoding", "POSIX", "SafeText", "Failures",
            ]),
        module(
            "TerminalUI", in: .frontEnds,
            uses: [
                "Wording", "Setup", "Flows", "Session", "Consent", "Unlocking", "Inventory", "CodeSources",
                "TiqrClient", "TiqrProtocol", "Keystore", "Desktop", "Cryptography", "POSIX", "SafeText", "Encodings",
                "Failures", "Product", "CCurses", "CUnistring",
            ]),
        module(
            "UMFA", in: .frontEnds,
            uses: [
                "Wording", "UMFACore", "WebAuthn", "SigningKeys", "Keystore", "HTTPTransport", "Cryptography",
                "JSONCoding", "POSIX", "Encodings", "Failures", "Product",
            ]),

        module(
            "Wording", in: .application,
            uses: [
                "Checkup", "Setup", "Browser", "Flows", "Syncing", "Consent", "Unlocking", "Inventory", "CodeSources",
                "Settings", "Conformance", "SealedToken", "UMFACore", "WebAuthn", "UAF", "SigningKeys", "TiqrClient",
                "TiqrProtocol", "Keystore", "PictureFormats", "Camera", "Devices", "Desktop", "HTTPTransport",
                "Cryptography", "JSONCoding", "POSIX", "SafeText", "Encodings", "Failures", "Product",
            ], plugins: ["Catalogs"]),
        module(
            "Checkup", in: .application,
            uses: [
                "Setup", "Browser", "Agent", "Flows", "Consent", "Unlocking", "Inventory", "CodeSources", "Keystore",
                "Devices", "Desktop", "POSIX", "Failures",
            ]),
        module(
            "Setup", in: .application,
            uses: [
                "Browser", "Agent", "Flows", "Session", "Consent", "Unlocking", "Settings", "TiqrClient",
                "TiqrProtocol", "Keystore", "Desktop", "HTTPTransport", "JSONCoding", "POSIX", "Encodings", "Failures",
                "Product",
            ]),
        module(
            "Browser", in: .application,
            uses: [
                "Consent", "CodeSources", "TiqrClient", "Keystore", "Desktop", "Cryptography", "JSONCoding", "POSIX",
                "Encodings", "Failures", "Product", "CZlib",
            ]),
        module(
            "Agent", in: .application,
            uses: [
                "Session", "Unlocking", "Keystore", "Desktop", "MessageBus", "Cryptography", "JSONCoding", "POSIX",
                "Encodings", "Product",
            ]),
        module(
            "Flows", in: .application,
            uses: [
                "Syncing", "Session", "Consent", "Unlocking", "Inventory", "CodeSources", "UMFACore", "WebAuthn", "UAF",
                "SigningKeys", "TiqrClient", "TiqrProtocol", "Keystore", "Devices", "Desktop", "HTTPTransport",
                "Cryptography", "JSONCoding", "POSIX", "Encodings", "Failures",
            ]),
        module(
            "Syncing", in: .application,
            uses: ["Inventory", "Keystore", "Cryptography", "JSONCoding", "POSIX", "Encodings", "Failures", "Product"]),
        module(
            "Session", in: .application, uses: ["Consent", "CodeSources", "TiqrClient", "Keystore", "Desktop", "POSIX"]),
        module(
            "Consent", in: .application,
            uses: [
                "Inventory", "CodeSources", "WebAuthn", "UAF", "SigningKeys", "TiqrClient", "TiqrProtocol", "Keystore",
                "Desktop", "HTTPTransport", "Cryptography", "POSIX", "Encodings", "Failures", "Product",
            ]),
        module(
            "Unlocking", in: .application,
            uses: [
                "Settings", "Keystore", "Devices", "Desktop", "Cryptography", "POSIX", "Encodings", "Failures",
                "Product",
            ]),
        module(
            "Inventory", in: .application,
            uses: [
                "CodeSources", "SigningKeys", "TiqrClient", "Keystore", "PictureFormats", "HTTPTransport",
                "Cryptography", "POSIX", "Encodings", "Failures",
            ]),
        module(
            "CodeSources", in: .application,
            uses: [
                "Conformance", "TiqrProtocol", "PictureFormats", "Camera", "Desktop", "HTTPTransport", "POSIX",
                "Encodings", "Failures", "Product",
            ]),
        module(
            "Settings", in: .application, uses: ["Keystore", "JSONCoding", "POSIX", "Encodings", "Failures", "Product"]),

        module(
            "Conformance", in: .protocols,
            uses: [
                "TiqrClient", "TiqrProtocol", "OCRA", "HTTPTransport", "Cryptography", "POSIX", "Encodings", "Failures",
            ]),
        module(
            "SealedToken", in: .protocols,
            uses: ["HTTPTransport", "Cryptography", "JSONCoding", "POSIX", "Encodings", "Failures", "Product"]),
        module(
            "UMFACore", in: .protocols,
            uses: ["WebAuthn", "SigningKeys", "Keystore", "HTTPTransport", "JSONCoding", "Encodings", "Failures"]),
        module(
            "WebAuthn", in: .protocols,
            uses: ["SigningKeys", "Keystore", "HTTPTransport", "Cryptography", "JSONCoding", "Encodings", "Failures"]),
        module(
            "UAF", in: .protocols,
            uses: [
                "SigningKeys", "Keystore", "HTTPTransport", "Cryptography", "JSONCoding", "POSIX", "SafeText",
                "Encodings", "Failures", "Product",
            ]),
        module("SigningKeys", in: .protocols, uses: ["Keystore", "Cryptography", "Encodings", "Failures"]),
        module(
            "TiqrClient", in: .protocols,
            uses: [
                "TiqrProtocol", "OCRA", "Keystore", "HTTPTransport", "Cryptography", "JSONCoding", "POSIX", "Encodings",
                "Failures",
            ]),
        module("TiqrProtocol", in: .protocols, uses: ["OCRA", "JSONCoding", "Encodings", "Product"]),
        module("OCRA", in: .protocols, uses: ["Cryptography", "Encodings"]),

        module(
            "Keystore", in: .storage,
            uses: ["Cryptography", "JSONCoding", "POSIX", "Encodings", "Failures", "Product", "CSQLite", "CUnistring"]),

        module(
            "QRReader", in: .pictures,
            uses: [
                "PictureFormats", "JSONCoding", "POSIX", "SafeText", "Encodings", "Product", "CGIF", "CJPEG", "CPNG",
                "CSeccomp", "CWebP", "CZBar",
            ]),
        module("QRWriter", in: .pictures, uses: ["SafeText", "Encodings", "Failures", "CQREncode", "CZlib"]),
        module("PictureFormats", in: .pictures, uses: ["JSONCoding", "POSIX", "Encodings", "Failures", "Product"]),

        module("Camera", in: .platform, uses: ["POSIX", "Encodings", "Failures", "CVideo"]),
        module(
            "Devices", in: .platform,
            uses: ["DeviceMessages", "Cryptography", "POSIX", "Encodings", "Failures"]),
        module("SelectionHelper", in: .platform, uses: ["CXFixes"]),
        module(
            "TPMHelper", in: .platform,
            uses: ["DeviceMessages", "Cryptography", "Encodings", "Failures", "COpenSSL", "CTSS"]),
        module(
            "SecurityKeyHelper", in: .platform,
            uses: ["DeviceMessages", "Cryptography", "Encodings", "Product", "CFIDO2"]),
        module("DeviceMessages", in: .platform, uses: ["Cryptography", "POSIX", "Encodings", "Failures", "CLinux"]),
        module(
            "Desktop", in: .platform,
            uses: ["MessageBus", "Cryptography", "POSIX", "Encodings", "Failures", "Product"]),
        module("MessageBus", in: .platform, uses: ["Cryptography", "POSIX", "Encodings", "CDBus"]),
        module(
            "HTTPTransport", in: .platform,
            uses: [
                "Cryptography", "JSONCoding", "POSIX", "SafeText", "Encodings", "Failures", "Product", "CCurl",
                "CPublicSuffix",
            ]),

        module("Cryptography", in: .platform, uses: ["POSIX", "Encodings", "Failures", "COpenSSL", "CSodium"]),
        module("JSONCoding", in: .platform, uses: ["SafeText", "Encodings"]),
        module("POSIX", in: .platform, uses: ["Encodings", "Failures", "Product", "CLinux"]),
        module("SafeText", in: .platform, uses: ["Encodings", "CLinux"]),
        module("Encodings", in: .platform, uses: ["CSodium"]),
        module("Failures", in: .platform, uses: []),
        module("Product", in: .platform, uses: []),

        .plugin(name: "Catalogs", capability: .buildTool(), exclude: ["po-to-swift"]),

        system("CCurl", apt: "libcurl4-openssl-dev"),
        system("CCurses", apt: "libncurses-dev"),
        system("CDBus", apt: "libdbus-1-dev", pkgConfig: dbusHeaders),
        system("CFIDO2", apt: "libfido2-dev"),
        system("CGIF", apt: "libgif-dev"),
        system("CSeccomp", apt: "libseccomp-dev"),
        system("CWebP", apt: "libwebp-dev"),
        system("CJPEG", apt: "libjpeg-dev"),
        system("CPublicSuffix", apt: "libpsl-dev"),
        system("CPNG", apt: "libpng-dev"),
        system("CUnistring", apt: "libunistring-dev"),
        system("CXFixes", apt: "libxcb-xfixes0-dev"),
        system("CVideo", apt: "linux-libc-dev"),
        system("CZBar", apt: "libzbar-dev"),

        system("CLinux", apt: "libc6-dev"),
        system("CMicroHTTPD", apt: "libmicrohttpd-dev"),
        system("COpenSSL", apt: "libssl-dev"),
        system("CQREncode", apt: "libqrencode-dev"),
        system("CSQLite", apt: "libsqlite3-dev"),
        system("CSodium", apt: "libsodium-dev"),
        system("CTSS", apt: "libtss2-dev"),
        system("CZlib", apt: "zlib1g-dev"),
    ]
)
