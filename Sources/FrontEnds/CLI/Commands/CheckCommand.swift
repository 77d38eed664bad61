import CodeSources
import Conformance
import Flows
import HTTPTransport
import JSONCoding
import SafeText
import Wording

extension Option {
    static let enrollURL: Option = Option(
        "--enroll-url", "URL", help: "The page that starts an enrolment; {user} stands for the user")
    static let loginURL: Option = Option("--login-url", "URL", help: "The page that starts a login")
    static let enrollCommand: Option = Option(
        "--enroll-command", "CMD", help: "In place of that page, a command that prints the link for TIQR_USER")
    static let loginCommand: Option = Option("--login-command", "CMD", help: "The same, for a login")
    static let only: Option = Option("--only", "NAME", help: "Make only this check; may be repeated")
    static let skip: Option = Option("--skip", "NAME", help: "Leave this check out; may be repeated")
    static let wait: Option = Option("--wait", "SECONDS", help: "Check that a challenge has expired after this long")
    static let junit: Option = Option("--junit", "F", help: "Also write the results to F, as JUnit XML")
}

extension Command {
    static let check: Command = Command(
        "check", summary: "Find what is wrong with your own Tiqr server",
        details: """
            Use it only on your own server, with throw-away users: it enrols them again and again, and it will block \
            one. Users are random unless --user names them; name two or more. No keystore is opened. A request may \
            take 10 seconds and a command 20, or --timeout. Any check that fails gives status 6.
            """,
        options: [.enrollURL, .loginURL, .enrollCommand, .loginCommand, .user, .only, .skip, .wait, .junit],
        examples: ["check --enroll-url 'https://test.example.org/enrol?user={user}' --login-url '...'"]
    ) { context, flows in
        let run = try context.serverCheck(flows)
        let report = try context.arguments[.junit].map(JUnitReport.init(path:))
        let console = context.console
        while let check = run.upcoming,
            let result = console.showingProgress("Checking \(check.rawValue)", during: run.step)
        {
            try console.showRow(result)
        }
        try report?.write(run.results, ending: run.ending.map(Failure.init))
        try console.conclude(run)
    }
}

extension Context {
    private static let requestMilliseconds: Int = 10_000
    private static let commandSeconds: Int = 20

    fileprivate func serverCheck(_ flows: Flows) throws -> ServerCheck {
        var plan = ServerCheck.Plan()
        plan.users = arguments.all(.user).reduce(into: []) { if !$0.contains($1) { $0.append($1) } }
        plan.chosen = try (arguments.has(.only) ? checks(namedBy: .only) : plan.chosen).subtracting(
            checks(namedBy: .skip))
        guard !plan.chosen.isEmpty else { throw arguments.usage("--only and --skip leave no check to make") }
        plan.waitMilliseconds = try arguments.milliseconds(.wait, mostSeconds: 86_400)

        var policy = flows.http.policy
        if !arguments.has(.timeout) { policy.timeoutMilliseconds = Self.requestMilliseconds }
        let links = try ServerLinks(
            enrollments: origin(.enrollURL, or: .enrollCommand), logins: origin(.loginURL, or: .loginCommand),
            policy: policy, headers: flows.wire.headers,
            commandSeconds: arguments.has(.timeout) ? policy.timeoutSeconds : Self.commandSeconds)
        return ServerCheck(
            plan, links: links, http: HTTPClient(policy: policy), wire: flows.wire, tampering: flows.tampering)
    }

    private func checks(namedBy option: Option) throws -> Set<Check> {
        let checks = arguments.all(option).compactMap(Check.init)
        guard checks.count == arguments.all(option).count else {
            let names = DisplayText(trusted: Check.allCases.map(\.rawValue).joined(separator: ", "))
            throw arguments.usage("\(option.name) takes one of: \(names)")
        }
        return Set(checks)
    }

    private func origin(_ url: Option, or command: Option) throws -> ServerLinks.Origin {
        try arguments.forbid(url, with: command)
        guard let origin = arguments[url].map(ServerLinks.Origin.url) ?? arguments[command].map({ .command($0) }) else {
            throw arguments.usage("check needs \(url.name) or \(command.name)")
        }
        return origin
    }
}
