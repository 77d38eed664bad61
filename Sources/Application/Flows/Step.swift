import Consent
import Cryptography
import Failures
import POSIX
import SigningKeys
import TiqrClient
import TiqrProtocol

/// The next thing that a flow needs from a front end, which shows it and hands back the answer.
///
/// The order of the steps, and which are left out, is the flow's affair. No front end holds a rule.
package enum Step<Outcome: Sendable>: Sendable {
    package typealias Next = @Sendable () throws -> Step

    /// Something slow, to be run away from the screen.
    case work(Activity, @Sendable (Cancellation) throws -> Step)
    /// Takes the index of what was chosen.
    case choose(Choice, @Sendable (Int) throws -> Step)
    /// Every question has a yes. Without a step for no, a no ends the flow as declined.
    case ask(Question, yes: Next, others: [Answer: Next] = [:])
    /// A question that nobody has to answer in this run, though its facts may be shown.
    case mention(Question, Next)
    case enter(SecretRequest, @Sendable (SecretBytes) throws -> Step)
    case warn(Caution, Next)
    /// A failure that the user can do something about. A front end that offers none of the ways just reports it.
    case setback(any Error, [Recovery: Next])
    case done(Outcome)

    /// The flow that runs this one, and goes on with its outcome.
    package func then<Later>(_ proceed: @escaping @Sendable (Outcome) throws -> Step<Later>) throws -> Step<Later> {
        func later(_ next: @escaping Next) -> Step<Later>.Next { { try next().then(proceed) } }
        return switch self {
        case .work(let activity, let run): .work(activity) { try run($0).then(proceed) }
        case .choose(let choice, let take): .choose(choice) { try take($0).then(proceed) }
        case .ask(let question, let yes, let others): .ask(question, yes: later(yes), others: others.mapValues(later))
        case .mention(let question, let next): .mention(question, later(next))
        case .enter(let request, let take): .enter(request) { try take($0).then(proceed) }
        case .warn(let caution, let next): .warn(caution, later(next))
        case .setback(let error, let ways): .setback(error, ways.mapValues(later))
        case .done(let outcome): try proceed(outcome)
        }
    }

    /// Asks for a new passphrase or PIN, and goes on only with one that is good enough.
    static func enterNew(_ request: SecretRequest, _ take: @escaping @Sendable (SecretBytes) throws -> Step) -> Step {
        .enter(request) { secret in
            try request.check(new: secret)
            return try take(secret)
        }
    }

    /// Asks for a secret and works with it. A wrong one is asked for again, up to three tries in all.
    static func asking(
        _ request: SecretRequest, then activity: Activity, triesLeft: Int = 3,
        _ use: @escaping @Sendable (SecretBytes, Cancellation) throws -> Step
    ) -> Step {
        .enter(request) { secret in
            .work(activity) { cancellation in
                do { return try use(secret, cancellation) } catch let error
                    where FailureCode(of: error) == .wrongCredential
                {
                    guard triesLeft > 1 else { throw error }
                    return .warn(.wrongCredential(error)) {
                        asking(request, then: activity, triesLeft: triesLeft - 1, use)
                    }
                }
            }
        }
    }

    /// What the flow has come to, for a front end that can ask nothing more.
    package func outcomeSoFar() throws -> Outcome {
        switch self {
        case .done(let outcome): return outcome
        case .warn(_, let next), .mention(_, let next): return try next().outcomeSoFar()
        case .setback(let error, _): throw error
        case .work, .choose, .ask, .enter: throw Cancelled()
        }
    }

    /// The same flow, but it ends at its next step once `check` throws.
    func guarded(by check: @escaping @Sendable () throws -> Void) -> Step {
        @Sendable func proceed(_ next: () throws -> Step) throws -> Step {
            try check()
            return try next().guarded(by: check)
        }
        func later(_ next: @escaping Next) -> Next { { try proceed(next) } }
        return switch self {
        case .work(let activity, let run): .work(activity) { cancellation in try proceed { try run(cancellation) } }
        case .choose(let choice, let take): .choose(choice) { index in try proceed { try take(index) } }
        case .ask(let question, let yes, let others): .ask(question, yes: later(yes), others: others.mapValues(later))
        case .mention(let question, let next): .mention(question, later(next))
        case .enter(let request, let take): .enter(request) { secret in try proceed { try take(secret) } }
        case .warn(let caution, let next): .warn(caution, later(next))
        case .setback(let error, let ways): .setback(error, ways.mapValues(later))
        case .done: self
        }
    }

    /// Lets the user pick one of several. Without anyone to ask, several are the error.
    static func pick(
        from options: [Outcome], shownAs choice: Choice, canAsk: Bool, otherwise error: @autoclosure () -> any Error
    ) throws -> Step {
        if let only = options.first, options.count == 1 { return .done(only) }
        guard canAsk else { throw error() }
        return .choose(choice) { .done(options[$0]) }
    }
}

/// A front end that can wait for the user, and so takes a flow to its end in one call.
package protocol BlockingFrontEnd: Sendable {
    func run<Outcome>(_ step: Step<Outcome>) throws -> Outcome
}

extension Step {
    /// This step, once each of the cautions has been shown.
    func after(_ cautions: [Caution]) -> Step {
        cautions.reversed().reduce(self) { step, caution in .warn(caution) { step } }
    }
}
