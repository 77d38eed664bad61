import COpenSSL
import CTSS
import Cryptography
import Encodings

/// A P-256 key that exists only in this process, and signs in the TPM's form.
struct ThrowawayKey {
    let publicPart: TPM2B_PUBLIC
    private let key: CurvePrivateKey

    init() throws {
        let (key, point) = try CurvePrivateKey.generate(on: .p256)
        self.key = key
        publicPart = .verifyingKey(point: point)
    }

    func sign(_ message: Bytes) throws -> TPMT_SIGNATURE {
        let parsed = try key.sign(message).withUnsafeBufferPointer { der in
            var start = der.baseAddress
            return try OpenSSL.require(d2i_ECDSA_SIG(nil, &start, der.count))
        }
        defer { ECDSA_SIG_free(parsed) }
        var signature = TPMT_SIGNATURE()
        signature.sigAlg = TPM2_ALG_ECDSA
        signature.signature.ecdsa = try TPMS_SIGNATURE_ECDSA(
            hash: TPM2_ALG_SHA256, signatureR: Self.parameter(ECDSA_SIG_get0_r(parsed)),
            signatureS: Self.parameter(ECDSA_SIG_get0_s(parsed)))
        return signature
    }

    private static func parameter(_ number: OpaquePointer?) throws -> TPM2B_ECC_PARAMETER {
        let size = Int32(Curve.p256.size)
        var bytes = Bytes(repeating: 0, count: Curve.p256.size)
        try OpenSSL.check(BN_bn2binpad(number, &bytes, size) == size ? 1 : 0)
        return TPM2B_ECC_PARAMETER(bytes)
    }
}
