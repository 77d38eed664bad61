import Authenticator
import Keystore
import Support
import TiqrClient
import TiqrProtocol

extension Option {
    static let batch: Option = Option(
        "--batch", help: "Take one link a line from stdin, and print one JSON result a line")
    static let jobs: Option = Option(
        "--jobs", "N", help: "Work on N lines of a batch at once; results keep their order")
}

/// Works through the links on stdin. Its memory does not depend on how many there are.
final class Batch: Sendable {
    private struct Line: Sendable {
        /// Among the lines that are not blank.
        let position: Int
        let number: Int
        let text: Bytes
    }

    private struct State {
        var waiting: [Line] = []
        var finished: [Int: (output: Bytes, status: Int32)] = [:]
        var written: Int = 0
        var status: Int32 = 0
        var outputError: (any Error)?
    }

    private let console: Console
    private let kind: Code.Kind
    private let jobs: Int
    private let handle: @Sendable (TiqrLink) throws -> JSONObject
    private let state: Monitor<State> = Monitor(State())

    /// Checks the options that go with `--batch`, and returns the number of jobs if this is one.
    static func jobs(in context: Context) throws -> Int? {
        let arguments = context.arguments
        try arguments.allow(.jobs, onlyWith: .batch)
        guard arguments.has(.batch) else { return nil }
        try arguments.forbid(.batch, with: .clipboard, .screen, .pick, .changePIN)
        guard arguments.operands.allSatisfy({ $0 == "-" }) else {
            throw arguments.usage("--batch reads stdin, and takes no SOURCE")
        }
        try context.takeSecretsFromStandardInput()
        return try arguments.integer(.jobs, in: 1...1024) ?? 1
    }

    /// `handle` gives the members of a line's result.
    init(_ kind: Code.Kind, jobs: Int, console: Console, handle: @escaping @Sendable (TiqrLink) throws -> JSONObject) {
        self.kind = kind
        self.jobs = jobs
        self.console = console
        self.handle = handle
    }

    /// Ends with the status of the first line that failed.
    func run(keystore: Keystore?) throws {
        keystore?.groupHistory()
        defer { keystore?.flushHistory() }
        for _ in 0..<(jobs > 1 ? jobs : 0) {
            try Threads.detach { [self] in
                while true {
                    process(
                        state.wait {
                            !$0.waiting.isEmpty
                        } then: {
                            $0.waiting.removeFirst()
                        })
                }
            }
        }
        var count = 0
        let reading = Result { try feed(counting: &count, keystore: keystore) }
        let end = state.wait {
            $0.written == count
        } then: {
            $0
        }
        if let error = end.outputError { throw error }
        try reading.get()
        throw Program.Exit(status: end.status)
    }

    private func feed(counting count: inout Int, keystore: Keystore?) throws {
        var reader = LineReader()
        for number in 1... {
            if reader.isIdle(milliseconds: 200) { keystore?.flushHistory() }
            guard let text = try reader.next() else { return }
            guard !text.trimmed.isEmpty else { continue }
            let line = Line(position: count, number: number, text: text)
            // A slow line holds the others' results back, so only so many are let ahead of it.
            let goesOn = state.wait {
                line.position - $0.written < 8 * jobs
            } then: { state in
                if jobs > 1, state.outputError == nil { state.waiting.append(line) }
                return state.outputError == nil
            }
            guard goesOn else { return }
            count += 1
            if jobs == 1 { process(line) }
        }
    }

    private func process(_ line: Line) {
        let clock = Stopwatch()
        var result: JSONObject
        var status: Int32 = 0
        do {
            result = try ["ok": true] + handle([Code(link: String(lossy: line.text))].links(of: kind)[0])
        } catch {
            let failure = Failure(error)
            (result, status) = (failure.json, failure.code.exitStatus)
        }
        result.append("line", line.number.json)
        result.append("elapsedMs", .number(String(Double(clock.microseconds) / 1000)))
        let output = result.jsonBytes + [0x0a]
        state.update { state in
            state.finished[line.position] = (output, status)
            while let next = state.finished.removeValue(forKey: state.written) {
                state.written += 1
                if state.status == 0 { state.status = next.status }
                do { try console.write(next.output) } catch { state.outputError = error }
            }
        }
    }
}

/// Keeps a batch from spending all of a server's attempts on one wrong PIN.
final class PINGate: Sendable {
    private let state: Monitor<(busy: Set<String>, refused: [String: Failure.Code])> = Monitor(([], [:]))

    /// An identity with a PIN takes one login at a time, and none after a wrong response.
    func pass<Result>(_ identity: Identity, _ logIn: () throws -> Result) throws -> Result {
        guard identity.hasPIN else { return try logIn() }
        let refusal = state.wait {
            !$0.busy.contains(identity.id)
        } then: { state in
            state.busy.insert(identity.id)
            return state.refused[identity.id]
        }
        defer { state.update { $0.busy.remove(identity.id) } }
        if let refusal {
            throw Failure(
                refusal, "not sent, because the server refused this identity earlier in the batch",
                hint: "check the PIN, then run the batch again")
        }
        // eduID's bare refusal may also mean a wrong PIN.
        do { return try logIn() } catch let failure as Failure
            where [.invalidResponse, .refused].contains(failure.code)
        {
            state.update { $0.refused[identity.id] = failure.code }
            throw failure
        }
    }
}
