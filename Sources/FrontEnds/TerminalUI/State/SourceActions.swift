import Authenticator
import Desktop
import POSIX
import Product
import SafeText
import TiqrClient
import TiqrProtocol

/// Getting a code in: from a source, or by watching.
extension App {
    func take(_ source: CodeSource) {
        notice = nil
        list.isFiltering = false
        openOffer.map { offers.close($0) }
        openOffer = nil
        run("Reading the code", { try source.scan(cancellation: $0).links(of: nil) }, then: offer)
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
        offers = Offers()
        openOffer = nil
    }

    /// Never while the user is typing, when a "y" could be meant for something else.
    func offerWhatWaits() {
        if isAsking, openOffer?.withdrawal.isCancelled == true {
            // A key that is on its way was meant for the old question, and must not reach the new one.
            heldKey.press(.character("y"))
            dialog = nil
        }
        guard dialog == nil else { return }
        openOffer.map { offers.close($0) }
        openOffer = nil
        guard isUnlocked, !list.isFiltering else { return }
        if !waitingOutcomes.isEmpty {
            waitingOutcomes.removeFirst()()
        } else if let source = waitingSource {
            waitingSource = nil
            take(source)
        } else if let next = offers.takeNext() {
            openOffer = next
            offer(next.links)
        }
    }

    private func watch(with watcher: CodeWatcher) {
        let cancellation = Cancellation()
        watching = cancellation
        // Made and used on this thread. The other one only hands it back.
        nonisolated(unsafe) let receive = { (found: Result<[ScannedCode], any Error>) in
            guard !cancellation.isCancelled else { return }
            do { self.offers.add(try found.get()) } catch {
                self.watching = nil
                self.notice = Notice(error)
            }
            self.offerWhatWaits()
        }
        worker.perform { [worker] in
            do {
                try watcher.run(cancellation: cancellation) { codes in worker.report { receive(.success(codes)) } }
            } catch {
                worker.report { receive(.failure(error)) }
            }
        }
    }

    func offer(_ links: [TiqrLink]) {
        notice = nil
        present(try flows.link(among: links)) { link in
            switch link {
            case .enrollment(let challenge): self.enroll(challenge)
            case .authentication(let challenge): self.logIn(challenge)
            }
        }
    }

    private func enroll(_ challenge: EnrollmentChallenge) {
        guard let keystore else { return }
        let preparing = {
            try EnrollmentFlow.prepare(.init(rule: .always), for: challenge, flows: self.flows) { .done(keystore) }
        }
        present(try preparing().then { $0.start(challenge) }) { self.showEnrolled($0.identity) }
    }

    private func showEnrolled(_ identity: Identity) {
        func announce() {
            list.select(id: identity.id)
            succeed(identity.enrolledMessage(), hint: "finish in the browser, then press b to back up")
        }
        announce()
        guard let keystore, let twins = try? flows.twins(of: identity, in: keystore) else { return }
        present(flows.offerToRemove(twins: twins[...], from: keystore)) { _ in announce() }
    }

    private func logIn(_ challenge: AuthenticationChallenge) {
        guard let keystore else { return }
        let login = { try LoginFlow(.init(rule: .always), in: keystore, flows: self.flows).start(challenge) }
        present(try login().whileOpen(openOffer)) { outcome in
            switch outcome {
            case .accepted(let success):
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
