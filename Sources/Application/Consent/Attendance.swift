import Failures

/// Who is there to be asked in this run, and so when a flow has to ask. The consent rule lives here.
package struct Attendance: Sendable {
    package enum Rule: Sendable {
        /// The caller named the input, so a script may do this by itself.
        case unlessUnattended
        case unlessWaived
        /// Anything could have handed over the input.
        case always
    }

    package enum Obstacle: Sendable {
        case noTerminal
        case forbidden
    }

    /// Someone is at the screen, and is asked about everything.
    package static var inPerson: Attendance {
        var attendance = Attendance()
        attendance.asksAboutSlips = true
        attendance.takesCodesFromAnywhere = true
        return attendance
    }

    /// A front end sets this only for a script that brings its own credential file. It follows from nothing else.
    package var isUnattended: Bool = false
    /// The user has said yes in advance.
    package var isWaived: Bool = false
    /// The user wants to be asked, whatever else is set.
    package var insistsOnAsking: Bool = true
    /// Why nothing can be asked, if that is so.
    package var obstacle: Obstacle?
    /// Whether a likely slip gets a question of its own, and not just a warning.
    package var asksAboutSlips: Bool = false

    /// Set where anything could have handed over the code, so that no yes in advance counts.
    package var takesCodesFromAnywhere: Bool = false

    package init() {}

    package var canAsk: Bool { obstacle == nil }

    /// Whether a person runs this, and not a script.
    package var isAttended: Bool { !isUnattended || insistsOnAsking }

    /// Throws if a question is due but cannot be asked. Flows settle this first, so that no link is spent in vain.
    package func asks(under rule: Rule) throws(ConsentError) -> Bool {
        let isExcused = isWaived || (rule == .unlessUnattended && isUnattended)
        guard rule == .always || insistsOnAsking || !isExcused else { return false }
        if let obstacle { throw .nobodyToAsk(obstacle, rule: rule, wasInsistedOn: insistsOnAsking) }
        return true
    }

}

package enum ConsentError: CodedError, Equatable {
    case declined
    /// The one-time link has been spent by then.
    case enrollmentDeclined
    case nothingChosen
    case expired
    /// A newer code for the same identity has taken the question's place.
    case replaced
    /// The same code came again while its question was open.
    case askedAlready
    case nobodyToAsk(Attendance.Obstacle, rule: Attendance.Rule, wasInsistedOn: Bool)

    package var code: FailureCode {
        switch self {
        case .declined, .enrollmentDeclined, .nothingChosen, .expired, .replaced, .askedAlready: .declined
        case .nobodyToAsk: .inputRequired
        }
    }
}
