/// Why a helper could not do what was asked. A reply begins with one, or with nil and then the result.
package struct Refusal: Error, MessagePart {
    package enum Cause: Int, Sendable, MessagePart {
        case noDevice
        case noPermission
        case otherDevice
        case hung
        case damagedBlob
        case pinNeeded
        case wrongPIN
        case ownerPasswordSet
        case lockedOut
        case noCounter
        case counterExhausted
        case counterGone
        case severalKeys
        case keyInsistsOnPIN
        case keyLacksPIN
        case noHMACSecret
        case pinBlockedUntilReplugged
        case pinBlocked
        case noTouch
        case library
    }

    package let cause: Cause
    /// The attempts left after a wrong PIN, or the seconds of a lockout.
    package let number: Int?
    /// The path that may not be opened, or the library's own words.
    package let text: String

    package init(_ cause: Cause, number: Int? = nil, text: String = "") {
        self.cause = cause
        self.number = number
        self.text = text
    }

    package func append(to message: inout Message) throws { try message.append(cause, number, text) }

    package static func taken(from message: inout Message) throws -> Refusal {
        try Refusal(message.take(), number: message.take(Int?.self), text: message.take())
    }
}
