import Consent
import Keystore
import TiqrClient

/// How an identity is bound to the browser on this machine.
package struct Binding {
    package let identity: Identity
    package let isBrowserOnly: Bool

    package init(_ identity: Identity, in keystore: Keystore) throws {
        self.identity = identity
        isBrowserOnly = try BrowserOnly(identity, in: keystore).isOn
    }
}
