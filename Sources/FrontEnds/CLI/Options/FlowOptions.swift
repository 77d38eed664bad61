import Agent
import Consent
import Encodings
import Flows
import HTTPTransport
import POSIX
import TiqrClient
import Unlocking
import Wording

extension Flows {
    /// As the global options and their variables say.
    init(_ context: Context) throws {
        let arguments = context.arguments
        let access = try KeystoreAccess(
            path: arguments[.keystore], passphraseFile: arguments[.passphraseFile], keyFiles: arguments.all(.keyFile),
            slotPINFile: arguments[.slotPINFile],
            // `rekey` keeps only the ways to unlock that were used in this run, so it uses all that are given.
            takesEveryCredential: arguments.command?.name == Command.rekey.name, settings: context.settings,
            keeper: Agent())
        self.init(
            access: access, http: HTTPClient(policy: try TransportPolicy(context)),
            attendance: Attendance(context, hasCredentialFiles: access.hasCredentialFiles),
            wire: Wire(arguments))
        tampering = try Tampering(arguments)
        unlockOptions.command = PassphraseCommand(
            arguments[.passphraseCommand] ?? Option.passphraseCommand.variable.flatMap(Environment.value)
                ?? context.settings.passphraseCommand)
        wire.headers = try context.givenHeaders(for: self)
        unlockOptions.rememberSeconds = context.settings.rememberSeconds
        if arguments.has(.timeout) {
            unlockOptions.patienceSeconds = http.policy.timeoutSeconds
        } else if !attendance.canAsk {
            unlockOptions.patienceSeconds = UnlockOptions.scriptSeconds
        }
    }
}

extension Attendance {
    fileprivate init(_ context: Context, hasCredentialFiles: Bool) {
        self.init()
        isUnattended = hasCredentialFiles
        isWaived = context.arguments.has(.yes)
        insistsOnAsking = context.arguments.has(.ask)
        obstacle = context.obstacle
        // A question about a likely mistake would hang a script, so it is asked only where a person reads the output.
        let isWatched = !context.console.isJSON && (!isUnattended || Descriptor.standardOutput.isTerminal)
        asksAboutSlips = canAsk && (insistsOnAsking || (isWatched && !isWaived))
    }
}

extension TransportPolicy {
    fileprivate init(_ context: Context) throws {
        self.init()
        let arguments = context.arguments
        let timeout = try arguments.read(.timeout, expected: "a number of seconds above 0, at most 86400") { text in
            Double(text).flatMap { $0 > 0 && $0 <= 86_400 ? Int(($0 * 1000).rounded(.up)) : nil }
        }
        timeoutMilliseconds = timeout ?? timeoutMilliseconds
        caFile = context.caFile
        allowsHTTP = arguments.has(.allowHTTP)
        let agent = try arguments.read(.userAgent, expected: "one line of text") { text in
            text.utf8.contains { $0 < 0x20 } ? nil : text
        }
        userAgent = agent ?? userAgent
        if arguments.has(.trace) || arguments.has(.traceSecrets) {
            trace = Trace(
                revealsSecrets: arguments.has(.traceSecrets),
                describeHiddenBody: { "(\($0) bytes; --trace-secrets shows them)" },
                write: { context.console.say($0) })
        }
    }
}

extension Wire {
    fileprivate init(_ arguments: Arguments) {
        self.init()
        language = arguments[.language] ?? Language.ofLocale ?? language
        notificationType = arguments[.notificationType] ?? ""
        notificationAddress = arguments[.notificationAddress] ?? ""
    }
}

extension Tampering {
    fileprivate init(_ arguments: Arguments) throws {
        self.init()
        sendsWrongResponse = arguments.has(.wrongResponse)
        omittedFields = arguments.all(.omitField)
        guard omittedFields.allSatisfy(Self.fieldNames.contains) else {
            throw arguments.usage("--omit-field takes one of: \(Self.fieldNames.joined(separator: ", "))")
        }
        for assignment in arguments.all(.setField) {
            guard case (let name, let value?) = assignment.bytes.cut(at: "="), !name.isEmpty else {
                throw arguments.usage("--set-field takes NAME=VALUE")
            }
            setFields[String(lossy: name)] = String(lossy: value)
        }
        if let field = omittedFields.first(where: setFields.keys.contains) {
            throw arguments.usage("the field \(field) cannot be both set and left out")
        }
    }
}

extension Context {
    /// The headers of `--header` and `--header-file`. A bad one fails here, before a one-time link is spent.
    fileprivate func givenHeaders(for flows: Flows) throws -> [HTTPHeader] {
        let file = try arguments[.headerFile].map { try readMessage(from: $0, for: flows).asUTF8 } ?? []
        return try headers(in: arguments.all(.header).map(\.bytes) + Lines(file).map(Bytes.init))
    }

    func headers(in lines: [Bytes]) throws -> [HTTPHeader] {
        try lines.filter { !$0.trimmed.isEmpty }
            .map { line in
                guard case (let name, let value?) = line.trimmed.cut(at: ":"), !name.isEmpty else {
                    throw arguments.usage("a header has the form \"Name: value\"")
                }
                let header = (name: String(lossy: name.trimmed), value: String(lossy: value.trimmed))
                try HTTPRequest.check(header)
                return header
            }
    }
}
