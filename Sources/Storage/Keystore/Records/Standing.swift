import POSIX

/// A secret's place among the others of its account. The keystore stores it, and the protocol gives it its meaning.
package struct Standing: Sendable, Equatable {
    /// The one with the highest turn is tried first.
    package var turn: Int = 0
    /// The records that this one displaces once a server has accepted it.
    package var replacedIDs: [String] = []
    /// Whether another secret has taken its place in lists. It stays until a login shows which the server has.
    package var isDisplaced: Bool = false
    /// Whether the server may have taken another secret since it confirmed this one.
    package var isInDoubt: Bool = false
    /// Whether the server refused the last response that was made with it.
    package var wasRefused: Bool = false
    /// Set while its enrolment may still reach the server.
    package var onItsWayUntil: Timestamp?
}

/// When each part of a record last changed, so that two copies of it can be joined. Nil is before any change.
package struct Versions: Sendable, Equatable {
    /// How often the record has come back after it was removed or erased. A removal counts only in its own life.
    package var life: Int = 0
    package var secretAt: Timestamp?
    package var namedAt: Timestamp?
    package var movedAt: Timestamp?
    /// Set once the user has removed it. It can then be recovered for a while.
    package var removedAt: Timestamp?
}
