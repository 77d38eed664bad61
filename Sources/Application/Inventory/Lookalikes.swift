import Keystore

/// What tells an entry from others of the same service and display name.
package struct Distinction: Sendable, Equatable {
    /// The user identifier, or the part in which it differs. Nil if all have the same one.
    package var user: String?
    package var differsInHost: Bool = false
    /// Nil unless all of them have a date.
    package var isNewest: Bool?
}

/// Finds the entries that a list would show alike.
package enum Lookalikes {
    private static let longestExcerpt: Int = 10
    /// How much of what two identifiers share is shown before the place where they differ.
    private static let context: Int = 3

    /// The same entries in the same order, each with its `Distinction` if it needs one.
    package static func marked(_ entries: [InventoryEntry]) -> [InventoryEntry] {
        var marked = entries
        let groups = Dictionary(grouping: entries.indices) { [entries[$0].serviceName, entries[$0].userName] }
        for group in groups.values where group.count > 1 {
            let excerpts = excerpts(of: Set(group.map { entries[$0].user }))
            let differsInHost = Set(group.map { entries[$0].host }).count > 1
            let dates = group.compactMap { entries[$0].record.enrolledAt }
            let newest = dates.count == group.count ? dates.max() : nil
            for index in group {
                marked[index].distinction = Distinction(
                    user: excerpts[entries[index].user], differsInHost: differsInHost,
                    isNewest: newest.map { $0 == entries[index].record.enrolledAt })
            }
        }
        return marked
    }

    /// For `urn:collab:person:ann` and `urn:collab:person:bob`, these are `..on:ann` and `..on:bob`.
    private static func excerpts(of users: Set<String>) -> [String: String] {
        guard users.count > 1 else { return [:] }
        let sorted = users.sorted()
        // In sorted order, an identifier has its longest start in common with a neighbour.
        let shared =
            [0] + zip(sorted, sorted.dropFirst()).map { zip($0, $1).prefix(while: ==).count { _ in true } } + [0]
        let excerpts = sorted.enumerated().map { index, user in
            excerpt(of: user, differingAt: max(shared[index], shared[index + 1]))
        }
        return Dictionary(uniqueKeysWithValues: zip(sorted, excerpts))
    }

    private static func excerpt(of user: String, differingAt place: Int) -> String {
        let dots = ".."
        guard user.count > longestExcerpt + 2 * dots.count else { return user }
        let start = place < longestExcerpt - context ? 0 : place - context
        let rest = user.dropFirst(start)
        return (start > 0 ? dots : "") + rest.prefix(longestExcerpt) + (rest.count > longestExcerpt ? dots : "")
    }
}
