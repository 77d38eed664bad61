import Browser
import CodeSources
import Consent
import Cryptography
import Encodings
import Inventory
import JSONCoding
import Keystore
import OCRA
import POSIX
import PictureFormats
import QRReader
import QRWriter
import SafeText
import SealedToken
import TiqrProtocol
import UAF
import WebAuthn

/// A parser of outside input, with valid samples and a property that every input has to keep.
///
/// `make fuzz` drives these with libFuzzer, and the unit tests with seeded mutations of the samples.
package struct FuzzTarget: Sendable, CustomStringConvertible {
    package let description: String
    package let samples: [Bytes]
    /// Throws if the input is not accepted, and returns false if it is accepted but the property is broken.
    package let holds: @Sendable (Bytes) throws -> Bool
    /// The errors by which this parser refuses input. Any other error is a fault.
    private let refusals: [any Error.Type]

    package init(
        _ name: String, refusals: [any Error.Type], samples: [Bytes], holds: @escaping @Sendable (Bytes) throws -> Bool
    ) {
        description = name
        self.refusals = refusals
        self.samples = samples
        self.holds = holds
    }

    /// What is wrong with the parser's handling of the input. Nil if it keeps the property, or refuses cleanly.
    package func fault(on input: Bytes) -> String? {
        do { return try holds(input) ? nil : "the property is broken" } catch {
            let thrown = type(of: error)
            return refusals.contains { $0 == thrown } ? nil : "\(thrown) is no refusal: \(error)"
        }
    }

    package static let all: [FuzzTarget] = [
        link, prose, metadata, reply, suite, backup, picture, decoder, text, uaf, webauthn, browser,
    ]

    static let link: FuzzTarget = FuzzTarget(
        "link", refusals: [LinkError.self],
        samples: [
            "<tiqrenroll://https//idp.example.org/t?key=ab&amp;x=1>",
            "tiqrauth://a+b%40c@idp/0da1c51c/18675041be/sp/2?r",
            "https://x.org/tiqrenroll/?metadata=https%3A%2F%2Fidp%2Fm",
            "https://x.org/tiqrauth?u=a&s=0d&q=12&i=idp&v=2",
        ].map(\.bytes)
    ) { input in
        switch try TiqrLink(String(lossy: input)) {
        case .enrollment(let enrollment):
            return ["https://", "http://"].contains(where: enrollment.metadataURL.startsWithBytes)
        case .authentication(let login):
            _ = try unlessRefused(by: OCRAError.self) { try login.input(for: OCRASuite("OCRA-1:HOTP-SHA1-6:QN64-S")) }
            return !login.sessionKey.isEmpty && !login.challenge.isEmpty && !login.serviceSpellings.isEmpty
        }
    }

    static let prose: FuzzTarget = FuzzTarget(
        "prose", refusals: [SourceError.self],
        samples: [
            "> Open (tiqrauth://ann@idp/0da1c51c3c3b\r\n> e544/747d558f3d/My Portal/2).\r\nThanks",
            #"{"a":"<a href=\"tiqrenroll:\/\/https:\/\/idp\/m?a=1&amp;key=3f9c\u0026b=&#x32;\">x<\/a>\n"}"#,
            "\u{1b}[1m_https://r.example/?url=tiqrenroll%3A%2F%2Fhttps%3A%2F%2Fidp%2Fm%3Fkey%3D3f&d=1_\u{200b}",
        ].map(\.bytes)
    ) { input in
        // The text that `scan` prints means what the link that was found means.
        try ScannedCode.written(in: input).allSatisfy { code in
            code.link != nil && (try? TiqrLink(code.text)) == code.link
        }
    }

    static let metadata: FuzzTarget = FuzzTarget(
        "metadata", refusals: [MetadataError.self],
        samples: [
            #"""
            {"service":{"displayName":"Zo\u00eb \ud83d\ude00","identifier":"idp","logoUrl":null,"x":[1.5e3,true],
            "authenticationUrl":"https:\/\/idp\/a","ocraSuite":"OCRA-1:HOTP-SHA1-6:QH10-S","enrollmentUrl":"https://idp/e"},
            "identity":{"identifier":12}}
            """#.bytes
        ]
    ) { input in
        let metadata = try Metadata(json: input)
        // `Metadata` passes over a malformed string that it does not need, which `JSON` refuses.
        guard let document = try unlessRefused(by: MalformedJSON.self, { try JSON(parsing: input) }) else {
            return true
        }
        // What is written again has to mean the same.
        return try unlessRefused(by: MetadataError.self) { try Metadata(json: document.jsonBytes) } == metadata
    }

    static let reply: FuzzTarget = FuzzTarget(
        "reply", refusals: [],
        samples: [
            "OK", "INVALID_RESPONSE:3", "ACCOUNT_BLOCKED:15", #"{"responseCode":1}"#,
            #"{"responseCode":201,"attemptsLeft":2}"#, #"{"result":{"error":{"message":"ERR905"}}}"#,
        ].map(\.bytes)
    ) { input in
        let code = (try? [String: LenientText](decodingJSON: input.trimmed))?["responseCode"]?.text
        let saysYes = input.trimmed.elementsEqual("OK".utf8) || code.flatMap { Int($0) } == 1
        return (ServerReply(status: 200, body: input) != .accepted || saysYes)
            && ServerReply(status: 403, body: input) != .accepted
    }

    /// All that a browser writes to the host. Pictures have targets of their own.
    static let browser: FuzzTarget = FuzzTarget(
        "browser", refusals: [MessageError.self, SourceError.self, PageError.self],
        samples: ["tiqrauth://ann@idp/0da1c51c/18675041be/sp/2", "tiqrenroll://https://idp/m?key=ab"].map { link in
            let json = #"{"origin":"https://idp","topFrame":true,"contentType":"text/html","code":"\#(link)"}"#.bytes
            return UInt32(json.count).littleEndianBytes + json
        }
    ) { input in
        let (reading, writing) = try Descriptor.pipe()
        // More would fill the pipe.
        try writing.write(Bytes(input.prefix(4096)))
        _ = consume writing
        var pipe = NativePipe(input: reading, output: .standardError)
        while let json = try pipe.receive() {
            let message = try PageMessage(parsing: json)
            guard !message.code.asciiLowercased.containsBytes("data:") else { continue }
            let delivery = try message.delivery()
            guard delivery.links.count == 1, delivery.arrival.page == message.page else { return false }
        }
        return true
    }

    static let suite: FuzzTarget = FuzzTarget(
        "suite", refusals: [OCRAError.self],
        samples: ["OCRA-1:HOTP-SHA256-8:C-QN08-PSHA1-S128-T1M\n12345678", "OCRA-1:HOTP-SHA1-6:QH10-S\nabc"].map(\.bytes)
    ) { input in
        let (text, question) = input.cut(at: "\n")
        let suite = try OCRASuite(String(lossy: text))
        let values = OCRAInput(
            question: String(lossy: question ?? []), counter: 1, pinHash: Bytes(0..<20), sessionHex: "ab", timeStep: 1)
        return try suite.response(key: [1], input: values).count == suite.digits || suite.digits == 0
    }

    /// The input is a header and records in the clear, since no mutation of an encrypted backup would decrypt.
    static let backup: FuzzTarget = FuzzTarget(
        "backup", refusals: [BackupError.self, KeystoreError.self], samples: [backupSample]
    ) { input in
        _ = try Backup.Sealed(input + HashFunction.sha256.hash(input), name: "")
        let backup = try Backup(envelopes: SecretBytes(Bytes(input.dropFirst(36))), name: "")
        // The secrets are exactly what the lengths in the file say, and nothing is left over.
        var rest = input.dropFirst(36)
        var agrees = true
        try backup.visitAll { _, secret in
            var envelope = rest.takeLengthPrefixed()
            _ = envelope.takeLengthPrefixed()
            agrees = agrees && envelope.elementsEqual(secret)
        }
        // A sync file is joined with the keystore. Joining it again changes nothing.
        let once = Join.of([], backup.records).values.map(\.record)
        let twice = Join.of(once, once).values.map(\.record)
        return agrees && rest.isEmpty && Set(twice.map(\.id)) == Set(backup.records.map(\.id))
    }

    /// `Tests/Tools/fuzz` adds a picture of each format.
    static let picture: FuzzTarget = FuzzTarget(
        "picture", refusals: [PictureError.self], samples: [try? QRCode("tiqr").png(), bitmapSample].compactMap { $0 }
    ) { input in
        // What was read, drawn again, reads the same.
        try input.withUnsafeBufferPointer(PictureScanner.payloads).allSatisfy { payload in
            guard let text = String(utf8: payload), let redrawn = try? QRCode(text).png() else { return true }
            return (try? redrawn.withUnsafeBufferPointer(PictureScanner.payloads)) == [payload]
        }
    }

    /// The decoders alone, which is many times faster than searching each picture too.
    static let decoder: FuzzTarget = FuzzTarget("decoder", refusals: [PictureError.self], samples: picture.samples) {
        input in
        // The pixels depend on the file only: not on what follows it in memory, nor on memory that was never set.
        let thumbnail = try input.withUnsafeBufferPointer(PictureScanner.thumbnail)
        let padded = input + Bytes(repeating: 0xa5, count: 64)
        let again = try? padded.prefix(input.count).withUnsafeBufferPointer(PictureScanner.thumbnail)
        return again == thumbnail
    }

    static let uaf: FuzzTarget = FuzzTarget(
        "uaf", refusals: [UAFError.self],
        samples: [
            #"""
            [{"header":{"upv":{"major":1,"minor":1},"op":"Auth","appID":"","exts":[{"id":"x","fail_if_unknown":false}]},
            "challenge":"AAAAAAAAAAAA","username":"a","policy":{"accepted":[[{"aaid":["FFFF#0001"],"userVerification":1}]]},
            "transaction":[{"contentType":"text/plain","content":"UGF5"}],"authenticators":[{"aaid":"","keyID":""}],
            "fcParams":"eyJhcHBJRCI6IiJ9","assertions":[{"assertion":"Aj4OAAQ-CgALLgEAQQkuAQBC"}]}]
            """#, "FidoUAFClient1://x-callback-url/UAF_OPERATION_COMPLETION_STATUS?x-success=a://b&key=AAAA&json=e30",
        ].map(\.bytes)
    ) { input in
        _ = Tag.keyID.value(in: Tag.signedData.value(in: input))
        guard try unlessRefused(by: UAFError.self, { try Callback(String(lossy: input)) }) == nil else { return true }
        let message = try UAFMessage(UAFMessage.parse(input))
        _ = try unlessRefused(by: UAFError.self) { try SentResponse(message) }
        guard case .authenticate(_, let text?, _) = try UAFRequest(message).operation else { return true }
        // What is signed is what is shown.
        return DisplayText(untrusted: text).description.isSameBytes(as: text)
    }

    /// WebAuthn's options and CBOR, and Apple's messages, which share one sample.
    static let webauthn: FuzzTarget = FuzzTarget(
        "webauthn", refusals: [WebAuthnError.self],
        samples: [
            #"""
            {"challenge":"AAAA","rp":{"id":"example.org"},"user":{"id":"AQ","name":"a"},"excludeCredentials":[{"id":"AA"}],
            "data":{"requestIdentifier":"1","authenticate":{"oauth2":{"responseType":"code","scope":["a"],"state":"s",
            "clientSecret":"c"}}}}
            """#.bytes, CBOR.map([(.text("a"), .bytes(Bytes(0..<30))), (.integer(-2), .map([]))]).encoded,
        ]
    ) { input in
        var rest = input[...]
        if let item = CBOR(reading: &rest), !item.survivesRewriting { return false }
        guard let document = try? JSON(parsing: input) else { return true }
        _ = try unlessRefused(by: SealedTokenError.self) { try AuthenticationRequest(document).reply(token: "") }
        let id = try CreationOptions(document, at: WebAuthnOrigin("https://a.example.org")).ceremony.relyingPartyID
        return ["a.example.org", "example.org"].contains(id)
    }

    static let text: FuzzTarget = FuzzTarget(
        "text", refusals: [PictureError.self],
        samples: [false, true].compactMap { try? QRCode("tiqr").blocks(coloured: $0).description.bytes }
    ) { input in
        _ = TerminalText.mayHoldCode(input)
        return try !TerminalText.plain(input[...]).contains(0x1b) && picture.holds("\n".bytes + input)
    }

    /// Eight by two pixels, run-length coded.
    private static var bitmapSample: Bytes {
        let header: [UInt32] = [0, 0, 62, 40, 8, 2, 0x8_0001, 1, 0, 0, 0, 2, 0, 0, 0xffffff]
        return "BM".bytes + header.flatMap(\.littleEndianBytes) + [8, 1, 0, 0, 0, 3, 1, 0, 1, 0, 0, 2, 1, 0, 0, 1]
    }

    private static var backupSample: Bytes {
        func prefixed(_ bytes: Bytes) -> Bytes { UInt32(bytes.count).bigEndianBytes + bytes }
        let envelope = prefixed(#"{"id":"00","kind":"tiqr","subject":"s","terms":["t"]}"#.bytes) + Bytes(0..<32)
        let removed = #"{"id":"01","kind":"tiqr","subject":"s","life":1,"namedAt":2,"removedAt":3}"#
        let mark = #"{"id":"00","kind":"erased","subject":"","heir":"01"}"#
        let head: Bytes = "TIQRBACK".bytes + [0, 0, 0, 2, 0, 1, 0, 0, 0, 0, 0, 3] + Bytes(0..<16)
        return head + prefixed(envelope) + [removed, mark].flatMap { prefixed(prefixed($0.bytes)) }
    }
}

/// Nil if `parse` throws that kind of error. Unlike `try?`, it lets every other error through.
private func unlessRefused<Refusal: Error, Value>(by _: Refusal.Type, _ parse: () throws -> Value) throws -> Value? {
    do { return try parse() } catch is Refusal { return nil }
}

extension ArraySlice<UInt8> {
    /// Takes a 32-bit length from the front, and then that many bytes.
    fileprivate mutating func takeLengthPrefixed() -> ArraySlice<UInt8> {
        let piece = dropFirst(4).prefix(Int(bigEndian(UInt32.self) ?? 0))
        self = dropFirst(4 + piece.count)
        return piece
    }
}

extension CBOR {
    /// Whether its encoding reads back as the same item, with nothing left over.
    fileprivate var survivesRewriting: Bool {
        var rest = encoded[...]
        return CBOR(reading: &rest)?.isSame(as: self) == true && rest.isEmpty
    }

    private func isSame(as other: CBOR) -> Bool {
        switch (self, other) {
        case (.integer(let mine), .integer(let theirs)): mine == theirs
        case (.bytes(let mine), .bytes(let theirs)): mine == theirs
        case (.text(let mine), .text(let theirs)): mine.isSameBytes(as: theirs)
        case (.map(let mine), .map(let theirs)):
            mine.elementsEqual(theirs) { $0.0.isSame(as: $1.0) && $0.1.isSame(as: $1.1) }
        default: false
        }
    }
}
