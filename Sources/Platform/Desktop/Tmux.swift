import Encodings
import POSIX

/// The tmux window that this program runs in.
package struct Tmux {
    private struct Pane {
        let id: String
        /// The kernel notes a terminal's last output to within eight seconds.
        let lastOutput: Int
        /// Whether it has the focus, or had it last.
        let wasInUse: Bool

        var rank: (Int, Int) { (lastOutput / 8, wasInUse ? 1 : 0) }
    }

    private let tool: DesktopTool

    package init() throws {
        guard Environment.value("TMUX") != nil else { throw DesktopError.notInTmux }
        guard let tool = DesktopTool("tmux") else { throw DesktopError.tmuxFailed }
        self.tool = tool
    }

    /// What each other pane shows, with its scrollback and colours, and with wrapped lines joined.
    ///
    /// The one that printed last comes first. A popup is no pane, so from there all panes are others.
    package func otherPanes(cancellation: Cancellation?) throws -> [Bytes] {
        let own = Environment.value("TMUX_PANE")
        let format = "#{pane_id} #{pane_tty} #{pane_active}#{pane_last}"
        let arguments = ["list-panes", "-F", format] + (own.map { ["-t", $0] } ?? [])
        guard let listing = try tool.output(arguments, cancellation: cancellation) else {
            throw DesktopError.tmuxFailed
        }
        let panes = Lines(listing).map { String(lossy: $0).split(byte: " ") }.filter { $0.count == 3 && $0[0] != own }
            .map { words in
                Pane(
                    id: words[0], lastOutput: Files.status(words[1])?.st_mtim.tv_sec ?? 0,
                    wasInUse: words[2].containsBytes("1"))
            }
        guard !panes.isEmpty else { throw DesktopError.noOtherPane }
        return try panes.sorted { $0.rank > $1.rank }.compactMap { pane in
            try tool.output(["capture-pane", "-p", "-e", "-J", "-S", "-", "-t", pane.id], cancellation: cancellation)
        }
    }
}
