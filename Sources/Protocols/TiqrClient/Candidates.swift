import Encodings
import Keystore
import TiqrProtocol

/// The stored identities that fit a login link. There is at least one.
package struct Candidates: Sendable {
    /// For each account that could be meant, the secret that is first in line. More than one needs a choice.
    package private(set) var choices: [Identity] = []
    /// The number of records that may fit too, but do not open.
    package let damaged: Int

    private let identitiesByID: [String: Identity]
    private let linesBySubject: [String: SecretLine]

    fileprivate init(_ fitting: [Identity], damaged: Int, for challenge: AuthenticationChallenge) {
        self.damaged = damaged
        identitiesByID = Dictionary(fitting.map { ($0.id, $0) }) { first, _ in first }
        linesBySubject = Dictionary(grouping: fitting.map(\.record), by: \.subject).mapValues(SecretLine.init)
        choices = Self.bestSpelled(among: firstOfEach(linesBySubject.values), for: challenge)
    }

    /// A damaged record counts as a rival, or another server's identity could silently take its place.
    package var needsChoice: Bool { choices.count > 1 || damaged > 0 }

    /// Nil if that leaves no choice.
    package func keeping(where isFit: (Identity) -> Bool) -> Candidates? {
        var kept = self
        kept.choices = choices.filter(isFit)
        return kept.choices.isEmpty ? nil : kept
    }

    /// The identity to use without asking: the one that `reference` names, or else the only one.
    package func resolve(reference: String?) throws(ChoiceError) -> Identity {
        var fitting = choices
        if let reference { fitting = try matching(reference) }
        guard let only = fitting.first, fitting.count == 1 else { throw .severalFit(fitting) }
        guard reference != nil || damaged == 0 else { throw .damagedRecordMayFit(besides: only) }
        return only
    }

    func line(of identity: Identity) -> SecretLine { linesBySubject[identity.record.subject] ?? SecretLine([]) }

    private func matching(_ reference: String) throws(ChoiceError) -> [Identity] {
        if let exact = identitiesByID[reference] { return [exact] }
        let named = Reference.best(reference, among: Array(linesBySubject.values)) { line in
            (line.listed.flatMap { [$0.name, $0.user] }, line.listed.compactMap { identitiesByID[$0.id]?.userName })
        }
        guard !named.isEmpty else { throw .noSuchIdentity(reference: reference) }
        return firstOfEach(named)
    }

    /// The newest account first, and then by user.
    private func firstOfEach(_ lines: some Sequence<SecretLine>) -> [Identity] {
        let ranked = lines.compactMap(\.records.first).map {
            (age: 0 &- ($0.enrolledAt?.microseconds ?? 0), user: $0.user, id: $0.id)
        }
        return ranked.sorted(by: <).compactMap { identitiesByID[$0.id] }
    }

    /// Of one server's identities, keeps those whose names match the link most closely. Servers are not compared, or a
    /// stranger's server could hide an identity by enrolling a closer spelling of its name.
    private static func bestSpelled(among identities: [Identity], for challenge: AuthenticationChallenge) -> [Identity]
    {
        guard identities.count > 1 else { return identities }
        func rank(_ identity: Identity) -> Int {
            let services = challenge.serviceSpellings
            let user = challenge.userSpellings.firstIndex(of: identity.user) ?? 0
            return user * (services.count + 1) + (services.firstIndex(of: identity.service) ?? services.count)
        }
        func group(_ identity: Identity) -> [Identifier] {
            [Identifier(identity.loginOrigin), Identifier(identity.metadataOrigin)]
                + (challenge.userSpellings.isEmpty ? [identity.user] : [])
        }
        let best = Dictionary(identities.map { (group($0), rank($0)) }, uniquingKeysWith: min)
        return identities.filter { rank($0) == best[group($0)] }
    }
}

extension AuthenticationChallenge {
    /// Whether an account with these identifiers is one that the link is for.
    package func fits(service: Identifier, user: Identifier) -> Bool {
        (userSpellings.isEmpty || userSpellings.contains(user))
            && (serviceSpellings.contains(service) || foldedServices.contains(Identifier(Account.folded(service))))
    }

    fileprivate var foldedServices: Set<Identifier> { Set(serviceSpellings.map { Identifier(Account.folded($0)) }) }
}

extension TiqrClient {
    /// Looks in the keystore only.
    package func candidates(for challenge: AuthenticationChallenge) throws -> Candidates {
        func find(in records: Transaction) throws -> Candidates { try Candidates(for: challenge, in: records) }
        let names = Lookups.Names(services: challenge.serviceSpellings, users: challenge.userSpellings)
        return try lookups?.candidates.value(for: names, otherwise: find) ?? keystore.read(find)
    }
}

extension Candidates {
    fileprivate init(for challenge: AuthenticationChallenge, in records: Transaction) throws {
        var found = OpenedRecords()
        let terms = challenge.foldedServices.map {
            Account.lookupTerm(service: $0, user: challenge.userSpellings.first)
        }
        for term in terms {
            let more = try records.find(term: term)
            found.records += more.records
            found.damaged += more.damaged
        }
        let damagedRivals = found.damaged
        // A damaged index could hide the identity, so a small keystore is searched in full before it is called missing.
        if found.records.isEmpty, records.isSmall { found = try records.all() }
        let identities = found.records.compactMap(Identity.init).filter {
            challenge.fits(service: $0.service, user: $0.user)
        }
        guard !identities.isEmpty else {
            let removed = try terms.flatMap { try records.find(term: $0, where: \.isRemoved).records }
            let fitting = removed.filter { !$0.standing.isDisplaced }.compactMap(Identity.init).first {
                challenge.fits(service: $0.service, user: $0.user)
            }
            throw fitting.map(ChoiceError.removed) ?? .nothingFits(challenge, damagedRecords: found.damaged)
        }
        self.init(identities, damaged: damagedRivals, for: challenge)
    }
}
