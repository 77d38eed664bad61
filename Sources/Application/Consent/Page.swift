import Encodings
import Failures
import HTTPTransport
import TiqrClient

/// What a browser says of the document that shows a code. The origin rule lives here.
package struct Page: Sendable, Equatable {
    package enum Flaw: Sendable {
        /// A frame has the origin of its content, whoever has framed it.
        case inFrame
        /// A picture in a tab has its server's origin, and some servers draw any text as a code.
        case notHTML
        /// It has no origin, as under a CSP sandbox.
        case opaque
        case otherOrigin
    }

    package let origin: String
    package let isTopFrame: Bool
    package let contentType: String

    package init(origin: String, isTopFrame: Bool, contentType: String) {
        self.origin = origin
        self.isTopFrame = isTopFrame
        self.contentType = contentType
    }

    /// Why it may show no code at all. Nil for an ordinary web page.
    package var flaw: Flaw? {
        guard isTopFrame else { return .inFrame }
        guard contentType.isSameBytes(as: "text/html") else { return .notHTML }
        return (try? WebURL(origin)) == nil ? .opaque : nil
    }

    /// Nil if it may show that identity's codes.
    package func flaw(for identity: Identity) -> Flaw? {
        flaw ?? (identity.origins.contains(where: origin.isSameBytes) ? nil : .otherOrigin)
    }
}

/// What is known of the page that a login's code came from.
package enum Assurance: Sendable, Equatable {
    case unknownPage
    case verified(origin: String)
    /// The user has set the origin rule aside for this login.
    case anyPage
}

package enum PageError: CodedError {
    /// There is no identity for an enrolment.
    case refused(Page, Page.Flaw, Identity?)
    case browserOnly(Identity)
    case nobodyToWarn(Attendance.Obstacle)

    package var code: FailureCode { if case .nobodyToWarn = self { .inputRequired } else { .wrongOrigin } }
}
