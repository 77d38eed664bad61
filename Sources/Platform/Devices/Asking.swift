import Cryptography
import DeviceMessages
import Failures
import POSIX

extension Device {
    /// Runs the device's helper for one request.
    func ask<Answer: MessagePart>(_ request: Message, seconds: Int, _ cancellation: Cancellation?) throws -> Answer {
        try cancellation?.check()
        guard let path = helper.path else { throw DeviceError.helperMissing(self) }
        var process = Subprocess(path)
        // Variables can make either library log what it sends.
        process.inheritsEnvironment = false
        process.outputLimit = Message.sizeLimit
        process.seconds = seconds
        process.graceMilliseconds = HelperProcess.graceSeconds * 1000
        do {
            switch try process.runGuarded(input: request.encoded(), cancellation: cancellation) {
            case .exited(status: 0, let reply): return try answer(in: reply, from: path)
            case .exited(status: HelperProgram.missingLibraryStatus, _):
                throw DeviceError.helperLacksLibrary(self, path: path)
            case .timedOut: throw DeviceError.hung(self)
            case .exited, .killed, .outputTooLarge: throw DeviceError.helperFailed(self, path: path)
            }
        } catch let error as SystemError {
            throw DeviceError.helperDoesNotStart(self, path: path, error)
        }
    }

    private func answer<Answer: MessagePart>(in reply: SecretBytes, from path: String) throws -> Answer {
        do {
            var message = try Message(decoding: reply)
            if let refusal = try message.take(Refusal?.self) { throw DeviceError(refusal, by: self) }
            return try message.take()
        } catch is Fault {
            throw DeviceError.helperFailed(self, path: path)
        }
    }
}
