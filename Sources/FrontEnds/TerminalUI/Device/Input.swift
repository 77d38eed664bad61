import Encodings

enum Input: Equatable {
    case character(Unicode.Scalar)
    case enter
    case escape
    case backspace
    case tab
    case up
    case down
    case left
    case right
    case delete
    case pageUp
    case pageDown
    case home
    case end
    /// Ctrl with a lower-case letter.
    case control(Unicode.Scalar)
    /// A bracketed paste.
    case paste(String)
    /// The left button, counting from 0.
    case click(column: Int, row: Int)
    /// A click on this item of the list or menu.
    case pick(Int)
    case scroll(isUp: Bool)
    case otherMouse
    /// What the terminal says by itself, such as that it has lost the focus, or a key that has no use here.
    case other

    /// The same key as a question takes it, where Caps Lock makes no difference to a yes.
    var asAnswer: Input { self == .character("Y") ? .character("y") : self }
}

/// Turns a terminal's bytes into keys and pastes. All else is dropped, so that it is never an answer or text.
///
/// ncurses could decode keys, but it knows nothing of pastes, and outside a UTF-8 locale would mangle a passphrase.
struct InputDecoder {
    private static let pasteEnd: String = "\u{1b}[201~"
    private static let pasteLimit: Int = 8 << 20
    private static let keys: [String: Input] = [
        "A": .up, "B": .down, "C": .right, "D": .left, "3~": .delete, "H": .home, "F": .end, "1~": .home, "7~": .home,
        "4~": .end, "8~": .end, "5~": .pageUp,
        "6~": .pageDown, "M": .enter,
    ]

    private var pending: ArraySlice<UInt8> = []
    private var pasted: Bytes?

    /// Whether an escape may be the key itself or the start of a sequence. `flush` decides after a pause.
    var isUndecided: Bool { pasted == nil && pending == [0x1b] }

    /// Whether the rest of a paste or sequence is still to come, which a slow connection may hold up.
    var isUnfinished: Bool { isInPaste || !pending.isEmpty }

    private var isInPaste: Bool { pasted != nil }

    mutating func decode(_ bytes: Bytes) -> [Input] {
        pending = (Bytes(pending) + bytes)[...]
        var inputs: [Input] = []
        while let input = isInPaste ? continuePaste() : nextKey() { inputs.append(input) }
        return inputs.filter { $0 != .other }
    }

    /// Gives up on an unfinished sequence or paste.
    mutating func flush() -> [Input] {
        defer {
            pending = []
            pasted = nil
        }
        return pending == [0x1b] && !isInPaste ? [.escape] : []
    }

    private mutating func continuePaste() -> Input? {
        let end = pending.offset(of: Self.pasteEnd)
        // The last bytes may be the start of the end mark.
        let text = end.map { pending[..<$0] } ?? pending.dropLast(Self.pasteEnd.utf8.count)
        if pasted?.count ?? 0 < Self.pasteLimit { pasted? += text }
        pending = pending.dropFirst(text.count + (end == nil ? 0 : Self.pasteEnd.utf8.count))
        guard end != nil, let whole = pasted else { return nil }
        pasted = nil
        return .paste(String(lossy: whole))
    }

    private mutating func nextKey() -> Input? {
        guard let first = pending.first else { return nil }
        guard first != 0x1b else { return escapeSequence() }
        // The leading ones of a UTF-8 sequence's first byte count its bytes.
        let length = first < 0xc0 ? 1 : min(4, (~first).leadingZeroBitCount)
        guard pending.count >= length else { return nil }
        let scalar = String(utf8: pending.prefix(length))?.unicodeScalars.first
        pending = pending.dropFirst(scalar == nil ? 1 : length)
        switch first {
        case 0x0a, 0x0d: return .enter
        case 0x08, 0x7f: return .backspace
        case 0x09: return .tab
        case ..<0x20: return .control(Unicode.Scalar(first + 0x60))
        default: return scalar.map(Input.character) ?? .other
        }
    }

    /// Takes the button, the column and the row.
    private static func mouse(_ numbers: [Int]) -> Input {
        guard numbers.count == 3 else { return .otherMouse }
        return switch numbers[0] {
        case 0: .click(column: numbers[1] - 1, row: numbers[2] - 1)
        case 64: .scroll(isUp: true)
        case 65: .scroll(isUp: false)
        default: .otherMouse
        }
    }

    /// A terminal reports its colours, name or clipboard as text that ends in a bell, or in an escape and a backslash.
    private mutating func skipControlString() -> Input? {
        let rest = pending.dropFirst(2).drop { $0 >= 0x20 }
        guard !rest.isEmpty, rest != [0x1b] else {
            pending = pending.prefix(2) + rest
            return nil
        }
        pending = rest.dropFirst(rest.first == 0x07 ? 1 : rest.starts(with: "\u{1b}\\".utf8) ? 2 : 0)
        return .other
    }

    private mutating func escapeSequence() -> Input? {
        guard let kind = pending.dropFirst().first else { return nil }
        if "]P_^X".utf8.contains(kind) { return skipControlString() }
        guard kind.is("[") || kind.is("O") else {
            pending = pending.dropFirst()
            return .escape
        }
        // The Linux console sends its function keys with a second bracket.
        let body = pending.dropFirst(2)
        var length = body.first?.is("[") == true ? 2 : body.prefix { $0 < 0x40 }.count + 1
        // In the oldest form of a mouse report, the column is a byte that may well be a "y".
        let isOldMouseReport = kind.is("[") && body.first?.is("M") == true
        if isOldMouseReport { length = 4 }
        // A control key, or the next sequence, breaks this one off.
        if let stop = body.prefix(length).firstIndex(where: { $0 < 0x20 }), !isOldMouseReport {
            pending = pending[stop...]
            return .other
        }
        guard body.count >= length else { return nil }
        pending = body.dropFirst(length)
        if isOldMouseReport { return Self.mouse(body.prefix(length).dropFirst().map { Int($0) - 32 }) }
        let name = String(lossy: body.prefix(length))
        if name.startsWithBytes("<") {
            return name.endsWithBytes("M")
                ? Self.mouse(name.bytes.dropFirst().dropLast().pieces(";").compactMap(Int.init(digits:))) : .otherMouse
        }
        if name.endsWithBytes("u") { return KittyKey.input(body.prefix(length - 1)) ?? .other }
        guard name == "200~" else { return Self.keys[name] ?? .other }
        pasted = []
        return continuePaste()
    }
}
