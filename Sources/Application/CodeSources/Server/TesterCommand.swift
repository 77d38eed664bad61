import Conformance
import Encodings
import Failures
import POSIX
import TiqrProtocol

/// A shell command that the tester has given. What a server says reaches it only in variables.
package struct TesterCommand {
    package enum Role: Sendable {
        case link(ScannedCode.Kind)
        case session
        case hook(Hook)
    }

    /// What a shell ends with when it cannot run the command at all.
    private static let cannotRun: Set<Int32> = [126, 127]

    let text: String
    let role: Role
    let seconds: Int

    func output(for user: TestUser) throws -> Bytes {
        let ending = try run(for: user, session: "")
        guard case .exited(status: 0, let output) = ending else {
            throw ServerLinkError.commandFailed(role, ending.map { _ in })
        }
        return output
    }

    func succeeds(for user: TestUser, session: String) throws -> Bool {
        let ending = try run(for: user, session: session)
        guard case .exited(let status, _) = ending, !Self.cannotRun.contains(status) else {
            throw ServerLinkError.commandFailed(role, ending.map { _ in })
        }
        return status == 0
    }

    /// It may print the link, a picture, or a picture's path.
    func link(_ kind: ScannedCode.Kind, for user: TestUser) throws -> TiqrLink {
        let output = try output(for: user)
        let path = String(lossy: output.prefix(4096).trimmed)
        let source: CodeSource = Files.isRegular(path) && !output.contains(0) ? .file(path) : .content(output)
        do { return try source.scan().onlyLink(of: kind) } catch let error
            where FailureCode(of: error).category == .input
        {
            throw ServerLinkError.noLink(kind, page: nil, cause: error)
        }
    }

    private func run(for user: TestUser, session: String) throws -> Subprocess.Outcome {
        let variables = ["TIQR_USER=" + user.name, "TIQR_USER_ID=" + user.identifier, "TIQR_SESSION=" + session]
        var shell = Subprocess("/usr/bin/env", variables + ["/bin/sh", "-c", text])
        shell.seconds = seconds
        shell.errors = .shown
        shell.hasOwnGroup = true
        return try shell.run()
    }
}
