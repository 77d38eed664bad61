import CodeSources
import Consent
import Desktop
import Flows
import POSIX
import SafeText
import Session
import TiqrClient
import TiqrProtocol

/// Getting a code in: from a source, or by watching.
extension App {
    func take(_ source: CodeSource) {
        notice = nil
        list.isFiltering = false
        closeOffer()
        run("Reading the code") {
            try source.scan(cancellation: $0).tiqrCodes(of: nil)
        } then: {
            self.offer(Delivery($0, source.isSearched ? .found : .pasted))
        }
    }

    func toggleWatching() {
        watchesWhenUnlocked = watching == nil
        guard watching == nil else {
            stopWatching()
            return succeed("Stopped watching.")
        }
        run("Starting to watch") { _ in
            try CodeWatcher.ofDesktop()
        } then: { watcher in
            self.succeed("Watching \(watcher.places).", hint: "take a screenshot of a code, or copy its link")
            self.watch(with: watcher)
        } failed: { error in
            self.watchesWhenUnlocked = false
            self.show(error)
        }
    }

    func stopWatching() {
        watching?.cancel()
        watching = nil
        waitingOffer.take()?.finish(with: nil)
        closeOffer()
    }

    private func closeOffer() { openOffer.take()?.finish(with: keystore) }

    /// Never while the user is typing, when a "y" could be meant for something else.
    func offerWhatWaits() {
        if isAsking, openOffer?.withdrawal.isCancelled == true {
            // A key that is on its way was meant for the old question, and must not reach the new one.
            heldKey.press(.character("y"))
            dialog = nil
        }
        guard dialog == nil else { return }
        closeOffer()
        guard isUnlocked, !list.isFiltering else { return }
        if !waitingOutcomes.isEmpty {
            waitingOutcomes.removeFirst()()
        } else if let source = waitingSource {
            waitingSource = nil
            take(source)
        } else if let next = waitingOffer.take() {
            openOffer = next
            next.withdrawal.isCancelled ? closeOffer() : offer(next.delivery)
        }
    }

    private func watch(with watcher: CodeWatcher) {
        let cancellation = Cancellation()
        watching = cancellation
        // Made and used on this thread. The others only hand them back.
        nonisolated(unsafe) let lookAgain = offerWhatWaits
        nonisolated(unsafe) let receive = { (found: Result<Offer, any Error>) in
            switch found {
            case .success(let offer) where cancellation.isCancelled: offer.finish(with: nil)
            case .success(let offer): self.waitingOffer = offer
            case .failure where cancellation.isCancelled: break
            case .failure(let error):
                self.watching = nil
                self.notice = Notice(error)
            }
            self.offerWhatWaits()
        }
        worker.perform { [worker, session] in
            do {
                try watcher.offer(to: session, until: cancellation) { offer in
                    offer.withdrawal.whenCancelled { worker.report(lookAgain) }
                    worker.report { receive(.success(offer)) }
                }
            } catch { worker.report { receive(.failure(error)) } }
        }
    }

    func offer(_ delivery: Delivery) {
        let earlier = notice
        notice = nil
        guard let keystore else { return }
        let flows = flows.using(keystore)
        present(try flows.refresh(keystore).then { _ in try flows.link(in: delivery) }) { link, _ in
            switch link {
            case .enrollment(let challenge): self.enroll(challenge, delivery.arrival)
            case .authentication(let challenge): self.logIn(challenge, delivery.arrival)
            }
        } failed: { error in
            guard case SourceError.onlySpentCodes = error, delivery.arrival == .watched else { return self.show(error) }
            self.notice = earlier
            self.closeOffer()
        }
    }

    private func enroll(_ challenge: EnrollmentChallenge, _ arrival: Arrival) {
        guard let keystore else { return }
        let preparing = {
            try EnrollmentFlow.prepare(.init(arrival), for: challenge, flows: self.flows) { .done(keystore) }
        }
        present(try preparing().then { $0.start(challenge) }) { self.showEnrolled($0.identity) }
    }

    private func showEnrolled(_ identity: Identity) {
        func announce() {
            list.select(id: identity.id)
            succeed(
                identity.enrolledMessage(),
                hint: list.sync == nil ? "finish in the browser, then press b to back up" : "finish in the browser")
        }
        announce()
        guard let keystore, let twins = try? flows.twins(of: identity, in: keystore) else { return }
        present(flows.offerToRemove(twins: twins[...], from: keystore)) { _ in announce() }
    }

    private func logIn(_ challenge: AuthenticationChallenge, _ arrival: Arrival) {
        guard let keystore else { return }
        let login = { try LoginFlow(.init(arrival), in: keystore, flows: self.flows).start(challenge) }
        present(try login().whileOpen(openOffer)) { outcome in
            switch outcome {
            case .accepted(let success, _):
                self.succeed(
                    success.identity.loggedInMessage(),
                    hint: success.hasNewPIN
                        ? "the new PIN is set; press b for a new backup, and destroy the old ones" : "")
            case .response(let response, _, let rival):
                let advice: [DisplayText] =
                    rival == nil ? [] : ["If it refuses that, give the code again and press s for the other secret."]
                let paragraphs = ["If the login page takes a one-time code, type \(response) there."] + advice
                self.dialog = .message(Message(title: "Offline response", paragraphs: paragraphs, response: response))
            }
        }
    }
}
