package enum Product {
    package static let name: String = "tiqr-client"
    package static let version: String = "0.2.0"
}

/// Sizes past which outside input is refused.
package enum Limits {
    package static let linkBytes: Int = 8 << 10
    package static let sourceBytes: Int = 64 << 20
    package static let picturePixels: Int = 120_000_000
    package static let messageBytes: Int = 1 << 20
    package static let redirects: Int = 5
}
