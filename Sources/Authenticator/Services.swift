import HTTPTransport
import Keystore
import TiqrClient

/// One run's settings, as both front ends use them.
package struct Services: Sendable {
    package let vault: Vault
    package let http: HTTPClient
    private let options: TiqrClient.Options

    package init(vault: Vault, http: HTTPClient, options: TiqrClient.Options) {
        self.vault = vault
        self.http = http
        self.options = options
    }

    package func client(for keystore: Keystore) -> TiqrClient {
        TiqrClient(keystore: keystore, http: http, options: options)
    }
}
