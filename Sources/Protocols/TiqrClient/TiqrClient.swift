import Failures
import HTTPTransport
import Keystore
import POSIX
import TiqrProtocol

/// Enrols and logs in. Each is a `prepare`, which says what would happen, and a `commit`, which does it.
package struct TiqrClient: Sendable {
    /// An enrolment or a login that the server accepted.
    package struct Success: Sendable {
        package let identity: Identity
        package let reply: HTTPResponse
        /// Another listed secret of the account, which this login did not need.
        package internal(set) var unusedRival: Identity?
        package internal(set) var hasNewPIN: Bool = false
    }

    package let keystore: Keystore
    package let http: any Transport
    package let wire: Wire
    let now: @Sendable () -> Timestamp
    /// Parsing a login URL anew, for the question and for the request, would add a seventh to each line of a batch.
    let admittedURLs: Memo<Identifier, WebURL> = Memo()
    private(set) var lookups: Lookups?

    package init(
        keystore: Keystore, http: any Transport, wire: Wire, now: @escaping @Sendable () -> Timestamp = { .now }
    ) {
        self.keystore = keystore
        self.http = http
        self.wire = wire
        self.now = now
    }

    /// From now on, reads an account again only when the keystore has changed. Its secret stays in guarded memory.
    package mutating func keepLookups() { lookups = Lookups(in: keystore) }

    func event(
        _ action: HistoryEvent.Action, of identity: Identity, spending link: TiqrLink? = nil, error: (any Error)? = nil
    ) -> HistoryEvent {
        var event = HistoryEvent(
            action, of: identity.record, host: identity.host, failure: error.map(FailureCode.init(of:)), at: now())
        event.spentLink = link?.fingerprint
        return event
    }
}
