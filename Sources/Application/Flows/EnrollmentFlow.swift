import Consent
import Inventory
import Keystore
import TiqrClient
import TiqrProtocol

/// Enrolling: fetch the metadata, ask for consent, and store and send a new secret.
package struct EnrollmentFlow: Sendable {
    /// What the caller decided beforehand.
    package struct Request: Sendable {
        package enum PIN: Sendable {
            case wanted
            /// None is set, even if the identity that is replaced has one.
            case refused
            case notMentioned
            /// A PIN file was given without `--pin`. No PIN is set, though the user may think so.
            case atHandForLogins
        }

        package var arrival: Arrival
        package var choices: EnrollmentChoices = EnrollmentChoices()
        package var pin: PIN = .notMentioned
        /// Set for a batch. It offers to replace an identity only if it asks about each enrolment.
        package var isOneOfMany: Bool = false

        package init(_ arrival: Arrival) { self.arrival = arrival }
    }

    package typealias Outcome = TiqrClient.Success

    /// Whether each enrolment is a question.
    package let asks: Bool
    private let client: TiqrClient
    private let attendance: Attendance
    private var request: Request

    package var keystore: Keystore { client.keystore }
    package var setsPIN: Bool { request.choices.pin != nil }

    /// All that comes before `start`, for one link.
    ///
    /// - Parameter keystore: Called only once the user has agreed to contact the server, since it may create one.
    package static func prepare(
        _ request: Request, for challenge: EnrollmentChallenge, flows: Flows,
        into keystore: @escaping Step<Keystore>.Next
    ) throws -> Step<EnrollmentFlow> {
        let url = try challenge.url(under: flows.http.policy)
        let proceed: Step<EnrollmentFlow>.Next = { try keystore().then { try prepare(request, in: $0, flows: flows) } }
        let asksFirst = try flows.attendance.asksBeforeContact(request.arrival)
        return try asksFirst ? .ask(.contact(url), yes: proceed) : proceed()
    }

    /// Gathers everything that could stop an enrolment, before any link is spent.
    package static func prepare(_ request: Request, in keystore: Keystore, flows: Flows) throws -> Step<EnrollmentFlow>
    {
        let flow = EnrollmentFlow(
            asks: try flows.attendance.asks(about: request.arrival), client: flows.client(for: keystore),
            attendance: flows.attendance, request: request)
        return switch request.pin {
        case .wanted: flow.withPIN()
        case .refused, .notMentioned: .done(flow)
        case .atHandForLogins: .warn(.pinGivenButNotSet) { .done(flow) }
        }
    }

    package func start(_ challenge: EnrollmentChallenge) -> Step<Outcome> {
        .work(.fetchingMetadata) { try approve(client.prepare(challenge, cancellation: $0)) }
    }

    private func approve(_ enrollment: PreparedEnrollment) throws -> Step<Outcome> {
        var approved = self
        approved.request.choices.replaces = request.choices.replaces || !enrollment.existing.isEmpty
        let question = Question.enroll(enrollment, hasPIN: setsPIN)
        let proceed: Step<Outcome>.Next = { [approved] in try approved.guardPIN(of: enrollment) }
        let others: [Answer: Step<Outcome>.Next] = [.setPIN: { try withPIN().then { try $0.approve(enrollment) } }]
        guard !enrollment.existing.isEmpty, !request.choices.replaces else {
            return .approving(question, asks: asks, others: others, then: proceed)
        }
        // `--yes` approves the enrolment, but only `--replace` or an answer approves replacing an identity.
        guard request.isOneOfMany ? asks : attendance.canAsk else {
            throw EnrollmentError.alreadyEnrolled(enrollment.metadata)
        }
        return .ask(question, yes: proceed, others: others)
    }

    private func guardPIN(of enrollment: PreparedEnrollment) throws -> Step<Outcome> {
        guard !setsPIN, request.pin != .refused, enrollment.existing.contains(where: \.hasPIN) else {
            return commit(enrollment)
        }
        guard attendance.asksAboutSlips, asks || !request.isOneOfMany else {
            throw PINError.lostByEnrolling(user: enrollment.metadata.user)
        }
        return .ask(
            .enrollWithoutPIN, yes: { commit(enrollment) },
            others: [.no: { try withPIN().then { $0.commit(enrollment) } }])
    }

    private func commit(_ enrollment: PreparedEnrollment) -> Step<Outcome> {
        .work(.enrolling) { cancellation in
            let success = try client.commit(enrollment, choices: request.choices, cancellation: cancellation)
            // Unattended runs contact nothing that they do not need.
            if asks, let url = enrollment.logoURL {
                Logo.fetch(
                    url, for: success.identity, into: keystore, http: client.http, cancellation: cancellation)
            }
            return .done(success)
        }
    }

    private func withPIN() -> Step<EnrollmentFlow> {
        .enterNew(.enrollmentPIN) { pin in
            var flow = self
            flow.request.choices.pin = pin
            return .done(flow)
        }
    }
}
