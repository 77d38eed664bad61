import CTSS
import Cryptography
import DeviceMessages
import Encodings

/// What a slot keeps: a marshalled `TPM2B_NAME`, `TPM2B_PUBLIC` and `TPM2B_PRIVATE`, then the index and name of
/// its counter if it has one, then the SHA-256 of all that.
///
/// The hash protects nothing. It keeps a damaged name from passing for another TPM's.
struct SealedObject {
    private static let checksumSize: Int = HashFunction.sha256.length

    var parentName: TPM2B_NAME = TPM2B_NAME()
    var publicPart: TPM2B_PUBLIC = TPM2B_PUBLIC()
    var privatePart: TPM2B_PRIVATE = TPM2B_PRIVATE()
    var counter: PINCounter?

    /// Whether it has a PIN that the TPM counts together with all others.
    var sharesLockout: Bool { publicPart.countsWrongAttempts }

    func encoded() throws -> Bytes {
        var room = Bytes(repeating: 0, count: MemoryLayout<Self>.size)
        var end = 0
        var parts = self
        try TSSError.check(Tss2_MU_TPM2B_NAME_Marshal(&parts.parentName, &room, room.count, &end))
        try TSSError.check(Tss2_MU_TPM2B_PUBLIC_Marshal(&parts.publicPart, &room, room.count, &end))
        try TSSError.check(Tss2_MU_TPM2B_PRIVATE_Marshal(&parts.privatePart, &room, room.count, &end))
        if var counter {
            try TSSError.check(Tss2_MU_UINT32_Marshal(counter.index, &room, room.count, &end))
            try TSSError.check(Tss2_MU_TPM2B_NAME_Marshal(&counter.name, &room, room.count, &end))
        }
        let body = Bytes(room.prefix(end))
        return try body + HashFunction.sha256.hash(body)
    }
}

extension SealedObject {
    init(decoding blob: Bytes) throws {
        self.init()
        let body = Bytes(blob.dropLast(Self.checksumSize))
        var end = 0
        guard try HashFunction.sha256.hash(body).elementsEqual(blob.suffix(Self.checksumSize)),
            Tss2_MU_TPM2B_NAME_Unmarshal(body, body.count, &end, &parentName) == TSS2_RC_SUCCESS,
            Tss2_MU_TPM2B_PUBLIC_Unmarshal(body, body.count, &end, &publicPart) == TSS2_RC_SUCCESS,
            Tss2_MU_TPM2B_PRIVATE_Unmarshal(body, body.count, &end, &privatePart) == TSS2_RC_SUCCESS,
            publicPart.publicArea.type == TPM2_ALG_KEYEDHASH
        else { throw Refusal(.damagedBlob) }
        guard end < body.count else { return }
        var counter = PINCounter()
        guard Tss2_MU_UINT32_Unmarshal(body, body.count, &end, &counter.index) == TSS2_RC_SUCCESS,
            Tss2_MU_TPM2B_NAME_Unmarshal(body, body.count, &end, &counter.name) == TSS2_RC_SUCCESS, end == body.count
        else { throw Refusal(.damagedBlob) }
        self.counter = counter
    }
}

extension TPM2B_NAME {
    var bytes: Bytes { withUnsafeBytes(of: name) { Bytes($0.prefix(Int(size))) } }
}
