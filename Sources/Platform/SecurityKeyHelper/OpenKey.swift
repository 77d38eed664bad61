import CFIDO2
import Cryptography
import DeviceMessages
import Encodings
import Glibc
import Product

/// A security key, opened through libfido2.
final class OpenKey {
    /// Credentials are bound to this, so a change would lose every slot. No web site can have the name.
    private static let relyingParty: String = "tiqr-client.invalid"
    /// For an exchange that needs no touch.
    private static let replySeconds: Int = 3
    private static let mostKeys: Int = 16
    private static let hashSize: Int = 32

    private let device: OpaquePointer

    init(path: String) throws {
        device = try allocated(fido_dev_new())
        // libfido2 has one code for every reason that a path does not open.
        if HelperProcess.isForbidden(path) { throw Refusal(.noPermission, text: path) }
        try setTimeout(seconds: Self.replySeconds)
        let code = fido_dev_open(device, path)
        if code == FIDO_ERR_INTERNAL { throw Refusal(.noDevice) }
        try check(code)
    }

    deinit {
        // This fails only for a key that never opened.
        _ = fido_dev_close(device)
        Self.release(device, with: fido_dev_free)
    }

    static func startLibrary() { fido_init(FIDO_DISABLE_U2F_FALLBACK) }

    static func pluggedInPaths() throws -> [String] {
        let list = try allocated(fido_dev_info_new(mostKeys))
        defer { release(list) { fido_dev_info_free($0, mostKeys) } }
        var count = 0
        try check(fido_dev_info_manifest(list, mostKeys, &count))
        return (0..<count).compactMap { fido_dev_info_ptr(list, $0).flatMap(fido_dev_info_path) }
            .map { String(cString: $0) }
    }

    var hasPIN: Bool { fido_dev_has_pin(device) }

    var attemptsLeft: Int? {
        var count: Int32 = 0
        return hasPIN && fido_dev_get_retry_count(device, &count) == FIDO_OK && count >= 0 ? Int(count) : nil
    }

    func hasHMACSecret() throws -> Bool {
        guard fido_dev_is_fido2(device) else { return false }
        let info = try allocated(fido_cbor_info_new())
        defer { Self.release(info, with: fido_cbor_info_free) }
        try check(fido_dev_get_cbor_info(device, info))
        return UnsafeBufferPointer(
            start: fido_cbor_info_extensions_ptr(info), count: fido_cbor_info_extensions_len(info)
        ).contains { $0.map { String(cString: $0) } == "hmac-secret" }
    }

    /// Asks for an assertion without the user's presence, which takes no touch and no PIN.
    func confirmHolding(_ credential: Bytes) throws {
        try withAssertion(for: credential) { assertion in
            try check(fido_assert_set_up(assertion, FIDO_OPT_FALSE))
            let code = fido_dev_get_assert(device, assertion, nil)
            if code == FIDO_ERR_PIN_REQUIRED || code == FIDO_ERR_PIN_NOT_SET {
                throw Refusal(hasPIN ? .keyInsistsOnPIN : .otherDevice)
            }
            // A key that insists on a touch has recognised the credential by then.
            if code != FIDO_ERR_UP_REQUIRED { try check(code) }
        }
    }

    func makeCredential(pin: SecretBytes?) throws -> Bytes {
        let credential = try allocated(fido_cred_new())
        defer { Self.release(credential, with: fido_cred_free) }
        try check(fido_cred_set_type(credential, COSE_ES256))
        try check(fido_cred_set_clientdata_hash(credential, Random.bytes(Self.hashSize), Self.hashSize))
        try check(fido_cred_set_rp(credential, Self.relyingParty, Product.name))
        try check(fido_cred_set_user(credential, Random.bytes(Self.hashSize), Self.hashSize, Product.name, nil, nil))
        try check(fido_cred_set_extensions(credential, FIDO_EXT_HMAC_SECRET))
        try awaitTouch(pin: pin) { fido_dev_make_cred(device, credential, $0) }
        return Bytes(UnsafeBufferPointer(start: fido_cred_id_ptr(credential), count: fido_cred_id_len(credential)))
    }

    func secret(credential: Bytes, salt: Bytes, pin: SecretBytes?) throws -> SecretBytes {
        try withAssertion(for: credential) { assertion in
            try check(fido_assert_set_extensions(assertion, FIDO_EXT_HMAC_SECRET))
            try check(fido_assert_set_hmac_salt(assertion, salt, salt.count))
            try awaitTouch(pin: pin) { fido_dev_get_assert(device, assertion, $0) }
            guard let secret = fido_assert_hmac_secret_ptr(assertion, 0),
                fido_assert_hmac_secret_len(assertion, 0) == Self.hashSize
            else { throw Refusal(.noHMACSecret) }
            return try SecretBytes(copying: UnsafeRawBufferPointer(start: secret, count: Self.hashSize))
        }
    }

    /// No signature is checked, so the challenge is arbitrary. Freeing the assertion wipes its secret.
    private func withAssertion<Result>(for credential: Bytes, _ body: (OpaquePointer) throws -> Result) throws -> Result
    {
        let assertion = try allocated(fido_assert_new())
        defer { Self.release(assertion, with: fido_assert_free) }
        try check(fido_assert_set_clientdata_hash(assertion, Random.bytes(Self.hashSize), Self.hashSize))
        try check(fido_assert_set_rp(assertion, Self.relyingParty))
        try check(fido_assert_allow_cred(assertion, credential, credential.count))
        return try body(assertion)
    }

    /// A wait that runs out or is interrupted is cancelled at the key, which would otherwise go on blinking.
    private func awaitTouch(pin: SecretBytes?, _ call: (UnsafePointer<CChar>?) -> Int32) throws {
        var maskWhileWaiting = try HelperProcess.holdStopSignals()
        HelperProcess.allowTimeToTidy()
        // Only USB keys take a mask. Others keep their wait, until the client kills this process or the time is up.
        _ = fido_dev_set_sigmask(device, &maskWhileWaiting)
        try setTimeout(seconds: SecurityKeyRequest.touchSeconds)
        let code = try Self.withCString(pin, call)
        try setTimeout(seconds: Self.replySeconds)
        switch code {
        case FIDO_ERR_RX:
            // Sending fails if the key was pulled out.
            try check(fido_dev_cancel(device))
            throw Refusal(.noTouch)
        case FIDO_ERR_PIN_INVALID: throw Refusal(.wrongPIN, number: attemptsLeft)
        case FIDO_ERR_PIN_REQUIRED where !hasPIN, FIDO_ERR_PIN_NOT_SET where !hasPIN: throw Refusal(.keyLacksPIN)
        default: try check(code)
        }
    }

    private func setTimeout(seconds: Int) throws { try check(fido_dev_set_timeout(device, Int32(seconds * 1000))) }

    private static func withCString(_ pin: SecretBytes?, _ body: (UnsafePointer<CChar>?) -> Int32) throws -> Int32 {
        guard let pin else { return body(nil) }
        return try Scratch().lend(count: pin.count + 1) { room in
            let text = room.initializeMemory(as: CChar.self, repeating: 0)
            pin.read { room.copyMemory(from: $0) }
            return body(text.baseAddress)
        }
    }

    private static func release(_ object: OpaquePointer, with free: (UnsafeMutablePointer<OpaquePointer?>?) -> Void) {
        var owned: OpaquePointer? = object
        free(&owned)
    }
}
