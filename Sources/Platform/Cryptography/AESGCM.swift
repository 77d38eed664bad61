import COpenSSL
import Encodings
import Failures

/// AES-256-GCM with a 16-byte tag.
package struct AESGCM: Sendable {
    package static let nonceLength: Int = 12
    package static let tagLength: Int = 16

    /// Fetched once: OpenSSL 3 would otherwise look the algorithm up again for every record.
    nonisolated(unsafe) private static let cipher: OpaquePointer? = EVP_CIPHER_fetch(nil, "AES-256-GCM", nil)

    private let key: SecretBytes

    package init(key: SecretBytes) throws {
        guard key.count == 32 else { throw Fault("an AES-256 key has 32 bytes") }
        self.key = key
    }

    /// A random nonce, the ciphertext and the tag.
    package func seal(_ plaintext: UnsafeRawBufferPointer, boundTo context: Bytes) throws -> Bytes {
        let nonce = Random.bytes(Self.nonceLength)
        return try nonce + seal(plaintext, nonce: nonce, boundTo: context)
    }

    /// The ciphertext and the tag.
    package func seal(_ plaintext: UnsafeRawBufferPointer, nonce: Bytes, boundTo context: Bytes) throws -> Bytes {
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
