import Consent
import Encodings
import Flows
import Keystore
import SafeText
import TestSupport
import Testing
import TiqrClient

@testable import TerminalUI

/// Holds slow work until the test lets it finish.
private final class HeldWorker: Worker, @unchecked Sendable {
    var held: [() -> Void] = []

    func perform(_ work: @escaping @Sendable () -> Void) { held.append(work) }
    func report(_ result: @escaping () -> Void) { result() }
    func listen(_ work: @escaping @Sendable () -> Void) {}
    func suspend() {}
    func finish() { while !held.isEmpty { held.removeFirst()() } }
}

@Suite final class AppTests {
    private let worker = HeldWorker()
    private let app: App
    private let store: TestKeystore
    private let server = FakeServer(secret: countingKey)
    private let login = loginText()

    init() throws {
        store = try TestKeystore()
        for user in ["ann", "bob", "田中"] { try store.add(user) }
        // The app has to ask, even if it is handed a script's attendance.
        var unattended = Attendance()
        unattended.isUnattended = true
        unattended.insistsOnAsking = false
        app = App(Flows(access: store.access, http: server, attendance: unattended), worker: worker)
        app.start()
        worker.finish()
    }

    private func press(_ inputs: Input...) {
        for input in inputs {
            app.hasUnseenQuestion = false
            app.handle(burst: [input])
            worker.finish()
        }
    }

    private var screen: String {
        Frame(app, Capabilities(columns: 80, rows: 24)).spans.map(\.text.description).joined()
    }

    @Test func filterAndSelection() {
        press(.down, .down, .down)
        #expect(app.list.selected?.user == "田中")
        press(.character("/"), .character("B"), .character("q"))
        #expect(app.list.selected == nil && !app.hasQuit)
        press(.backspace, .enter)
        #expect(app.list.selected?.user == "bob" && app.list.count == 1)
        press(.escape, .character("q"))
        #expect(app.list.count == 3 && app.hasQuit)
    }

    @Test func aQuestionTakesNoKeyBeforeItIsShown() {
        press(.character("d"))
        app.handle(burst: [.character("y")])
        #expect(app.isAsking && worker.held.isEmpty)
        app.hasUnseenQuestion = false
        app.handle(burst: [.paste("x"), .character("y"), .other])
        #expect(app.isAsking && worker.held.isEmpty)
        press(.character("y"))
        #expect(app.list.total == 2)
    }

    @Test func offlineResponse() {
        press(.paste(login), .character("o"))
        #expect(screen.containsBytes(FakeServer.response))
    }

    @Test func aLoginIsSentOnlyAfterAYes() {
        press(.paste(login), .enter)
        #expect(server.requests.isEmpty)
        press(.paste(login), .character("y"))
        #expect(server.requests == ["/login"])
    }

    @Test func aPlainHTTPIdentityGetsAnOfflineResponse() throws {
        try store.add("eve", at: "http://idp.example.org")
        press(.paste(loginText("eve@idp")))
        #expect(app.isAsking && !screen.containsBytes(FakeServer.response))
        press(.character("y"))
        #expect(screen.containsBytes(FakeServer.response))
        #expect(server.requests.isEmpty)
    }

    @Test func aDamagedRecordThatMayFitIsShownWithTheChoice() throws {
        try store.damage(store.add("ann", at: "https://other.example.org"))
        press(.paste(login))
        #expect(screen.containsBytes("Log in as which?"))
        #expect(screen.containsBytes("A damaged record may also fit this link."))
    }

    @Test func cancelledWorkIsIgnoredWhenItEnds() {
        app.handle(.paste(login))
        #expect(app.isWorking)
        press(.escape)
        #expect(app.dialog == nil && app.notice?.text == "Cancelled.")
    }

    @Test func quittingWaitsForAChange() {
        press(.character("r"), .control("u"), .paste("work"))
        app.handle(.enter)
        app.handle(.control("c"))
        #expect(!app.hasQuit)
        worker.finish()
        #expect(app.hasQuit)
    }

    @Test func aLockLetsAChangeFinishAndKeepsItsOutcome() {
        press(.paste(login))
        app.hasUnseenQuestion = false
        app.handle(.character("y"))
        app.lock()
        worker.finish()
        #expect(server.requests == ["/login"] && !app.isUnlocked && !screen.containsBytes("ann"))
        press(.enter)
        #expect(screen.containsBytes("Logged in as ann"))
    }

    @Test func lockingForgetsEverything() {
        press(.paste(login))
        app.lock()
        press(.character("y"), .escape, .paste(login))
        #expect(!app.isUnlocked && app.list.total == 0 && !screen.containsBytes("ann"))
    }

    @Test(arguments: [[], [.character("?")], [.enter], [.character("d")], [.character("r")]] as [[Input]])
    func nothingIsDrawnOutsideAnyScreen(inputs: [Input]) {
        for input in inputs { press(input) }
        for columns in [0, 1, 29, 30, 31, 72, 200] {
            for rows in [0, 1, 7, 8, 9, 50] {
                let spans = Frame(app, Capabilities(columns: columns, rows: rows)).spans
                #expect(
                    spans.allSatisfy {
                        (0..<rows).contains($0.row) && $0.column >= 0 && $0.column + $0.text.width <= columns
                    })
            }
        }
    }

    @Test func inputIsTheSameHoweverItIsSplit() {
        let bytes = "é\u{1b}[A\u{1b}[200~\nfirst\ry\u{1b}[201~\u{1b}OB\u{3}\r".bytes
        for size in 1...bytes.count {
            var decoder = InputDecoder()
            let inputs = stride(from: 0, to: bytes.count, by: size).flatMap {
                decoder.decode(Bytes(bytes[$0...].prefix(size)))
            }
            #expect(inputs == [.character("é"), .up, .paste("\nfirst\ry"), .down, .control("c"), .enter])
        }
    }
}
