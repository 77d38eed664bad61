import DeviceMessages
import Encodings

/// The `tiqr-fido2` program: a `SecurityKeyRequest` on stdin, the reply on stdout.
package enum SecurityKeyProgram {
    package static func main() -> Never {
        HelperProcess.serve { message in
            OpenKey.startLibrary()
            switch try message.take(SecurityKeyRequest.self) {
            case .find(let path, let credential, let withPIN):
                let paths = try path.map { [$0] } ?? ForbiddenKeys.paths() + OpenKey.pluggedInPaths()
                return try find(among: paths, holding: credential, withPIN: withPIN)
            case .makeCredential(let path, let pin):
                return try suitableKey(at: path, holding: nil, withPIN: false).key.makeCredential(pin: pin)
            case .secret(let path, let credential, let salt, let pin):
                // Another key may have taken the path since it was found, and must not get the PIN.
                return try suitableKey(at: path, holding: credential, withPIN: pin != nil).key.secret(
                    credential: credential, salt: salt, pin: pin)
            }
        }
    }

    /// A key that fails does not hide the others.
    private static func find(among paths: [String], holding credential: Bytes?, withPIN: Bool) throws -> FoundKey {
        var candidates: [FoundKey] = []
        var firstRefusal: Refusal?
        for path in paths {
            do {
                let (key, isConfirmed) = try suitableKey(at: path, holding: credential, withPIN: withPIN)
                let found = FoundKey(path: path, hasPIN: key.hasPIN, attemptsLeft: key.attemptsLeft)
                if isConfirmed { return found }
                candidates.append(found)
            } catch let refusal as Refusal {
                firstRefusal = firstRefusal ?? refusal
            }
        }
        guard let found = candidates.first else { throw firstRefusal ?? Refusal(.noDevice) }
        guard candidates.count == 1 else { throw Refusal(.severalKeys) }
        return found
    }

    /// `isConfirmed` is set if the key has said that it holds the credential.
    private static func suitableKey(at path: String, holding credential: Bytes?, withPIN: Bool) throws -> (
        key: OpenKey, isConfirmed: Bool
    ) {
        let key = try OpenKey(path: path)
        guard try key.hasHMACSecret() else { throw Refusal(credential == nil ? .noHMACSecret : .otherDevice) }
        guard let credential else { return (key, false) }
        do { try key.confirmHolding(credential) } catch let refusal as Refusal
            where refusal.cause == .keyInsistsOnPIN && withPIN
        {
            return (key, false)
        }
        return (key, true)
    }
}
