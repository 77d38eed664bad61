import CTSS
import Cryptography
import Failures

/// Copies and frees a structure that libtss2 allocates for its caller.
func received<Value>(_ call: (UnsafeMutablePointer<UnsafeMutablePointer<Value>?>) -> TSS2_RC) throws -> Value {
    var output: UnsafeMutablePointer<Value>?
    try TSSError.check(call(&output))
    guard let output else { throw Fault("libtss2 gave no result") }
    defer { Esys_Free(output) }
    return output.pointee
}

/// Lends a structure in guarded memory, for secrets to be put in.
func withGuarded<Value: BitwiseCopyable, Result>(
    _ empty: Value, _ body: (UnsafeMutablePointer<Value>) throws -> Result
) throws -> Result {
    try Scratch().lend(count: MemoryLayout<Value>.stride) { room in
        guard let structure = room.initializeMemory(as: Value.self, repeating: empty).baseAddress else {
            throw Fault("guarded memory has no address")
        }
        return try body(structure)
    }
}

/// Fills the array of a `TPM2B` structure, and returns the size to put beside it.
func copy<Storage: BitwiseCopyable>(_ secret: SecretBytes?, to storage: inout Storage) throws -> UInt16 {
    guard let secret else { return 0 }
    guard secret.count <= MemoryLayout<Storage>.size, let size = UInt16(exactly: secret.count) else {
        throw Fault("a secret is too large for the TPM")
    }
    withUnsafeMutableBytes(of: &storage) { target in secret.read { target.copyMemory(from: $0) } }
    return size
}
