import Checkup
import Keystore
import POSIX
import SafeText

extension KeystoreError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .exists(let path):
            Explanation("\(path) already exists", .advice("name another file: this one is never overwritten"))
        case .unopenable(let path, let cause):
            Explanation(
                "cannot open the keystore \(path): \(phrase: cause.reason)",
                .commandLine("check its permissions, or name the keystore's file with --keystore"))
        case .brokenLink(let link): link.explanation
        case .folderGone(let folder):
            Explanation(
                "the keystore's folder \(folder) is not there",
                .commandLine(
                    "mount the drive that holds it, or change the setting with tiqr-client config set keystore"))
        case .noLocks(let path):
            Explanation(
                "the file system of \(path) has no locks",
                .advice("move the keystore to a local disk, or start the lock service of NFS"))
        case .notAKeystore(let path, let isEmpty):
            Explanation(
                isEmpty ? "\(path) is empty" : "\(path) is damaged, or no keystore",
                .commandLine(
                    "if it was your keystore, run tiqr-client recover; or name another file with --keystore, and restore a backup into it"
                ))
        case .tooNew(let path, let format, let newest):
            Explanation(
                "\(path) has format \(format), and this version reads up to \(newest)",
                .advice("use a newer tiqr-client; the file was not changed"))
        case .damaged(let path, let damage):
            Explanation(
                "\(path) is damaged: \(damage.words)",
                .commandLine(
                    "run tiqr-client recover; without a safety copy, keep this file and run tiqr-client --keystore NEW restore BACKUP"
                ))
        case .hiddenRecord(let path, let id):
            Explanation(
                "\(path) is damaged: record \(id) is whole, but cannot be looked up",
                .commandLine("tiqr-client backup FILE saves it; then run tiqr-client --keystore NEW restore FILE"))
        case .rekeyWouldLose(let count):
            Explanation(
                .counted(
                    count, one: "1 record does not open, and would be lost",
                    many: "\(count) records do not open, and would be lost"),
                .advice("keep this file; back it up, and restore that into a new keystore, which has a new key"))
        case .unwritable(let path, let reason):
            Explanation(
                "cannot write to \(path): \(phrase: reason)",
                .advice("check the free space, and the permissions of the file and its folder"))
        case .isSideFile(let path):
            Explanation("\(path) is a copy that another keystore keeps", .commandLine("change that keystore instead"))
        case .noSafetyCopy(let path):
            Explanation(
                "there is no keystore at \(path), and no safety copy beside it",
                .commandLine("restore a backup, or join your sync folder with tiqr-client sync FOLDER"))
        case .busy(let path):
            Explanation("another program is holding \(path)", .advice("let it finish or close it, then try again"))
        case .keepsChanging(let path):
            Explanation("another program keeps replacing \(path)", .advice("let it finish, then try again"))
        case .keysChanged:
            Explanation("another program changed the keystore's keys meanwhile", .advice("run the command again"))
        case .recordGone(let id): Explanation("\(id) is no longer in the keystore", .seeList)

        }
    }
}

extension KeystoreError.Damage {
    fileprivate var words: DisplayText {
        switch self {
        case .pages: "its pages do not fit together"
        case .length: "its length is not the one that it states"
        case .tables: "its tables are not as expected"
        case .noHeader: "it has no header"
        case .headerAndKeyDiffer: "its header does not match its key"
        case .slot: "a slot that holds its key is corrupt, or has costs out of bounds"
        case .recordDoesNotOpen(let id): "its copy of record \(id) does not open"
        case .recordHoldsNoKey(let id): "record \(id) holds no key"
        case .other(let reason): "\(phrase: reason)"
        }
    }
}

extension BackupError: Explainable {
    package var explanation: Explanation {
        switch self {
        case .unreadable(let path, let cause):
            Explanation(
                "cannot read \(path): \(phrase: cause.reason)", .advice("name a file that tiqr-client backup wrote"))
        case .damaged(let name, let damage):
            Explanation("\(name) cannot be restored: \(damage.words)", .advice("try another copy of the backup"))
        case .wrongPassphrase(let name, let slip?): Explanation("wrong passphrase for \(name)", slip.remedy)
        case .wrongPassphrase(let name, nil):
            Explanation(
                "wrong passphrase for \(name)",
                .advice("give the one that was chosen for this backup, which need not be the keystore's"))
        case .readsBackDifferently(let path):
            Explanation(
                "\(path) does not read back as it was written", .advice("delete it, and back up to another disk"))
        }
    }
}

extension BackupError.Damage {
    fileprivate var words: DisplayText {
        switch self {
        case .isKeystore: "it is a keystore; open it with --keystore"
        case .isNoBackup: "it is no backup"
        case .header: "its header is cut short, or has costs out of bounds"
        case .checksum: "it is cut short or corrupt"
        case .record: "a record in it is malformed"
        }
    }
}

extension PartlyDamaged: Explainable {
    package var explanation: Explanation {
        Explanation(
            "\(path) is damaged",
            .advice(
                "run tiqr-client recover; without a safety copy, back up what still opens and restore that into a new keystore"
            ))
    }
}

extension Rescue {
    /// Nil if the secret is where it belongs.
    var remedy: Remedy? {
        switch self {
        case .inKeystore: nil
        case .inFile(let path):
            .commandLine(
                """
                the secret is saved in \(path), which opens as the keystore did: pass that to --keystore to log in, or to \
                make a backup that you restore here
                """)
        case .lost:
            .advice("the secret could not be saved anywhere: mend the keystore, then enrol again with a new code")
        }
    }
}
