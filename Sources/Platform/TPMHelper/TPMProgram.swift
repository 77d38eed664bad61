import DeviceMessages

/// The `tiqr-tpm` program: a TCTI string and a `TPMRequest` on stdin, the reply on stdout.
package enum TPMProgram {
    package static func main() -> Never {
        HelperProcess.serve { message in
            let tcti: String = try message.take()
            let request: TPMRequest = try message.take()
            // Without a resource manager, what a killed process had loaded fills the TPM until it restarts.
            HelperProcess.allowTimeToTidy()
            do {
                return try Connection.with(tcti: tcti) { try answer(request, Sealer(tpm: $0)) }
            } catch let error as TSSError {
                throw error.isUnreachable ? Refusal(.noDevice) : Refusal(.library, text: error.words)
            }
        }
    }

    private static func answer(_ request: TPMRequest, _ sealer: Sealer) throws -> any MessagePart {
        switch request {
        case .status: try sealer.tpm.status()
        case .seal(let secret, let authorization): try sealer.seal(secret, authorization: authorization).encoded()
        case .sealWithCounter(let secret, let authorization):
            try sealer.sealWithCounter(secret, authorization: authorization).encoded()
        case .release(let blob): try sealer.release(SealedObject(decoding: blob))
        case .check(let blob): try sealer.check(SealedObject(decoding: blob))
        case .unseal(let blob, let authorization):
            try sealer.unseal(SealedObject(decoding: blob), authorization: authorization)
        }
    }
}
