import Consent
import Encodings
import Flows
import HTTPTransport
import JSONCoding
import POSIX
import Synchronization
import TestSupport
import Testing
import UAF

/// Gives these replies in turn, and then times out.
private final class ScriptedServer: Transport {
    let policy = TransportPolicy()
    let paths = Mutex<[String]>([])
    private let replies: Mutex<[String]>

    init(_ replies: [String]) { self.replies = Mutex(replies.reversed()) }

    func send(_ request: HTTPRequest, cancellation: Cancellation?) throws -> HTTPResponse {
        paths.withLock { $0.append(request.url.pathAndQuery) }
        guard let reply = replies.withLock({ $0.popLast() }) else {
            throw RequestError(.timeout, host: request.url.host, mayHaveArrived: true)
        }
        return HTTPResponse(url: request.url, status: 200, body: reply.bytes)
    }
}

/// Does the work of a flow, and answers no question.
private struct Script: BlockingFrontEnd {
    func run<Outcome>(_ step: Step<Outcome>) throws -> Outcome {
        guard case .work(_, let work) = step else { return try step.outcomeSoFar() }
        return try run(work(Cancellation()))
    }
}

@Suite struct UAFExchangeTests {
    private let store: TestKeystore
    private var paths: [String] = []

    init() throws { store = try TestKeystore() }

    private func request(_ operation: String, text: String? = nil) -> String {
        let transaction = text.map {
            #","transaction":[{"contentType":"text/plain","content":"\#(Base64.encodeURL($0.bytes))"}]"#
        }
        return """
            [{"header":{"upv":{"major":1,"minor":1},"op":"\(operation)"},"challenge":"AAAAAAAAAAAAAAAA","username":"ann",
            "policy":{"accepted":[[{"aaid":["FFFF#0001"]}]]}\(transaction ?? "")}]
            """.jsonText
    }

    private func offer(_ operation: String, text: String? = nil) -> String {
        #"{"statusCode":1200,"uafRequest":\#(request(operation, text: text))}"#
    }

    private func verdict(_ status: Int, then operation: String? = nil) -> String {
        #"{"statusCode":\#(status),"newUAFRequest":\#(operation.map { request($0) } ?? "null")}"#
    }

    /// The code of the error that the run ends with, or "ok".
    private mutating func run(_ purpose: UAFPurpose, text: String? = nil, _ replies: [String]) -> String {
        let server = ScriptedServer(replies)
        var attendance = Attendance.script
        attendance.isWaived = true
        var request = UAFFlow.Request()
        request.user = "ann"
        let uaf = UAFFlow(
            request, flows: Flows(access: store.access, http: server, attendance: attendance), frontEnd: Script())
        let code = failure {
            let session = try WebSession(server: FakeServer.origin, http: server)
            return try UAFExchange(purpose, transaction: text, by: uaf, on: session, endpoints: .init()).run()
        }
        paths = server.paths.withLock { $0 }
        return code?.rawValue ?? "ok"
    }

    private mutating func register() throws {
        let outcome = run(.registration, [offer("Reg"), verdict(1200)])
        try #require(outcome == "ok")
    }

    @Test mutating func anExpiredLoginIsRenewedOnce() throws {
        try register()
        let renewed = run(.login, [offer("Auth"), verdict(1408), offer("Auth"), verdict(1200)])
        #expect(renewed == "ok")
        let expiredTwice = run(
            .login, [offer("Auth"), verdict(1408), offer("Auth"), verdict(1408), offer("Auth"), verdict(1200)])
        #expect(expiredTwice == UAFStatus(1408).failureCode?.rawValue)
        #expect(paths == ["/get", "/respond", "/get", "/respond"])
    }

    @Test mutating func aTransactionThatWasSentIsNotRenewed() throws {
        try register()
        let payment = offer("Auth", text: "Pay 5")
        let outcome = run(.login, text: "Pay 5", [payment, verdict(1408), payment, verdict(1200)])
        #expect(outcome == UAFStatus(1408).failureCode?.rawValue)
        #expect(paths == ["/get", "/respond"])
    }

    @Test mutating func aYesInAdvanceSignsNoOtherText() throws {
        try register()
        let outcome = run(.login, text: "Pay 5", [offer("Auth", text: "Pay 500"), verdict(1200)])
        #expect(outcome == "unexpected_reply" && paths == ["/get"])
    }

    @Test mutating func onlyTheWantedOperationIsASuccess() throws {
        try register()
        let outcomes = [
            run(.registration, [offer("Auth"), verdict(1200)]),
            run(.login, text: "Pay 5", [offer("Auth"), verdict(1200)]),
            run(.login, [offer("Auth", text: "Pay 5"), verdict(1200)]),
            run(.registration, [offer("Auth"), verdict(1200, then: "Reg"), verdict(1200)]),
        ]
        #expect(outcomes == ["unexpected_reply", "unexpected_reply", "ok", "ok"])
    }

    @Test mutating func followUpsEndAfterFiveOperations() throws {
        try register()
        let outcome = run(.login, [offer("Auth")] + Array(repeating: verdict(1200, then: "Auth"), count: 9))
        #expect(outcome == "unexpected_reply" && paths.count == 6)
    }

    /// Nil stands for a timeout.
    @Test(
        arguments: [(1200, ["active"]), (1498, []), (1500, ["unconfirmed"]), (nil, ["unconfirmed"])]
            as [(Int?, [String])])
    mutating func aNewKeyIsKeptIfTheServerMayHaveIt(status: Int?, states: [String]) throws {
        let outcome = run(.registration, [offer("Reg")] + (status.map { [verdict($0)] } ?? []))
        #expect((outcome == "ok") == (status == 1200))
        #expect(try store.records().map(\.state) == states)
    }
}
