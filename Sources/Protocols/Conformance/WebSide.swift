import HTTPTransport
import TiqrProtocol

/// The browser's part, and the tester's commands.
package protocol WebSide {
    /// Whether starting an enrolment tells the server whom it is for.
    var namesUserToEnroll: Bool { get }
    /// Whether a login's browser can be asked who is logged in.
    var seesBrowser: Bool { get }

    /// The metadata URL, already admitted by the transport policy.
    func enrollment(for user: TestUser) throws -> WebURL
    func login(for user: TestUser) throws -> BegunLogin
    /// Returns false if the tester has given no such command.
    @discardableResult func run(_ hook: Hook, for user: TestUser) throws -> Bool
}

package enum Hook: Sendable {
    /// After an enrolment's POST has been accepted.
    case finish
    /// Before a user is enrolled again, and after `lockout`.
    case reset
}

package struct TestUser: Sendable {
    /// The name that the run has given. It also tells whose cookies to use.
    package let given: String
    /// As the metadata has it. Empty before the first enrolment.
    package var identifier: String = ""
    /// Set where the server knows the user only by an id of its own making.
    var goesByIdentifier: Bool = false

    /// What fills `{user}`.
    package var name: String { goesByIdentifier && !identifier.isEmpty ? identifier : given }
}

package struct BegunLogin {
    package let challenge: AuthenticationChallenge
    /// False if its browser has been used before, and so may be logged in already.
    package let hasOwnBrowser: Bool
    /// It says no if the browser cannot be seen.
    package let isLoggedIn: (_ as: TestUser) throws -> Bool

    /// In the same browser.
    package let beginAnother: (_ for: TestUser) throws -> BegunLogin

    package init(
        _ challenge: AuthenticationChallenge, hasOwnBrowser: Bool, isLoggedIn: @escaping (TestUser) throws -> Bool,
        beginAnother: @escaping (TestUser) throws -> BegunLogin
    ) {
        self.challenge = challenge
        self.hasOwnBrowser = hasOwnBrowser
        self.isLoggedIn = isLoggedIn
        self.beginAnother = beginAnother
    }
}
