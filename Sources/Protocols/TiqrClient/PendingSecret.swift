import Cryptography
import Failures
import HTTPTransport
import Keystore
import POSIX
import TiqrProtocol

/// A new secret, from before it is sent until the keystore knows what came of it.
///
/// It stays in memory all that time, since the keystore's file may be replaced while it is on its way.
struct PendingSecret {
    /// How long after the timeout a request may still be waiting at a slow server.
    private static let lingeringSeconds: Int = 60

    private(set) var identity: Identity
    /// Masked, if there is a PIN.
    private let stored: SecretBytes
    private let link: TiqrLink
    private let metadata: Metadata
    private let mayReplace: Bool
    private let client: TiqrClient
    private var rivalsWhenStored: SecretLine = SecretLine([])

    init(_ secret: SecretBytes, for enrollment: PreparedEnrollment, _ choices: EnrollmentChoices, by client: TiqrClient)
        throws
    {
        let mask = PINMask()
        stored = try choices.pin.map { try mask.apply(to: secret, pin: $0) } ?? secret
        link = enrollment.link
        metadata = enrollment.metadata
        mayReplace = choices.replaces
        self.client = client
        identity = try enrollment.account.newIdentity(
            name: choices.name ?? enrollment.existing.first?.name, serviceName: metadata.serviceName,
            userName: metadata.userName, suite: metadata.suite, pin: choices.pin == nil ? nil : mask,
            infoURL: metadata.infoURL,
            isConfirmed: false,
            at: client.now())
    }

    private var record: Record { identity.record }
    private var keystore: Keystore { client.keystore }

    mutating func store() throws {
        var record = record
        let patience = client.http.policy.timeoutMilliseconds / 1000 + Self.lingeringSeconds
        record.standing.onItsWayUntil = Timestamp(seconds: client.now().seconds + patience)
        let first = try keystore.write(.provisional) { records in
            // Looked up again under the write lock: another process may have enrolled since `prepare`.
            rivalsWhenStored = SecretLine(try records.line(of: record.subject).records.filter { $0.id != record.id })
            guard rivalsWhenStored.listed.isEmpty || mayReplace else { throw EnrollmentError.alreadyEnrolled(metadata) }
            return try records.putFirst(record, secret: stored)
        }
        identity = identity.updated(to: first)
    }

    /// The server said yes.
    func activate(after reply: HTTPResponse) throws -> Identity {
        do {
            return try keystore.write { records in
                try records.putFirst(record, secret: stored)
                let line = try records.changeLine(of: record.subject) {
                    $0.accept(record.id, wasOverlapped: wasOverlapped(by: $0))
                }
                let active = identity.updated(to: line[record.id])
                try records.append([client.event(.enroll, of: active, spending: link)])
                return active
            }
        } catch {
            throw EnrollmentError.notActivated(cause: error, identity, keystore.rescue(record, secret: stored), reply)
        }
    }

    /// The server may or may not have the secret. Returns the error to throw.
    func keep(after cause: any Error) -> any Error {
        var record = record
        // After a timeout or a cancellation the server may still be working on it.
        if ![.timeout, .declined].contains(FailureCode(of: cause)) { record.standing.onItsWayUntil = nil }
        let place = keystore.keep(record, secret: stored)
        keystore.log(client.event(.enroll, of: identity, spending: link, error: cause))
        return EnrollmentError.outcomeUnknown(cause: cause, identity, place)
    }

    /// The server does not have the secret. Returns the error to throw.
    func discard(after cause: any Error) -> any Error {
        // If this write fails, an unconfirmed record stays behind, and steps back when it is first refused.
        try? keystore.write { records in
            try records.erase(id: record.id)
            try records.append([client.event(.enroll, of: identity, spending: link, error: cause)])
        }
        return cause
    }

    private func wasOverlapped(by line: SecretLine) -> Bool {
        let earlierIDs = Set(rivalsWhenStored.records.map(\.id))
        return rivalsWhenStored.records.contains { $0.mayBeOnItsWay(at: record.enrolledAt ?? client.now()) }
            || line.records.contains { $0.id != record.id && !earlierIDs.contains($0.id) }
    }
}
