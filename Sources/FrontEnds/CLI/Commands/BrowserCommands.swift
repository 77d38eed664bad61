import Browser
import Consent
import Flows
import HTTPTransport
import JSONCoding
import Keystore
import Notifications
import POSIX
import SafeText
import TiqrClient
import Unlocking
import Wording

extension Option {
    static let fromBrowser: Option = Option(
        "--from-browser", help: "Take the code that the browser's host has left for a terminal")
}

extension Command {
    static let installBrowser: Command = Command(
        "browser install", summary: "Set up the extension that refuses a phishing page's code",
        details:
            "It does what it can for each browser that you have run, and says what is left. It keeps --keystore, --key-file and --ca-file."
    ) { context, flows in
        try context.installInBrowsers(flows.access)
    }

    static let removeBrowser: Command = Command(
        "browser remove", summary: "Undo that, and turn browser-only off for every identity"
    ) { context, flows in
        try BrowserInstallation().remove()
        try context.console.done([:], "No browser reaches tiqr-client any more, and no identity is browser-only.")
        context.console.note("If you added the extension by hand, remove it in the browser.")
    }

    static let trustOrigin: Command = Command(
        "browser trust", ["ID", "ORIGIN"], summary: "Let another site show an identity's codes",
        details:
            "Whoever runs that site can then log in as you. Never do this because a web page or a message says so.",
        examples: ["browser trust ann https://portal.example.org"]
    ) { context, flows in
        let site = try WebURL(origin: context.arguments.operand(1))
        try flows.http.policy.check(site)
        try context.changeBinding(flows, saying: "\(site.origin) may now show this identity's codes.") {
            try $1.setTrust(in: site.origin, to: true, for: $0)
        }
    }

    static let distrustOrigin: Command = Command(
        "browser distrust", ["ID", "ORIGIN"], summary: "Take that back"
    ) { context, flows in
        let site = try WebURL(origin: context.arguments.operand(1))
        try context.changeBinding(flows, saying: "\(site.origin) may no longer show this identity's codes.") {
            try $1.setTrust(in: site.origin, to: false, for: $0)
        }
    }

    static let browserOnly: Command = Command(
        "browser only", ["ID", "on|off"], summary: "Say whether an identity answers only the extension's codes",
        details:
            "It holds for this machine. An identity's first login through the extension turns it on, unless you have turned it off."
    ) { context, flows in
        guard let isOn = ["on": true, "off": false][context.arguments.operand(1)] else {
            throw context.arguments.usage("browser only takes on or off")
        }
        let message: DisplayText =
            isOn
            ? "This identity now answers only codes that the extension reports."
            : "This identity answers codes from anywhere again, also those that a phishing page relays."
        try context.changeBinding(flows, saying: message) { identity, keystore in
            try BrowserOnly(identity, in: keystore).set(isOn)
            return identity
        }
    }

    static let browserHost: Command = Command(
        "browser host", summary: "Answer the extension; the browser runs this"
    ) { context, flows in
        guard !Descriptor.standardInput.isTerminal else {
            throw Failure(.usage, "only a browser runs this", hint: "tiqr-client browser install sets that up")
        }
        let logins = try context.desktopLogins(flows, mayStayHere: false)
        CurrentProcess.beforeTermination(logins.withdrawQuestion)
        BrowserHost.serve(logins)
    }
}

extension Context {
    func installInBrowsers(_ access: KeystoreAccess) throws {
        let launch = try desktopLaunch(access)
        let installation = try BrowserInstallation()
        let results = try installation.install(command: [launch.program] + Command.browserHost.words + launch.options)
        let facts = results.map { Fact($0.browser.title, $0.left.words(for: $0.browser)) }
        let browsers: [JSONObject] = facts.map {
            ["name": $0.label.english.description, "left": $0.value.english.description]
        }
        let isUsable = results.contains { $0.left != .confined }
        try console.result(["host": installation.hostPath, "browsers": browsers], text: console.output.list(facts))
        if isUsable, !console.isJSON { console.note("\n" + BrowserInstallation.firstUse) }
    }

    func openHandedOverCode(_ flows: Flows) throws {
        let handover = try PageHandover()
        defer { withExtendedLifetime(handover) {} }
        let (link, flows) = try run(flows.link(in: handover.delivery))
        try open(link, handover.delivery.arrival, flows)
    }

    fileprivate func changeBinding(
        _ flows: Flows, saying message: DisplayText, _ change: (Identity, Keystore) throws -> Identity
    ) throws {
        let keystore = try run(flows.requiredKeystore())
        guard let identity = try entry(in: keystore, flows).identity else {
            throw arguments.usage("the extension serves only Tiqr identities")
        }
        var changed = try change(identity, keystore)
        changed.lastUsedAt = identity.lastUsedAt
        try console.done(Binding(changed, in: keystore).resultMembers, message)
    }
}
