import Encodings
import Glibc
import Inventory
import Keystore

/// The main screen's identities, filter and selection.
struct EntryList {
    /// What is read from the keystore, away from the screen.
    struct Content: Sendable {
        fileprivate var inventory: Inventory = Inventory()
        fileprivate var events: [HistoryEvent] = []
        fileprivate var sync: SyncSettings.Summary?
        fileprivate var history: [String: [HistoryEvent]] = [:]
        fileprivate var userNames: [String: String] = [:]
        /// What the filter searches, in its `searchForm`, so that a key costs no more than a comparison of bytes.
        fileprivate var searchTexts: [String] = []

        fileprivate init() {}

        init(_ keystore: Keystore) throws {
            inventory = try Inventory(keystore)
            sync = (try? SyncSettings(of: keystore))?.summary
            events = (try? keystore.read { try $0.history() }) ?? []
            history = Dictionary(grouping: events, by: \.id)
            userNames = Dictionary(inventory.entries.map { ($0.id, $0.userName) }) { first, _ in first }
            searchTexts = inventory.entries.map { entry in
                "\(entry.name)\n\(entry.serviceName)\n\(entry.user)\n\(entry.userName)\n\(entry.host)".searchForm
            }
        }
    }

    var isFiltering: Bool = false
    private(set) var filter: String = ""
    private(set) var cursor: Cursor = Cursor()
    private var content: Content = Content()
    private var shown: [Int] = []

    var isFiltered: Bool { isFiltering || !filter.isEmpty }
    var count: Int { shown.count }
    var total: Int { content.inventory.entries.count }
    var sync: SyncSettings.Summary? { content.sync }
    var damaged: Int { content.inventory.damaged }
    var selected: InventoryEntry? { shown.isEmpty ? nil : self[cursor.index] }

    subscript(row: Int) -> InventoryEntry { content.inventory.entries[shown[row]] }

    func history(of entry: InventoryEntry) -> [HistoryEvent] { content.history[entry.id] ?? [] }

    /// Of all identities, the newest first.
    var events: [HistoryEvent] { content.events }

    func userName(in event: HistoryEvent) -> String { content.userNames[event.id] ?? event.user }

    mutating func replace(with new: Content) {
        let id = selected?.id
        content = new
        applyFilter()
        if let row = shown.indices.first(where: { self[$0].id == id }) { cursor.index = row }
    }

    mutating func select(id: String) {
        if !shown.indices.contains(where: { self[$0].id == id }) { clearFilter() }
        cursor.index = shown.indices.first { self[$0].id == id } ?? cursor.index
    }

    mutating func move(by input: Input) { cursor.move(by: input, count: count) }

    mutating func clearFilter() {
        filter = ""
        isFiltering = false
        applyFilter()
    }

    /// False for a key that means the same as it does without a filter.
    mutating func editFilter(with input: Input) -> Bool {
        switch input {
        case .character(let scalar): filter.unicodeScalars.append(scalar)
        case .backspace: filter = String(filter.dropLast())
        case .control("u"): filter = ""
        case .enter:
            isFiltering = false
            return true
        default: return false
        }
        cursor.index = 0
        applyFilter()
        return true
    }

    private mutating func applyFilter() {
        shown = filter.searchForm.withCString { wanted in
            content.searchTexts.indices.filter { index in
                content.searchTexts[index].withCString { strstr($0, wanted) != nil }
            }
        }
        move(by: .other)
    }
}
