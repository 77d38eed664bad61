import POSIX

/// Remembers what reads gave, for as long as the keystore's file stays as it was. It is for batches.
package final class ReadCache<Key: Hashable & Sendable, Value: Sendable>: Sendable {
    private struct Question: Hashable {
        let key: Key
        let version: FileVersion
    }

    private let keystore: Keystore
    private let answers: Memo<Question, Value> = Memo()

    package init(of keystore: Keystore) { self.keystore = keystore }

    /// `read` has to depend on nothing but the key and the records.
    package func value(for key: Key, otherwise read: (Transaction) throws -> Value) throws -> Value {
        // The version is taken first. If the file changes during the read, the next call sees a new version and reads again.
        guard let version = FileVersion(at: keystore.path), version.isSettled else { return try keystore.read(read) }
        return try answers.value(for: Question(key: key, version: version)) { try keystore.read(read) }
    }
}
