import Encodings
import JSONCoding
import SafeText

/// Shows a tester what is sent, received and computed.
package struct Trace: Sendable {
    package static let mask: String = "***"

    /// Headers whose values are known to hold no credential and no URL.
    private static let harmlessHeaders: Set<String> = [
        "accept", "cache-control", "connection", "content-encoding", "content-length", "content-type", "date", "server",
        "transfer-encoding", "user-agent", "x-tiqr-protocol-version",
    ]

    package let revealsSecrets: Bool
    private let describeHiddenBody: @Sendable (_ length: Int) -> String
    private let write: @Sendable (DisplayText) -> Void

    /// `write` takes several lines at once, so that those of parallel requests stay together.
    package init(
        revealsSecrets: Bool, describeHiddenBody: @escaping @Sendable (Int) -> String,
        write: @escaping @Sendable (DisplayText) -> Void
    ) {
        self.revealsSecrets = revealsSecrets
        self.describeHiddenBody = describeHiddenBody
        self.write = write
    }

    package func note(_ facts: [(name: String, value: String)]) {
        emit("*", facts.map { "\($0.name): \($0.value)" })
    }

    /// The value if secrets are revealed, else the mask.
    package func secret(_ value: @autoclosure () throws -> String) rethrows -> String {
        revealsSecrets ? try value() : Self.mask
    }

    func sending(_ request: HTTPRequest, headers: [HTTPHeader]) {
        let line = revealsSecrets ? "\(request.method) \(request.url.text)" : request.maskedLine
        let body = request.body?.read {
            revealsSecrets ? String(lossy: $0) : request.maskedBody ?? describeHiddenBody($0.count)
        }
        emit(">", [line] + lines(headers.filter { !$0.value.isEmpty }) + [body].compactMap { $0 })
    }

    func received(_ response: HTTPResponse, for request: HTTPRequest) {
        let body = revealsSecrets ? String(lossy: response.body) : request.maskReply(response.body)
        emit(
            "<",
            ["HTTP \(response.status)"] + lines(response.headers) + [body ?? describeHiddenBody(response.body.count)])
    }

    private func lines(_ headers: [HTTPHeader]) -> [String] {
        headers.map { "\($0): \(Self.harmlessHeaders.contains($0.asciiLowercased) ? $1 : secret($1))" }
    }

    private func emit(_ sign: DisplayText, _ lines: [String]) {
        write(lines.map { sign + " " + $0.withControlsEscaped }.joined(separator: "\n"))
    }
}
