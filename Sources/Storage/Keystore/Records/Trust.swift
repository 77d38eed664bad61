import POSIX

/// What the user has said about web origins that show an account's codes.
///
/// It belongs to the account, so each of its secrets gets all of it. Each origin is dated by itself, or trusting one on
/// this machine would undo the distrust of another elsewhere.
package struct Trust: Codable, Sendable, Equatable {
    private struct Decision: Codable, Equatable, Comparable {
        let trusted: Bool
        let at: Timestamp

        /// At equal times, distrust wins.
        static func < (left: Decision, right: Decision) -> Bool {
            left.at == right.at ? left.trusted && !right.trusted : left.at < right.at
        }
    }

    private var origins: [String: Decision] = [:]

    /// Nil if none of them has any.
    package init?(of records: some Sequence<Record>) {
        for trust in records.compactMap(\.trust) { origins.merge(trust.origins, uniquingKeysWith: max) }
        if origins.isEmpty { return nil }
    }

    fileprivate init(after earlier: Trust?, _ origin: String, isTrusted: Bool) {
        origins = earlier?.origins ?? [:]
        origins[origin] = Decision(trusted: isTrusted, at: .now(after: origins[origin]?.at))
    }

    /// - Parameter usual: Those that are trusted unless the user has said otherwise.
    package func trusted(besides usual: [String]) -> [String] {
        Set(usual + origins.keys).filter { origins[$0]?.trusted ?? true }.sorted()
    }
}

extension Transaction {
    package func setTrust(in origin: String, to isTrusted: Bool, for record: Record) throws {
        let trust = Trust(after: try trust(for: record), origin, isTrusted: isTrusted)
        for each in try find(term: record.subject).records { try update(id: each.id) { $0.trust = trust } }
    }

    /// Removed records count too, since they may hold the latest distrust.
    func trust(for record: Record) throws -> Trust? {
        Trust(of: try find(term: record.subject) { _ in true }.records + [record])
    }
}
