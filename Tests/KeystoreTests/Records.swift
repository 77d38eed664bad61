import Keystore
import POSIX

struct Details: RecordDetails {
    var colour: String = "red"
}

extension Keystore {
    func names() throws -> [String] { try read { try $0.all().records.map(\.name).sorted() } }
}

/// A secret of one and the same account.
func record(_ name: String, at seconds: Int = 0, isConfirmed: Bool = true, replacing: [Record] = []) throws -> Record {
    var record = try Record(
        kind: "test", subject: "account", terms: [], name: name, user: "ann", isConfirmed: isConfirmed,
        enrolledAt: Timestamp(seconds: seconds), details: Details())
    record.standing.replacedIDs = replacing.map(\.id)
    return record
}
