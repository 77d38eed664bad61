import Consent
import Keystore
import TiqrClient

/// Keeps a relayed code from being answered: it holds a page to the origin rule, and other sources to browser-only.
struct Admission: Sendable {
    private static let longestRunOfRefusals: Int = 100

    let keystore: Keystore
    /// Nil unless the extension has reported the code.
    let page: Page?
    let allowsAnyPage: Bool

    var assurance: Assurance { page.map { .verified(origin: $0.origin) } ?? (allowsAnyPage ? .anyPage : .unknownPage) }

    /// Those whose codes the page may show. That often settles which of several servers a link means.
    func narrow(_ candidates: Candidates) throws -> Candidates {
        guard let page else { return candidates }
        if let fitting = candidates.keeping(where: { page.flaw(for: $0) == nil }) { return fitting }
        for identity in candidates.choices { try check(identity) }
        return candidates
    }

    /// A refusal is written to the history, but a page that loops cannot push all else out of it.
    func check(_ identity: Identity) throws {
        guard let refusal = try refusal(of: identity) else { return }
        var event = HistoryEvent(.login, of: identity.record, host: identity.host, failure: refusal.code)
        event.page = page?.origin
        let latest = (try? keystore.read { try $0.history(limit: Self.longestRunOfRefusals) }) ?? []
        if latest.count(where: { $0.outcome == event.outcome }) < Self.longestRunOfRefusals { keystore.log(event) }
        throw refusal
    }

    /// Returns what the user has to be told.
    func noteLogin(of identity: Identity) -> Caution? {
        guard page != nil else { return nil }
        do { return try BrowserOnly(identity, in: keystore).turnOnUnlessDecided() ? .nowBrowserOnly : nil } catch {
            return .browserOnlyNotSaved(error)
        }
    }

    private func refusal(of identity: Identity) throws -> PageError? {
        if let page { return page.flaw(for: identity).map { .refused(page, $0, identity) } }
        return try !allowsAnyPage && BrowserOnly(identity, in: keystore).isOn ? .browserOnly(identity) : nil
    }
}
