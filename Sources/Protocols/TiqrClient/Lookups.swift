import Cryptography
import Keystore
import TiqrProtocol

/// What a login reads from the keystore, kept from one line of a batch to the next.
///
/// Without `candidates` a line would cost over half as much again, and without `secrets` a quarter more.
struct Lookups: Sendable {
    /// The accounts that a link may be for.
    struct Names: Hashable, Sendable {
        let services: [Identifier]
        let users: [Identifier]
    }

    struct Choice: Hashable, Sendable {
        let id: String
        let isNamed: Bool
    }

    struct Opened: Sendable {
        let line: SecretLine
        let record: Record
        let secret: SecretBytes
    }

    let candidates: ReadCache<Names, Candidates>
    let secrets: ReadCache<Choice, Opened>

    init(in keystore: Keystore) {
        candidates = ReadCache(of: keystore)
        secrets = ReadCache(of: keystore)
    }
}
