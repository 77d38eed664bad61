import Encodings
import JSONCoding
import Keystore
import Testing

@Suite struct TrustTests {
    /// As `docs/formats.md` has it, and as every later version has to read it.
    @Test func storedDecisionsOverruleTheUsualOrigins() throws {
        let stored = #"{"origins":{"https://a":{"trusted":false,"at":2},"https://c":{"trusted":true,"at":1}}}"#
        let trust = try Trust(decodingJSON: stored.bytes)
        #expect(trust.trusted(besides: ["https://a", "https://b"]) == ["https://b", "https://c"])
    }
}
