import Encodings

/// A key in kitty's keyboard protocol, which another program may have left switched on.
///
/// Its form is `ESC [ key:shifted ; modifiers:event ; text u`, where all but the key may be left out.
enum KittyKey {
    private static let shift: Int = 1
    private static let control: Int = 4
    private static let capsLock: Int = 64
    private static let numLock: Int = 128
    private static let release: Int = 3
    private static let keypadDigits: ClosedRange<Int> = 57399...57408
    private static let keypadEnter: Int = 57414

    /// Takes what stands between the bracket and the `u`. Nil for a release, a modifier by itself or a report.
    static func input(_ parameters: ArraySlice<UInt8>) -> Input? {
        let fields = parameters.pieces(";").map { $0.pieces(":").map { Int(digits: $0) } }
        func number(_ field: Int, _ part: Int) -> Int? { fields.dropFirst(field).first?.dropFirst(part).first ?? nil }
        guard let key = number(0, 0), number(1, 1) != release else { return nil }
        let modifiers = ((number(1, 0) ?? 1) - 1) & ~numLock
        if modifiers & ~capsLock == control { return scalar(key).map(Input.control) }
        guard modifiers & ~(shift | capsLock) == 0 else { return nil }
        switch key {
        case 0x0d, keypadEnter: return .enter
        case 0x1b: return .escape
        case 0x09: return .tab
        case 0x08, 0x7f: return .backspace
        case keypadDigits: return scalar(0x30 + key - keypadDigits.lowerBound).map(Input.character)
        default: break
        }
        if let typed = number(2, 0) ?? number(0, 1) { return scalar(typed).map(Input.character) }
        let isCapital = modifiers == shift || modifiers == capsLock
        return scalar(key).flatMap { isCapital ? $0.properties.uppercaseMapping.unicodeScalars.first : $0 }
            .map(Input.character)
    }

    /// The protocol gives keys that type nothing a number in the private use area.
    private static func scalar(_ number: Int) -> Unicode.Scalar? {
        UInt32(exactly: number).flatMap { Unicode.Scalar($0) }.flatMap {
            [.privateUse, .control].contains($0.properties.generalCategory) ? nil : $0
        }
    }
}
