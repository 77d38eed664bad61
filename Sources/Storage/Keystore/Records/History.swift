import Encodings
import Failures
import JSONCoding
import POSIX

/// One use of a record. It never holds a challenge or a response: with the file, those would test guesses of a PIN.
package struct HistoryEvent: Codable, Sendable, Equatable {
    package enum Action: String, Sendable {
        case enroll
        case login
        case offline
        case displace
        case remove
        case recover
    }

    package let time: Timestamp
    /// The record's.
    package let id: String
    package let name: String
    package let user: String
    package let host: String
    /// Text, since a later version may add actions.
    package let action: String
    /// `ok`, or a failure's code.
    package fileprivate(set) var outcome: String
    /// The fingerprint of the link, if this event used it up. It gives nothing of the link away.
    package var spentLink: String?
    /// The origin of the web page whose code was refused.
    package var page: String?
    /// Whether a successful login or offline response counts as the record's last use. It is not stored.
    package var countsAsUse: Bool = true

    private enum CodingKeys: CodingKey {
        case time, id, name, user, host, action, outcome, spentLink, page
    }

    package init(
        _ action: Action, of record: Record, host: String, failure: FailureCode? = nil, at time: Timestamp = .now
    ) {
        self.time = time
        id = record.id
        name = record.name
        user = record.user
        self.host = host
        self.action = action.rawValue
        outcome = failure?.rawValue ?? "ok"
    }

    package var isSuccess: Bool { outcome == "ok" }

    fileprivate var isUse: Bool { countsAsUse && isSuccess && [.login, .offline].contains(Action(rawValue: action)) }
}

struct PendingEvents {
    /// A kill that cannot be caught loses no more than this much of a batch's history.
    static let mostMilliseconds: Int = 1000

    var events: [HistoryEvent] = []
    var age: Stopwatch = Stopwatch()
    var groupSize: Int = 1
}

extension Keystore {
    package static let historyLength: Int = 1000

    /// Best effort: a read-only or busy keystore still logs in.
    package func log(_ event: HistoryEvent) {
        let isDue = pendingEvents.withLock { pending in
            if pending.events.isEmpty { pending.age = Stopwatch() }
            pending.events.append(event)
            return pending.events.count >= pending.groupSize
                || pending.age.milliseconds >= PendingEvents.mostMilliseconds
        }
        if isDue { flushHistory() }
    }

    /// For a verdict that a caller reports after the event itself was logged. Best effort, too.
    package func correctLog(_ event: HistoryEvent) { writeIfPossible { try $0.correctLatest(event) } }

    /// Lets events gather, since a write costs more than a login. The caller ends with `flushHistory`.
    package func groupHistory() { pendingEvents.withLock { $0.groupSize = Self.historyLength } }

    /// When this returns, all that was logged before is written, also what another thread had begun to write.
    package func flushHistory() {
        pendingEvents.withLock { pending in
            let events = pending.events
            pending.events = []
            if !events.isEmpty { writeIfPossible { try $0.append(events) } }
        }
    }
}

extension Transaction {
    /// Newest first. Entries that do not open are left out.
    package func history(limit: Int = .max) throws -> [HistoryEvent] {
        try storedHistory(limit: limit).reversed().compactMap { try? HistoryEvent(decodingJSON: $0.json) }
    }

    package func append(_ events: [HistoryEvent]) throws {
        try append(stored: events.map { try $0.encodedAsJSON() })
        let lastUses = Dictionary(events.filter(\.isUse).map { ($0.id, $0.time) }, uniquingKeysWith: max)
        for (id, time) in lastUses { try updateNote(of: id) { $0.lastUsedAt = time } }
    }

    /// The newest, with the oldest of those first.
    func storedHistory(limit: Int = .max) throws -> [(position: Int, json: Bytes)] {
        try database.rows("SELECT position, sealed FROM history ORDER BY position DESC LIMIT ?", .integer(limit)) {
            row in
            try master.open(row.blob(1), at: "history", String(row.integer(0))).map { (row.integer(0), $0) }
        }.reversed().compactMap { $0 }
    }

    func append(stored entries: [Bytes]) throws {
        var position = try database.integer("SELECT max(position) FROM history")
        guard (0..<Int.max / 2).contains(position) else { return }
        for entry in entries {
            position += 1
            try store(entry, at: position)
        }
        try database.run("DELETE FROM history WHERE position <= ?", .integer(position - Keystore.historyLength))
    }

    /// Gives a record's latest event of this kind the outcome that became known afterwards.
    fileprivate func correctLatest(_ event: HistoryEvent) throws {
        for (position, json) in try storedHistory().reversed() {
            guard var stored = try? Preserved<HistoryEvent>(json), stored.value.id == event.id,
                stored.value.action == event.action
            else { continue }
            stored.value.outcome = event.outcome
            return try store(stored.encoded(), at: position)
        }
        try append([event])
    }

    private func store(_ entry: Bytes, at position: Int) throws {
        try database.run(
            "INSERT OR REPLACE INTO history VALUES (?, ?)", .integer(position),
            .blob(master.seal(entry, at: "history", String(position))))
    }
}
