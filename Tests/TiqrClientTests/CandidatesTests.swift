import TestSupport
import Testing
import TiqrClient

@Suite struct CandidatesTests {
    private let store: TestKeystore
    private let elsewhere = "https://other.example.org"

    init() throws { store = try TestKeystore() }

    private func candidates(_ account: String) throws -> Candidates {
        try TiqrClient(keystore: store.keystore, http: FakeServer(), wire: Wire()).candidates(
            for: loginLink(account))
    }

    private func chosen(_ account: String, named reference: String? = nil) throws -> String {
        try candidates(account).resolve(reference: reference).id
    }

    @Test func aServiceIsMatchedInAnyCaseAndAUserExactly() throws {
        let ann = try store.add("ann")
        try store.add("bob")
        #expect(try chosen("ann@IDP") == ann)
        #expect(failure { try chosen("Ann@idp") } == .unknownIdentity)
        #expect(failure { try chosen("ann@other") } == .unknownIdentity)
    }

    @Test func usersWhoDifferOnlyInNormalisationStayApart() throws {
        let composed = try store.add("zo\u{eb}")
        let decomposed = try store.add("zoe\u{308}")
        #expect(try chosen("zo%C3%AB@idp") == composed)
        #expect(try chosen("zoe%CC%88@idp") == decomposed)
    }

    @Test func aLinkWithoutAUserNeedsAChoice() throws {
        let ann = try store.add("ann")
        let bob = try store.add("bob")
        #expect(try candidates("idp").choices.map(\.id) == [ann, bob])
        #expect(failure { try chosen("idp") } == .ambiguousIdentity)
        #expect(try chosen("idp", named: "ann") == ann)
        #expect(failure { try chosen("idp", named: "eve") } == .unknownIdentity)
    }

    @Test func theLikelierSpellingWinsAtOneServer() throws {
        let spaced = try store.add("dan smith")
        try store.add("dan+smith")
        #expect(try chosen("dan+smith@idp") == spaced)
    }

    @Test func aStrangerCannotShadowAnIdentityByALikelierSpelling() throws {
        try store.add("dan+smith")
        try store.add("dan smith", at: elsewhere)
        #expect(failure { try chosen("dan+smith@idp") } == .ambiguousIdentity)
    }

    @Test func anAccountsSecretsAreOneChoice() throws {
        let displaced = try store.add("ann", secret: [1])
        let listed = try store.add("ann", secret: [2], replacing: true)
        #expect(try chosen("ann@idp") == listed)
        #expect(try chosen("ann@idp", named: displaced) == displaced)
    }

    @Test func damageDoesNotHandALoginToAnotherServer() throws {
        try store.damage(store.add("ann"))
        #expect(failure { try chosen("ann@idp") } == .keystoreDamaged)
        let other = try store.add("ann", at: elsewhere)
        #expect(failure { try chosen("ann@idp") } == .ambiguousIdentity)
        #expect(try chosen("ann@idp", named: other) == other)
    }
}
