import CodeSources
import Desktop
import POSIX
import SafeText
import Wording

extension App {
    func pickScreenshot() {
        run("Looking for screenshots") { _ in
            UserFolders.newestPictures()
        } then: { pictures in
            let typing: Menu.Item = (
                "Type a path or a link...", "",
                {
                    self.ask("Open", label: "Path or link") { self.take(CodeSource(typed: $0)) }.completesPaths = true
                }
            )
            self.dialog = .menu(
                Menu("Open a screenshot", self.items(for: pictures) { self.take(.file($0)) } + [typing]))
        }
    }

    /// The files, and a way to all others.
    func items(for files: [UserFolders.Item], open: @escaping (String) -> Void) -> [Menu.Item] {
        files.map { item(for: $0, open: open) } + [
            ("Browse the folders...", "", { self.browse(Files.resolved(".") ?? "/", open: open) })
        ]
    }

    private func item(for file: UserFolders.Item, open: @escaping (String) -> Void) -> Menu.Item {
        file.isFolder
            ? ("\(Files.name(of: file.path))/", "", { self.browse(file.path, open: open) })
            : ("\(Files.name(of: file.path))", file.modified.words, { open(file.path) })
    }

    private func browse(_ folder: String, open: @escaping (String) -> Void) {
        run("Reading the folder") { _ in
            try UserFolders.listing(of: folder)
        } then: { entries in
            let parent: [Menu.Item] =
                folder == "/" ? [] : [("../", "", { self.browse(Files.folder(of: folder), open: open) })]
            self.dialog = .menu(Menu("\(folder)", parent + entries.map { self.item(for: $0, open: open) }))
        }
    }
}
