import Glibc
import POSIX

/// Turns off a terminal's echo and line editing, and puts them back however the process ends or stops.
enum RawMode {
    private struct Modes {
        var terminal: Int32 = -1
        var before: termios = termios()
        var raw: termios = termios()
    }

    /// Signal handlers can reach only globals. One prompt is open at a time.
    nonisolated(unsafe) private static var state: Modes = Modes()
    private static let signals: [Int32] = [SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP]

    static func during<Result>(on terminal: Descriptor, keepsTypeAhead: Bool, _ body: () throws -> Result) throws
        -> Result
    {
        var before = termios()
        guard tcgetattr(terminal.number, &before) == 0 else { throw Cancelled() }
        var raw = before
        raw.c_lflag &= ~tcflag_t(ECHO | ICANON | IEXTEN)
        withUnsafeMutableBytes(of: &raw.c_cc) { characters in
            characters[Int(VMIN)] = 1
            characters[Int(VTIME)] = 0
        }
        state = Modes(terminal: terminal.number, before: before, raw: raw)
        let handlers = signals.map { signal($0) { RawMode.handle($0) } }
        defer {
            tcsetattr(terminal.number, TCSANOW, &before)
            for (number, handler) in zip(signals, handlers) { signal(number, handler) }
        }
        guard tcsetattr(terminal.number, TCSANOW, &raw) == 0 else { throw Cancelled() }
        if !keepsTypeAhead { discardInput(of: terminal) }
        return try body()
    }

    /// A long paste arrives in pieces, so this goes on until the terminal has been silent for a moment.
    private static func discardInput(of terminal: Descriptor) {
        let clock = Stopwatch()
        repeat {
            tcflush(terminal.number, TCIFLUSH)
        } while terminal.waitUntilReadable(milliseconds: 30)
            && clock.milliseconds < 3000
    }

    private static func handle(_ number: Int32) {
        tcsetattr(state.terminal, TCSANOW, &state.before)
        guard number == SIGTSTP else {
            _ = write(state.terminal, "\n", 1)
            signal(number, SIG_DFL)
            raise(number)
            return
        }
        raise(SIGSTOP)
        tcsetattr(state.terminal, TCSAFLUSH, &state.raw)
    }
}
