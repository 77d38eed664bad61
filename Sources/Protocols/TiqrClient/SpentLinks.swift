import Cryptography
import Encodings
import Keystore
import TiqrProtocol

extension TiqrLink {
    /// The same for every spelling of one code, and no help in reconstructing it.
    package var fingerprint: String? { Self.digest(of: meaning) }

    /// The same for all login codes of one account. Nil for an enrolment.
    package var accountFingerprint: String? {
        guard case .authentication(let login) = self else { return nil }
        return Self.digest(of: Array(login.serviceSpellings.prefix(1) + login.userSpellings.prefix(1)))
    }

    private static func digest(of parts: [Identifier]) -> String? {
        let text = parts.map(\.description).joined(separator: "\0").bytes
        return (try? HashFunction.sha256.hash(text)).map { Hex.encode(Bytes($0.prefix(8))) }
    }
}

extension Keystore {
    /// A code that is still on the screen or the clipboard is among the last few.
    private static let eventsToSearch: Int = 100

    /// Those that the history knows to be used up: by an enrolment, by a login that worked, or by their age.
    package func spent(among links: [TiqrLink]) -> [TiqrLink] {
        let events = (try? read { try $0.history(limit: Self.eventsToSearch) }) ?? []
        let spent = Set(events.compactMap(\.spentLink))
        return links.filter { $0.fingerprint.map(spent.contains) == true }
    }
}
