import Encodings
import HTTPTransport

/// The keys in an enrolment's two URLs, whose form no protocol fixes. A key is what differs from another enrolment's.
struct EnrollmentKeys {
    private static let usualLength: Int = 16

    private let linkURL: WebURL
    private let postURL: WebURL
    private let linkWords: [String]
    private let postWords: [String]

    init(of account: TestAccount, besides other: TestAccount?) {
        let names = [account.name, account.identifier]
        (linkURL, postURL) = (account.linkURL, account.offer.enrollmentURL)
        linkWords = Self.changingWords(of: linkURL, besides: other?.linkURL, names: names)
        postWords = Self.changingWords(of: postURL, besides: other?.offer.enrollmentURL, names: names)
    }

    /// For a link whose metadata has not been fetched.
    init(link: WebURL, of name: String, besides other: TestAccount) {
        (linkURL, postURL, postWords) = (link, link, [])
        linkWords = Self.changingWords(of: link, besides: other.linkURL, names: [name])
    }

    var inLink: [String] { Self.preferringLong(linkWords) }
    var onlyInPost: [String] {
        Self.preferringLong(postWords.filter { word in !linkWords.contains(where: word.containsBytes) })
    }

    var postHoldsLinksKey: Bool {
        let held = inLink.filter { key in postWords.contains { $0.containsBytes(key) } }
        return held == inLink || (!held.isEmpty && onlyInPost.isEmpty)
    }

    /// All that changes in each of the two URLs.
    var samples: (link: String, post: String) { (linkWords.joined(), postWords.joined()) }

    /// The link's URL with other keys.
    func link(_ replace: (String) -> String) throws -> WebURL { try Self.replacing(inLink, in: linkURL, replace) }

    func post(_ replace: (String) -> String) throws -> WebURL { try Self.replacing(onlyInPost, in: postURL, replace) }

    private static func replacing(_ keys: [String], in url: WebURL, _ replace: (String) -> String) throws -> WebURL {
        let target = keys.reduce(url.pathAndQuery) { $0.replacingBytes($1, with: Form.escape(replace($1))) }
        guard target != url.pathAndQuery else { throw Skip.linkHasNoKey }
        return try WebURL(url.origin + target)
    }

    private static func preferringLong(_ words: [String]) -> [String] {
        let long = words.filter { $0.utf8.count >= usualLength }
        return long.isEmpty ? words : long
    }

    /// Where nothing differs from the other URL, the values of the query. The user's name is never among them.
    private static func changingWords(of url: WebURL, besides other: WebURL?, names: [String]) -> [String] {
        func words(in text: ArraySlice<UInt8>) -> [String] {
            Form.unescape(text, plusAsSpace: true).split { !$0.isLetter && !$0.isDigit && !$0.is("-") && !$0.is("_") }
                .map { String(lossy: $0) }
        }
        let target = url.pathAndQuery.bytes
        let named = names.flatMap { words(in: $0.bytes[...]) }
        let own = words(in: target[...]).filter { !named.contains($0) }
        let shared = other.map { words(in: $0.pathAndQuery.bytes[...]) } ?? own
        let values = Form.split(target.cut(at: "?").tail ?? []).values.flatMap(words)
        let changing = own.filter { !shared.contains($0) }
        return changing.isEmpty ? own.filter(values.contains) : changing
    }
}
