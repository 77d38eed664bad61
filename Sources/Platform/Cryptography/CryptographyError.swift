import Failures

package enum CryptographyError: CodedError {
    case noMemoryForKey
    case noMemoryForDerivation(mebibytes: Int)
    /// With valid arguments, its calls fail only on a broken installation.
    case openSSL(operation: String, reason: String?)

    package var code: FailureCode { .internal }
}
