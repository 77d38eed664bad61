import CLinux
import Encodings
import Glibc

/// Another program that answers requests line by line. It is killed when this object is gone.
package final class Coprocess {
    /// It can be read when the program has said something, or has ended.
    package let fromChild: Descriptor
    private let program: Subprocess
    private let process: pid_t
    private let toChild: Descriptor
    private var unread: ArraySlice<UInt8> = []

    /// The program's bounds hold for each line.
    package init(_ program: Subprocess) throws(SystemError) {
        self.program = program
        (process, toChild, fromChild) = try program.start()
    }

    deinit { program.stop(process) }

    /// Runs a program that reads all that this one writes.
    package func feed(_ given: Subprocess, cancellation: Cancellation?) throws -> Subprocess.Outcome {
        _ = linux_set_pipe_size(fromChild.number, 1 << 20)
        var reader = given
        reader.source = fromChild
        return try withExtendedLifetime(self) { try reader.run(cancellation: cancellation) }
    }

    package func send(_ request: Bytes) throws(SystemError) { try toChild.write(request) }

    /// Nil if the program has ended, is too slow, or says too much.
    package func nextLine(cancellation: Cancellation?) throws -> Bytes? {
        let clock = Stopwatch()
        while clock.milliseconds < program.seconds * 1000, unread.count <= program.outputLimit {
            if case (let line, let rest?) = unread.cut(at: "\n") {
                unread = rest
                return Bytes(line)
            }
            try cancellation?.check()
            guard fromChild.waitUntilReadable(milliseconds: 100) else { continue }
            let more = try fromChild.read(upTo: 1 << 16)
            guard !more.isEmpty else { return nil }
            unread += more
        }
        return nil
    }
}
