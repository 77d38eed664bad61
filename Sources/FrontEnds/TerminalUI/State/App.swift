import CodeSources
import Consent
import Encodings
import Flows
import Keystore
import POSIX
import SafeText
import Session
import Setup
import TiqrProtocol

/// What the app needs from whatever runs it.
protocol Worker: Sendable {
    /// Runs slow work away from the screen.
    func perform(_ work: @escaping @Sendable () -> Void)
    /// The same, for work that changes nothing and that nobody waits for.
    func listen(_ work: @escaping @Sendable () -> Void)
    /// Called by that work, to have `result` run where the state lives.
    func report(_ result: @escaping () -> Void)
    func suspend()
}

/// The whole state of the terminal app. It neither draws nor reads keys, and only one thread touches it.
final class App {
    /// The app has one keystore, so its session needs no other id.
    static let keystoreID: String = "app"

    let flows: Flows
    let worker: any Worker
    let session: Session<Keystore>
    let idleSeconds: Int
    /// Whether the list is on the screen. It follows the session, by `followSession`.
    var isUnlocked: Bool = false
    /// Set while the list is hidden but the keystore is not locked, since the agent has its key.
    var isOnlyHidden: Bool = false
    var followsAgent: Bool = false
    var list: EntryList = EntryList()
    var notice: Notice?
    var watching: Cancellation?
    var following: Cancellation?
    /// Set if the app has quit to make way for it.
    var wantedSetup: Setup?
    var watchesWhenUnlocked: Bool = false
    /// Set if the screen was locked while the keystore was being opened.
    var locksOnceOpen: Bool = false
    /// The last one, whose camera may still be on.
    var viewfinder: Viewfinder?
    /// A watched code whose turn has come while something else was on the screen.
    var waitingOffer: Offer?
    /// The one that the screen is busy with.
    var openOffer: Offer?
    var waitingSource: CodeSource?
    /// Each shows how work ended that went on behind the lock screen.
    var waitingOutcomes: [() -> Void] = []
    /// Set until the screen has shown the question, so that no earlier key answers it.
    var hasUnseenQuestion: Bool = false
    /// The last `y`, or the key that last answered a question.
    var heldKey: HeldKey<Input> = HeldKey()
    private(set) var hasQuit: Bool = false
    private var quitsAfterWork: Bool = false

    /// Nil shows the list.
    var dialog: Dialog? {
        didSet {
            hasUnseenQuestion = isAsking
            isOnlyHidden = false
        }
    }

    init(_ flows: Flows, worker: any Worker, session: Session<Keystore> = Session(), idleSeconds: Int = 300) {
        self.session = session
        self.idleSeconds = idleSeconds
        var flows = flows
        flows.attendance = .inPerson
        flows.unlockOptions.command?.sharesStreams = false
        self.flows = flows
        self.worker = worker
    }

    /// Nil while locked.
    var keystore: Keystore? { session.key(id: Self.keystoreID) }
    var isWorking: Bool { if case .working = dialog { true } else { false } }
    var isAsking: Bool { if case .question = dialog { true } else { false } }

    /// Whether a question is kept off the screen until the key that may answer it has been let go.
    var isHoldingQuestionBack: Bool { hasUnseenQuestion && heldKey.millisecondsLeft > 0 }

    /// Notes keys that answer nothing, since they may be held until a question comes.
    func overhear(_ inputs: [Input]) {
        for input in inputs.map(\.asAnswer) where !heldKey.repeats(input) && input == .character("y") {
            heldKey.press(input)
        }
    }

    /// Keys that arrived together, so faster than anyone types.
    func handle(burst: [Input]) {
        defer { if dialog?.isField != true { overhear(burst) } }
        let text = String(String.UnicodeScalarView(burst.compactMap { $0 == .enter ? "\n" : $0.scalar }))
        if isAsking, burst.dropFirst().contains(where: { $0 != .enter }), burst.first?.asAnswer == .character("y") {
            return
        }
        // A terminal without bracketed paste sends a link as keys, and its "q" would quit.
        if dialog == nil, !list.isFiltering,
            text.containsBytes("://") || (text.utf8.count > 4 && Files.isRegular(text.trimmed))
        {
            return handle(.paste(text))
        }
        if !isUnlocked, text.containsBytes("://"), keepUntilUnlocked(text) { return }
        for input in burst
        where !hasUnseenQuestion || input == .control("c") || (input == .escape && !isHoldingQuestionBack) {
            handle(input)
        }
    }

