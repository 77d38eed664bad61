import Synchronization

/// Remembers the latest results of a pure function, so that a batch does not work them out again for every line.
package final class Memo<Key: Hashable & Sendable, Value: Sendable>: Sendable {
    private static var capacity: Int { 256 }

    private let known: Mutex<[Key: Value]> = Mutex([:])

    package init() {}

    package func value(for key: Key, otherwise compute: () throws -> Value) rethrows -> Value {
        if let value = known.withLock({ $0[key] }) { return value }
        let value = try compute()
        known.withLock { known in
            if known.count >= Self.capacity { known.removeAll(keepingCapacity: true) }
            known[key] = value
        }
        return value
    }
}
