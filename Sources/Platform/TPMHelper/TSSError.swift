import CTSS

/// A return code of libtss2, or of the TPM through it.
struct TSSError: Error {
    let code: TSS2_RC

    static func check(_ code: TSS2_RC) throws(TSSError) {
        guard code == TSS2_RC_SUCCESS else { throw TSSError(code: code) }
    }

    var isUnreachable: Bool { code == tss_rc_io_error }
    var isLockout: Bool { code == tss_rc_lockout }
    var isCounterAtLimit: Bool { code == tss_rc_auth_unavailable }
    /// The TPM itself said no, and not merely "not now".
    var isLastingRefusal: Bool {
        argumentFault != nil || (code & tss_rc_layer_mask == 0 && code & TPM2_RC_WARN != TPM2_RC_WARN)
    }
    var isUnknownHandle: Bool { argumentFault == tss_rc_handle }
    var isWrongAuthorization: Bool { argumentFault == tss_rc_auth_fail || argumentFault == tss_rc_bad_auth }
    var blamesParameter: Bool { argumentFault != nil && code & TPM2_RC_P != 0 }

    var words: String { Tss2_RC_Decode(code).map { String(cString: $0) } ?? String(code, radix: 16) }

    /// A code of format one, without the number of the handle, session or parameter that it blames.
    private var argumentFault: TSS2_RC? {
        code & tss_rc_layer_mask == 0 && code & TPM2_RC_FMT1 != 0 ? code & ~tss_rc_number_mask : nil
    }
}
