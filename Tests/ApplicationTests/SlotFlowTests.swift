import Consent
import Flows
import Keystore
import TestSupport
import Testing

@Suite struct SlotFlowTests {
    private let store: TestKeystore

    init() throws { store = try TestKeystore() }

    /// Opened by the key file.
    private func flow(_ attendance: Attendance) throws -> SlotFlow {
        let flows = Flows(access: store.access, http: FakeServer(), attendance: attendance)
        return try SlotFlow(#require(try Walk(flows.provenKeystore()).outcome), flows: flows)
    }

    private func kinds() throws -> [String] {
        try #require(try KeystoreFile.open(store.keystore.path)).slots.map(\.kind.name).sorted()
    }

    private func keyFileID() throws -> String {
        try #require(try store.keystore.slots().first { $0.kind == .keyFile }).id
    }

    private func setPassphrase(_ text: String) throws {
        try Walk(flow(.script).add(.passphrase)).answer("enter newPassphrase", typing: text)
    }

    @Test func aNewPassphraseEndsTheOldOne() throws {
        try setPassphrase("the first one")
        #expect(failure { try setPassphrase("short") } == .usage)
        try setPassphrase("the second one")
        #expect(try kinds() == ["key-file", "passphrase"])
        #expect(
            failure { try store.keystore.file.prove(with: Passphrase(secret("the first one"))) } == .wrongCredential)
        #expect(failure { try store.keystore.file.prove(with: Passphrase(secret("the second one"))) } == nil)
    }

    @Test func aRecoveryCodeCountsOnlyOnceThePersonHasKeptIt() throws {
        let walk = try Walk(flow(.inPerson).add(.recoveryCode))
        #expect(try kinds() == ["key-file"])
        try walk.pass("ask keepRecoveryCode")
        #expect(try kinds() == ["key-file", "recovery"])
    }

    @Test func theWayThatStaysHasToBeShownToWork() throws {
        let id = try keyFileID()
        #expect(failure { try Walk(flow(.shell).remove(id: id)) } == .usage)
        try setPassphrase("the right one")
        #expect(failure { try Walk(flow(.script).remove(id: id)) } == .usage)
        let walk = try Walk(flow(.shell).remove(id: id))
        try walk.answer("enter wayThatStays", typing: "a wrong one")
        #expect(try kinds() == ["key-file", "passphrase"])
        try walk.pass("warn wrongCredential")
        try walk.answer("enter wayThatStays", typing: "the right one")
        #expect(try kinds() == ["passphrase"])
    }

    @Test func aRekeyAsksBeforeItDropsAWayToUnlock() throws {
        _ = try Walk(flow(.script).add(.recoveryCode))
        let walk = try Walk(flow(.shell).rekey())
        #expect(try kinds() == ["key-file", "recovery"])
        try walk.pass("ask rekey")
        #expect(walk.outcome?.map(\.kind) == [.recovery])
        #expect(try Walk(flow(.shell).rekey()).outcome?.isEmpty == true)
    }
}
