import Encodings
import Testing
import TiqrProtocol

let sampleMetadata = """
    {"service":{"displayName":"Zo\\u00eb\\/IdP","identifier":"idp","logoUrl":null,"infoUrl":"","version":"1",\
    "authenticationUrl":"https:\\/\\/idp\\/a","ocraSuite":"OCRA-1:HOTP-SHA1-6:QH10-S","enrollmentUrl":"https://idp/e"},\
    "identity":{"identifier":12345678901234567890123,"displayName":". ."}}
    """

@Suite struct MessageTests {
    @Test func metadataVariations() throws {
        let metadata = try Metadata(json: ("\u{feff}\n" + sampleMetadata + "\r\n").bytes)
        #expect(metadata.serviceName == "Zoë/IdP")
        #expect(metadata.user == Identifier("12345678901234567890123"))
        #expect(metadata.userName == "12345678901234567890123")
        #expect(metadata.authenticationURL == "https://idp/a")
        #expect(metadata.logoURL == nil && metadata.infoURL == nil)
    }

    @Test(
        arguments: [
            ("false", .linkSpent), ("<html>", .webPage), ("OK", .notJSON), ("[]", .missing("service.identifier")),
            (sampleMetadata.replacingBytes("https://idp/e", with: ""), .missing("service.enrollmentUrl")),
        ] as [(String, MetadataError)])
    func metadataRefusal(body: String, error: MetadataError) {
        #expect(throws: error) { try Metadata(json: body.bytes) }
    }

    @Test(arguments: ["C-QH10", "QH10-PSHA1", "QH10-T1M", "QH10-S032", "nonsense"])
    func unsupportedSuite(inputs: String) {
        let error = #expect(throws: MetadataError.self) {
            try Metadata(json: sampleMetadata.replacingBytes("QH10-S", with: inputs).bytes)
        }
        #expect(error?.description.startsWithBytes("the OCRA suite cannot be used") == true)
    }

    @Test(
        arguments: [
            (200, "OK", .accepted), (201, "\u{feff} OK\r\n", .accepted), (200, #"{"responseCode":1}"#, .accepted),
            (200, "\u{feff}\n\u{feff}OK\n\u{feff}", .accepted), (200, "O\u{feff}K", .unrecognized),
            (200, "OKAY", .unrecognized), (200, "OK:1", .unrecognized), (200, "ok", .unrecognized),
            (403, "OK", .unrecognized),
            (500, #"{"responseCode":1}"#, .unrecognized), (200, #"{"responseCode":true}"#, .unrecognized),
            (200, #"{"responseCode":1.5}"#, .unrecognized), (302, "ERROR", .unrecognized), (200, "1", .unrecognized),
            (200, "INVALID_RESPONSE", .invalidResponse(attemptsLeft: nil)),
            (200, "INVALID_RESPONSE:0", .invalidResponse(attemptsLeft: 0)),
            (200, "INVALID_RESPONSE:99999999999999999999", .invalidResponse(attemptsLeft: nil)),
            (200, #"{"responseCode":201,"attemptsLeft":2}"#, .invalidResponse(attemptsLeft: 2)),
            (403, "ACCOUNT_BLOCKED:15", .accountBlocked(minutes: 15)),
            (403, "ACCOUNT_BLOCKED", .accountBlocked(minutes: nil)),
            (200, #"{"responseCode":202}"#, .invalidRequest), (200, #"{"responseCode":203}"#, .invalidChallenge),
            (200, #"{"responseCode":205}"#, .invalidUser), (403, "INVALID_USER", .invalidUser),
            (200, "AUTHENTICATION_FAILED", .refused(message: nil)),
            (403, "Invalid secret", .refused(message: "Invalid secret")),
            (200, #"{"responseCode":200,"message":"no"}"#, .refused(message: "no")), (406, "OK", .clientNotAllowed),
            (400, #"{"result":{"error":{"message":"ERR905"}}}"#, .refused(message: "ERR905")),
            (500, #"{"result":{"error":{"message":"ERR905"}}}"#, .unrecognized),
        ] as [(Int, String, ServerReply)])
    func reply(status: Int, body: String, meaning: ServerReply) {
        #expect(ServerReply(status: status, body: body.bytes) == meaning)
    }
}
