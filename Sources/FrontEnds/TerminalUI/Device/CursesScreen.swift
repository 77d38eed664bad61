import CCurses
import Encodings
import Failures
import Glibc
import POSIX
import SafeText
import Wording

/// The terminal while the app has it.
final class CursesScreen {
    private let isUnicode: Bool
    private let colours: Int32

    var callsForAttention: Bool = false {
        didSet {
            guard callsForAttention != oldValue else { return }
            let text = callsForAttention ? Attention.call(title: "A Tiqr code is waiting") : Attention.end
            try? Descriptor.standardOutput.write(text.description.bytes)
        }
    }

    /// Only while there is something to click, so that the terminal can select text otherwise.
    var takesMouse: Bool = false {
        didSet {
            guard takesMouse != oldValue else { return }
            try? Descriptor.standardOutput.write(
                (takesMouse ? "\u{1b}[?1000h\u{1b}[?1006h" : "\u{1b}[?1000l\u{1b}[?1006l").bytes)
        }
    }

    init() throws {
        setlocale(LC_CTYPE, "")
        // Over SSH the locale that is named is often not installed, though the terminal does speak UTF-8.
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"].lazy.compactMap(Environment.value).first?.asciiLowercased ?? ""
        if locale.containsBytes("utf") { setlocale(LC_CTYPE, "C.UTF-8") }
        isUnicode = __ctype_get_mb_cur_max() > 1
        // SSH often brings a type that this machine has no description of.
        let types = [Environment.value("TERM"), "xterm-256color", "xterm", "vt100"].compactMap { $0 }
        guard let type = types.first(where: { curses_knows($0) }), curses_open(type), curses_can_move() else {
            endwin()
            throw UnfitTerminal(type: Environment.value("TERM") ?? "")
        }
        let wantsColour = Environment.value("NO_COLOR") == nil && has_colors()
        colours = wantsColour && start_color() == OK && use_default_colors() == OK ? curses_colours() : 0
        raw()
        noecho()
        typeahead(-1)
        enter()
    }

    var capabilities: Capabilities {
        Capabilities(
            columns: Int(curses_columns()), rows: Int(curses_rows()), isUnicode: isUnicode,
            showsPictures: isUnicode && colours == 256)
    }

    /// Also after a suspension or a change of size.
    func enter() {
        curses_follow_size()
        curses_repaint()
        curs_set(0)
        try? Descriptor.standardOutput.write("\u{1b}[?2004h".bytes)
    }

    func leave() {
        callsForAttention = false
        takesMouse = false
        // Where there is no second screen to switch back from, the identities would stay on show.
        erase()
        refresh()
        try? Descriptor.standardOutput.write("\u{1b}[?2004l".bytes)
        endwin()
        tcflush(0, TCIFLUSH)
    }

    func show(_ frame: Frame) {
        erase()
        for span in frame.spans {
            let (attributes, pair) = appearance(of: span.style)
            attr_set(attributes, Int16(clamping: pair), nil)
            let characters = span.text.description.unicodeScalars.flatMap { scalar -> [wchar_t] in
                isUnicode || scalar.isASCII
                    ? [wchar_t(scalar.value)] : Array(repeating: 0x3f, count: DisplayText.width(of: scalar))
            }
            mvaddwstr(Int32(span.row), Int32(span.column), characters + [0])
        }
        refresh()
    }

    private func appearance(of style: Style) -> (attr_t, pair: Int32) {
        func pair(_ foreground: Int32, _ background: Int32 = -1) -> Int32 {
            colours == 0 ? 0 : max(0, alloc_pair(foreground, background))
        }
        // Bright blue can be read on a light ground as on a dark one. Where there is none, the ground is dark.
        let accent = colours >= 16 ? COLOR_BLUE + 8 : COLOR_CYAN
        return switch style {
        case .plain: (0, 0)
        case .strong: (curses_bold, 0)
        case .faint: (curses_dim, 0)
        case .accent: (curses_bold, pair(accent))
        case .border: (0, pair(accent))
        case .selected: (curses_reverse, pair(accent))
        case .good: (0, pair(COLOR_GREEN))
        case .bad: (curses_bold, pair(COLOR_RED))
        // Yellow cannot be read on a light ground.
        case .warning: (0, pair(COLOR_MAGENTA))
        case .pixels(let foreground, let background): (0, pair(Int32(foreground), Int32(background ?? -1)))
        }
    }
}

private struct UnfitTerminal: CodedError, Explainable {
    let type: String

    var code: FailureCode { .usage }

    var explanation: Explanation {
        Explanation(
            "the terminal type \"\(type)\" cannot show the app",
            .commandLine("set TERM, for example to xterm, or use the commands: tiqr-client help"))
    }
}
