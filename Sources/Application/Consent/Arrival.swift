import CodeSources
import TiqrProtocol

/// How a code came.
package enum Arrival: Sendable {
    /// The caller gave the link or the file on the command line, or as a line of a batch.
    case named
    /// A person pasted or picked it when asked.
    case pasted
    /// It was on the screen, on the clipboard, in tmux or before the camera when the user said to look there.
    case found
    /// A watcher noticed it, unasked.
    case watched
    /// A browser or another program handed it over.
    case clicked

    /// Whether codes that have been answered are passed over. Testers replay a link that they name on purpose.
    package var passesOverSpentCodes: Bool { self == .found || self == .watched }
}

/// The Tiqr codes of one source, and how they came.
package struct Delivery: Sendable {
    package var codes: [ScannedCode]
    package let arrival: Arrival

    package init(_ codes: [ScannedCode], _ arrival: Arrival) {
        self.codes = codes
        self.arrival = arrival
    }

    package var links: [TiqrLink] { codes.compactMap(\.link) }
}

/// What a code needs before it is acted on.
package enum Decision: Sendable {
    case given
    case question
    /// Also a question before an enrolment's link is fetched, since the user has not chosen that link.
    case questionBeforeContact
}

extension Attendance {
    /// The one decision on a code: go on, ask, or refuse because nobody can be asked.
    package func decide(on arrival: Arrival) throws(ConsentError) -> Decision {
        let rule: Rule =
            switch arrival {
            case _ where takesCodesFromAnywhere: .always
            case .named: .unlessUnattended
            case .pasted, .found: .unlessWaived
            case .watched, .clicked: .always
            }
        guard try asks(under: rule) else { return .given }
        return rule == .always ? .questionBeforeContact : .question
    }
}
