import Keystore
import POSIX

/// Whoever keeps a key between one command and the next.
package protocol KeyKeeper: Sendable {
    func key(id: String) -> (key: RememberedKey, until: Timestamp)?
    /// Returns when the key will go.
    func keep(_ key: RememberedKey, seconds: Int) throws -> Timestamp
    func forget(keyID: String)
    /// Forgets every key, and withdraws the desktop's questions. Returns whether there was a key.
    @discardableResult func lock() throws -> Bool
    /// Calls `handler` on another thread when that happens to the keys that it has now.
    func whenLocked(_ handler: @escaping @Sendable () -> Void)
}
