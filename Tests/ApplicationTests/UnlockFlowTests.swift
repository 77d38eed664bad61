import Flows
import Keystore
import POSIX
import TestSupport
import Testing
import Unlocking

@Suite struct UnlockFlowTests {
    private let folder: ScratchFolder

    init() throws { folder = try ScratchFolder() }

    private func flows(keyFile: String? = nil) throws -> Flows {
        let keyFiles = keyFile.map { [folder.file($0)] } ?? []
        let access = try KeystoreAccess(path: folder.file("keystore.db"), passphraseFile: nil, keyFiles: keyFiles)
        return Flows(access: access, http: FakeServer(), attendance: .inPerson)
    }

    @Test func aMissingKeystoreIsNotCreatedInPassing() throws {
        #expect(failure { try Walk(flows(keyFile: "key").requiredKeystore()) } == .unknownIdentity)
        #expect(try Files.names(in: folder.path).isEmpty)
    }

    @Test func aPassphraseIsChosenAndThenAskedUntilItIsRight() throws {
        let first = try Walk(flows().keystoreCreatingIfMissing())
        #expect(failure { try first.answer("enter firstPassphrase", typing: "too short") } == .usage)
        try first.answer("enter firstPassphrase", typing: "the right one")
        let walk = try Walk(flows().provenKeystore())
        try walk.answer("enter passphrase", typing: "wrong")
        try walk.pass("warn wrongCredential")
        try walk.answer("enter passphrase", typing: "the right one")
        #expect(walk.outcome?.keystore.wasOpenedByPassphrase == true)
    }

    @Test func aKeyFileNeverLeadsToAPrompt() throws {
        #expect(try Walk(flows(keyFile: "key").keystoreCreatingIfMissing()).stop == "done")
        #expect(try Walk(flows(keyFile: "key").provenKeystore()).outcome?.keystore.wasOpenedByPassphrase == false)
        try Files.overwrite(folder.file("wrong"), with: countingKey)
        #expect(failure { try Walk(flows(keyFile: "wrong").provenKeystore()) } == .wrongCredential)
        #expect(failure { try Walk(flows().provenKeystore()) } == .locked)
    }
}
