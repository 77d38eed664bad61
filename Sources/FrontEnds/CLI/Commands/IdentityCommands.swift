import Browser
import Flows
import Inventory
import JSONCoding
import Keystore
import SafeText

extension Option {
    static let removed: Option = Option("--removed", help: "List those that were removed and can be recovered")
    static let forever: Option = Option(
        "--forever", help: "Erase it at once, from the safety copy and the sync file too")
    static let limit: Option = Option("--limit", "N", help: "Show only the newest N")
}

extension Command {
    static let list: Command = Command("list", summary: "List the identities", options: [.removed]) { context, flows in
        let inventory = try context.run(flows.existingKeystore()).map(context.inventory(of:)) ?? Inventory()
        var members: JSONObject {
            let identities: JSONObject = [
                "identities": inventory.entries.filter { $0.identity != nil }.map(\.json),
                "credentials": inventory.entries.filter { $0.identity == nil }.map(\.json),
            ]
            return inventory.damaged == 0 ? identities : identities + ["damaged": inventory.damaged]
        }
        let console = context.console
        try console.result(members, text: inventory.entries.isEmpty ? nil : console.output.table(of: inventory.entries))
        if inventory.entries.isEmpty, !console.isJSON {
            console.note(
                context.arguments.has(.removed)
                    ? "Nothing can be recovered." : "No identities yet. Add one with: tiqr-client enroll")
        }
    }

    static let show: Command = Command("show", ["ID"], summary: "Show one identity") { context, flows in
        let keystore = try context.run(flows.requiredKeystore())
        let entry = try context.entry(in: keystore, flows)
        let binding = try entry.identity.map { try Binding($0, in: keystore) }
        try context.console.result(
            binding?.resultMembers ?? entry.resultMembers,
            text: context.console.output.list(entry.facts + (binding?.facts ?? [])))
    }

    static let rename: Command = Command("rename", ["ID", "NAME"], summary: "Give an identity another name") {
        context, flows in
        let keystore = try context.run(flows.requiredKeystore())
        let entry = try keystore.rename(context.entry(in: keystore, flows), to: context.arguments.operand(1))
        try context.console.done(entry.resultMembers, "Renamed to \(entry.name).")
    }

    static let remove: Command = Command(
        "remove", ["ID"], summary: "Delete an identity from this keystore",
        details: "It can be recovered for 30 days. The server is not told, and backups keep their copy.",
        options: [.forever]
    ) { context, flows in
        let keystore = try context.run(flows.requiredKeystore())
        let entry = try context.entry(in: keystore, flows)
        try context.run(flows.remove(entry, from: keystore, forever: context.arguments.has(.forever)))
        try context.console.done(entry.resultMembers, "Removed \(entry.name) (\(entry.user)).")
        context.console.note("The server is not told: remove the token in your account's settings too.")
        if !context.arguments.has(.forever) { context.console.note("To undo this: tiqr-client recover \(entry.id)") }
    }

    static let history: Command = Command(
        "history", ["[ID]"], summary: "Show recent logins and enrolments, newest first",
        details: "The last \(Keystore.historyLength) are kept.", options: [.limit]
    ) { context, flows in
        let limit = try context.arguments.integer(.limit, in: 1...1_000_000) ?? .max
        let isForOne = !context.arguments.operands.isEmpty
        let keystore = try isForOne ? context.run(flows.requiredKeystore()) : context.run(flows.existingKeystore())
        let id = try keystore.flatMap { isForOne ? try context.entry(in: $0, flows).id : nil }
        let all = try keystore?.read { try $0.history() } ?? []
        let events = all.filter { id == nil || $0.id == id }.prefix(limit)
        let console = context.console
        let names = try console.output.isTerminal ? keystore?.userNames(in: events) : nil
        try console.result(
            ["history": events.map(\.json)],
            text: events.isEmpty ? nil : console.output.table(of: events, userNames: names ?? [:]))
        if events.isEmpty, !console.isJSON { console.note("Nothing has happened yet.") }
    }
}

extension Context {
    func inventory(of keystore: Keystore) throws -> Inventory {
        let inventory = try Inventory(keystore) {
            arguments.has(.removed) ? $0.isRemoved : $0.isPresent || ($0.isRemoved && arguments.has(.forever))
        }
        if inventory.damaged > 0 {
            console.warn(
                .counted(
                    inventory.damaged, one: "1 damaged record was skipped; see tiqr-client doctor",
                    many: "\(inventory.damaged) damaged records were skipped; see tiqr-client doctor"))
        }
        return inventory
    }

    /// The entry that the first operand names.
    func entry(in keystore: Keystore, _ flows: Flows) throws -> InventoryEntry {
        try run(flows.entry(arguments.operand(0), in: inventory(of: keystore)))
    }
}

extension InventoryEntry {
    fileprivate var remarks: DisplayText {
        ((record.isConfirmed ? [] : [state]) + (marks.isEmpty ? [] : [marks])).joined(separator: ", ")
    }

    var resultMembers: JSONObject { [identity == nil ? "credential" : "identity": json] }
}

extension DisplayText {
    fileprivate static func cell(_ text: String) -> DisplayText { DisplayText(untrusted: text).clipped(to: 40) }
}

// A pipe gets the identifiers and codes that scripts know, and a terminal names and words.
extension Palette {
    fileprivate func table(of entries: [InventoryEntry]) -> DisplayText {
        var shown: [(column: Column, cell: (InventoryEntry) -> DisplayText)] = [
            (Column("ID", .spare), { "\($0.id)" }), (Column("NAME"), { .cell($0.name) }),
        ]
        // A column that would only repeat the names is left out.
        if entries.contains(where: { $0.serviceName != $0.name }) {
            shown.append((Column("SERVICE", .spare), { .cell($0.serviceName) }))
        }
        shown.append((Column("USER"), { .cell(isTerminal ? $0.userName : $0.user) }))
        if isTerminal, entries.contains(where: { !$0.remarks.isEmpty }) {
            shown.append((Column("NOTE", .essential), \.remarks))
        }
        shown.append((Column("HOST", .clippedAtStart), \.place))
        if entries.contains(where: \.record.isRemoved) {
            shown.append((Column("REMOVED", .whole), { $0.record.versions.removedAt?.words ?? "" }))
        }
        shown.append((Column("LAST USED", .spare), { $0.record.isConfirmed || isTerminal ? $0.lastUse : $0.state }))
        return table(shown.map(\.column), entries.map { entry in shown.map { $0.cell(entry) } })
    }

    fileprivate func table(of events: ArraySlice<HistoryEvent>, userNames: [String: String]) -> DisplayText {
        let rows: [[DisplayText]] = events.map { event in
            let what: [DisplayText] = isTerminal ? [event.words] : ["\(event.action)", "\(event.outcome)"]
            return [event.time.words] + what + [
                .cell(event.name), .cell(userNames[event.id] ?? event.user), "\(event.host)",
            ]
        }
        let what = isTerminal ? [Column("EVENT", .essential)] : [Column("ACTION"), Column("RESULT")]
        return table(
            [Column("TIME", .whole)] + what + [Column("NAME"), Column("USER"), Column("HOST", .clippedAtStart)], rows)
    }
}
