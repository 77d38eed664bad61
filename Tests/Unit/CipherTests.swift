import Support
import Testing

@testable import Cryptography

/// A keystore moves between machines, so each library has to open what the other sealed.
@Suite struct CipherTests {
    @Test func bothLibrariesSealTheSameBytesAndRefuseAChange() throws {
        var random = SeededRandom(seed: 5)
        for length in Array(0..<300) + [4095, 4096, 70_001] {
            let key = try SecretBytes(random.bytes(count: 32))
            let ciphers = try [true, false].map { try AESGCM(key: key, prefersSodium: $0) }
            let (plain, nonce, context) = (
                random.bytes(count: length), random.bytes(count: 12), random.bytes(upTo: 150)
            )
            let sealed = try ciphers.map { cipher in
                try nonce + plain.withUnsafeBytes { try cipher.seal($0, nonce: nonce, boundTo: context) }
            }
            #expect(sealed[0] == sealed[1])
            var changed = sealed[0]
            changed[random.below(changed.count)] ^= 1 << random.below(8)
            for cipher in ciphers {
                #expect(try cipher.open(sealed[0], boundTo: context)?.read { Bytes($0) } == plain)
                #expect(try cipher.open(changed, boundTo: context) == nil)
                #expect(try cipher.open(sealed[0], boundTo: context + [0]) == nil)
                #expect(try cipher.open(Bytes(sealed[0].prefix(random.below(28))), boundTo: context) == nil)
            }
        }
    }
}
