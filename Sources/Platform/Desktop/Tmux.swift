import Encodings
import POSIX

/// The tmux session that this program runs in.
package struct Tmux {
    private struct Pane {
        let id: String
        /// The kernel notes a terminal's last output to within eight seconds.
        let lastOutput: Int
        /// Whether it has the focus, or had it last.
        let wasInUse: Bool

        let isInThisWindow: Bool

        var rank: (Int, Int, Int) { (isInThisWindow ? 1 : 0, lastOutput / 8, wasInUse ? 1 : 0) }
    }

    private let tool: DesktopTool

    package static var isPopup: Bool { Environment.value("TMUX") != nil && Environment.value("TMUX_PANE") == nil }

    package init() throws {
        guard Environment.value("TMUX") != nil else { throw DesktopError.notInTmux }
        guard let tool = DesktopTool("tmux") else { throw DesktopError.tmuxFailed }
        self.tool = tool
    }

    /// What each other pane shows, with its scrollback and colours, and with wrapped lines joined.
    ///
    /// This window's come first, and then the one that printed last. A popup is no pane, so from there all panes are others.
    package func otherPanes(cancellation: Cancellation?) throws -> some Sequence<Bytes> {
        let own = Environment.value("TMUX_PANE")
        let format = "#{pane_id} #{pane_tty} #{pane_active}#{pane_last} #{window_id} #{window_active}"
        let arguments = ["list-panes", "-s", "-F", format] + (own.map { ["-t", $0] } ?? [])
        guard let listing = try tool.output(arguments, cancellation: cancellation) else {
            throw DesktopError.tmuxFailed
        }
        let rows = Lines(listing).map { String(lossy: $0).split(byte: " ") }.filter { $0.count == 5 }
        let window = (rows.first { $0[0] == own } ?? rows.first { $0[4] == "1" })?[3]
        let panes = rows.filter { $0[0] != own }
            .map { words in
                Pane(
                    id: words[0], lastOutput: Files.status(words[1])?.st_mtim.tv_sec ?? 0,
                    wasInUse: words[2].containsBytes("1"), isInThisWindow: words[3] == window)
            }
        guard !panes.isEmpty else { throw DesktopError.noOtherPane }
        return panes.sorted { $0.rank > $1.rank }.lazy.compactMap { [tool] pane in
            try? tool.output(["capture-pane", "-p", "-e", "-J", "-S", "-", "-t", pane.id], cancellation: cancellation)
        }
    }
}
