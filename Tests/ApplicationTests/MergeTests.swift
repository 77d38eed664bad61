import Encodings
import Flows
import Inventory
import Keystore
import TestSupport
import Testing

@Suite struct MergeTests {
    private let source: TestKeystore
    private let store: TestKeystore

    init() throws {
        source = try TestKeystore()
        store = try TestKeystore()
    }

    private func restore(replacing: Bool = false) throws -> Merge {
        try store.keystore.merge(source.snapshot()) { _ in replacing }
    }

    private func startRestoring() throws -> Walk<Merge> {
        let path = source.folder.file("backup")
        _ = try source.keystore.proven.backUp(to: path, passphrase: secret("the right one"))
        let flows = Flows(access: store.access, http: FakeServer(), attendance: .shell)
        return try Walk(
            RestoreFlow(Backup.Sealed(path: path), flows: flows).restore(by: MergeFlow(.replace, flows: flows)) {
                [store] in .done(store.keystore)
            })
    }

    @Test func whatIsThereAlreadyIsNotAddedAgain() throws {
        try source.add("ann")
        try source.add("bob")
        try store.add("ann")
        let first = try restore()
        #expect(first.added == 1 && first.unchanged == 1)
        let second = try restore(replacing: true)
        #expect(second.added == 0 && second.unchanged == 2)
        #expect(try store.records().count == 2)
    }

    @Test func anotherSecretOfAnAccountIsTheNextToTry() throws {
        try source.add("ann", secret: [1])
        try source.add("ann", secret: [2], replacing: true)
        try store.add("ann", secret: [3])
        try store.add("ann", secret: [4], replacing: true)
        #expect(try restore().changes.map(\.kind) == [.spare(hasNoPIN: false)])
        #expect(try store.secrets() == [[4], [2], [3], [1]])
        #expect(try store.records().map(\.standing.isDisplaced) == [false, true, true, true])
        #expect(try restore().changes.isEmpty)
        #expect(try store.secrets() == [[4], [2], [3], [1]])
    }

    @Test func anImportIsNeverNewerThanAnEnrollment() throws {
        try store.enroll(at: FakeServer())
        try source.add("ann")
        #expect(try restore().conflicts.map(\.isIncomingNewer) == [false])
    }

    @Test func aNameThatWasGivenHereStays() throws {
        for (keystore, name) in [(source, "theirs"), (store, "ours")] {
            try keystore.add("ann", secret: name.bytes)
            _ = try keystore.keystore.rename(Inventory(keystore.keystore).entries[0], to: name)
        }
        #expect(try restore(replacing: true).changes.map(\.kind) == [.replaced])
        #expect(try Inventory(store.keystore).entries.map(\.name) == ["ours"])
    }

    @Test func aReplacedSecretIsDisplacedAndCanComeBack() throws {
        try source.add("ann", secret: [1])
        try store.add("ann", secret: [2])
        let before = try store.snapshot()
        #expect(try restore(replacing: true).replaced.count == 1)
        #expect(try store.secrets() == [[1], [2]])
        #expect(try store.records().map(\.standing.isDisplaced) == [false, true])

        _ = try store.keystore.merge(before) { _ in true }
        #expect(try store.secrets() == [[2], [1]])
        #expect(try store.records().map(\.standing.isDisplaced) == [false, true])
    }

    @Test func displacedSecretsComeAlongUncounted() throws {
        try source.add("ann", secret: [1])
        try source.add("ann", secret: [2], replacing: true)
        #expect(try restore().added == 1)
        #expect(try store.secrets() == [[2], [1]])
    }

    @Test func aDamagedRecordGetsAWholeCopyBesideIt() throws {
        let id = try source.add("ann")
        _ = try restore()
        try store.damage(id)
        #expect(try restore().added == 1)
        #expect(try store.secrets() == [countingKey])
        #expect(try store.keystore.read { try $0.isDamaged(id: id) })
    }

    @Test func theFlowAsksBeforeItReplaces() throws {
        try source.add("ann", secret: [1])
        try store.add("ann", secret: [2])
        let walk = try startRestoring()
        try walk.answer("enter backupPassphrase", typing: "the right one")
        #expect(try store.secrets() == [[2]])
        try walk.pass("ask useFilesSecrets")
        #expect(try store.secrets() == [[1], [2]])
    }

    @Test func theFlowRestoresNothingWithAWrongPassphrase() throws {
        try source.add("ann")
        let walk = try startRestoring()
        for _ in 0..<2 {
            try walk.answer("enter backupPassphrase", typing: "wrong")
            try walk.pass("warn wrongCredential")
        }
        #expect(failure { try walk.answer("enter backupPassphrase", typing: "wrong") } == .wrongCredential)
        #expect(try store.records().isEmpty)
    }
}
