import Browser
import Desktop
import Flows
import Keystore
import POSIX
import Session
import Settings

/// From nothing to one key and one click. It reads each step's state from the machine, so every step can be repeated.
package struct Setup: Sendable {
    /// One answer to "how do you want to unlock it?".
    package struct Unlocking: Sendable, Equatable {
        package let way: NewWay
        /// Whether it is asked for once, and again only after the screen has locked.
        package let isRemembered: Bool
    }

    /// A working day. A lock of the screen ends it sooner.
    static let rememberedHours: Int = 12

    /// How long a credential counts for the next steps.
    private static let proofSeconds: Int = 180

    private let plainFlows: Flows
    private let session: Session<ProvenKeystore> = Session()

    package init(_ flows: Flows) { plainFlows = flows }

    package var flows: Flows { session.key(id: "").map(plainFlows.trusting) ?? plainFlows }

    /// The program that the key starts, if it is not there any more.
    package static var missingKeyProgram: String? {
        SetupNotes.load().keyProgram.flatMap { Files.isProgram($0) ? nil : $0 }
    }

    /// The recommended one first.
    package static func waysToUnlock() -> [Unlocking] {
        let devices = NewWay.devicesAtHand(nil)
        let tpm = NewWay.tpm(takesPIN: true)
        return (devices.filter { $0 == tpm } + [.passphrase]).map { Unlocking(way: $0, isRemembered: true) }
            + ([.passphrase] + devices.filter { $0 != tpm }).map { Unlocking(way: $0, isRemembered: false) }
    }

    /// The keys that log in, if this program has bound them.
    package static var boundKeys: String? { try? DesktopKind.current?.shortcuts?.boundKeys() }

    /// It asks nothing and changes nothing.
    package func state(of step: SetupStep) -> SetupState {
        do {
            return switch step {
            case .unlock: try keystoreFile.map(unlockingState) ?? .noKeystore
            case .recovery:
                try keystoreFile.map { $0.has(.recovery) ? .hasRecoveryCode : .noRecoveryCode } ?? .needsKeystore
            case .backup:
                try keystoreFile.map { try $0.hasSyncFolder ? .hasSyncFolder : .noSyncFolder } ?? .needsKeystore
            case .links: try onDesktop { _ in try DesktopEntries().isInstalled ? .linksHandled : .linksNotHandled }
            case .key: try onDesktop(keyState)
            case .screenshots: try onDesktop { _ in try screenshotState() }
            case .browser: try onDesktop { _ in try browserState() }
            case .practice: try onDesktop { _ in SetupNotes.load().hasPractised ? .practised : .notPractised }
            }
        } catch { return .failing(error) }
    }

    /// The next steps ask for no credential again, unless the screen locks or the user walks away.
    package func go(onWith keystore: ProvenKeystore) {
        guard session.key(id: "") == nil else { return }
        session.hold(keystore, id: "", seconds: Self.proofSeconds)
        session.followMachine()
    }

    package func bindKey(to command: [String]) throws {
        try DesktopKind.current?.shortcuts?.bind(command)
        try SetupNotes.change { $0.keyProgram = command.first }
    }

    package func createKeystore(_ unlocking: Unlocking) throws -> Step<ProvenKeystore> {
        try flows.provenKeystoreCreatingIfMissing(under: unlocking.way).then { proven in
            if unlocking.isRemembered {
                try remember(proven)
            } else {
                try SetupNotes.change { $0.asksEveryTimeByChoice = true }
            }
            return .done(proven)
        }
    }

    /// A time that the user has set stays.
    ///
    /// - Parameter open: Stays unlocked from now on, as it would after the next time.
    package func remember(_ open: ProvenKeystore?) throws {
        if try Settings.load().rememberSeconds == nil {
            try SetupNotes.change { $0.hasSetRemembering = true }
            _ = try Settings.set(Setting.rememberFor.rawValue, to: "\(Self.rememberedHours)h")
        }
        guard let open, let seconds = try Settings.load().rememberSeconds else { return }
        _ = try? flows.access.keeper?.keep(open.keystore.rememberedKey, seconds: seconds)
    }

    package func notePractice() throws { try SetupNotes.change { $0.hasPractised = true } }

    private var keystoreFile: KeystoreFile? { get throws { try KeystoreFile.open(flows.access.path, isPassive: true) } }

    private func onDesktop(_ state: (DesktopKind) throws -> SetupState) throws -> SetupState {
        try DesktopKind.current.map(state) ?? .noDesktop
    }

    private func unlockingState(of file: KeystoreFile) throws -> SetupState {
        if flows.access.hasCredentialFiles || flows.unlockOptions.command != nil || file.has(.keyring) {
            return .neverAsks
        }
        return try Settings.load().rememberSeconds == nil
            ? .asksEveryTime(byChoice: SetupNotes.load().asksEveryTimeByChoice) : .asksOnce
    }

    private func keyState(on desktop: DesktopKind) -> SetupState {
        guard let table = desktop.shortcuts, let keys = try? table.boundKeys() ?? "" else {
            return .keyByHand(desktop, isProved: SetupNotes.load().hasPractised)
        }
        return keys.isEmpty || Self.missingKeyProgram != nil ? .keyNotBound : .keyBound(keys)
    }

    private func screenshotState() throws -> SetupState {
        let method = Screen.method
        if case .tool = method { return .screenshotsNeedNoPermission }
        if method == nil { throw DesktopError.cannotCapture(failedTool: nil, isX11: false) }
        return ScreenshotPermission().isGranted ? .screenshotsAllowed : .screenshotsNotAllowed
    }

    private func browserState() throws -> SetupState {
        let installation = try BrowserInstallation()
        let usable = installation.browsers.filter(\.mayReachHost)
        if usable.isEmpty, let confined = installation.browsers.first { throw BrowserError.confined(confined) }
        guard !usable.isEmpty else { return .noBrowser }
        return usable.allSatisfy(installation.isRegistered) ? .extensionOffered : .extensionNotOffered
    }
}
