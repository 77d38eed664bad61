import Cryptography
import Encodings
import JSONCoding
import TestSupport
import Testing

@testable import TiqrClient

@Suite struct PINMaskTests {
    private func apply(_ mask: PINMask, to bytes: Bytes, pin: String) throws -> Bytes {
        try mask.apply(to: SecretBytes(bytes), pin: secret(pin)).bytes
    }

    @Test func aWrongPINGivesAnotherSecretAndNoError() throws {
        let mask = PINMask()
        let masked = try apply(mask, to: countingKey, pin: "1234")
        #expect(masked != countingKey)
        #expect(try apply(mask, to: masked, pin: "1234") == countingKey)
        let guessed = try apply(mask, to: masked, pin: "1235")
        #expect(guessed != countingKey && guessed.count == countingKey.count)
    }

    @Test func aMaskOfTheFirstReleaseCountsSpaceAroundThePIN() throws {
        let mask = try PINMask(
            decodingJSON: #"{"salt":"\#(Random.hex(bytes: 16))","memoryKiB":65536,"passes":3}"#.bytes)
        #expect(try apply(mask, to: countingKey, pin: "1234 ") != apply(mask, to: countingKey, pin: "1234"))
    }

    @Test func everyMaskHasItsOwnSalt() throws {
        #expect(try apply(PINMask(), to: countingKey, pin: "1") != apply(PINMask(), to: countingKey, pin: "1"))
    }

    @Test(arguments: [(15, 65_536, 3), (16, 8, 3), (16, 1 << 30, 3), (16, 65_536, 1), (16, 65_536, 1000)])
    func storedCostsOutOfBoundsAreDamage(saltLength: Int, memoryKiB: Int, passes: Int) throws {
        let stored = #"{"salt":"\#(Random.hex(bytes: saltLength))","memoryKiB":\#(memoryKiB),"passes":\#(passes)}"#
        let mask = try PINMask(decodingJSON: stored.bytes)
        #expect(failure { try apply(mask, to: countingKey, pin: "1") } == .keystoreDamaged)
    }
}
