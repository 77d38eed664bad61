// swift-tools-version: 6.2
import PackageDescription

/// A C library behind a module map in `Sources/System`.
func system(_ name: String, apt package: String) -> Target {
    .systemLibrary(name: name, path: "Sources/System/\(name)", providers: [.apt([package])])
}

let strict: [SwiftSetting] = [.treatAllWarnings(as: .error)]

func module(_ name: String, uses dependencies: [String]) -> Target {
    .target(name: name, dependencies: dependencies.map { .target(name: $0) }, swiftSettings: strict)
}

func program(_ name: String, uses dependency: String) -> Target {
    .executableTarget(name: name, dependencies: [.target(name: dependency)], swiftSettings: strict)
}

// A module uses only modules that stand below it here.
let package: Package = Package(
    name: "tiqr-client",
    products: [
        .executable(name: "tiqr-client", targets: ["tiqr-client"]),
        .executable(name: "tiqr-scan", targets: ["tiqr-scan"]),
        .executable(name: "tiqr-sandbox", targets: ["tiqr-sandbox"]),
        .library(name: "OCRA", targets: ["OCRA"]),
        .library(name: "TiqrProtocol", targets: ["TiqrProtocol"]),
        .library(name: "UMFA", targets: ["UMFA"]),
    ],
    targets: [
        .testTarget(
            name: "Unit", dependencies: ["Commands", "Fuzz", "UMFA"], path: "Tests/Unit", swiftSettings: strict),
        .target(
            name: "Fuzz", dependencies: ["Authenticator", "UAF", "WebAuthn", "SealedToken", "QRReader", "QRWriter"],
            path: "Tests/Fuzz", exclude: ["pictures.py"], swiftSettings: strict),

        program("tiqr-client", uses: "Commands"),
        program("tiqr-scan", uses: "QRReader"),
        program("tiqr-sandbox", uses: "Sandbox"),

        module(
            "Commands",
            uses: [
                "TerminalUI", "Authenticator", "UAF", "WebAuthn", "UMFACore", "SealedToken", "TiqrClient", "Desktop",
                "TiqrProtocol", "Keystore", "HTTPTransport", "QRWriter", "OCRA", "Cryptography", "Support",
            ]),
        module(
            "TerminalUI",
            uses: [
                "Authenticator", "TiqrClient", "TiqrProtocol", "Keystore", "Desktop", "Cryptography", "Support",
                "CCurses",
            ]),
        module(
            "Sandbox",
            uses: [
                "UAF", "WebAuthn", "HTTPTransport", "QRWriter", "OCRA", "Cryptography", "Support", "CMicroHTTPD",
                "COpenSSL",
            ]),

        module(
            "Authenticator",
            uses: ["TiqrClient", "Desktop", "TiqrProtocol", "Keystore", "HTTPTransport", "Cryptography", "Support"]),

        module("UMFA", uses: ["UMFACore", "WebAuthn", "Keystore", "HTTPTransport", "Cryptography", "Support"]),
        module("UMFACore", uses: ["WebAuthn", "Keystore", "HTTPTransport", "Support"]),
        module("WebAuthn", uses: ["Keystore", "HTTPTransport", "Cryptography", "Support"]),
        module("SealedToken", uses: ["HTTPTransport", "Cryptography", "Support"]),
        module("UAF", uses: ["Keystore", "HTTPTransport", "Cryptography", "Support"]),
        module("TiqrClient", uses: ["TiqrProtocol", "Keystore", "HTTPTransport", "OCRA", "Cryptography", "Support"]),

        module("TiqrProtocol", uses: ["OCRA", "Support"]),
        module("Keystore", uses: ["Cryptography", "Support", "CSQLite", "CKeyutils"]),
        module("HTTPTransport", uses: ["Cryptography", "Support", "CCurl", "CPublicSuffix"]),
        module("QRReader", uses: ["Support", "CZBar", "CPNG", "CJPEG", "CWebP", "CGIF", "CSeccomp"]),
        module("Desktop", uses: ["Support"]),
        module("QRWriter", uses: ["Support", "CQREncode", "CZlib"]),

        module("OCRA", uses: ["Cryptography", "Support"]),

        module("Cryptography", uses: ["Support", "COpenSSL", "CSodium", "CLinux"]),
        module("Support", uses: ["CLinux"]),

        system("CCurl", apt: "libcurl4-openssl-dev"),
        system("CCurses", apt: "libncurses-dev"),
        system("CGIF", apt: "libgif-dev"),
        system("CSeccomp", apt: "libseccomp-dev"),
        system("CWebP", apt: "libwebp-dev"),
        system("CJPEG", apt: "libjpeg-dev"),
        system("CPublicSuffix", apt: "libpsl-dev"),
        system("CPNG", apt: "libpng-dev"),
        system("CZBar", apt: "libzbar-dev"),
        system("CKeyutils", apt: "libkeyutils-dev"),
        system("CLinux", apt: "libc6-dev"),
        system("CMicroHTTPD", apt: "libmicrohttpd-dev"),
        system("COpenSSL", apt: "libssl-dev"),
        system("CQREncode", apt: "libqrencode-dev"),
        system("CSQLite", apt: "libsqlite3-dev"),
        system("CSodium", apt: "libsodium-dev"),
        system("CZlib", apt: "zlib1g-dev"),
    ]
)
