import Desktop

/// What `setup` goes through, in this order.
package enum SetupStep: String, CaseIterable, Sendable {
    case unlock
    case recovery
    case backup
    case links
    case key
    case screenshots
    case browser
    case practice
}

/// How far one step is on this machine.
package enum SetupState: Sendable {
    case noKeystore
    case asksEveryTime(byChoice: Bool)
    case asksOnce
    case neverAsks
    case noRecoveryCode
    case hasRecoveryCode
    case noSyncFolder
    case hasSyncFolder
    case linksNotHandled
    case linksHandled
    case keyNotBound
    case keyBound(String)
    /// The user has to write a line in this desktop's settings. Only a practice login shows that they have.
    case keyByHand(DesktopKind, isProved: Bool)
    case screenshotsNotAllowed
    case screenshotsAllowed
    case screenshotsNeedNoPermission
    case noBrowser
    case extensionNotOffered
    case extensionOffered
    case notPractised
    case practised
    /// The step waits for a keystore.
    case needsKeystore
    case noDesktop
    case failing(any Error)

    package var isDone: Bool {
        switch self {
        case .asksEveryTime(byChoice: true), .asksOnce, .neverAsks, .hasRecoveryCode, .hasSyncFolder, .linksHandled,
            .keyBound, .keyByHand(_, true),
            .screenshotsAllowed, .screenshotsNeedNoPermission, .noBrowser, .extensionOffered, .practised:
            true
        default: false
        }
    }

    /// Whether `setup` has something to offer.
    package var isOpen: Bool {
        switch self {
        case .needsKeystore, .noDesktop, .failing: false
        default: !isDone
        }
    }
}
