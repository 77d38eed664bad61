import Keystore
import TiqrClient

/// A secret in a file, for an account of which the keystore holds another.
package struct Conflict: Sendable {
    package let incoming: Record
    package let stored: Record

    /// Whether taking the file's secret would go back to an earlier enrolment. One without a date counts as the oldest.
    package var isStepBackInTime: Bool { incoming.enrollmentOrder < stored.enrollmentOrder }

    package var isIncomingNewer: Bool { incoming.enrollmentOrder > stored.enrollmentOrder }

    package var dropsPIN: Bool { Identity(stored)?.hasPIN == true && Identity(incoming)?.hasPIN == false }

    /// The file's record. A name that the user gave here stays.
    var successor: Record {
        var record = incoming
        if stored.name != Identity(stored)?.serviceName { record.name = stored.name }
        record.dateName(after: stored)
        return record
    }
}

extension Record {
    fileprivate var enrollmentOrder: Int { enrolledAt?.microseconds ?? 0 }
}
