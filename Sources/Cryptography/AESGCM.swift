import COpenSSL
import CSodium
import Support

/// AES-256-GCM with a 16-byte tag.
///
/// libsodium does the work where it can, since OpenSSL first builds a table of all its ciphers, which is a twentieth of a
/// login. libsodium needs the processor's AES instructions and a nonce of the usual length.
package struct AESGCM: Sendable {
    package static let nonceLength: Int = 12
    package static let tagLength: Int = 16

    /// Fetched once: OpenSSL 3 would otherwise look the algorithm up again for every record.
    nonisolated(unsafe) private static let cipher: OpaquePointer? = EVP_CIPHER_fetch(nil, "AES-256-GCM", nil)

    private let key: SecretBytes
    private let usesSodium: Bool

    package init(key: SecretBytes) throws { try self.init(key: key, prefersSodium: true) }

    init(key: SecretBytes, prefersSodium: Bool) throws {
        guard key.count == 32 else { throw Failure.fault("an AES-256 key has 32 bytes") }
        self.key = key
        usesSodium = prefersSodium && crypto_aead_aes256gcm_is_available() == 1
    }

    /// A random nonce, the ciphertext and the tag.
    package func seal(_ plaintext: UnsafeRawBufferPointer, boundTo context: Bytes) throws -> Bytes {
        let nonce = Random.bytes(Self.nonceLength)
        return try nonce + seal(plaintext, nonce: nonce, boundTo: context)
    }

    /// The ciphertext and the tag.
    package func seal(_ plaintext: UnsafeRawBufferPointer, nonce: Bytes, boundTo context: Bytes) throws -> Bytes {
        if usesSodium, nonce.count == Self.nonceLength {
            var sealed = Bytes(repeating: 0, count: plaintext.count + Self.tagLength)
            let isSealed = key.read { key in
                guard let key = key.start else { return false }
                return crypto_aead_aes256gcm_encrypt(
                    &sealed, nil, plaintext.start, UInt64(plaintext.count), context, UInt64(context.count), nil, nonce,
                    key) == 0
            }
            guard isSealed else { throw Failure.fault("libsodium could not encrypt") }
            return sealed
        }
        var sealed = Bytes(repeating: 0, count: plaintext.count)
        var tag = Bytes(repeating: 0, count: Self.tagLength)
        try withCipher(encrypting: true, nonce: nonce, context: context) { cipher in
            var written: Int32 = 0
            try OpenSSL.check(
                EVP_CipherUpdate(cipher, &sealed, &written, plaintext.start, OpenSSL.length(plaintext.count)))
            try OpenSSL.check(EVP_CipherFinal_ex(cipher, &tag, &written))
            try OpenSSL.check(EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, Int32(Self.tagLength), &tag))
        }
        return sealed + tag
    }

    /// Opens what `seal(_:boundTo:)` made. Nil if the key, the context or any byte differs.
    package func open(_ sealed: Bytes, boundTo context: Bytes) throws -> SecretBytes? {
        try Scratch().lend(count: sealed.count) { room in
            try open(sealed, boundTo: context, into: room).map { try SecretBytes(copying: $0) }
        }
    }

    /// The same, into the caller's memory, which is at least as long as `sealed`.
    package func open(
        _ sealed: Bytes, boundTo context: Bytes, into room: UnsafeMutableRawBufferPointer
    ) throws -> UnsafeRawBufferPointer? {
        let nonce = Bytes(sealed.prefix(Self.nonceLength))
        return try open(sealed.dropFirst(Self.nonceLength), nonce: nonce, boundTo: context, into: room)
    }

    package func open(
        _ sealed: ArraySlice<UInt8>, nonce: Bytes, boundTo context: Bytes, into room: UnsafeMutableRawBufferPointer
    ) throws -> UnsafeRawBufferPointer? {
        let count = sealed.count - Self.tagLength
        guard count >= 0, count <= room.count else { return nil }
        if usesSodium, nonce.count == Self.nonceLength {
            let isWhole = key.read { key in
                sealed.withUnsafeBytes { sealed in
                    guard let key = key.start, let start = sealed.start else { return false }
                    return crypto_aead_aes256gcm_decrypt(
                        room.start, nil, nil, start, UInt64(sealed.count), context, UInt64(context.count), nonce, key)
                        == 0
                }
            }
            return isWhole ? .init(rebasing: room[..<count]) : nil
        }
        var tag = Bytes(sealed.suffix(Self.tagLength))
        return try withCipher(encrypting: false, nonce: nonce, context: context) { cipher in
            var written: Int32 = 0
            try sealed.withUnsafeBytes {
                try OpenSSL.check(EVP_CipherUpdate(cipher, room.start, &written, $0.start, OpenSSL.length(count)))
            }
            try OpenSSL.check(EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, Int32(Self.tagLength), &tag))
            return EVP_CipherFinal_ex(cipher, &tag, &written) > 0 ? .init(rebasing: room[..<count]) : nil
        }
    }

    private func withCipher<Result>(
        encrypting: Bool, nonce: Bytes, context: Bytes, _ body: (OpaquePointer) throws -> Result
    ) throws -> Result {
        let cipher = try OpenSSL.require(EVP_CIPHER_CTX_new())
        defer { EVP_CIPHER_CTX_free(cipher) }
        try OpenSSL.check(EVP_CipherInit_ex(cipher, OpenSSL.require(Self.cipher), nil, nil, nil, encrypting ? 1 : 0))
        if nonce.count != Self.nonceLength {
            try OpenSSL.check(EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_IVLEN, OpenSSL.length(nonce.count), nil))
        }
        try key.read { try OpenSSL.check(EVP_CipherInit_ex(cipher, nil, nil, $0.start, nonce, -1)) }
        var written: Int32 = 0
        try OpenSSL.check(EVP_CipherUpdate(cipher, nil, &written, context, OpenSSL.length(context.count)))
        return try body(cipher)
    }
}
