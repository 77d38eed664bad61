import Encodings
import Testing
import TiqrProtocol

@testable import TiqrClient

@Test(arguments: ["Zoë".bytes, "Zo".bytes + [0xeb], #"Zo\ud83d"#.bytes])
func enrolmentKeyIsMaskedWhateverTheDisplayName(name: Bytes) throws {
    let key = "3f9c0a7be1d24c58a6b0f47d19e2c3a5"
    let start = #"""
        {"service":{"identifier":"idp","authenticationUrl":"https://idp/a","ocraSuite":"OCRA-1:HOTP-SHA1-6:QH10-S",
        "enrollmentUrl":"https:\/\/idp\/e?key=\#(key)"},"identity":{"identifier":"zoe","displayName":"
        """#
    let reply = start.bytes + name + #""}}"#.bytes
    #expect(try Metadata(json: reply).enrollmentURL.containsBytes(key))
    #expect(!String(lossy: Masking.metadata(reply, fetchedFrom: [])).containsBytes(key))
}
