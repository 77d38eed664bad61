import Encodings
import Keystore

extension TiqrClient {
    /// The server's other identities whose user has the same display name.
    ///
    /// SURFsecureID and eduID make up a new user identifier for each enrolment, so the last one stays behind as a twin.
    package func twins(of identity: Identity) throws -> [Identity] {
        let atServer = try keystore.read { try $0.find(term: identity.serverTerm) }
        return atServer.records.filter { !$0.standing.isDisplaced }.compactMap(Identity.init).filter {
            $0.user != identity.user && $0.userName.isSameBytes(as: identity.userName)
        }
    }
}
