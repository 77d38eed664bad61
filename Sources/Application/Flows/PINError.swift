import Failures
import Inventory
import TiqrProtocol

/// Why an identity would end up without the PIN that it had, or was meant to get.
package enum PINError: CodedError {
    case blank
    case lostByEnrolling(user: Identifier)
    /// By a restore or an import.
    case lostByMerging([Conflict])

    package var code: FailureCode { if case .blank = self { .usage } else { .inputRequired } }
}
