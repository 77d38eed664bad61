import Consent
import Keystore

/// The codes that wait for a question, the one that has it, and those that were answered. Times are in milliseconds.
struct OfferLine {
    private struct Place {
        let id: Int
        let ticket: Ticket
        let tell: OfferQueue.Listener
        let deadline: Int?
        /// Set once it has been told to close its question.
        var withdrawal: Ruling?
    }

    /// Older ones have expired by the time that their turn comes.
    private static let mostWaiting: Int = 3
    private static let mostSpent: Int = 256
    /// An approved login may still be on its way when its question would have expired.
    private static let graceMilliseconds: Int = 30_000

    private var asking: Place?
    private var waiting: [Place] = []
    private var spent: [String] = []
    private var lastID: Int = 0
    /// Until then a click or a key may still be on its way that was meant for the last question.
    private var quietUntil: Int = 0

    func isEmpty(at now: Int) -> Bool { asking == nil && quietUntil <= now }

    /// When `dropOverdue` or `isEmpty` next has something new to say.
    func nextDeadline(after now: Int) -> Int? { asking?.deadline ?? (quietUntil > now ? quietUntil : nil) }

    /// Returns the id to finish it by.
    mutating func add(_ given: Ticket, at now: Int, tell: @escaping OfferQueue.Listener) -> Int {
        lastID += 1
        var ticket = given
        if ticket.passesOverSpentCodes { ticket.codes.removeAll { $0.link.map(spent.contains) == true } }
        let open = [asking].compactMap { $0 }.filter { $0.withdrawal == nil } + waiting
        if ticket.codes.isEmpty || open.contains(where: { $0.ticket.codes == ticket.codes }) {
            tell(ticket.codes.isEmpty ? .spent : .askedAlready, nil)
            return lastID
        }
        withdraw(because: .replaced) { $0.givesWay(to: ticket) }
        if waiting.count >= Self.mostWaiting { waiting.removeFirst().tell(.expired, nil) }
        let deadline = ticket.seconds.map { now &+ $0 &* 1000 &+ Self.graceMilliseconds }
        waiting.append(Place(id: lastID, ticket: ticket, tell: tell, deadline: deadline))
        advance(at: now)
        return lastID
    }

    mutating func finish(_ id: Int, _ farewell: Farewell, at now: Int) {
        waiting.removeAll { $0.id == id }
        guard let finished = asking, finished.id == id else { return }
        spent = (spent + farewell.spent).suffix(Self.mostSpent)
        asking = nil
        quietUntil = now + HeldKey<Bool>.silenceMilliseconds
        // The code that replaced it takes over its turn, and the key that was typed for it.
        let heir =
            finished.withdrawal == .replaced ? waiting.firstIndex { finished.ticket.givesWay(to: $0.ticket) } : nil
        if let heir { waiting.insert(waiting.remove(at: heir), at: 0) }
        advance(at: now, handingOver: heir == nil ? nil : farewell.key)
    }

    /// The one that is being asked keeps its place until its holder has taken the question off the screen.
    mutating func withdraw(because ruling: Ruling, where isAffected: (Ticket) -> Bool = { _ in true }) {
        if let place = asking, isAffected(place.ticket), place.withdrawal != .locked {
            asking?.withdrawal = ruling
            place.tell(ruling, nil)
        }
        for place in waiting where isAffected(place.ticket) { place.tell(ruling, nil) }
        waiting.removeAll { isAffected($0.ticket) }
    }

    /// A holder that hangs or has been stopped must not hold up the others for ever.
    mutating func dropOverdue(at now: Int) {
        guard let place = asking, place.deadline ?? .max <= now else { return }
        place.tell(.expired, nil)
        finish(place.id, Farewell(), at: now)
    }

    private mutating func advance(at now: Int, handingOver key: RememberedKey? = nil) {
        guard asking == nil, !waiting.isEmpty else { return }
        asking = waiting.removeFirst()
        asking?.tell(.turn(afterMilliseconds: max(0, quietUntil - now)), key)
    }
}
