import CodeSources
import TiqrProtocol

/// How a code came.
package enum Arrival: Sendable, Equatable {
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
    /// The browser extension has reported it, with the page that shows it.
    case shown(Page)

    package var page: Page? { if case .shown(let page) = self { page } else { nil } }

    /// Whether codes that have been answered are passed over. Testers replay a link that they name on purpose.
    package var passesOverSpentCodes: Bool { self == .found || self == .watched || page != nil }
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

extension Attendance {
    /// The one decision on a code: go on, ask, or refuse because nobody can be asked.
    package func asks(about arrival: Arrival) throws(ConsentError) -> Bool { try asks(under: rule(for: arrival)) }

    /// Whether an enrolment's link is fetched only after a question, since the user has not chosen that link.
    package func asksBeforeContact(_ arrival: Arrival) throws(ConsentError) -> Bool {
        guard rule(for: arrival) == .always else { return false }
        return try asks(about: arrival)
    }

    private func rule(for arrival: Arrival) -> Rule {
        switch arrival {
        case _ where takesCodesFromAnywhere: .always
        case .named: .unlessUnattended
        case .pasted, .found: .unlessWaived
        case .watched, .clicked, .shown: .always
        }
    }
}
