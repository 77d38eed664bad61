import CTSS
import Cryptography
import DeviceMessages
import Encodings
import Failures
import Glibc

/// libtss2's enhanced system API. Every secret goes through a salted session that encrypts it on the bus.
final class Connection {
    struct Parent {
        fileprivate let handle: ESYS_TR
        let name: TPM2B_NAME
        /// Whether a wrong password for it counts towards the lockout.
        let countsWrongAttempts: Bool
    }

    struct Loaded {
        fileprivate let handle: ESYS_TR
        fileprivate let session: ESYS_TR
        let parent: Parent
    }

    static let noHandle: ESYS_TR = ESYS_TR(ESYS_TR_NONE)
    static let owner: ESYS_TR = ESYS_TR(ESYS_TR_RH_OWNER)
    static let emptyPassword: ESYS_TR = ESYS_TR(ESYS_TR_PASSWORD)

    /// Where the TCG's provisioning guidance puts the storage key that all programs share.
    private static let sharedParentHandle: TPM2_HANDLE = 0x8100_0001
    private static let devicePrefix: String = "device:"

    let context: OpaquePointer?
    private var transientHandles: [ESYS_TR] = []

    private init(context: OpaquePointer?) { self.context = context }

    /// Whatever `work` loads is flushed on every way out.
    static func with<Result>(tcti: String, _ work: (Connection) throws -> Result) throws -> Result {
        if tcti.startsWithBytes(devicePrefix) {
            // libtss2 reports a forbidden device just as it does a missing one.
            let path = String(lossy: tcti.utf8.dropFirst(devicePrefix.utf8.count))
            if HelperProcess.isForbidden(path) { throw Refusal(.noPermission, text: path) }
        }
        var transport: OpaquePointer?
        try TSSError.check(Tss2_TctiLdr_Initialize(tcti, &transport))
        defer { Tss2_TctiLdr_Finalize(&transport) }
        var context: OpaquePointer?
        try TSSError.check(Esys_Initialize(&context, transport, nil))
        defer { Esys_Finalize(&context) }
        let connection = Connection(context: context)
        return try connection.flushingAfterwards { try work(connection) }
    }

    /// A TPM has room for as few as three objects and three sessions.
    func flushingAfterwards<Result>(_ work: () throws -> Result) rethrows -> Result {
        let kept = transientHandles.count
        defer {
            // A failure means that the TPM is gone or has dropped the handle, and must not cost the result.
            while transientHandles.count > kept { _ = Esys_FlushContext(context, transientHandles.removeLast()) }
        }
        return try work()
    }

    func hasOwnerPassword() throws -> Bool { try property(tss_pt_permanent) & TPMA_PERMANENT_OWNERAUTHSET != 0 }

    func status() throws -> TPMStatus {
        let flags = try property(tss_pt_permanent)
        return try TPMStatus(
            attemptsLeft: max(0, Int(property(tss_pt_max_auth_fail)) - Int(property(tss_pt_lockout_counter))),
            isLockedOut: flags & TPMA_PERMANENT_INLOCKOUT != 0,
            recoverySeconds: Int(property(tss_pt_lockout_interval)),
            canLockoutBeReset: flags & TPMA_PERMANENT_LOCKOUTAUTHSET == 0)
    }

    /// Nil if there is none, or if something else is in its place.
    func persistentParent() throws -> Parent? {
        let none = Self.noHandle
        guard let handle = try existing(Self.sharedParentHandle) else { return nil }
        let key = try received { Esys_ReadPublic(context, handle, none, none, none, $0, nil, nil) }
        guard key.canBeParent else { return nil }
        return Parent(handle: handle, name: try name(of: handle), countsWrongAttempts: key.countsWrongAttempts)
    }

    /// The persistent key or the NV index at a place, if there is one.
    func existing(_ place: TPM2_HANDLE) throws -> ESYS_TR? {
        let none = Self.noHandle
        var handle = none
        let code = Esys_TR_FromTPMPublic(context, place, none, none, none, &handle)
        if TSSError(code: code).isUnknownHandle { return nil }
        try TSSError.check(code)
        return handle
    }

    /// The same key each time, until the TPM is cleared.
    func createPrimary() throws -> Parent {
        var sensitive = TPM2B_SENSITIVE_CREATE()
        var template = TPM2B_PUBLIC.storageKey
        var noPCRs = TPML_PCR_SELECTION()
        let handle = try transient {
            Esys_CreatePrimary(
                context, Self.owner, Self.emptyPassword, Self.noHandle, Self.noHandle, &sensitive,
                &template, nil, &noPCRs, $0, nil, nil, nil, nil)
        }
        return Parent(handle: handle, name: try name(of: handle), countsWrongAttempts: false)
    }

