import Flows
import Keystore
import SafeText
import Wording

/// The ways to unlock.
extension App {
    func showWaysToUnlock() {
        guard let keystore else { return }
        run("Looking for devices") { cancellation in
            (try keystore.slots(), NewWay.devicesAtHand(cancellation))
        } then: { slots, devices in
            let additions: [Menu.Item] = (devices + [.recoveryCode, .passphrase]).map { way in
                ("Add: \(way.title)", way.protection, { self.add(way) })
            }
            let removals: [Menu.Item] = slots.map { slot in
                ("Remove: \(slot.title)", "added \(slot.addedAt?.words ?? "")", { self.remove(slot) })
            }
            self.dialog = .menu(Menu("Ways to unlock", additions + removals))
        }
    }

    func add(_ way: NewWay) {
        let flows = flows.using(keystore)
        present(try flows.provenKeystore().then { try SlotFlow($0, flows: flows).add(way) }) { added in
            let caution = self.notice.map { "\($0.text) \($0.hint)" as DisplayText }
            self.succeed(
                added.slot.addedMessage,
                hint: caution ?? (way == .passphrase ? "a copy that you made earlier opens only what it held then" : "")
            )
        }
    }

    private func remove(_ slot: SlotSummary) {
        let flows = flows.using(keystore)
        present(try flows.provenKeystore().then { try SlotFlow($0, flows: flows).remove(id: slot.id) }) {
            self.succeed(
                "The keystore no longer opens with \(slot.title).",
                hint: "a copy that you made earlier opens only what it held then")
        }
    }
}
