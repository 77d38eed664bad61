import Inventory
import Product
import SafeText
import Wording

enum Style: Equatable {
    case plain
    case strong
    case faint
    /// These three have the one accent colour, which marks the focus.
    case accent
    case border
    case selected
    case good
    case bad
    case warning
    /// Colours of xterm's 256. No background means the terminal's own.
    case pixels(foreground: Int, background: Int?)
}

struct Capabilities {
    var columns: Int
    var rows: Int
    var isUnicode: Bool = true
    var showsPictures: Bool = false
}

struct Area {
    var left: Int
    var top: Int
    var width: Int
    var height: Int

    func contains(column: Int, row: Int) -> Bool {
        column >= left && column < left + width && row >= top && row < top + height
    }

    func dropping(rows: Int) -> Area { Area(left: left, top: top + rows, width: width, height: height - rows) }

    /// What a border and a space on each side leave.
    var inner: Area { Area(left: left + 2, top: top + 1, width: width - 4, height: height - 2) }
}

/// One line, in pieces of one style each.
typealias Line = [(text: DisplayText, style: Style)]

/// One screenful, as text to put in places. Making it changes nothing and needs no terminal.
struct Frame {
    struct Span {
        let column: Int
        let row: Int
        let text: DisplayText
        let style: Style
    }

    /// In a lower window, the heading and the borders give way to the content.
    private static let leastRowsWithBorders: Int = 14
    private static let leastColumns: Int = 30

    let screen: Capabilities
    private(set) var spans: [Span] = []
    /// A question that cannot be shown whole must not be answered.
    private(set) var isTooSmall: Bool = false
    private(set) var showsQuestion: Bool = false
    /// Where each item of the list or menu is.
    private var targets: [(area: Area, index: Int)] = []

    var ellipsis: DisplayText { screen.isUnicode ? "…" : "..." }
    var hasTargets: Bool { !targets.isEmpty }

    init(_ app: App, _ screen: Capabilities) {
        self.screen = screen
        if screen.columns >= Self.leastColumns {
            if screen.rows >= Self.leastRowsWithBorders, draw(app, isBare: false) { return }
            if draw(app, isBare: true) { return }
        }
        clear()
        isTooSmall = true
        let whole = Area(left: 0, top: 0, width: screen.columns, height: screen.rows)
        draw(paragraph("The window is too small. Make it larger; Ctrl-C quits.", width: screen.columns), in: whole)
    }

    /// A click becomes the item that it is on.
    func resolving(_ input: Input) -> Input {
        guard case .click(let column, let row) = input else { return input }
        return targets.first { $0.area.contains(column: column, row: row) }.map { .pick($0.index) } ?? .otherMouse
    }

    /// Items of so many lines each, from the top of the area.
    mutating func addTargets(_ indices: Range<Int>, lines: Int = 1, in area: Area) {
        targets += indices.enumerated().map { offset, index in
            (Area(left: area.left, top: area.top + offset * lines, width: area.width, height: lines), index)
        }
    }

    /// Clips the lines to the area.
    mutating func draw(_ lines: [Line], in area: Area) {
        for (offset, line) in lines.prefix(max(0, area.height)).enumerated() {
            var column = 0
            for (text, style) in line where column < area.width {
                let shown = text.clipped(to: area.width - column, mark: ellipsis)
                spans.append(Span(column: area.left + column, row: area.top + offset, text: shown, style: style))
                column += shown.width
            }
        }
    }

    mutating func drawBox(_ area: Area, title: DisplayText, hasFocus: Bool = false) {
        let glyphs = (screen.isUnicode ? "┌┐└┘─│" : "++++-|").map { DisplayText(trusted: String($0)) }
        func rule(_ count: Int) -> DisplayText {
            DisplayText(trusted: String(repeating: glyphs[4].description, count: max(0, count)))
        }
        let border: Style = hasFocus ? .border : .faint
        let label: DisplayText = title.isEmpty ? "" : " \(title.clipped(to: area.width - 6, mark: ellipsis)) "
        let top: Line = [
            (glyphs[0] + rule(1), border), (label, hasFocus ? .accent : .strong),
            (rule(area.width - 3 - label.width) + glyphs[1], border),
        ]
        let side: Line = [(glyphs[5] + DisplayText("").padded(to: area.width - 2) + glyphs[5], border)]
        let bottom: Line = [(glyphs[2] + rule(area.width - 2) + glyphs[3], border)]
        draw([top] + Array(repeating: side, count: max(0, area.height - 2)) + [bottom], in: area)
    }

    func paragraph(_ text: DisplayText, width: Int, style: Style = .plain) -> [Line] {
        text.wrapped(to: width).map { [($0, style)] }
    }

