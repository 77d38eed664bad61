import Dispatch
import Failures
import Synchronization
import TiqrClient

/// Keeps a batch from spending all of a server's attempts on one wrong PIN or secret.
final class AccountGate: Sendable {
    private let turns: Mutex<[String: DispatchQueue]> = Mutex([:])
    private let refusals: Mutex<[String: FailureCode]> = Mutex([:])

    /// Throws if the account's PIN was refused earlier.
    func check(_ login: PreparedLogin) throws(RefusedEarlier) {
        if let code = refusals.withLock({ $0[login.identity.record.subject] }) { throw RefusedEarlier(code: code) }
    }

    /// An account with a PIN or several secrets takes one login at a time.
    func pass<Value>(_ login: PreparedLogin, _ logIn: () throws -> Value) throws -> Value {
        guard login.identity.hasPIN || login.fallback != nil else { return try logIn() }
        let account = login.identity.record.subject
        let turn = turns.withLock { turns in
            let turn = turns[account] ?? DispatchQueue(label: "account")
            turns[account] = turn
            return turn
        }
        return try turn.sync {
            try check(login)
            do { return try logIn() } catch {
                // eduID's bare refusal may also mean a wrong PIN.
                let code = FailureCode(of: error)
                if login.identity.hasPIN, [.invalidResponse, .refused].contains(code) {
                    refusals.withLock { $0[account] = code }
                }
                throw error
            }
        }
    }
}

/// A login that is not sent, since the same PIN has been refused already.
package struct RefusedEarlier: CodedError {
    package let code: FailureCode
}
