import Agent
import Browser
import Desktop
import Keystore
import POSIX
import Settings

extension Setup {
    /// What `undo` has come to.
    package struct Undone {
        package fileprivate(set) var steps: [SetupStep] = []
        package fileprivate(set) var failures: [any Error] = []
        /// The keystore and the copies beside it.
        package fileprivate(set) var staying: [String] = []
        package fileprivate(set) var hasSyncFolder: Bool = false
    }

    /// Takes back what `setup` and `desktop install` have done outside the keystore, and locks. It goes on past a failure.
    package func undo() throws -> Undone {
        var undone = Undone()
        func attempt(_ step: SetupStep, if isDue: Bool, _ work: () throws -> Void) {
            guard isDue else { return }
            do {
                try work()
                undone.steps.append(step)
            } catch { undone.failures.append(error) }
        }

        let entries = try DesktopEntries()
        attempt(.key, if: Self.boundKeys != nil || SetupNotes.load().keyProgram != nil) {
            guard let table = DesktopKind.current?.shortcuts else { throw DesktopError.keyIsOnAnotherDesktop }
            try table.unbind()
        }
        attempt(.screenshots, if: ScreenshotPermission().isGranted, ScreenshotPermission.withdraw)
        let browsers = try BrowserInstallation()
        attempt(.browser, if: browsers.isInstalled, browsers.remove)
        attempt(.links, if: entries.isInstalled || entries.startsAtLogin) {
            Agent().stopWatcher()
            try entries.remove()
            entries.removeEmptyDefaults()
        }
        let isAsItWasSet = (try? Settings.load().rememberSeconds) == Self.rememberedHours * 3600
        attempt(.unlock, if: SetupNotes.load().hasSetRemembering && isAsItWasSet) {
            _ = try Settings.unset(Setting.rememberFor.rawValue)
        }
        if undone.failures.isEmpty { SetupNotes.delete() }
        _ = try flows.access.keeper?.lock()

        let path = try flows.access.path
        let files = SideFiles(of: path)
        undone.staying = ([path, files.safetyCopy] + files.others).filter(Files.exists)
        undone.hasSyncFolder = (try? KeystoreFile.open(path, isPassive: true)?.hasSyncFolder) == true
        return undone
    }
}
