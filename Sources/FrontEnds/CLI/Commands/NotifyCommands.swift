import Agent
import Browser
import CodeSources
import Consent
import Cryptography
import Desktop
import Flows
import Glibc
import JSONCoding
import Notifications
import POSIX
import Product

extension Option {
    static let notify: Option = Option("--notify", help: "Ask by a desktop notification, and need no terminal")
    static let expireAfter: Option = Option(
        "--expire-after", "TIME", help: "Close the notification after so long; 3m by default")
    static let deleteSource: Option = Option(
        "--delete-source", help: "Delete the SOURCE file once a Tiqr link has been read from it")
}

/// `open --notify` and `watch --notify`.
extension Context {
    func openByNotification(_ flows: Flows) throws {
        let logins = try desktopLogins(flows, mayStayHere: true)
        CurrentProcess.beforeTermination(logins.withdrawQuestion)
        try report(logins.answer { try delivery(of: nil, for: flows) })
    }

    func watchByNotification(_ flows: Flows) throws {
        let logins = try desktopLogins(flows, mayStayHere: false)
        let watcher = try codeWatcher(withClipboardByDefault: true)
        guard let post = WatcherPost() else {
            return try console.done(["alreadyRunning": true], "Another watcher is running already.")
        }
        CurrentProcess.beforeTermination(logins.withdrawQuestion)
        console.note("Watching \(watcher.places).")
        do {
            defer { withExtendedLifetime(post, logins.withdrawQuestion) }
            try logins.serve(watcher, cancellation: post.ending) { result in
                do { try report(result.get()) } catch { console.report(Failure(error)) }
            }
        } catch is Cancelled {
            console.note("Stopped watching.")
        } catch let upgrade as CodeWatcher.Outdated {
            upgrade.restart()
            DesktopLogins.announce("Stopped watching.", upgrade.explanation.message.asSentence)
            throw upgrade
        }
    }

    func desktopLogins(_ flows: Flows, mayStayHere: Bool) throws -> DesktopLogins {
        if arguments.has(.noInput) { _ = try flows.attendance.asks(about: .clicked) }
        let lifetime = try arguments.seconds(.expireAfter) ?? DesktopLogins.usualLifetimeSeconds
        return DesktopLogins(flows, identity: arguments[.identity], lifetimeSeconds: lifetime) { delivery in
            try openInTerminal(delivery, mayStayHere: mayStayHere)
        }
    }

    private func report(_ outcome: DesktopLogins.Outcome) throws {
        switch outcome {
        case .handedOver: try console.done(["openedTerminal": true], "It goes on in a terminal.")
        case .login(let login, causeOfOfflineResponse: let cause?):
            var failure = Failure(cause)
            failure.siblings = failure.siblings + login.json
            throw failure
        case .login(let login, _): try report(login)
        }
    }

    /// Runs `open` on the same codes, with the same options.
    private func openInTerminal(_ delivery: Delivery, mayStayHere: Bool) throws {
        let codes = delivery.codes
        let options = (Option.global + [.name, .pin, .dropPIN, .replace, .identity]).filter {
            $0.name != Option.json.name
        }
        var command =
            [Environment.program ?? Product.name, "open", Option.pause.name] + options.flatMap(arguments.words)
        if let page = delivery.arrival.page, let code = codes.first {
            return try PageHandover.leave(code, on: page) {
                try TerminalProgram.run(command + [Option.fromBrowser.name])
            }
        }
        var file: String?
        // An enrolment link is a secret, and every user can read a command line.
        if let only = codes.first, codes.count == 1, only.kind == .authentication || arguments.operands == [only.text] {
            command += ["--", only.text]
        } else {
            let path = try handOver(codes)
            command += [Option.deleteSource.name, "--", path]
            file = path
        }
        if mayStayHere, !TerminalProgram.mayOpen, Descriptor.standardInput.isTerminal,
            Descriptor.standardOutput.isTerminal
        {
            CurrentProcess.become(command)
        }
        do { try TerminalProgram.run(command) } catch {
            if let file { unlink(file) }
            throw error
        }
    }

    private func handOver(_ codes: [ScannedCode]) throws -> String {
        guard let folder = try Environment.runtimeFolder else { throw DesktopError.noHomeFolder }
        let path = "\(folder)/\(Product.name)-link-\(Random.hex(bytes: 8))"
        let text = codes.map { "\($0.text)\n\n" }.joined()
        do { try text.bytes.withUnsafeBytes { try Files.publish($0, at: path) } } catch let error as SystemError {
            throw DesktopError.cannotChange(path: path, error)
        }
        return path
    }
}
