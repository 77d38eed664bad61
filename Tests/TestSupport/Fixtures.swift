import Encodings
import Failures
import Glibc
import POSIX

package let sessionKey: String = "0da1c51c3c3be54441527d4e5bde3710"
package let countingKey: Bytes = Bytes(0..<32)

package func fixture(_ name: String) throws -> Bytes {
    try Files.read("\(Files.folder(of: #filePath))/../Fixtures/\(name)", limit: 1 << 20)
}

/// The code of the error that `body` throws, or nil if it throws none.
package func failure<Value>(of body: () throws -> Value) -> FailureCode? {
    do { _ = try body() } catch { return FailureCode(of: error) }
    return nil
}

/// An empty folder that goes, with its files, when the test is over.
package final class ScratchFolder: Sendable {
    package let path: String

    package init() throws {
        path = "\(Environment.value("TMPDIR") ?? "/tmp")/tiqr-test-\(UInt64.random(in: 0...UInt64.max))"
        try Files.makeFolders(path)
    }

    deinit {
        for name in (try? Files.names(in: path)) ?? [] { unlink(file(name)) }
        rmdir(path)
    }

    package func file(_ name: String) -> String { "\(path)/\(name)" }
}
