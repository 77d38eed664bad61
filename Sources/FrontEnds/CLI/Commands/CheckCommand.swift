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
    static let sessionURL: Option = Option(
        "--session-url", "URL",
        help: "A page that gives 2xx if the login's browser is logged in; {user} and {session} are filled in")
    static let sessionText: Option = Option(
        "--session-text", "TEXT", help: "What that page then has to hold, with {user} and {session} too")
    static let sessionCommand: Option = Option(
        "--session-command", "CMD",
        help: "In place of that page, a command that succeeds if TIQR_USER is logged in by TIQR_SESSION")
    static let browserHeader: Option = Option(
        "--browser-header", "TEXT", help: "A header for the browser's requests only; may be repeated")
    static let finishCommand: Option = Option("--finish-command", "CMD", help: "Run this after an enrolment's POST")
    static let resetCommand: Option = Option("--reset-command", "CMD", help: "Run this before a user is enrolled again")
    static let strict: Option = Option("--strict", help: "Let a warning fail the run")
    static let known: Option = Option(
        "--known", "NAME", help: "Fail if this check has no finding, and not if it has; may be repeated")
    static let rounds: Option = Option("--rounds", "N", help: "How often to try a race; 30 by default")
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
            take 10 seconds and a command 20, or --timeout. A check that fails, or cannot be made, gives status 6.
            """,
        options: [
            .enrollURL, .loginURL, .enrollCommand, .loginCommand, .sessionURL, .sessionText, .sessionCommand,
            .browserHeader, .finishCommand, .resetCommand, .user, .only, .skip, .known, .strict, .rounds, .wait, .junit,
        ],
        examples: ["check --enroll-url 'https://test.example.org/enrol?user={user}' --login-url '...'"]
    ) { context, flows in
        let run = try context.serverCheck(flows)
        let junit = try context.arguments[.junit].map(JUnitReport.init(path:))
        let report = CheckReport(of: run, on: context.console, hints: RepeatHints(context.arguments))
        while let check = run.upcoming,
            let result = context.console.showingProgress("Checking \(check.rawValue)", during: run.step)
        {
            try report.showRow(result)
        }
        try junit?.write(report)
        try report.conclude()
    }
}

extension Context {
    private static let requestMilliseconds: Int = 10_000

    fileprivate func serverCheck(_ flows: Flows) throws -> ServerCheck {
        var plan = ServerCheck.Plan()
        plan.users = arguments.all(.user).reduce(into: []) { if !$0.contains($1) { $0.append($1) } }
        plan.chosen = try (arguments.has(.only) ? checks(namedBy: .only) : plan.chosen).subtracting(
            checks(namedBy: .skip))
        guard !plan.chosen.isEmpty else { throw arguments.usage("--only and --skip leave no check to make") }
        plan.waitMilliseconds = try arguments.milliseconds(.wait, mostSeconds: 86_400)

        plan.known = try checks(namedBy: .known)
        plan.isStrict = arguments.has(.strict)
        plan.canReset = arguments.has(.resetCommand)
        plan.rounds = try arguments.integer(.rounds, in: 1...1000) ?? plan.rounds

        var policy = flows.http.policy
        if !arguments.has(.timeout) { policy.timeoutMilliseconds = Self.requestMilliseconds }
        return ServerCheck(
            plan, web: try ServerPages(webSetup(flows), policy: policy), http: HTTPClient(policy: policy),
            wire: flows.wire, tampering: flows.tampering)
    }

    private func webSetup(_ flows: Flows) throws -> ServerPages.Setup {
        func required(_ url: Option, or command: Option) throws -> ServerPages.Origin {
            guard let origin = try origin(url, or: command) else {
                throw arguments.usage("check needs \(url.name) or \(command.name)")
            }
            return origin
        }
        var setup = try ServerPages.Setup(
            enrollments: required(.enrollURL, or: .enrollCommand), logins: required(.loginURL, or: .loginCommand))
        try arguments.allow(.sessionText, onlyWith: .sessionURL)
        setup.session = try origin(.sessionURL, or: .sessionCommand)
        setup.sessionText = arguments[.sessionText]
        setup.hooks[.finish] = arguments[.finishCommand]
        setup.hooks[.reset] = arguments[.resetCommand]
        let own = try headers(in: arguments.all(.browserHeader).map(\.bytes))
        setup.headers =
            flows.wire.headers.filter { !own.map(\.name.asciiLowercased).contains($0.name.asciiLowercased) } + own
        if arguments.has(.timeout) { setup.commandSeconds = flows.http.policy.timeoutSeconds }
        return setup
    }

    private func checks(namedBy option: Option) throws -> Set<Check> {
        let checks = arguments.all(option).compactMap(Check.init)
        guard checks.count == arguments.all(option).count else {
            let names = DisplayText(trusted: Check.allCases.map(\.rawValue).joined(separator: ", "))
            throw arguments.usage("\(option.name) takes one of: \(names)")
        }
        return Set(checks)
    }

    private func origin(_ url: Option, or command: Option) throws -> ServerPages.Origin? {
        try arguments.forbid(url, with: command)
        return arguments[url].map { .url($0) } ?? arguments[command].map { .command($0) }
    }
}
