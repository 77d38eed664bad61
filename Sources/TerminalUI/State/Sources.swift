import Authenticator
import Desktop
import Support
import TiqrProtocol

/// Getting a code in: pasting, the file picker and watching.
extension App {
    func take(_ source: Source) {
        (notice, list.isFiltering) = (nil, false)
        run("Reading the code", { try source.codes(cancellation: $0).links(of: nil) }, then: offer)
    }

    func pickFile() {
        run("Looking for screenshots") { _ in
            PictureFolders.newestPictures()
        } then: { pictures in
            let files: [Menu.Item] = pictures.map { picture in
                ("\(Files.name(of: picture.path))", "\(picture.modified.local)", { self.take(.file(picture.path)) })
            }
            let others: [Menu.Item] = [
                ("Browse the folders...", "", { self.browse(Files.resolved(".") ?? "/") }),
                (
                    "Type a path or a link...", "",
                    { self.ask("Open", label: "Path or link") { self.take(Source(typed: $0)) } }
                ),
            ]
            self.dialog = .menu(Menu("Open a screenshot", files + others))
        }
    }

    func toggleWatching() {
        if let watching {
            watching.cancel()
            (self.watching, waitingOffers) = (nil, [])
            return succeed("Stopped watching.")
        }
        run("Starting to watch") { _ in
            try CodeWatcher.everywhere()
        } then: { watcher in
            let cancellation = Cancellation()
            // Made and used on this thread. The other one only hands it back.
            nonisolated(unsafe) let receive = { (found: Result<[TiqrLink], any Error>) in
                guard !cancellation.isCancelled else { return }
                do { self.waitingOffers = self.waitingOffers.suffix(2) + [try found.get()] } catch {
                    (self.watching, self.notice) = (nil, Notice(Failure(error)))
                }
                self.offerWhatWaits()
            }
            do {
                try self.worker.perform { [worker = self.worker] in
                    while true {
                        let found = Result { try watcher.next(cancellation: cancellation) }
                        worker.report { receive(found) }
                        if case .failure = found { return }
                    }
                }
            } catch { return self.show(Failure(error)) }
            self.watching = cancellation
            self.succeed("Watching \(watcher.places).", hint: "take a screenshot of a code, or copy its link")
        }
    }

    /// Never while the user is typing, when a "y" could be meant for something else.
    func offerWhatWaits() {
        guard dialog == nil, isUnlocked, !list.isFiltering else { return }
        if let source = waitingSource {
            waitingSource = nil
            take(source)
        } else if !waitingOffers.isEmpty {
            offer(waitingOffers.removeFirst())
        }
    }

    private func offer(_ links: [TiqrLink]) {
        notice = nil
        guard links.count == 1 else {
            dialog = .menu(Menu("Which code?", links.map { link in (link.choiceTitle, "", { self.offer([link]) }) }))
            return
        }
        switch links[0] {
        case .enrollment(let challenge): enroll(challenge)
        case .authentication(let challenge): logIn(challenge)
        }
    }

    private func browse(_ folder: String) {
        run("Reading the folder") { _ in
            try PictureFolders.listing(of: folder)
        } then: { entries in
            let parent: [Menu.Item] = folder == "/" ? [] : [("../", "", { self.browse(Files.folder(of: folder)) })]
            let items: [Menu.Item] = entries.map { entry in
                entry.isFolder
                    ? ("\(Files.name(of: entry.path))/", "", { self.browse(entry.path) })
                    : ("\(Files.name(of: entry.path))", "\(entry.modified.local)", { self.take(.file(entry.path)) })
            }
            self.dialog = .menu(Menu("\(folder)", parent + items))
        }
    }
}
