import Glibc
import Inventory
import Keystore
import POSIX

/// One visit to the sync folder: merging the files that have changed, and writing our own if the keystore has.
package struct SyncRound: Sendable {
    /// Why a file in the folder is of no use.
    package enum Flaw: String, Sendable {
        case unreadable
        case damaged
        case otherPassphrase = "other_passphrase"
        case tooNew = "too_new"
        case tooLarge = "too_large"
        /// Format 1 has no marks, so merging it would bring back what was removed.
        case tooOld = "too_old"

        /// Whether the same file may be of use another time.
        fileprivate var mayPass: Bool { self == .unreadable || self == .tooNew }
    }

    package typealias Opener = @Sendable (_ path: String, _ milliseconds: Int) -> any SyncFolder

    /// How long the folder may hold up a login, before and after it together.
    package static let loginMilliseconds: Int = 850
    /// For an enrolment, a removal and the like, which have to reach even a slow stick.
    static let changeMilliseconds: Int = 5000
    static let commandMilliseconds: Int = 60_000

    package private(set) var changes: [Merge.Change] = []
    /// The files that this round has read and passed over.
    package private(set) var passedOver: [String: Flaw] = [:]
    package private(set) var failure: SystemError?

    /// Nil if the keystore has no sync folder. From now on, each of its changes is written there.
    ///
    /// - Parameter isThorough: Reads every file and waits long, for when the user has asked for it.
    package static func run(for keystore: Keystore, isThorough: Bool = false) throws -> SyncRound? {
        try run(for: keystore, isThorough: isThorough) { Folder($0, milliseconds: $1) }
    }

    package static func run(for keystore: Keystore, isThorough: Bool, open: @escaping Opener) throws -> SyncRound? {
        try run(
            for: keystore, within: isThorough ? commandMilliseconds : loginMilliseconds, isThorough: isThorough,
            open: open)
    }

    private static func run(
        for keystore: Keystore, within milliseconds: Int, isThorough: Bool = false, open: @escaping Opener
    ) throws
        -> SyncRound?
    {
        keystore.observeChanges(nil)
        guard let settings = try SyncSettings(of: keystore) else { return nil }
        let folder = open(settings.folder, milliseconds)
        var round = SyncRound()
        var isInStep = false
        defer {
            keystore.observeChanges(
                observer(isInStep: isInStep, loginMillisecondsLeft: folder.millisecondsLeft, open: open))
        }
        round.failure = try noting(in: keystore, settings) {
            try round.visit(folder, settings, keystore, isThorough: isThorough)
        }
        isInStep = round.failure == nil
        return round
    }

    /// - Parameter isInStep: If not, our own file may hold what the keystore lacks, and has to be read before it is replaced.
    private static func observer(isInStep: Bool, loginMillisecondsLeft left: Int, open: @escaping Opener)
        -> Keystore.Observer
    {
        { keystore, occasion in
            let milliseconds = occasion == .duringLogin ? min(left, loginMilliseconds) : changeMilliseconds
            guard milliseconds > 0, let settings = try? SyncSettings(of: keystore), settings.hasUnwrittenChanges else {
                return
            }
            if isInStep {
                _ = try? noting(in: keystore, settings) {
                    try write(settings, of: keystore, to: open(settings.folder, milliseconds))
                }
            } else {
                _ = try? run(for: keystore, within: milliseconds, open: open)
            }
        }
    }

    private mutating func visit(
        _ folder: any SyncFolder, _ settings: SyncSettings, _ keystore: Keystore, isThorough: Bool
    )
        throws
    {
        let listing = try folder.digestOfListing()
        var isOwnFileAsWritten = true
        if isThorough || listing == nil || listing != settings.state.listing {
            let versions = try folder.versions()
            let known = settings.state.versions ?? [:]
            isOwnFileAsWritten =
                versions[settings.fileName] != nil && versions[settings.fileName] == known[settings.fileName]
            // Our own file is read too if it is not as we left it: the keystore may be an older copy.
            // The order varies, so that one slow file cannot always keep the others waiting.
            for (name, version) in versions.shuffled() where isThorough || version != known[name] {
                let flaw = try merge(name, from: folder, settings, into: keystore)
                if name != settings.fileName {
                    passedOver[name] = flaw
                } else if flaw?.mayPass == true {
                    throw SystemError(EIO)
                }
                try SyncSettings(of: keystore)?.changeState(in: keystore) { state in
                    if flaw?.mayPass != true {
                        state.versions = (state.versions ?? [:]).merging([name: version]) { $1 }
                    }
                    state.passedOver = (state.passedOver ?? [:]).filter { $0.key != name }.merging(
                        passedOver.mapValues(\.rawValue)
                    ) { $1 }
                    if name == settings.fileName, !isOwnFileAsWritten { state.writtenRevision = nil }
                }
            }
            try SyncSettings(of: keystore)?.changeState(in: keystore) { state in
                state.listing = passedOver.values.contains(where: \.mayPass) ? nil : listing
                state.versions = state.versions?.filter { versions[$0.key] != nil }
                state.passedOver = state.passedOver?.filter { versions[$0.key] != nil }
                if !isOwnFileAsWritten { state.writtenRevision = nil }
            }
        } else if !settings.hasUnwrittenChanges {
            return
        }
        if let present = try SyncSettings(of: keystore), present.hasUnwrittenChanges {
            try Self.write(present, of: keystore, to: folder)
        }
    }

    private mutating func merge(
        _ name: String, from folder: any SyncFolder, _ settings: SyncSettings, into keystore: Keystore
    )
        throws -> Flaw?
    {
        let backup: Backup?
        do {
            let file = try Backup.Sealed(folder.read(name), name: name)
            guard file.canHoldMarks else { return .tooOld }
            backup = try settings.open(file)
        } catch let error as SystemError {
            guard !error.isTimeout else { throw error }
            return error.isTooLarge ? .tooLarge : .unreadable
        } catch KeystoreError.tooNew {
            return .tooNew
        } catch is BackupError { return .damaged }
        guard let backup else { return .otherPassphrase }
        changes += try keystore.absorb(backup)
        return nil
    }

    private static func write(_ settings: SyncSettings, of keystore: Keystore, to folder: any SyncFolder) throws {
        try settings.write(from: keystore) { try folder.write($0, as: settings.fileName) }
    }

    /// Notes whether the folder works, for `status` and the app, and returns its failure.
    private static func noting(in keystore: Keystore, _ settings: SyncSettings, _ work: () throws -> Void) throws
        -> SystemError?
    {
        var failure: SystemError?
        do { try work() } catch let error as SystemError { failure = error }
        settings.changeState(in: keystore) { state in
            state.failure = failure?.number
            state.failingSince = failure == nil ? nil : state.failingSince ?? .now
        }
        return failure
    }
}
