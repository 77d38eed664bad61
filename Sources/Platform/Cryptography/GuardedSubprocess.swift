import POSIX

extension Subprocess {
    /// Guarded memory is pinned, and a process may pin only a little.
    private static let guardedOutputLimit: Int = 16 << 10

    /// As `run`, but input and output pass through no ordinary memory of this process.
    package func runGuarded(input: SecretBytes? = nil, cancellation: Cancellation?) throws -> Ending<SecretBytes> {
        var bounded = self
        bounded.outputLimit = min(outputLimit, Self.guardedOutputLimit)
        let input = try input ?? SecretBytes([])
        // One byte more shows that there is too much.
        return try Scratch().lend(count: bounded.outputLimit + 1) { room in
            var count = 0
            let ending = try input.read { input in
                try bounded.run(feeding: input, cancellation: cancellation) { pipe in
                    let more = try pipe.read(into: UnsafeMutableRawBufferPointer(rebasing: room[count...]))
                    count += more
                    return more
                }
            }
            return try ending.map { try SecretBytes(copying: UnsafeRawBufferPointer(rebasing: room[..<count])) }
        }
    }
}
