import Cryptography
import Encodings
import TestSupport
import Testing

@testable import Keystore

/// Like a hardware key, it finds a slot's key only from the handle that it gave to that slot.
private struct Device: UnlockMethod {
    struct Refusal: Error, Equatable {
        let hasSlotOfItsKind: Bool
    }

    static let handle: Bytes = Bytes(0..<200)

    var kind: Slot.Kind = Slot.Kind("test-device")
    var name: String? = "blue"

    func newKey(salt: Bytes) throws -> (key: SecretBytes, parameters: Slot.Parameters) {
        let parameters = Slot.Parameters(salt: salt, deviceData: Self.handle)
        return (try key(for: parameters), parameters)
    }

    func key(for parameters: Slot.Parameters) throws -> SecretBytes {
        try KeyDerivation.hkdf(SecretBytes(parameters.deviceData), salt: parameters.salt, info: name ?? "")
    }

    func refusal(by file: KeystoreFile) -> any Error { Refusal(hasSlotOfItsKind: file.has(kind)) }
}

@Suite struct SlotTests {
    private let folder: ScratchFolder
    private let keyFile: KeyFile
    private let keystore: Keystore

    init() throws {
        folder = try ScratchFolder()
        keyFile = KeyFile(try SecretBytes(countingKey), name: "key")
        keystore = try KeystoreFile.create(at: folder.file("keystore.db"), methods: [Device(), keyFile])
    }

    private func unlock(_ methods: any UnlockMethod...) throws -> Keystore {
        try KeystoreFile(path: keystore.path).unlock(with: methods)
    }

    @Test func aDeviceGetsItsDataBack() throws {
        let opened = try unlock(Device())
        #expect(opened.file.slots.map(\.parameters.deviceData) == [Device.handle, []])
        #expect(try opened.slots().filter(\.openedThisRun).map(\.name) == ["blue"])
    }

    @Test func aWrongMethodIsNeverPassedOver() {
        #expect(throws: Device.Refusal(hasSlotOfItsKind: true)) { try unlock(keyFile, Device(name: "red")) }
        #expect(throws: Device.Refusal(hasSlotOfItsKind: false)) { try unlock(Device(kind: Slot.Kind("other"))) }
    }

    @Test func changedDeviceDataIsDamageToThatSlotOnly() throws {
        try keystore.write {
            try $0.database.run("UPDATE slots SET device_data = substr(device_data, 1, 100) WHERE kind = 'test-device'")
        }
        #expect(failure { try unlock(Device()) } == .keystoreDamaged)
        #expect(try unlock(keyFile).file.damagedSlotCount() == 1)
    }

    @Test func aSlotIsRemovedOnlyByWhoCanOpenAnother() throws {
        let code = try RecoveryCode()
        _ = try keystore.proven.add(code)
        let id = keystore.file.slots[1].id
        #expect(throws: SlotError.wouldLockOut(id: id)) { try unlock(keyFile).proven.removeSlot(id: id) }
        try unlock(Device()).proven.removeSlot(id: id)
        #expect(throws: SlotError.noKeyFile) { try unlock(keyFile) }
    }

    @Test func aRecoveryCodeIsReadAsPeopleWriteIt() throws {
        let code = try RecoveryCode()
        _ = try keystore.proven.add(code)
        let printed = code.printed
        let spellings = [
            printed.lowercased(), printed.replacingBytes("-", with: ""), " " + printed.replacingBytes("-", with: " "),
            printed.replacingBytes("-", with: "\u{2013}"),
            printed.replacingBytes("0", with: "O").replacingBytes("1", with: "l"),
        ]
        for text in spellings { #expect(try unlock(Passphrase(secret(text))).wasOpenedByPassphrase) }
        #expect(throws: SlotError.wrongRecoveryCode) { try unlock(Passphrase(secret(RecoveryCode().printed))) }
    }

    @Test func aRemovedSlotAndAnOldCopyOpenNothingThatCameLater() throws {
        let code = try RecoveryCode()
        let leaving = try keystore.proven.add(code)
        let oldKey = try unlock(code).master.secret
        try keystore.proven.removeSlot(id: leaving.id)
        try keystore.write { try $0.insert(record("later"), secret: secret("s")) }

        for path in [keystore.path, SideFiles(of: keystore.path).safetyCopy] {
            let file = try KeystoreFile(path: path)
            #expect(try MasterKey(oldKey, header: file.header) == nil)
            #expect(failure { try file.unlock(with: [code]) } == .wrongCredential)
            #expect(try file.unlock(with: [Device()]).names() == ["later"])
        }
    }

    @Test func aSlotThatAWriterOfTheFileSlipsInGetsNoKey() throws {
        let forger = try Keystore.Opener(new: Device(name: "forger"))
        var own = try MasterKey.generate(keystore: keystore.master.header.id)
        own.header = keystore.master.header
        try keystore.write { try forger.slot.paired(under: forger.slotKey, master: own).insert(into: $0.database) }
        #expect(try keystore.slots().map(\.isIntact) == [true, true, false])

        try keystore.proven.removeSlot(id: keystore.proven.add(RecoveryCode()).id)
        let file = try KeystoreFile(path: keystore.path)
        let forged = try #require(file.slots.first { $0 == forger.slot })
        #expect(try forged.masterKey(under: forger.slotKey, header: file.header)?.bytes == own.secret.bytes)
    }

    @Test func anOpenKeystoreFollowsAChangeOfKeyUnlessItsSlotHasGone() throws {
        let byDevice = try unlock(Device())
        let byFile = try unlock(keyFile)
        try byFile.proven.removeSlot(id: byFile.proven.add(RecoveryCode()).id)
        #expect(try byDevice.names().isEmpty)
        try byFile.proven.removeSlot(id: byFile.file.slots[0].id)
        #expect(failure { try byDevice.names() } == .locked)
    }

    @Test func anUnprovenKeystoreChangesNoSlot() throws {
        #expect(ProvenKeystore(keystore.unproven) == nil)
        #expect(try keystore.file.unlock(with: keystore.rememberedKey).map { ProvenKeystore($0) == nil } == true)
    }

    @Test(arguments: 0..<8)
    func noSequenceLeavesOnlyDevices(seed: UInt64) throws {
        var random = SeededRandom(seed: seed)
        var methods: [any UnlockMethod] = [Device(), keyFile]
        for step in 0..<25 {
            let working = methods.filter { (try? unlock($0)) != nil }
            #expect(working.contains { $0.kind.isPortable })
            let opened = try unlock(working[random.below(working.count)])
            switch random.below(6) {
            case 0, 1:
                let new: any UnlockMethod = step.isMultiple(of: 2) ? try RecoveryCode() : Device(name: "number \(step)")
                _ = try opened.proven.add(new)
                methods.append(new)
            case 2: try? opened.proven.rekey()
            default: try? opened.proven.removeSlot(id: opened.file.slots[random.below(opened.file.slots.count)].id)
            }
        }
    }
}
