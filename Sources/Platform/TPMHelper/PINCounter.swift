import CTSS
import Cryptography
import DeviceMessages
import Encodings

/// A slot's own count of wrong PINs: an NV index of the type PIN_FAIL, whose authorization value comes from the PIN.
///
/// It is written once, with the signature of a key that is then dropped. The TPM's owner can delete it and define it
/// again, but cannot write it, and an unwritten index has another name than the one that the slot is sealed to.
struct PINCounter {
    /// The count and then the limit, in four bytes each.
    static let size: UInt16 = 8
    /// The handles that the TCG leaves to the TPM's owner.
    fileprivate static let indices: ClosedRange<TPM2_HANDLE> = 0x0180_0000...0x01BF_FFFF

    var index: TPM2_HANDLE = 0
    var name: TPM2B_NAME = TPM2B_NAME()
}

extension Connection {
    /// Leaves no index behind if it fails.
    func createCounter(authorization: SecretBytes, saltedBy parent: Parent) throws -> PINCounter {
        try flushingAfterwards {
            let writing = try startWritePolicy(saltedBy: parent)
            let (index, handle) = try defineIndex(
                writePolicy: digest(of: writing), authorization: authorization, saltedBy: parent)
            do {
                var contents = TPM2B_MAX_NV_BUFFER()
                contents.size = try copy(
                    SecretBytes(UInt32(0).bigEndianBytes + UInt32(TPMRequest.mostWrongPINs).bigEndianBytes),
                    to: &contents.buffer)
                try TSSError.check(
                    Esys_NV_Write(context, handle, handle, writing, Self.noHandle, Self.noHandle, &contents, 0))
                return PINCounter(index: index, name: try name(of: handle))
            } catch {
                try? undefine(handle)
                throw error
            }
        }
    }

    /// Another index that has taken its place is left alone.
    func delete(_ counter: PINCounter) throws { try find(counter).map(undefine) }

    /// Nil if the index is gone, or is not the one that was made for the slot.
    func find(_ counter: PINCounter) throws -> ESYS_TR? {
        guard let handle = try existing(counter.index) else { return nil }
        return try name(of: handle).bytes == counter.name.bytes ? handle : nil
    }

    /// Nil if an owner password keeps the count from being read.
    func attemptsLeft(at counter: ESYS_TR) throws -> Int? {
        guard try !hasOwnerPassword() else { return nil }
        let contents = try received {
            Esys_NV_Read(
                context, Self.owner, counter, Self.emptyPassword, Self.noHandle, Self.noHandle, PINCounter.size, 0, $0)
        }
        return withUnsafeBytes(of: contents.buffer) { bytes in
            guard let count = bytes.bigEndian(UInt32.self), let limit = bytes.dropFirst(4).bigEndian(UInt32.self)
            else { return nil }
            return max(0, Int(limit) - Int(count))
        }
    }

    /// A policy session that has shown the PIN to the counter. A wrong PIN is counted, and a right one clears the count.
    func startPINPolicy(at counter: ESYS_TR, authorization: SecretBytes, saltedBy parent: Parent) throws -> ESYS_TR {
        let policy = try startSession(TPM2_SE_POLICY, saltedBy: parent, encrypting: 0)
        try flushingAfterwards {
            let session = try startSession(saltedBy: parent, encrypting: 0)
            try setAuthorization(of: counter, to: authorization)
            var nonce = try received { Esys_TRSess_GetNonceTPM(context, policy, $0) }
            try TSSError.check(
                Esys_PolicySecret(
                    context, counter, policy, session, Self.noHandle, Self.noHandle, &nonce, nil, nil, 0, nil, nil))
        }
        return policy
    }

    func digest(of policy: ESYS_TR) throws -> TPM2B_DIGEST {
        try received { Esys_PolicyGetDigest(context, policy, Self.noHandle, Self.noHandle, Self.noHandle, $0) }
    }

    /// The only session that will ever satisfy its policy: the signature covers the session's nonce.
    private func startWritePolicy(saltedBy parent: Parent) throws -> ESYS_TR {
        let none = Self.noHandle
        let policy = try startSession(TPM2_SE_POLICY, saltedBy: parent, encrypting: 0)
        let key = try ThrowawayKey()
        var publicPart = key.publicPart
        let verifier = try transient {
            Esys_LoadExternal(context, none, none, none, nil, &publicPart, ESYS_TR(ESYS_TR_RH_NULL), $0)
        }
        var nonce = try received { Esys_TRSess_GetNonceTPM(context, policy, $0) }
        let noExpiry = UInt32(0).bigEndianBytes
        var signature = try key.sign(withUnsafeBytes(of: nonce.buffer) { Bytes($0.prefix(Int(nonce.size))) } + noExpiry)
        try TSSError.check(
            Esys_PolicySigned(context, verifier, policy, none, none, none, &nonce, nil, nil, 0, &signature, nil, nil))
        try TSSError.check(Esys_PolicyCommandCode(context, policy, none, none, none, TPM2_CC_NV_Write))
        try TSSError.check(Esys_PolicyNvWritten(context, policy, none, none, none, TPMI_YES_NO(TPM2_NO)))
        return policy
    }

    private func defineIndex(writePolicy: TPM2B_DIGEST, authorization: SecretBytes, saltedBy parent: Parent) throws
        -> (index: TPM2_HANDLE, handle: ESYS_TR)
    {
        let session = try startSession(saltedBy: parent, encrypting: TPMA_SESSION_DECRYPT)
        var index = TPM2_HANDLE.random(in: PINCounter.indices)
        while try existing(index) != nil { index = .random(in: PINCounter.indices) }
        var template = TPM2B_NV_PUBLIC.pinCounter(at: index, writePolicy: writePolicy)
        var handle = Self.noHandle
        try withGuarded(TPM2B_AUTH()) { input in
            input.pointee.size = try copy(authorization, to: &input.pointee.buffer)
            do throws(TSSError) {
                try TSSError.check(
                    Esys_NV_DefineSpace(
                        context, Self.owner, session, Self.noHandle, Self.noHandle, input, &template, &handle))
            } catch {
                // It lacks this type of index, has no room, or has an owner password.
                throw error.isLastingRefusal ? Refusal(.noCounter) : error
            }
        }
        return (index, handle)
    }

    private func undefine(_ handle: ESYS_TR) throws {
        try TSSError.check(
            Esys_NV_UndefineSpace(context, Self.owner, handle, Self.emptyPassword, Self.noHandle, Self.noHandle))
    }
}
