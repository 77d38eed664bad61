import CTSS
import Encodings

extension TPM2B_PUBLIC {
    /// The TCG's P-256 storage key. The TPM derives the key from this, so any change would lose every slot.
    static var storageKey: TPM2B_PUBLIC {
        var key = TPM2B_PUBLIC()
        key.publicArea.type = TPM2_ALG_ECC
        key.publicArea.nameAlg = TPM2_ALG_SHA256
        key.publicArea.objectAttributes = parentAttributes | TPMA_OBJECT_SENSITIVEDATAORIGIN | TPMA_OBJECT_NODA
        key.publicArea.parameters.eccDetail.symmetric.algorithm = TPM2_ALG_AES
        key.publicArea.parameters.eccDetail.symmetric.keyBits.aes = 128
        key.publicArea.parameters.eccDetail.symmetric.mode.aes = TPM2_ALG_CFB
        key.publicArea.parameters.eccDetail.scheme.scheme = TPM2_ALG_NULL
        key.publicArea.parameters.eccDetail.curveID = TPM2_ECC_NIST_P256
        key.publicArea.parameters.eccDetail.kdf.scheme = TPM2_ALG_NULL
        return key
    }

    /// It is bound to no PCRs, which a firmware update would change. Without a PIN it opens during a lockout too.
    static func sealedData(hasPIN: Bool) -> TPM2B_PUBLIC {
        var data = TPM2B_PUBLIC()
        data.publicArea.type = TPM2_ALG_KEYEDHASH
        data.publicArea.nameAlg = TPM2_ALG_SHA256
        data.publicArea.objectAttributes = boundAttributes | (hasPIN ? 0 : TPMA_OBJECT_NODA)
        data.publicArea.parameters.keyedHashDetail.scheme.scheme = TPM2_ALG_NULL
        return data
    }

    /// No password opens it, only the policy.
    static func sealedData(policy: TPM2B_DIGEST) -> TPM2B_PUBLIC {
        var data = sealedData(hasPIN: false)
        data.publicArea.objectAttributes &= ~TPMA_OBJECT_USERWITHAUTH
        data.publicArea.authPolicy = policy
        return data
    }

    /// - Parameter point: An uncompressed point of P-256.
    static func verifyingKey(point: Bytes) -> TPM2B_PUBLIC {
        var key = TPM2B_PUBLIC()
        key.publicArea.type = TPM2_ALG_ECC
        key.publicArea.nameAlg = TPM2_ALG_SHA256
        key.publicArea.objectAttributes = TPMA_OBJECT_SIGN_ENCRYPT
        key.publicArea.parameters.eccDetail.symmetric.algorithm = TPM2_ALG_NULL
        key.publicArea.parameters.eccDetail.scheme.scheme = TPM2_ALG_NULL
        key.publicArea.parameters.eccDetail.curveID = TPM2_ECC_NIST_P256
        key.publicArea.parameters.eccDetail.kdf.scheme = TPM2_ALG_NULL
        key.publicArea.unique.ecc.x = TPM2B_ECC_PARAMETER(Bytes(point.dropFirst().prefix(point.count / 2)))
        key.publicArea.unique.ecc.y = TPM2B_ECC_PARAMETER(Bytes(point.suffix(point.count / 2)))
        return key
    }

    var canBeParent: Bool { publicArea.objectAttributes & Self.parentAttributes == Self.parentAttributes }

    var countsWrongAttempts: Bool { publicArea.objectAttributes & TPMA_OBJECT_NODA == 0 }

    private static var boundAttributes: TPMA_OBJECT {
        TPMA_OBJECT_FIXEDTPM | TPMA_OBJECT_FIXEDPARENT | TPMA_OBJECT_USERWITHAUTH
    }

    private static var parentAttributes: TPMA_OBJECT { boundAttributes | TPMA_OBJECT_RESTRICTED | TPMA_OBJECT_DECRYPT }
}

extension TPM2B_ECC_PARAMETER {
    init(_ number: Bytes) {
        self.init()
        size = UInt16(number.count)
        withUnsafeMutableBytes(of: &buffer) { $0.copyBytes(from: number) }
    }
}

extension TPM2B_NV_PUBLIC {
    /// A count of wrong PINs and its limit, which the owner may read and only the policy may write.
    static func pinCounter(at index: TPM2_HANDLE, writePolicy: TPM2B_DIGEST) -> TPM2B_NV_PUBLIC {
        var counter = TPM2B_NV_PUBLIC()
        counter.nvPublic.nvIndex = index
        counter.nvPublic.nameAlg = TPM2_ALG_SHA256
        counter.nvPublic.attributes =
            tss_nv_pin_fail | TPMA_NV_POLICYWRITE | TPMA_NV_AUTHREAD | TPMA_NV_OWNERREAD | TPMA_NV_NO_DA
        counter.nvPublic.authPolicy = writePolicy
        counter.nvPublic.dataSize = PINCounter.size
        return counter
    }
}

extension TPMT_SYM_DEF {
    static var sessionCipher: TPMT_SYM_DEF {
        TPMT_SYM_DEF(
            algorithm: TPM2_ALG_AES, keyBits: TPMU_SYM_KEY_BITS(aes: 128), mode: TPMU_SYM_MODE(aes: TPM2_ALG_CFB))
    }
}
