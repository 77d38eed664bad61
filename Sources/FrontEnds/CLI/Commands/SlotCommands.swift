import Agent
import Devices
import Flows
import Keystore
import SafeText

extension Option {
    static let duration: Option = Option("--for", "TIME", help: "How long, such as 90s, 15m (the default) or 8h")
    static let noPIN: Option = Option("--no-pin", help: "Let the TPM open it without asking")
    static let newPassphraseFile: Option = Option("--new-passphrase-file", "F", help: "Read the new passphrase from F")
}

extension Command {
    fileprivate static let oldCopiesNote: DisplayText =
        "A copy that you made earlier still opens the old way, but only what it held then."

    static let unlock: Command = Command(
        "unlock", summary: "Stop asking for the passphrase for a while",
        details: """
            An agent keeps the key in memory, where all of your shells on this machine find it, and so does any program \
            that you run. It goes when the screen locks or the machine sleeps. Logins still ask for approval.
            """,
        options: [.duration], examples: ["unlock --for 8h"]
    ) { context, flows in
        let until = try context.run(flows.unlock(seconds: context.arguments.seconds(.duration) ?? 15 * 60))
        try context.console.done(["cachedUntil": until.rfc3339], "Unlocked until \(until.local).")
    }

    static let lock: Command = Command("lock", summary: "Ask for the passphrase again from now on") { context, _ in
        let wasCached = try Agent().lock()
        try context.console.done(["wasCached": wasCached], wasCached ? "Locked." : "It was already locked.")
    }

    static let passwd: Command = Command(
        "passwd", summary: "Set or change the passphrase",
        details: "It changes the master key and locks. Every other way to unlock goes on working.",
        options: [.newPassphraseFile]
    ) { context, flows in
        let added = try context.run(context.slotFlow(flows).add(.passphrase))
        try context.console.done([:], added.slot.addedMessage)
        context.console.note(oldCopiesNote)
    }

    static let listSlots: Command = Command("slot list", summary: "List the ways to unlock the keystore") {
        context, flows in
        try context.list(slots: context.run(flows.requiredKeystore()).slots())
    }

    static let addSlot: Command = Command(
        "slot add", ["KIND"], summary: "Add a way to unlock: keyring, tpm, fido2 or recovery",
        details: """
            keyring is the desktop's login keyring. tpm is this machine's TPM with a PIN; TIQR_TPM can name another. \
            fido2 is a security key; TIQR_FIDO2_DEVICE can name one. recovery prints a code, once, that works like a \
            passphrase. Adding a device again replaces its slot, which is how its PIN is changed.
            """,
        options: [.noPIN], examples: ["slot add tpm", "slot add recovery"]
    ) { context, flows in
        let way = try context.newWay()
        let keystore = try context.run(flows.provenKeystore())
        let added = try context.run(SlotFlow(keystore, flows: flows).add(way))
        guard let code = added.recoveryCode else {
            return try context.console.done(["slot": added.slot.json], added.slot.addedMessage)
        }
        do {
            try context.console.result(
                ["slot": added.slot.json, "recoveryCode": code.printed], text: "\(code.printed)")
        } catch {
            // A code that nobody has seen must not count as a way in.
            try? keystore.removeSlot(id: added.slot.id)
            throw error
        }
        context.console.note(RecoveryCode.advice)
    }

    static let removeSlot: Command = Command(
        "slot remove", ["SLOT"], summary: "Remove a way to unlock",
        details: "Open the keystore in a way that stays. A passphrase, key file or recovery code always has to stay."
    ) { context, flows in
        try context.removeSlot(of: nil, flows)
    }

    static let addKeyFile: Command = Command(
        "key-file add", ["F"], summary: "Let a key file open the keystore",
        details:
            "A missing F is generated. One that exists has at least 32 bytes, is used whole, and must never change."
    ) { context, flows in
        let path = context.arguments.operand(0)
        let slot = try context.slotFlow(flows).add(keyFileAt: path)
        try context.console.done(["slot": slot.json], "\(path) opens the keystore, as slot \(slot.id).")
    }

    static let listKeyFiles: Command = Command("key-file list", summary: "List the key files' slots") {
        context, flows in
        try context.list(slots: context.run(flows.provenKeystore()).keystore.slots().filter { $0.kind == .keyFile })
    }

    static let removeKeyFile: Command = Command(
        "key-file remove", ["SLOT"], summary: "Stop a key file from opening the keystore",
        details: "Open the keystore with the passphrase or a key file that stays. The file itself is not deleted."
    ) { context, flows in
        try context.removeSlot(of: .keyFile, flows)
    }

    static let rekey: Command = Command(
        "rekey", summary: "Seal everything under a new master key",
        details: """
            Only the credentials given in this run still open it afterwards, so repeat --key-file for each that is to \
            stay. Devices, the keyring and other recovery codes have to be added again. Secrets that leaked with an old copy stay valid until you enrol again.
            """,
        examples: ["rekey --passphrase-file p --key-file ci.key"]
    ) { context, flows in
        let dropped = try context.run(SlotFlow(context.run(flows.keystoreOpenedWithoutDevice()), flows: flows).rekey())
        try context.console.done(["removedSlots": dropped.map(\.json)], "The keystore has a new master key.")
        context.console.note("Old copies and backups still hold the same secrets. If one has leaked, enrol again.")
    }
}

extension Context {
    fileprivate func newWay() throws -> NewWay {
        let kind = Slot.Kind(arguments.operand(0))
        guard kind == .tpm || !arguments.has(.noPIN) else { throw arguments.usage("--no-pin is only for slot add tpm") }
        switch kind {
        case .keyring: return .keyring
        case .tpm: return .tpm(takesPIN: !arguments.has(.noPIN))
        case .securityKey: return .securityKey
        case .recovery: return .recoveryCode
        default:
            throw arguments.usage(
                "slot add takes keyring, tpm, fido2 or recovery; passwd and key-file add do the others")
        }
    }

    fileprivate func slotFlow(_ flows: Flows) throws -> SlotFlow {
        try SlotFlow(run(flows.provenKeystore()), flows: flows)
    }

    fileprivate func list(slots: [SlotSummary]) throws {
        let rows: [[DisplayText]] = slots.map { slot in
            let name: DisplayText =
                slot.openedThisRun && slot.kind == .keyFile ? "\(slot.name ?? "") (in use)" : "\(slot.name ?? "")"
            return [
                "\(slot.id)", "\(slot.kind.name)", "\(slot.addedAt?.local ?? "")", slot.isIntact ? name : "damaged",
            ]
        }
        let columns = [
            Column("SLOT", .whole), Column("KIND"), Column("ADDED", .whole), Column("NAME", .clippedAtStart),
        ]
        try console.result(["slots": slots.map(\.json)], text: rows.isEmpty ? nil : console.output.table(columns, rows))
        if rows.isEmpty, !console.isJSON { console.note("No key file opens this keystore.") }
    }

    fileprivate func removeSlot(of kind: Slot.Kind?, _ flows: Flows) throws {
        let id = arguments.operand(0)
        try run(slotFlow(flows).remove(id: id, of: kind))
        try console.done([:], "Removed slot \(id).")
        console.note(Command.oldCopiesNote)
    }
}
