import CodeSources
import Dispatch
import Encodings
import Flows
import Glibc
import JSONCoding
import Keystore
import POSIX
import Synchronization
import TiqrProtocol

extension Option {
    static let batch: Option = Option(
        "--batch", help: "Take one link or picture a line from stdin, and print one JSON result a line")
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

    private struct Outcome {
        let output: Bytes
        let failure: Failure?
        let microseconds: Int
    }

    private struct Results {
        /// Those that wait for an earlier line, by position.
        var finished: [Int: Outcome] = [:]
        /// Of the lines that have been written.
        var summary: BatchSummary = BatchSummary()
        var status: Int32 = 0
        var outputError: (any Error)?
    }

    /// How long a signal waits for the answers that are due, so that the history has them.
    private static let grace: DispatchTimeInterval = .seconds(1)
    /// A slow line holds the others' results back, so for each job only so many are let ahead of it.
    private static let linesAhead: Int = 8

    private let console: Console
    private let expectation: Expectation?
    private let showsSummary: Bool
    private let kind: ScannedCode.Kind
    private let jobs: Int
    private let handle: @Sendable (TiqrLink) throws -> JSONObject
    private let results: Mutex<Results> = Mutex(Results())
    private let freeJobs: DispatchSemaphore
    private let freePlaces: DispatchSemaphore
    private let working: DispatchGroup = DispatchGroup()
    private let isInterrupted: Atomic<Bool> = Atomic(false)

    /// Checks the options that go with `--batch`, and returns the number of jobs if this is one.
    static func jobs(in context: Context, flows: Flows) throws -> Int? {
        let arguments = context.arguments
        try arguments.allow(.jobs, onlyWith: .batch)
        guard arguments.has(.batch) else { return nil }
        for option in Option.source + [.changePIN] { try arguments.forbid(.batch, with: option) }
        guard arguments.operands.allSatisfy({ $0 == "-" }) else {
            throw arguments.usage("--batch reads stdin, and takes no SOURCE")
        }
        try context.takeSecretsFromStandardInput(for: flows)
        return try arguments.integer(.jobs, in: 1...1024) ?? 1
    }

    /// `handle` gives the members of a line's result.
    init(
        _ kind: ScannedCode.Kind, jobs: Int, in context: Context,
        handle: @escaping @Sendable (TiqrLink) throws -> JSONObject
    ) throws {
        self.kind = kind
        self.jobs = jobs
        console = context.console
        expectation = try Expectation(context.arguments)
        showsSummary = console.messages.isTerminal && !context.arguments.has(.quiet)
        self.handle = handle
        freeJobs = DispatchSemaphore(value: jobs)
        freePlaces = DispatchSemaphore(value: Self.linesAhead * jobs)
    }

    /// Ends with the status of the first line that failed.
    ///
    /// - Parameter keystore: Its history is written in groups. Nil where a prompt has to handle signals itself.
    func run(keystore: Keystore?) throws {
        let releaseChanges = keystore?.holdBackChanges()
        defer { releaseChanges?() }
        if let keystore {
            CurrentProcess.beforeTermination { [self] in
                isInterrupted.store(true, ordering: .sequentiallyConsistent)
                _ = working.wait(timeout: .now() + Self.grace)
                keystore.flushHistory()
                summarise()
            }
            keystore.groupHistory()
        }
        let reading = Result { try feed(keystore: keystore) }
        working.wait()
        keystore?.flushHistory()
        // The signal's thread is about to end the process.
        while isInterrupted.load(ordering: .sequentiallyConsistent) { pause() }
        let end = results.withLock { $0 }
        if let error = end.outputError { throw error }
        summarise()
        try reading.get()
        if end.summary.count == 0 {
            let empty = Failure(.unexpectedOutcome, "the batch was empty", hint: "check the command that feeds it")
            guard expectation == nil else { throw empty }
            console.warn(empty.explanation.line)
        }
        throw Program.Exit(status: end.status)
    }

    private func summarise() {
        let summary = results.withLock { $0.summary }
        if showsSummary, summary.count > 0 { console.say(console.messages.flowed(summary.words)) }
    }

    private func feed(keystore: Keystore?) throws {
        var reader = LineReader()
        var position = 0
        for number in 1... {
            if reader.isIdle(milliseconds: 200) { keystore?.flushHistory() }
            guard let text = try reader.next() else { return }
            guard !text.trimmed.isEmpty else { continue }
            guard reserveJob() else { return }
            let line = Line(position: position, number: number, text: text)
            position += 1
            if jobs == 1 { process(line) } else { runInBackground { [self] in process(line) } }
        }
    }

    /// Waits until another line may start. False if none is wanted any more.
    private func reserveJob() -> Bool {
        freePlaces.wait()
        freeJobs.wait()
        working.enter()
        let hasReader = results.withLock { results in
            if results.outputError == nil, Descriptor.standardOutput.hasLostReader {
                results.outputError = Console.ClosedPipe()
            }
            return results.outputError == nil
        }
        if hasReader, !isInterrupted.load(ordering: .sequentiallyConsistent) { return true }
        freePlaces.signal()
        releaseJob()
        return false
    }

    private func releaseJob() {
        freeJobs.signal()
        working.leave()
    }

    private func process(_ line: Line) {
        defer { releaseJob() }
        let outcome = outcome(of: line)
        results.withLock { results in
            results.finished[line.position] = outcome
            while let next = results.finished.removeValue(forKey: results.summary.count) {
                results.summary.add(microseconds: next.microseconds, failure: next.failure?.code)
                if results.status == 0 { results.status = next.failure?.exitStatus ?? 0 }
                do { try console.write(next.output) } catch { results.outputError = error }
                freePlaces.signal()
            }
        }
    }

    private func outcome(of line: Line) -> Outcome {
        let clock = Stopwatch()
        var result: JSONObject
        var failure: Failure?
        do { result = try ["ok": true] + members(for: line) } catch {
            failure = error
            result = error.json
        }
        let microseconds = clock.microseconds
        result.append("line", line.number.json)
        result.append("elapsedMs", .number(String(Double(microseconds) / 1000)))
        return Outcome(output: result.jsonBytes + [0x0a], failure: failure, microseconds: microseconds)
    }

    private func members(for line: Line) throws(Failure) -> JSONObject {
        do {
            let members = try handle(CodeSource(batchLine: line.text).scan().onlyLink(of: kind))
            try expectation?.checkSuccess(members)
            return members
        } catch {
            guard let expectation else { throw Failure(error) }
            return try expectation.check(Failure(error))
        }
    }
}
