import Cryptography
import Encodings
import Failures
import Glibc
import POSIX

/// A shell command that prints the passphrase, such as `pass show tiqr`. It does not make a run unattended.
package struct PassphraseCommand: Sendable {
    private let text: String
    /// Whether it may write to stderr and ask on the terminal. Not while the app has the screen.
    package var sharesStreams: Bool = true

    /// Nil for an empty one, so that a flag can switch a setting off.
    package init?(_ text: String?) {
        guard let text, !text.trimmed.isEmpty else { return nil }
        self.text = text
    }

    package func firstLine(seconds: Int, mayAsk: Bool, _ cancellation: Cancellation) throws -> SecretBytes {
        var shell = Subprocess("/bin/sh", ["-c", text])
        shell.seconds = seconds
        shell.errors = sharesStreams ? .shown : .discarded
        shell.source = sharesStreams && mayAsk ? try? Descriptor.open("/dev/tty", flags: O_RDWR) : nil
        shell.hasOwnGroup = shell.source == nil
        // A password manager has to turn the terminal's echo on again.
        shell.graceMilliseconds = 200
        switch try shell.runGuarded(cancellation: cancellation) {
        case .exited(status: 0, let output):
            let line = try output.read { output in
                let line = output.withoutBOM.prefix { !$0.is("\n") }
                return try SecretBytes(copying: .init(rebasing: line.dropLast(line.last?.is("\r") == true ? 1 : 0)))
            }
            guard line.count > 0 else { throw PassphraseCommandError.printedNothing }
            return line
        case .exited(let status, _): throw PassphraseCommandError.failed(status: Int(status))
        case .killed: throw PassphraseCommandError.killed
        case .timedOut: throw PassphraseCommandError.timedOut(seconds: seconds)
        case .outputTooLarge: throw PassphraseCommandError.printedTooMuch
        }
    }
}

/// No case quotes the command or its output, either of which may hold a secret.
package enum PassphraseCommandError: CodedError {
    case failed(status: Int)
    case killed
    case timedOut(seconds: Int)
    case printedNothing
    case printedTooMuch
    case wrongPassphrase(cause: any Error)

    package var code: FailureCode { if case .wrongPassphrase = self { .wrongCredential } else { .locked } }
}
