import Encodings
import Product
import TiqrProtocol

/// What a run of text is as a link, and whether its shape shows it to be whole.
struct LinkReading {
    enum Shape {
        case unusable
        case enrollment
        /// A login link in its `https` form.
        case webLogin
        /// `tiqrauth://ann@idp/SESSION/CHALLENGE`
        case endingInChallenge
        /// `…/CHALLENGE/Portal`
        case labelled
        /// `…/CHALLENGE/Portal/2`
        case versioned
    }

    /// Mail filters wrap each other's links, but not without end.
    private static let mostWrappers: Int = 4
    private static let mostEncodings: Int = 2
    /// How many hex digits the one-time keys of known servers have.
    private static let usualKeyLengths: [Int] = [32, 64]

    private(set) var code: ScannedCode?
    /// Set if it is meant to be a Tiqr link but cannot be used.
    private(set) var error: SourceError?
    /// Whether more of a wrapping link follows, as in `https://filter/?url=LINK&data=1`. That shows where it ends.
    private var isFollowedByWrapper: Bool = false

    init(_ candidate: Bytes, wrappers: Int = 0) {
        var text = candidate[...]
        while text.last?.isPunctuation == true { text.removeLast() }
        if wrappers < Self.mostWrappers, let inner = Self.wrapped(in: text, wrappers: wrappers) {
            self = inner
            return
        }
        let written = String(lossy: text)
        do { code = ScannedCode(text: LinkParser.cleaned(written), link: try TiqrLink(written)) } catch {
            let isMeant =
                error as? LinkError != .notTiqr
                && (text.count <= Limits.linkBytes || Self.mentionsTiqr(text.prefix(200)))
            self.error = isMeant ? (error as? LinkError).map { .badLink($0, isWebAddress: false) } : nil
        }
    }

    private init(error: SourceError) { self.error = error }

    var shape: Shape {
        switch code?.link {
        case nil: .unusable
        case .enrollment: .enrollment
        case .authentication where code?.text.asciiLowercased.startsWithBytes("http") == true: .webLogin
        case .authentication(let login) where login.version != nil: .versioned
        case .authentication(let login): login.label == nil ? .endingInChallenge : .labelled
        }
    }

    var login: AuthenticationChallenge? { if case .authentication(let login) = code?.link { login } else { nil } }

    var isMeantForTiqr: Bool { code != nil || error != nil }

    /// Whether it ends as whole links of its kind do: in a version, or in a key of a usual length.
    var looksComplete: Bool {
        switch shape {
        case .unusable: false
        case _ where isFollowedByWrapper: true
        case .enrollment: endsInUsualKey
        case .webLogin: hasWholeVersion && code?.text.bytes.pieces("&").last?.starts(with: "v=".utf8) == true
        case .versioned: hasWholeVersion
        case .endingInChallenge, .labelled: false
        }
    }

    /// Whether a login's session key and challenge look like a server's. Joining a line of prose to it spoils that.
    var isWellFormed: Bool {
        guard let login else { return code != nil }
        return login.sessionKey.utf8.allSatisfy(\.isHexDigit)
            && login.challenge.utf8.allSatisfy { $0.isLetter || $0.isDigit }
    }

    /// What follows the last `=` or `/` of an enrolment link, which is usually its one-time key.
    var lastValue: ArraySlice<UInt8> {
        guard case .enrollment(let enrollment) = code?.link else { return [] }
        return enrollment.metadataURL.bytes.split(omittingEmptySubsequences: false) { "=/".utf8.contains($0) }.last
            ?? []
    }

    /// Such as `2` or `0.0.1`.
    private var hasWholeVersion: Bool {
        let parts = login?.version?.split(byte: ".") ?? []
        return parts.count == 3 || (parts.count == 1 && parts != ["0"] && parts[0].utf8.count == 1)
    }

    private var endsInUsualKey: Bool {
        let value = lastValue
        let isKey = value.allSatisfy(\.isHexDigit) && Self.usualKeyLengths.contains(value.count)
        let isUUID = value.pieces("-").map(\.count) == [8, 4, 4, 4, 12]
        let isPrivacyIDEASerial = value.starts(with: "TiQR".utf8) && value.count == 12
        return isKey || isUUID || isPrivacyIDEASerial
    }

    private static func mentionsTiqr(_ text: ArraySlice<UInt8>) -> Bool {
        LinkParser.isNamedForTiqr(scheme: String(lossy: text))
    }

    /// The link that is a query value of this one, as in a mail filter's redirect. That is never contacted.
    private static func wrapped(in text: ArraySlice<UInt8>, wrappers: Int) -> LinkReading? {
        guard text.prefix(4).map(\.asciiLowercased) == "http".bytes, text.count <= 4 * Limits.linkBytes else {
            return nil
        }
        // Proofpoint's forms are its own, and one of them changes characters of the link.
        if text.prefix(40).offset(of: "urldefense.") != nil {
            return mentionsTiqr(text) ? LinkReading(error: .rewrittenByMailFilter) : nil
        }
        guard let query = text.firstIndex(where: { $0.is("?") || $0.is("#") }) else { return nil }
        var broken: LinkReading?
        for field in text[(query + 1)...].pieces("&") {
            let (name, named) = field.cut(at: "=")
            // An enrolment link's own `metadata` is no wrapped link.
            guard !name.elementsEqual("metadata".utf8) else { continue }
            let value = name.offset(of: "://") == nil ? named ?? field : field
            let isLast = field.endIndex == text.endIndex
            // If the inner link is not escaped, its fields cannot be told from the wrapper's.
            let takesTheRest = value.offset(of: "://") != nil && value.contains { $0.is("?") }
            var inner = Bytes(takesTheRest ? text[value.startIndex...] : value)
            for _ in 0..<mostEncodings where inner.offset(of: "://") == nil {
                inner = Form.unescape(inner[...], plusAsSpace: false)
            }
            guard inner.offset(of: "://") != nil else { continue }
            var reading = LinkReading(inner, wrappers: wrappers + 1)
            if takesTheRest, !isLast, reading.shape == .enrollment { return LinkReading(error: .rewrittenByMailFilter) }
            if !isLast, !takesTheRest { reading.isFollowedByWrapper = true }
            if reading.code != nil { return reading }
            if reading.error != nil { broken = broken ?? reading }
            if takesTheRest { break }
        }
        return broken
    }
}

extension UInt8 {
    /// What may follow a link in a sentence, and is never its end.
    var isPunctuation: Bool { ".,;:!?*'\\".utf8.contains(self) }
}
