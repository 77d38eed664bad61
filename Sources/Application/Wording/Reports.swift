import Checkup
import Desktop
import Devices
import Flows
import Keystore
import SafeText
import Setup
import Unlocking

extension KeystoreStatus {
    package var facts: [Fact] {
        let place =
            [Fact("Keystore", "\(path)")]
            + (trouble.map { [Fact("Warning", "\($0.words); run tiqr-client recover")] } ?? [])
            + Fact.sample(of: otherCopies, limit: 5) { Fact("Other copy", "\($0); tiqr-client recover merges it") }
        guard file != nil else {
            return place + (trouble == nil ? [Fact("State", "not created yet; tiqr-client enroll creates it")] : [])
        }
        var facts = place + [Fact("Opens with", ways)]
        guard let inventory, let notBackedUp else {
            return facts + [Fact("State", "locked; run tiqr-client unlock to see what is not backed up")]
        }
        facts.append(
            Fact(
                "State",
                cachedUntil.map { "unlocked until \($0.words)" }
                    ?? (isOpenedByFile ? "opened by the given file" : "opens without asking")))
        facts.append(Fact("Identities", "\(inventory.entries.count)"))
        if inventory.damaged > 0 { facts.append(Fact("Damaged", "\(inventory.damaged); see tiqr-client doctor")) }
        if let sync {
            facts += [Fact("Sync folder", "\(sync.folder)"), Fact("", sync.health)] + sync.flaws.map { Fact("", $0) }
        }
        guard !notBackedUp.isEmpty else { return facts + [Fact("Backup", "every identity is in a backup")] }
        facts.append(Fact("Backup", "\(notBackedUp.count) not backed up; run tiqr-client backup FILE"))
        return facts
            + Fact.sample(of: notBackedUp, limit: 20) {
                Fact("", "\(DisplayText.brief($0.name)) (\(DisplayText.brief($0.user)))")
            }
    }

    private var ways: DisplayText {
        var ways: [DisplayText] = file?.has(.passphrase) == true ? ["a passphrase"] : []
        if let count = keyFileCount, count > 0 {
            ways.append(.counted(count, one: "1 key file", many: "\(count) key files"))
        }
        ways += [.keyring, .tpm, .securityKey, .recovery].filter { file?.has($0) == true }.map(\Slot.Kind.title)
        return ways.dropFirst().reduce(ways.first ?? "") { "\($0) or \($1)" }
    }
}

extension Checkup.Finding {
    /// Scripts look for it, so it stays as it is in every language.
    package var name: String {
        switch self {
        case .noKeystore, .keystoreFails, .keystoreWellFormed: "Keystore"
        case .permissions: "Permissions"
        case .slots: "Slots"
        case .recordsLocked, .records: "Records"
        case .index: "Index"
        case .safetyCopy: "Safety copy"
        case .otherCopy: "Other copy"
        case .sync: "Sync folder"
        case .enrollments: "Enrolments"
        case .backup: "Backup"
        case .cache: "Unlock cache"
        case .scanner: "Pictures"
        case .clipboard: "Clipboard"
        case .screen: "Screen"
        case .watching: "Watching"
        case .notifications: "Notifications"
        case .pinentry: "Pinentry"
        case .terminal: "Terminal"
        case .desktopEntries: "Desktop"
        case .key: "Key"
        case .browser: "Browser"
        case .browserOnly: "Browser-only"
        case .keyring: "Keyring"
        case .tpm: "TPM"
        case .securityKey: "Security key"
        }
    }

