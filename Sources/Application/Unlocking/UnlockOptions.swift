/// The ways to unlock that a user has opted into, by flag, variable or setting. None of them waives a question.
package struct UnlockOptions: Sendable {
    /// For a person at a prompt of the keyring or of a password manager, and for a script, which has nobody to wait for.
    package static let personSeconds: Int = 120
    package static let scriptSeconds: Int = 30

    package var command: PassphraseCommand?
    /// How long a typed passphrase or PIN keeps the keystore unlocked.
    package var rememberSeconds: Int?
    /// How long another program may take to give its answer.
    package var patienceSeconds: Int = personSeconds

    package init() {}
}
