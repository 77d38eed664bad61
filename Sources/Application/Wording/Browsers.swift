import Browser
import Consent
import SafeText

extension Approval {
    func adding(_ assurance: Assurance) -> Approval {
        var approval = self
        switch assurance {
        case .unknownPage: break
        case .verified(let origin): approval.facts.append(Fact("Page", "verified as \(origin)"))
        case .anyPage:
            approval.warnings.append(
                "Nothing has checked which page shows this code. If a web page or a message told you to do this, say no: a stranger would be logged in as you."
            )
        }
        return approval
    }
}

extension Binding {
    package var facts: [Fact] {
        [
            Fact("Origins", identity.origins.map { "\($0)" }.joined(separator: ", ")),
            Fact("Browser-only", isBrowserOnly ? "yes" : "no"),
        ]
    }
}

extension KnownBrowser {
    package var title: DisplayText { confinement.map { "\(name) (\($0.rawValue))" } ?? "\(name)" }
}

extension BrowserInstallation {
    package static var firstUse: DisplayText {
        "Then, on your service's login page, press the extension's button or Alt+Shift+L. It offers to look there by itself from then on."
    }
}

extension BrowserInstallation.Remainder {
    package func words(for browser: KnownBrowser) -> DisplayText {
        switch self {
        case .restart: "Start it again, and it has the extension."
        case .loadUnpacked(let folder):
            "Open its page of extensions, turn on developer mode, choose \"Load unpacked\", and pick \(folder)"
        case .openUnsigned(let package):
            "Mozilla has not signed the extension. In Firefox ESR, set xpinstall.signatures.required to false in about:config, and open \(package) with Ctrl+O. Release Firefox takes that file only until it closes, in about:debugging."
        case .confined: BrowserError.confined(browser).explanation.message.asSentence
        }
    }
}