    /// Labels in a column. Values wrap, so that no part of a host is ever cut off.
    func lines(of facts: [Fact], width: Int) -> [Line] {
        let column = (facts.map(\.label.width).max() ?? 0) + 2
        return facts.flatMap { fact in
            fact.value.wrapped(to: width - column).enumerated().map { index, part -> Line in
                [((index == 0 ? fact.label : "").padded(to: column), .faint), (part, fact.isKey ? .accent : .plain)]
            }
        }
    }

    /// Two pixels to a cell, and with a `step` of 2 only every other one.
    func lines(of logo: Logo, step: Int = 1) -> [Line] {
        func colour(_ x: Int, _ y: Int) -> Int? {
            logo.colour(x: x, y: y).map { colour in
                // The levels of xterm's colour cube are 0, 95, 135, 175, 215 and 255.
                let levels = [colour.x, colour.y, colour.z].map { $0 < 48 ? 0 : max(1, (Int($0) - 35) / 40) }
                return 16 + 36 * levels[0] + 6 * levels[1] + levels[2]
            }
        }
        return stride(from: 0, to: Logo.side, by: 2 * step).map { y in
            stride(from: 0, to: Logo.side, by: step).map { x in
                switch (colour(x, y), colour(x, y + step)) {
                case (let upper?, let lower): ("▀", .pixels(foreground: upper, background: lower))
                case (nil, let lower?): ("▄", .pixels(foreground: lower, background: nil))
                case (nil, nil): (" ", .plain)
                }
            }
        }
    }

    /// False if it does not fit.
    private mutating func draw(_ app: App, isBare: Bool) -> Bool {
        clear()
        let margin = isBare ? 0 : 1
        let noticeRows = app.isAsking ? 2 : max(2, screen.rows / 3)
        let notice = app.notice.map { lines(of: $0, width: screen.columns - 2, most: isBare ? noticeRows : 8) } ?? []
        let body = Area(left: 0, top: margin, width: screen.columns, height: screen.rows - 1 - margin - notice.count)
        guard body.height >= (isBare ? 3 : 6) else { return false }
        if !isBare { drawHeading(of: app) }
        if let dialog = app.dialog {
            if app.isUnlocked, !isBare { drawBackdrop(app.list, in: body) }
            let place = Place(body: body, isBare: isBare)
            if app.isHoldingQuestionBack {
                drawPanel("One moment", [[("Waiting for the last key to be let go.", .faint)]], at: place)
            } else {
                guard draw(dialog, at: place) else { return false }
                showsQuestion = app.isAsking
            }
        } else if isBare {
            drawBare(app.list, in: body)
        } else {
            draw(app.list, in: body, hasFocus: true)
        }
        draw(notice, in: Area(left: 1, top: body.top + body.height, width: screen.columns - 2, height: notice.count))
        drawFooter(app.keysAtHand)
        return true
    }

    private mutating func clear() {
        spans = []
        targets = []
    }

    private mutating func drawHeading(of app: App) {
        let doings: [DisplayText?] = [app.list.sync?.brief, app.watching == nil ? nil : "watching"]
        let state: DisplayText =
            app.isOnlyHidden ? "hidden" : !app.isUnlocked ? "locked" : doings.compactMap { $0 }.joined(separator: ", ")
        let name = DisplayText(trusted: " " + Product.name).padded(to: screen.columns - 1 - state.width)
        draw([[(name, .strong), (state, .good)]], in: Area(left: 0, top: 0, width: screen.columns, height: 1))
    }

    private mutating func drawBackdrop(_ list: EntryList, in body: Area) {
        let start = spans.count
        if list.total > 0 { draw(list, in: body, hasFocus: false) }
        spans[start...] = ArraySlice(
            spans[start...].map { Span(column: $0.column, row: $0.row, text: $0.text, style: .faint) })
        targets = []
    }

    private func lines(of notice: Notice, width: Int, most: Int) -> [Line] {
        let hint = notice.hint.isEmpty ? [] : paragraph("Next: \(notice.hint)", width: width)
        let text = Array(paragraph(notice.text, width: width, style: notice.style).prefix(min(3, most)))
        return text.count + hint.count <= most ? text + hint : text
    }

    /// Keys that do not fit go from before the last two, which are the ways to help and out. The first always stays.
    private mutating func drawFooter(_ keys: [KeyHint]) {
        var keys = keys
        while keys.count > 2, keys.reduce(0, { $0 + $1.key.width + $1.meaning.width + 3 }) > screen.columns {
            keys.remove(at: max(1, keys.count - 3))
        }
        let line = keys.flatMap { hint -> Line in
            [
                (" \(hint.key)", hint.isEnabled ? .accent : .faint),
                (" \(hint.meaning) ", hint.isEnabled ? .plain : .faint),
            ]
        }
        draw([line], in: Area(left: 0, top: screen.rows - 1, width: screen.columns, height: 1))
    }
}
