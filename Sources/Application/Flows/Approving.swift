import Consent
import Session

extension Step {
    /// A flow that goes on only with a yes, or else mentions what it does.
    static func approving(
        _ question: Question, asks: Bool, others: @autoclosure () -> [Answer: Next] = [:], then proceed: @escaping Next
    ) -> Step {
        asks ? .ask(question, yes: proceed, others: others()) : .mention(question, proceed)
    }

    /// The same flow, but it ends at its next step once the offer is withdrawn.
    package func whileOpen(_ offer: Offer?) -> Step { offer.map { guarded(by: $0.check) } ?? self }
}

/// For questions that are not about a Tiqr code.
extension Attendance {
    package func approval<Outcome>(of question: Question, under rule: Rule, then proceed: @escaping Step<Outcome>.Next)
        throws -> Step<Outcome>
    {
        .approving(question, asks: try asks(under: rule), then: proceed)
    }

    package func approval(of question: Question, under rule: Rule) throws -> Step<Void> {
        try approval(of: question, under: rule) { .done(()) }
    }
}