    func handle(_ input: Input) {
        if input == .control("c") { return quit() }
        if input == .control("z") { return worker.suspend() }
        if !isWorking { locksOnceOpen = false }
        // The mouse answers no question.
        if isAsking, input.isFromMouse { return }
        if case .scroll(let isUp) = input { return handle(isUp ? .up : .down) }
        // The key that answered a question is not the start of a PIN.
        if case .field(let field) = dialog, field.content == nil, input.scalar != nil, heldKey.repeats(input.asAnswer) {
            return
        }
        if isAsking, !input.isPaste { heldKey.press(input.asAnswer) }
        if input.isPaste, case .message(let message) = dialog, message.canClose, isUnlocked { dialog = nil }
        if dialog == nil { handleOnList(input) } else { handleInDialog(isAsking ? input.asAnswer : input) }
        offerWhatWaits()
    }

    /// Waits for work that may be changing something, so that the keystore records its outcome.
    func quit() {
        guard case .working(let job) = dialog, job.changesThings, !quitsAfterWork else {
            hasQuit = true
            return
        }
        job.cancellation.cancel()
        quitsAfterWork = true
    }

    /// Their helper programs would outlive the app.
    func cancelWork() {
        if case .working(let job) = dialog { job.cancellation.cancel() }
        following.take()?.cancel()
        stopWatching()
    }

    /// Shows progress while `work` runs on another thread, then calls `then` or `failed` on this one.
    ///
    /// - Parameter behindLock: For work that changes things, which Esc waits for and a lock does not stop. After a lock,
    ///   this gets the result instead.
    func run<Value>(
        _ title: DisplayText, _ work: @escaping @Sendable (Cancellation) throws -> Value,
        then: @escaping (Value) -> Void, failed: ((any Error) -> Void)? = nil,
        behindLock: ((Result<Value, any Error>) -> Void)? = nil
    ) {
        let job = Job(title: title, changesThings: behindLock != nil, failed: failed ?? { self.show($0) })
        dialog = .working(job)
        // Made and used on this thread. The other one only hands it back.
        nonisolated(unsafe) let finish = { (result: Result<Value, any Error>) in
            if job.isBehindLock { behindLock?(result) }
            guard case .working(let current) = self.dialog, current === job else { return }
            self.dialog = nil
            if self.quitsAfterWork { return self.quit() }
            do { then(try result.get()) } catch { job.failed(error) }
            self.offerWhatWaits()
        }
        worker.perform { [worker, cancellation = job.cancellation] in
            let result = Result { try work(cancellation) }
            worker.report { finish(result) }
        }
    }

    /// Runs a change, then reads the list again whether it worked or not.
    ///
    /// - Parameter keptWhileLocked: Gives the part of the result that holds no key.
    func change<Value>(
        _ title: DisplayText, _ work: @escaping @Sendable (Cancellation) throws -> Value,
        keptWhileLocked: @escaping (Value) throws -> Value = { $0 },
        then: @escaping (Value) -> Void, failed: ((any Error) -> Void)? = nil
    ) {
        func conclude(_ result: Result<Value, any Error>) {
            do { then(try result.get()) } catch { (failed ?? show)(error) }
        }
        run(title) { [keystore] cancellation in
            (Result { try work(cancellation) }, try? keystore.map(EntryList.Content.init))
        } then: { result, content in
            content.map { self.list.replace(with: $0) }
            conclude(result)
        } behindLock: { outcome in
            let kept = Result { try keptWhileLocked(outcome.get().0.get()) }
            self.waitingOutcomes.append { self.change(title, { _ in }, then: { conclude(kept) }) }
            self.offerWhatWaits()
        }
    }

    func show(_ error: any Error) {
        guard isUnlocked else { return showFailureToOpen(error) }
        dialog = nil
        if case KeystoreError.keysChanged = error { lock() }
        notice = Notice(error)
    }

    func succeed(_ text: DisplayText, hint: DisplayText = "") { notice = Notice(style: .good, text: text, hint: hint) }

    private func handleOnList(_ input: Input) {
        if case .paste(let line) = input { return take(CodeSource(typed: line)) }
        if list.isFiltering, list.editFilter(with: input) { return }
        guard let binding = KeyBinding.all.first(where: { $0.keys.contains(input) }) else {
            return list.move(by: input)
        }
        notice = nil
        guard !binding.needsEntry || list.selected != nil else {
            notice = Notice(style: .warning, text: "There is no identity to do that with.")
            return
        }
        binding.action(self)
    }
}

extension Input {
    var isPaste: Bool { if case .paste = self { true } else { false } }
    var isFromMouse: Bool {
        switch self {
        case .click, .scroll, .pick, .otherMouse: true
        default: false
        }
    }

    var scalar: Unicode.Scalar? { if case .character(let scalar) = self { scalar } else { nil } }
}
