import Agent
import Browser
import CodeSources
import Consent
import Desktop
import Devices
import Failures
import Inventory
import Keystore
import POSIX
import Setup
import Unlocking

/// An examination of the keystore and the helpers. It changes nothing.
package struct Checkup {
    package enum Verdict: String {
        case ok
        /// Worth knowing, but nothing is lost.
        case warning
        case damaged
    }

    package enum Finding {
        case noKeystore(path: String)
        case keystoreFails(any Error)
        case keystoreWellFormed(path: String)
        case permissions(firstExposed: String?)
        case slots(count: Int, damaged: Int)
        case recordsLocked
        case safetyCopy(Inspection.Trouble?, isWhole: Bool)
        case otherCopy(path: String)
        case sync(SyncSettings)
        case records(whole: Int, damaged: Int)
        case index(missing: Int)
        case enrollments(unconfirmed: Int)
        case backup(unsaved: Int)
        case cache(works: Bool)
        case scanner(isInstalled: Bool)
        case clipboard(tool: Result<String, any Error>)
        case screen(Screen.Method?)
        case watching(Result<[String], any Error>)
        case notifications(obstacle: DesktopError?)
        case pinentry(isInstalled: Bool)
        case terminal(path: String?)
        case desktopEntries(missingProgram: String?)
        case key(String, obstacle: (any Error)?)
        case browser(KnownBrowser, obstacle: BrowserError?)
        case browserOnly(accounts: Int, mayWork: Bool)
        case keyring(LoginKeyring.Availability)
        case tpm(Result<TPM.Status, any Error>)
        case securityKey(Result<SecurityKey, any Error>)

        package var verdict: Verdict {
            switch self {
            case .keystoreWellFormed, .permissions(nil), .slots(_, 0), .records(_, 0), .index(0), .enrollments(0),
                .backup(0),
                .cache(true), .scanner(true), .clipboard(.success), .screen(.tool), .screen(.portal),
                .watching(.success), .notifications(nil), .pinentry(true), .terminal(.some), .keyring(.unlocked),
                .keyring(.locked), .securityKey(.success), .desktopEntries(nil), .key(_, nil), .browser(_, nil),
                .browserOnly(_, true):
                .ok
            case .tpm(.success(let status)): status.isLockedOut ? .warning : .ok
            case .safetyCopy(nil, let isWhole): isWhole ? .ok : .warning
            case .sync(let settings): settings.state.failure == nil ? .ok : .warning
            case .keystoreFails, .slots, .records, .index: .damaged
            default: .warning
            }
        }
    }

    package private(set) var findings: [Finding] = []
    /// Set if the keystore is damaged or cannot be opened, or the key that `setup` has bound would not work.
    package private(set) var failure: (any Error)?

    /// Nil unless the keystore has opened.
    private var browserOnlyAccounts: Int?

    /// `unlock` gives the keystore, or throws an error with the code `locked` if it cannot be asked for.
    package init(_ access: KeystoreAccess, unlock: () throws -> Keystore?) throws {
        do { try examineKeystore(access, unlock: unlock) } catch let error
            where FailureCode(of: error).category == .storage
        {
            findings.append(.keystoreFails(error))
            failure = error
        }
        if failure == nil, findings.contains(where: { $0.verdict == .damaged }) {
            failure = PartlyDamaged(path: try access.path)
        }
        findings += [
            .cache(works: Agent.canRun), .scanner(isInstalled: PictureReader.helperPath != nil),
            .clipboard(tool: Result { try Clipboard().workingTool() }), .screen(Screen.method),
            .watching(
                Result { try CodeWatcher(folders: UserFolders.forScreenshots, clipboard: true).watchedFolders }),
            .notifications(obstacle: Self.obstacleToNotifications), .pinentry(isInstalled: (try? Pinentry()) != nil),
            .terminal(path: TerminalProgram.installed.first?.path),
            .keyring(try LoginKeyring().availability()), .tpm(Result { try TPM().status(cancellation: nil) }),
            .securityKey(Result { try SecurityKey.find(holding: nil, cancellation: nil) }),
        ]
        if let programs = try? DesktopEntries().programs, !programs.isEmpty {
            let missing = programs.first { !Files.isProgram($0) && Environment.find(program: $0) == nil }
            findings.append(.desktopEntries(missingProgram: missing))
        }
        findings += browserFindings
        if let keys = Setup.boundKeys {
            let obstacle = Self.obstacleToKey
            findings.append(.key(keys, obstacle: obstacle))
            failure = failure ?? obstacle
        }
    }

    private var browserFindings: [Finding] {
        guard let installation = try? BrowserInstallation() else { return [] }
        let hosts = installation.browsers.map { Finding.browser($0, obstacle: installation.obstacle(in: $0)) }
        let accounts = browserOnlyAccounts ?? BrowserOnly.count
        return hosts
            + (accounts == 0 ? [] : [.browserOnly(accounts: accounts, mayWork: hosts.contains { $0.verdict == .ok })])
    }

    private static var obstacleToKey: (any Error)? {
        if PictureReader.helperPath == nil { return SourceError.scannerMissing }
        return Setup.missingKeyProgram.map(DesktopError.keyProgramGone) ?? obstacleOnDesktop
    }

    private static var obstacleOnDesktop: DesktopError? {
        switch Screen.method {
        case nil: .cannotCapture(failedTool: nil, isX11: false)
        case .portalWithoutPermission, .forbiddenPortal: .noScreenshotPermission
        case .tool, .portal: TerminalProgram.mayOpen ? nil : obstacleToNotifications
        }
    }

    private static var obstacleToNotifications: DesktopError? {
        do { return try NotificationService().hasActions ? nil : .notificationsLackButtons } catch { return error }
    }

    private mutating func examineKeystore(_ access: KeystoreAccess, unlock: () throws -> Keystore?) throws {
        let path = try access.path
        let inspection = Inspection(of: path, isPassive: true)
        let files = SideFiles(of: path)
        if inspection.trouble != nil || Files.exists(path) {
            let isWhole = (try? KeystoreFile.open(files.safetyCopy)?.checkStructure()) != nil
            findings.append(.safetyCopy(inspection.trouble, isWhole: isWhole))
        }
        findings += (files.conflictCopies + files.setAside).map { .otherCopy(path: $0) }
        guard let file = try inspection.file.get() else {
            if inspection.trouble == nil { findings.append(.noKeystore(path: path)) }
            return
        }
        findings.append(.permissions(firstExposed: ([path] + access.keyFiles).first(where: Files.isOpenToOthers)))
        findings.append(.slots(count: file.slots.count, damaged: try file.damagedSlotCount()))
        do { try unlock().map { try examineRecords(of: $0) } } catch let error
            where [.locked, .helperMissing].contains(FailureCode(of: error))
        {
            findings.append(.recordsLocked)
        }
        try file.checkStructure()
        findings.append(.keystoreWellFormed(path: path))
    }

    private mutating func examineRecords(of keystore: Keystore) throws {
        let inventory = try Inventory(keystore)
        browserOnlyAccounts = try inventory.entries.compactMap(\.identity).count {
            try BrowserOnly($0, in: keystore).isOn
        }
        findings.append(.records(whole: inventory.entries.count, damaged: inventory.damaged))
        findings.append(.index(missing: try keystore.read { try $0.unindexedCount() }))
        findings.append(.enrollments(unconfirmed: inventory.entries.count { !$0.record.isConfirmed }))
        try SyncSettings(of: keystore).map { findings.append(.sync($0)) }
        findings.append(.backup(unsaved: inventory.entries.count { $0.note.backedUpAt == nil }))
    }
}

/// The keystore opens, but not all of it does.
package struct PartlyDamaged: CodedError {
    package let path: String

    package var code: FailureCode { .keystoreDamaged }
}
