import CodeSources
import Consent
import Desktop
import Keystore
import POSIX
import Session
import Synchronization
import TestSupport
import Testing
import TiqrClient

/// A code in a session's queue, with all that the session has said about it.
private final class Holder: Sendable {
    private let heard: Mutex<[Ruling]> = Mutex([])
    private let key: Mutex<RememberedKey?> = Mutex(nil)
    private let leave: Mutex<(@Sendable (Farewell) -> Void)?> = Mutex(nil)
    private let delivery: Delivery

    init(_ user: String, page: Int, _ arrival: Arrival, in session: Session<String>) throws {
        delivery = Delivery([try ScannedCode(link: "tiqrauth://\(user)@idp/\(page)/a0000054c8/Portal/2")], arrival)
        let leaving = session.submit(Ticket(delivery, seconds: 180)) { [self] ruling, inherited in
            heard.withLock { $0.append(ruling) }
            key.withLock { $0 = inherited }
        }
        leave.withLock { $0 = leaving }
    }

    var rulings: [Ruling] { heard.withLock { $0 } }
    var inheritedKeyID: String? { key.withLock { $0?.id } }

    func finish(isSpent: Bool = false, key: RememberedKey? = nil) {
        let spent = isSpent ? delivery.links.compactMap(\.fingerprint) : []
        leave.withLock { $0 }?(Farewell(spent: spent, key: key))
    }
}

private final class TestClock: Sendable {
    private let time: Mutex<Uptime> = Mutex(Uptime())

    var now: Uptime { time.withLock { $0 } }

    func pass(seconds: Int, asleep: Bool = false) {
        time.withLock { time in
            time.milliseconds += seconds * 1000
            if asleep { time.millisecondsAsleep += seconds * 1000 }
        }
    }
}

@Suite struct SessionTests {
    private let clock = TestClock()
    private let session: Session<String>
    private let atOnce = Ruling.turn(afterMilliseconds: 0)
    private let afterAPause = Ruling.turn(afterMilliseconds: 900)

    init() { session = Session { [clock] in clock.now } }

    private func offer(_ user: String = "ann", page: Int = 1, _ arrival: Arrival = .found) throws -> Holder {
        try Holder(user, page: page, arrival, in: session)
    }

    @Test func onlyItsOwnSiteReplacesAPagesCode() throws {
        func shown(by origin: String) -> Arrival {
            .shown(Page(origin: origin, isTopFrame: true, contentType: "text/html"))
        }
        let real = try offer(page: 1, shown(by: "https://idp"))
        _ = try [offer(page: 2, .clicked), offer(page: 3, shown(by: "https://relay"))]
        #expect(real.rulings == [atOnce])
        _ = try offer(page: 4, shown(by: "https://idp"))
        #expect(real.rulings == [atOnce, .replaced])
    }

    @Test func eachKeyGoesAtItsOwnDeadline() {
        session.hold("short", id: "a", seconds: 10)
        session.hold("long", id: "b", seconds: 60)
        clock.pass(seconds: 9)
        #expect(session.key(id: "a") == "short" && session.millisecondsToNextChange == 1000)
        clock.pass(seconds: 1)
        session.extend(id: "a", seconds: 100)
        #expect(session.key(id: "a") == nil && session.key(id: "b") == "long")
        clock.pass(seconds: 50)
        #expect(session.holdsNothing && session.millisecondsToNextChange == nil)
    }

    @Test(arguments: [SessionLocks.Event.screenLocked, .aboutToSleep, .desktopGone])
    func aLockEndsEveryKeyAndEveryQuestion(event: SessionLocks.Event) throws {
        session.hold("key", id: "a", seconds: 60)
        let (asked, waiting) = (try offer(), try offer("bob"))
        session.hear(event)
        #expect(!session.holdsKey && asked.rulings == [atOnce, .locked] && waiting.rulings == [.locked])
    }

    @Test func sleepLocksWithoutAnySignal() {
        session.hold("key", id: "a", seconds: 3600)
        session.hear(.clockSet)
        #expect(session.key(id: "a") == "key")
        clock.pass(seconds: 2, asleep: true)
        #expect(session.key(id: "a") == nil)
    }

    @Test func oneQuestionIsAskedAtATimeWithAPauseBetween() throws {
        let (first, second) = (try offer(), try offer("bob"))
        #expect(first.rulings == [atOnce] && second.rulings.isEmpty)
        first.finish()
        #expect(second.rulings == [afterAPause])
        second.finish()
        #expect(!session.holdsNothing)
        clock.pass(seconds: 1)
        #expect(session.holdsNothing)
    }

    @Test func theSameCodeIsAskedOnce() throws {
        let first = try offer()
        let repeated = try offer()
        repeated.finish()
        #expect(first.rulings == [atOnce] && repeated.rulings == [.askedAlready])
    }

    @Test func aNewerCodeTakesOverTheTurnAndTheTypedKey() throws {
        let (old, other) = (try offer(page: 1), try offer("bob"))
        let (skipped, new) = (try offer(page: 2), try offer(page: 3))
        #expect(old.rulings.last == .replaced && skipped.rulings == [.replaced] && new.rulings.isEmpty)
        let key = RememberedKey(id: "typed", secret: try secret("key"))
        old.finish(key: key)
        #expect(new.rulings == [afterAPause] && new.inheritedKeyID == "typed")
        new.finish(key: key)
        #expect(other.rulings == [afterAPause] && other.inheritedKeyID == nil)
    }

    @Test func noKeyIsHandedOverAcrossALock() throws {
        let old = try offer(page: 1)
        _ = try offer(page: 2)
        session.lock()
        let new = try offer(page: 3)
        old.finish(key: RememberedKey(id: "typed", secret: try secret("key")))
        #expect(new.rulings == [afterAPause] && new.inheritedKeyID == nil)
    }

    @Test func aSpentCodeIsPassedOverUnlessItIsHandedOver() throws {
        try offer().finish(isSpent: true)
        #expect(try offer(page: 1, .watched).rulings == [.spent])
        #expect(try offer(page: 1, .clicked).rulings == [afterAPause])
    }

    @Test func aHolderThatHangsLosesItsTurn() throws {
        let hanging = try offer()
        clock.pass(seconds: 200)
        let next = try offer("bob")
        clock.pass(seconds: 10)
        #expect(session.millisecondsToNextChange == 200_000)
        #expect(hanging.rulings == [atOnce, .expired] && next.rulings == [afterAPause])
    }

    @Test func onlyAFewWait() throws {
        let holders = try (0..<6).map { try offer("user\($0)") }
        #expect(holders.map(\.rulings) == [[atOnce], [.expired], [.expired], [], [], []])
    }
}
