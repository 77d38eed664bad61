import Keystore

/// Creating the keystore.
extension Flows {
    /// - Parameters:
    ///   - sharing: If a simultaneous first run gets there first, opens its keystore instead of failing.
    ///   - offeringChoice: Whether the user may choose among this machine's ways to unlock.
    ///   - chosen: The way, if the user has chosen already.
    ///   - makingRoom: Runs when nothing is left to ask, just before the file is written.
    package func createKeystore(
        sharing: Bool, offeringChoice: Bool = false, under chosen: NewWay? = nil,
        makingRoom: @escaping @Sendable () throws -> Void = {}
    ) throws -> Step<Keystore> {
        @Sendable func create(under methods: [any UnlockMethod]?) throws -> Keystore {
            try makingRoom()
            return try access.create(under: methods, sharing: sharing)
        }
        if access.hasCredentialFiles {
            try access.passphraseFromFile().first?.checkAsNew()
            return .work(.creatingKeystore) { _ in .done(try create(under: nil)) }
        }
        if let command = unlockOptions.command {
            return .work(.runningCommand) { cancellation in
                let passphrase = try passphrase(from: command, cancellation)
                try passphrase.checkAsNew()
                return .work(.creatingKeystore) { _ in .done(try create(under: [passphrase])) }
            }
        }
        let byPassphrase = Step<Keystore>.enterNew(.firstPassphrase(keystore: try access.path)) { typed in
            .work(.creatingKeystore) { _ in try remembering { try create(under: [Passphrase(typed)]) } }
        }
        @Sendable func creation(under way: NewWay) throws -> Step<Keystore> {
            guard way != .passphrase else { return byPassphrase }
            // The code is seen first, so no keystore ever depends on one that nobody has.
            let code = try RecoveryCode()
            return .ask(
                .keepRecoveryCode(code), yes: { try setUp(way) { device, _ in try create(under: [device, code]) } })
        }
        if let chosen { return try creation(under: chosen) }
        guard offeringChoice, attendance.canAsk else { return byPassphrase }
        return .work(.askingDevice) { cancellation in
            let ways = [.passphrase] + NewWay.devicesAtHand(cancellation)
            return ways.count > 1 ? .choose(.firstWay(ways)) { try creation(under: ways[$0]) } : byPassphrase
        }
    }
}
