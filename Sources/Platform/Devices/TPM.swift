import Cryptography
import DeviceMessages
import Encodings
import POSIX

/// This machine's TPM, reached through `tiqr-tpm`. Its calls throw `DeviceError` or `Cancelled`.
package struct TPM: Sendable {
    package typealias Status = TPMStatus

    package static let mostWrongPINs: Int = TPMRequest.mostWrongPINs

    /// Named outright, since libtss2's own search goes on to simulators on the network.
    private static let defaultTCTI: String = "device:/dev/tpmrm0"
    /// A slow chip takes a second or more for each of several commands.
    private static let deadlineSeconds: Int = 15
    private static let blobSizeLimit: Int = 4 << 10

    /// How libtss2 reaches it. This never comes from a keystore: a `cmd:` string runs a program.
    package let tcti: String

    package init() { tcti = Environment.value("TIQR_TPM") ?? Self.defaultTCTI }

    package func status(cancellation: Cancellation?) throws -> Status { try ask(.status, cancellation) }

    /// A blob that only this TPM opens. The secret has 1 to 128 bytes, and the authorization 1 to 32.
    package func seal(_ secret: SecretBytes, authorization: SecretBytes?, cancellation: Cancellation?) throws -> Bytes {
        try ask(.seal(secret: secret, authorization: authorization), cancellation)
    }

    /// As `seal`, but wrong PINs go to a counter of the blob's own, which takes room in the TPM until `release`.
    ///
    /// It cannot be cancelled, since the counter could not be found again without the reply.
    package func sealWithCounter(_ secret: SecretBytes, authorization: SecretBytes) throws -> Bytes {
        try ask(.sealWithCounter(secret: secret, authorization: authorization), nil)
    }

    /// Deletes the blob's counter if this TPM holds it. The blob never opens again.
    package func release(_ blob: Bytes) throws { let _: Bool = try ask(.release(blob: bounded(blob)), nil) }

    /// Makes one and deletes it: a TPM does not tell which types of index it has, nor whether one would fit.
    package func canMakeCounter() throws -> Bool {
        do { try release(sealWithCounter(.random(count: 32), authorization: .random(count: 32))) } catch DeviceError
            .noCounter
        {
            return false
        }
        return true
    }

    /// Throws what `unseal` would throw even for the right PIN, and spends no attempt. Returns whether it needs one.
    @discardableResult package func check(_ blob: Bytes, cancellation: Cancellation?) throws -> Bool {
        try ask(.check(blob: bounded(blob)), cancellation)
    }

    package func unseal(_ blob: Bytes, authorization: SecretBytes?, cancellation: Cancellation?) throws -> SecretBytes {
        try ask(.unseal(blob: bounded(blob), authorization: authorization), cancellation)
    }

    private func bounded(_ blob: Bytes) throws -> Bytes {
        guard blob.count <= Self.blobSizeLimit else { throw DeviceError.damagedBlob(.tpm) }
        return blob
    }

    private func ask<Answer: MessagePart>(_ request: TPMRequest, _ cancellation: Cancellation?) throws -> Answer {
        try Device.tpm.ask(Message(tcti, request), seconds: Self.deadlineSeconds, cancellation)
    }
}