    func create(_ secret: SecretBytes, as template: TPM2B_PUBLIC, authorization: SecretBytes?, under parent: Parent)
        throws -> SealedObject
    {
        let session = try startSession(saltedBy: parent)
        var template = template
        var noPCRs = TPML_PCR_SELECTION()
        var privatePart: UnsafeMutablePointer<TPM2B_PRIVATE>?
        defer { Esys_Free(privatePart) }
        let publicPart = try withGuarded(TPM2B_SENSITIVE_CREATE()) { input in
            input.pointee.sensitive.data.size = try copy(secret, to: &input.pointee.sensitive.data.buffer)
            input.pointee.sensitive.userAuth.size = try copy(
                authorization, to: &input.pointee.sensitive.userAuth.buffer)
            return try received {
                Esys_Create(
                    context, parent.handle, session, Self.noHandle, Self.noHandle, input, &template, nil, &noPCRs,
                    &privatePart, $0, nil, nil, nil)
            }
        }
        guard let privatePart else { throw Fault("libtss2 gave no private part") }
        return SealedObject(parentName: parent.name, publicPart: publicPart, privatePart: privatePart.pointee)
    }

    func load(_ object: SealedObject, under parent: Parent) throws -> Loaded {
        let session = try startSession(saltedBy: parent)
        var parts = object
        let handle = try transient {
            Esys_Load(
                context, parent.handle, session, Self.noHandle, Self.noHandle, &parts.privatePart, &parts.publicPart, $0
            )
        }
        return Loaded(handle: handle, session: session, parent: parent)
    }

    func unseal(_ object: Loaded, authorization: SecretBytes?) throws -> SecretBytes {
        try setAuthorization(of: object.handle, to: authorization)
        return try unseal(object, in: object.session)
    }

    func unseal(_ object: Loaded, in session: ESYS_TR) throws -> SecretBytes {
        // This command has no parameter that the TPM could decrypt.
        try setAttributes(of: session, to: TPMA_SESSION_ENCRYPT)
        var output: UnsafeMutablePointer<TPM2B_SENSITIVE_DATA>?
        try TSSError.check(Esys_Unseal(context, object.handle, session, Self.noHandle, Self.noHandle, &output))
        guard let output else { throw Fault("libtss2 gave no unsealed data") }
        defer {
            explicit_bzero(output, MemoryLayout<TPM2B_SENSITIVE_DATA>.size)
            Esys_Free(output)
        }
        let count = Int(output.pointee.size)
        return try withUnsafeMutableBytes(of: &output.pointee.buffer) {
            try SecretBytes(copying: UnsafeRawBufferPointer(rebasing: $0.prefix(count)))
        }
    }

    func setAuthorization(of handle: ESYS_TR, to authorization: SecretBytes?) throws {
        try withGuarded(TPM2B_AUTH()) { input in
            input.pointee.size = try copy(authorization, to: &input.pointee.buffer)
            try TSSError.check(Esys_TR_SetAuth(context, handle, input))
        }
    }

    func startSession(
        _ type: TPM2_SE = TPM2_SE_HMAC, saltedBy parent: Parent,
        encrypting directions: TPMA_SESSION = TPMA_SESSION_DECRYPT | TPMA_SESSION_ENCRYPT
    ) throws -> ESYS_TR {
        let none = Self.noHandle
        var cipher = TPMT_SYM_DEF.sessionCipher
        let session = try transient {
            Esys_StartAuthSession(
                context, parent.handle, none, none, none, none, nil, type, &cipher, TPM2_ALG_SHA256, $0)
        }
        try setAttributes(of: session, to: directions)
        return session
    }

    private func setAttributes(of session: ESYS_TR, to attributes: TPMA_SESSION) throws {
        try TSSError.check(Esys_TRSess_SetAttributes(context, session, attributes | TPMA_SESSION_CONTINUESESSION, .max))
    }

    func name(of handle: ESYS_TR) throws -> TPM2B_NAME { try received { Esys_TR_GetName(context, handle, $0) } }

    private func property(_ tag: TPM2_PT) throws -> UInt32 {
        let none = Self.noHandle
        let found = try received {
            Esys_GetCapability(context, none, none, none, TPM2_CAP_TPM_PROPERTIES, tag, 1, nil, $0)
        }.data.tpmProperties
        guard found.count == 1, found.tpmProperty.0.property == tag else { throw Fault("the TPM lacks a property") }
        return found.tpmProperty.0.value
    }

    func transient(_ call: (UnsafeMutablePointer<ESYS_TR>) -> TSS2_RC) throws -> ESYS_TR {
        var handle = Self.noHandle
        try TSSError.check(call(&handle))
        transientHandles.append(handle)
        return handle
    }
}
