import Encodings
import Glibc
import POSIX

/// The agent is this same program, started again with one argument.
package enum AgentProgram {
    static let argument: String = "--internal-agent"
    /// How long an agent that is ending may take to make room.
    private static let patienceMilliseconds: Int = 2000

    /// Does not return if this process is the agent.
    package static func runIfAsked() {
        guard CurrentProcess.arguments == [argument.bytes] else { return }
        CurrentProcess.prepare()
        CurrentProcess.guardSecrets()
        CurrentProcess.detach()
        CurrentProcess.exit((try? serve()) == nil ? 1 : 0)
    }

    private static func serve() throws {
        guard let socket = Agent.socket(creatingFolder: false) else { return }
        let clock = Stopwatch()
        while clock.milliseconds < patienceMilliseconds {
            if let listener = try socket.listen() {
                defer { socket.remove() }
                let server = try AgentServer(listener: listener, socketRemoval: socket.removal())
                CurrentProcess.closeOutput()
                return server.run()
            }
            // Another was started at the same moment.
            guard socket.connect() == nil else { return }
            usleep(5000)
        }
    }
}
