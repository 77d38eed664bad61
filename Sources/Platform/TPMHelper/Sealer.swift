import CTSS
import Cryptography
import DeviceMessages

/// Chooses the parent key, and names the cause when the TPM refuses.
struct Sealer {
    let tpm: Connection

    func seal(_ secret: SecretBytes, authorization: SecretBytes?) throws -> SealedObject {
        try underNewParent {
            try tpm.create(
                secret, as: .sealedData(hasPIN: authorization != nil), authorization: authorization, under: $0)
        }
    }

    func sealWithCounter(_ secret: SecretBytes, authorization: SecretBytes) throws -> SealedObject {
        try underNewParent { parent in
            let counter = try tpm.createCounter(authorization: authorization, saltedBy: parent)
            do {
                let policy = try tpm.digest(
                    of: tpm.startPINPolicy(at: usable(counter), authorization: authorization, saltedBy: parent))
                var object = try tpm.create(secret, as: .sealedData(policy: policy), authorization: nil, under: parent)
                object.counter = counter
                return object
            } catch {
                try? tpm.delete(counter)
                throw error
            }
        }
    }

    /// Returns whether the object has a PIN.
    func check(_ object: SealedObject) throws -> Bool {
        try withLoaded(object) { _ in
            if object.sharesLockout, try tpm.status().isLockedOut { throw lockout() }
            return try object.counter.map(usable) != nil || object.sharesLockout
        }
    }

    func unseal(_ object: SealedObject, authorization: SecretBytes?) throws -> SecretBytes {
        try withLoaded(object) { loaded in
            guard object.sharesLockout || object.counter != nil else {
                return try tpm.unseal(loaded, authorization: nil)
            }
            // The TPM would count a missing PIN as a wrong one.
            guard let authorization else { throw Refusal(.pinNeeded) }
            if let counter = object.counter {
                return try unseal(loaded, authorization: authorization, at: usable(counter))
            }
            do { return try tpm.unseal(loaded, authorization: authorization) } catch let error as TSSError
                where error.isWrongAuthorization
            {
                throw Refusal(.wrongPIN, number: try? tpm.status().attemptsLeft)
            }
        }
    }

    /// Returns whether the object has a counter.
    func release(_ object: SealedObject) throws -> Bool { try object.counter.map(tpm.delete) != nil }

    private func unseal(_ object: Connection.Loaded, authorization: SecretBytes, at counter: ESYS_TR) throws
        -> SecretBytes
    {
        do {
            return try tpm.unseal(
                object, in: tpm.startPINPolicy(at: counter, authorization: authorization, saltedBy: object.parent))
        } catch let error as TSSError where error.isWrongAuthorization {
            let left = try? tpm.attemptsLeft(at: counter)
            throw left == 0 ? Refusal(.counterExhausted) : Refusal(.wrongPIN, number: left)
        } catch let error as TSSError where error.isCounterAtLimit {
            throw Refusal(.counterExhausted)
        }
    }

    private func usable(_ counter: PINCounter) throws -> ESYS_TR {
        guard let handle = try tpm.find(counter) else { throw Refusal(.counterGone) }
        guard try tpm.attemptsLeft(at: handle) != 0 else { throw Refusal(.counterExhausted) }
        return handle
    }

    /// Only a try shows whether the persistent key has a password, so it is passed over where that try would be counted.
    private func underNewParent(_ create: (Connection.Parent) throws -> SealedObject) throws -> SealedObject {
        try underParent(where: { !$0.countsWrongAttempts }, create)
    }

    private func withLoaded<Result>(_ object: SealedObject, _ work: (Connection.Loaded) throws -> Result) throws
        -> Result
    {
        let isOwn = { (parent: Connection.Parent) in parent.name.bytes == object.parentName.bytes }
        return try underParent(where: isOwn) { parent in
            let loaded: Connection.Loaded
            do { loaded = try tpm.load(object, under: parent) } catch let error as TSSError where error.blamesParameter
            {
                throw Refusal(.damagedBlob)
            }
            return try work(loaded)
        }
    }

    /// Both are tried, because another program may make or evict the persistent key after a slot was added.
    private func underParent<Result>(
        where fits: (Connection.Parent) -> Bool, _ work: (Connection.Parent) throws -> Result
    ) throws -> Result {
        try namingLockout {
            if let parent = try tpm.persistentParent(), fits(parent) {
                do { return try tpm.flushingAfterwards { try work(parent) } } catch let error as TSSError
                    where error.isWrongAuthorization
                {
                    // Its owner gave it a password, against the convention. The derived key may still have its name.
                }
            }
            let parent = try derivedParent()
            guard fits(parent) else { throw Refusal(.otherDevice) }
            return try work(parent)
        }
    }

    private func derivedParent() throws -> Connection.Parent {
        do { return try tpm.createPrimary() } catch let error as TSSError where error.isWrongAuthorization {
            throw Refusal(.ownerPasswordSet)
        }
    }

    private func namingLockout<Result>(_ work: () throws -> Result) throws -> Result {
        do { return try work() } catch let error as TSSError where error.isLockout { throw lockout() }
    }

    private func lockout() -> Refusal { Refusal(.lockedOut, number: try? tpm.status().recoverySeconds) }
}
