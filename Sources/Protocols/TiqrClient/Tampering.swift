import Cryptography
import Encodings
import HTTPTransport
import POSIX

/// What a tester wants changed in Tiqr's POSTs, to see how a server takes it.
package struct Tampering: Sendable, Equatable {
    package static let fieldNames: [String] = [
        "operation", "secret", "sessionKey", "userId", "response", "language", "notificationType",
        "notificationAddress",
    ]

    package var omittedFields: [String] = []
    /// Each takes the place of the field of its name, or is added.
    package var setFields: [String: String] = [:]
    package var sendsWrongResponse: Bool = false

    package init() {}

    /// A server cannot come to hold a secret that is left out of the request, or that is not hex.
    package var sendsSecret: Bool { !alters("secret") || givenSecret != nil }

    /// The secret that the server gets in place of a random one, and so the one to store.
    var givenSecret: Bytes? { setFields["secret"].flatMap { $0.isEmpty ? nil : Hex.decode($0.utf8) } }

    /// Nil if a login still tests the secret, as it does when only `language` is changed.
    var sabotage: Sabotage? {
        if sendsWrongResponse { return .wrongResponse }
        guard let field = ["operation", "sessionKey", "userId", "response"].first(where: alters) else { return nil }
        return omittedFields.contains(field) ? .omitted(field: field) : .set(field: field)
    }

    /// Well-formed, and as near to the right one as a wrong one can be.
    package static func wrong(insteadOf response: String) -> String {
        response.dropLast() + (response.last == "0" ? "1" : "0")
    }

    /// A transport that tampers with every POST, so it is for Tiqr's requests only. With no changes it is `http` itself.
    package func wrapping(_ http: any Transport) -> any Transport {
        self == Tampering() ? http : TamperingTransport(changes: self, inner: http)
    }

    /// Changes a request that `Wire` made. Its last field is the secret or the response, which stays guarded and masked.
    package func applied(to original: HTTPRequest) throws -> HTTPRequest {
        guard let body = original.body else { return original }
        var (fields, lastValue) = try Self.split(body)
        guard let last = fields.last?.name else { return original }
        var request = original
        if sendsWrongResponse, last == "response" {
            let wrong = Self.wrong(insteadOf: lastValue.read { String(lossy: $0) })
            lastValue = try SecretBytes(wrong.bytes)
            request.maskReply = { original.maskReply($0.replacing(text: wrong, with: Trace.mask)) }
        }
        let added = setFields.keys.sorted().filter { name in !fields.contains { $0.name == name } }
        fields.insert(contentsOf: added.map { (name: $0, value: "") }, at: fields.count - 1)
        let form = Form.encode(
            fields.filter { !omittedFields.contains($0.name) }.map { ($0.name, setFields[$0.name] ?? $0.value) })
        if alters(last) {
            request.body = .plain(form.bytes)
            let secret = givenSecret == nil ? nil : setFields["secret"]
            request.maskedBody =
                secret.map { String(lossy: form.bytes.replacing(text: "secret=" + $0, with: "secret=" + Trace.mask)) }
                ?? form
        } else {
            request.body = .secret(try SecretBytes(form.bytes).followed(by: lastValue))
            request.maskedBody = form + Trace.mask
        }
        return request
    }

    private func alters(_ field: String) -> Bool { omittedFields.contains(field) || setFields[field] != nil }

    /// The form's fields in order. The last one is left empty, and its value is given apart.
    private static func split(_ body: HTTPRequest.Body) throws -> (fields: [Form.Field], lastValue: SecretBytes) {
        try body.read { form in
            let end = form.lastIndex { $0.is("=") }.map { $0 + 1 } ?? 0
            let fields = Bytes(form[..<end]).pieces("&").flatMap(Form.decode).map { (name: $0.key, value: $0.value) }
            return (fields, try SecretBytes(copying: UnsafeRawBufferPointer(rebasing: form[end...])))
        }
    }
}

/// How a tester has spoiled a login on purpose. Its outcome then says nothing about the secret.
package enum Sabotage: Sendable, Equatable {
    case wrongResponse
    case omitted(field: String)
    case set(field: String)
}

private struct TamperingTransport: Transport {
    let changes: Tampering
    let inner: any Transport

    var policy: TransportPolicy { inner.policy }

    func send(_ request: HTTPRequest, cancellation: Cancellation?) throws -> HTTPResponse {
        try inner.send(changes.applied(to: request), cancellation: cancellation)
    }
}

extension Transport {
    /// Nil if requests arrive as they were made. Only then does a reply say something about what we meant to send.
    var tampering: Tampering? { (self as? TamperingTransport)?.changes }
}
