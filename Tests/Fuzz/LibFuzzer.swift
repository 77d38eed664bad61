import Encodings
import POSIX

/// The target that `FUZZ_TARGET` names. Its samples are put in `FUZZ_CORPUS` as the first inputs.
private let target: FuzzTarget? = FuzzTarget.all.first { $0.description == Environment.value("FUZZ_TARGET") }

@_cdecl("LLVMFuzzerInitialize")
public func prepareFuzzing(_: UnsafeRawPointer?, _: UnsafeRawPointer?) -> Int32 {
    guard let target, let corpus = Environment.value("FUZZ_CORPUS") else {
        print(FuzzTarget.all.map(\.description).joined(separator: " "))
        return 0
    }
    for (index, sample) in target.samples.enumerated() {
        try? Files.overwrite("\(corpus)/sample-\(index)", with: sample)
    }
    return 0
}

@_cdecl("LLVMFuzzerTestOneInput")
public func fuzz(_ start: UnsafePointer<UInt8>?, _ count: Int) -> Int32 {
    if let fault = target?.fault(on: Bytes(UnsafeBufferPointer(start: start, count: count))) { fatalError(fault) }
    return 0
}