    package var explanation: Explanation {
        switch self {
        case .noKeystore(let path):
            Explanation("there is none at \(path)", .commandLine("tiqr-client enroll creates it"))
        case .keystoreFails(let error): Explanation(error).with()
        case .keystoreWellFormed(let path): Explanation("\(path) is well formed")
        case .permissions(let exposed?): Explanation("others have access: chmod 600 \(exposed)")
        case .permissions: Explanation("private")
        case .slots(let count, damaged: 0): Explanation("\(count) whole")
        case .slots(_, let damaged): Explanation("\(damaged) corrupt")
        case .safetyCopy(let trouble?, _): Explanation(trouble.words, .recover)
        case .safetyCopy(nil, isWhole: true): Explanation("it is there")
        case .safetyCopy:
            Explanation("there is no whole one", .advice("the next use makes it, if the folder can be written"))
        case .otherCopy(let path): Explanation("\(path)", .commandLine("tiqr-client recover merges it"))
        case .sync(let settings): Explanation(([settings.health] + settings.flaws).joined(separator: "; "))
        case .recordsLocked: Explanation("not checked, because the keystore is locked")
        case .records(let whole, damaged: 0): Explanation("all \(whole) open")
        case .records(let whole, let damaged): Explanation("\(whole) open, \(damaged) damaged")
        case .index(missing: 0): Explanation("complete")
        case .index(let missing): Explanation("it misses \(missing)", .commandLine("rekey rebuilds it"))
        case .enrollments(unconfirmed: 0): Explanation("all confirmed")
        case .enrollments(let unconfirmed): Explanation("\(unconfirmed) unconfirmed", .advice("a login will tell"))
        case .backup(unsaved: 0): Explanation("nothing is missing")
        case .backup(let unsaved): Explanation("\(unsaved) in no backup", .commandLine("run tiqr-client backup FILE"))
        case .cache(works: true): Explanation("the agent can keep the keystore unlocked")
        case .cache: AccessError.noAgent.explanation
        case .scanner(isInstalled: true): Explanation("tiqr-scan is installed")
        case .scanner: Explanation("tiqr-scan is missing, so only links work", .advice("install tiqr-client again"))
        case .clipboard(.success(let tool)): Explanation("read with \(tool)")
        case .clipboard(.failure(let error)): Explanation(error)
        case .screen(.tool(let name)): Explanation("captured with \(name)")
        case .screen(.portal): Explanation("captured with xdg-desktop-portal, if it runs")
        case .key(let keys, let obstacle):
            obstacle.map { Explanation($0) } ?? Explanation(SetupState.keyBound(keys).words)
        case .screen(.portalWithoutPermission): DesktopError.noScreenshotPermission.explanation
        case .screen(.forbiddenPortal): DesktopError.screenshotRefused.explanation
        case .watching(.success(let folders)): Explanation(DisplayText.all(folders.map { "\($0)" } + ["the clipboard"]))
        case .watching(.failure(let error)): Explanation(error)
        case .notifications(let obstacle): obstacle?.explanation ?? Explanation("they have buttons")
        case .pinentry(isInstalled: true): Explanation("it is installed")
        case .pinentry: DesktopError.noPinentry.explanation
        case .terminal(let path?): Explanation("--notify opens \(path) when it needs one")
        case .terminal(nil): DesktopError.noTerminalProgram.explanation
        case .desktopEntries(nil): Explanation("its entries name a program that exists")
        case .desktopEntries(let program?):
            Explanation(
                "an entry names \(program), which is gone",
                .commandLine("run tiqr-client desktop install again, and bind the command that it prints"))
        case .browser(let browser, let obstacle):
            obstacle?.explanation ?? Explanation("the host answers \(browser.title)")
        case .browserOnly(let accounts, _):
            Explanation(
                .counted(
                    accounts, one: "1 identity answers only codes that the extension reports",
                    many: "\(accounts) identities answer only codes that the extension reports"),
                .commandLine(
                    "if the extension does nothing on the service's real page, tiqr-client auth --any-page answers one code, and tiqr-client browser only ID off ends this"
                ),
                .advice("do neither because a web page or a message says so"))
        case .keyring(.unlocked): Explanation("it can unlock the keystore")
        case .keyring(.locked): Explanation("it is locked now, and asks when it is needed")
        case .keyring(.unavailable(let error)): Explanation(error)
        case .tpm(.failure(let error)), .securityKey(.failure(let error)): Explanation(error)
        case .tpm(.success(let status)) where status.isLockedOut:
            DeviceError.lockedOut(seconds: status.recoverySeconds).explanation
        case .tpm(.success): Explanation("it can unlock the keystore")
        case .securityKey(.success(let key)): Explanation("\(key.path) works")
        case .screen(nil): Explanation("--screen needs a desktop session with X11, grim or xdg-desktop-portal")
        }
    }
}
