import Inventory
import TestSupport
import Testing

@Suite struct LookalikeTests {
    private func distinctions(of users: [String]) throws -> [String?] {
        let store = try TestKeystore()
        for user in users { try store.add(user, displayName: "Ann") }
        try store.add("bob")
        let entries = try Inventory(store.keystore).entries
        return (users + ["bob"]).map { user in entries.first { $0.user == user }?.distinction?.user }
    }

    @Test func shortIdentifiersAreShownWhole() throws {
        #expect(try distinctions(of: ["ann1", "ann2"]) == ["ann1", "ann2", nil])
    }

    @Test func longIdentifiersAreShownWhereTheyDiffer() throws {
        let users = ["3f2a9c1e-0000-4000-8000-000000000001", "urn:collab:person:ann", "urn:collab:person:bob"]
        #expect(try distinctions(of: users) == ["3f2a9c1e-0..", "..on:ann", "..on:bob", nil])
    }
}
