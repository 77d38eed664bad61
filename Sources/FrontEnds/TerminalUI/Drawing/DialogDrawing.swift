import Inventory
import SafeText
import Wording

/// Where a dialog goes: in a box in the middle of the body, or bare over all of it.
struct Place {
    private static let widest: Int = 78

    let body: Area
    let isBare: Bool

    /// The room for content. A bare dialog's title takes its first line.
    var width: Int { isBare ? body.width - 2 : boxWidth - 4 }
    var height: Int { body.height - (isBare ? 1 : 2) }
    fileprivate var boxWidth: Int { min(body.width, Self.widest) }
}

extension Frame {
    /// Each digit's five rows of three pixels, as octal digits.
    private static let digitShapes: [Int] = [
        0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71111, 0o75757, 0o75717,
    ]

    /// False if a question does not fit.
    mutating func draw(_ dialog: Dialog, at place: Place) -> Bool {
        switch dialog {
        case .working(let job): draw(job, at: place)
        case .question(let question): return draw(question, at: place)
        case .field(let field): draw(field, at: place)
        case .menu(let menu):
            let window = menu.cursor.window(height: place.height - (place.isBare ? 0 : 2), count: menu.items.count)
            addTargets(window, in: drawPanel(menu.title, lines(of: menu, window, width: place.width), at: place))
        case .message(let message): draw(message, at: place)
        }
        return true
    }

    /// With a blank line above and below its content where there is room. Returns where the content is.
    @discardableResult
    mutating func drawPanel(_ title: DisplayText, _ content: [Line], at place: Place) -> Area {
        let body = place.body
        guard !place.isBare else {
            let area = Area(left: 1, top: body.top, width: place.width, height: body.height)
            draw([[(title, .accent)]] + content, in: area)
            return area.dropping(rows: 1)
        }
        let margin = content.count + 2 <= place.height ? 1 : 0
        let height = min(body.height, content.count + 2 + 2 * margin)
        let area = Area(
            left: (body.width - place.boxWidth) / 2, top: body.top + (body.height - height) / 2, width: place.boxWidth,
            height: height)
        drawBox(area, title: title, hasFocus: true)
        draw(content, in: area.inner.dropping(rows: margin))
        return area.inner.dropping(rows: margin)
    }

    private mutating func draw(_ job: Job, at place: Place) {
        if let preview = job.viewfinder?.preview {
            drawPanel(job.title, lines(of: preview, width: place.width, height: place.height), at: place)
            return
        }
        let spinner = ["-", "\\", "|", "/"][job.clock.milliseconds / 120 % 4]
        drawPanel(
            "Please wait", [[("\(spinner) \(job.cancellation.isCancelled ? "Cancelling" : job.title)", .plain)]],
            at: place)
    }

    private mutating func draw(_ question: Confirmation, at place: Place) -> Bool {
        let approval = question.approval
        let gap: [Line] = place.isBare ? [] : [[]]
        // A title is cut to fit, so a long question goes on among the content.
        let heading = approval.question.wrapped(to: place.width - 2)
        func content(width: Int) -> [Line] {
            let facts = lines(of: approval.facts, width: width)
            let warnings = approval.remarks.flatMap { gap + paragraph($0, width: width, style: .warning) }
            let advice =
                place.isBare ? [] : gap + paragraph("Press y to \(question.verb).", width: width, style: .strong)
            return heading.dropFirst().flatMap { paragraph($0, width: width, style: .accent) } + facts + warnings
                + advice
        }
        guard content(width: place.width).count <= place.height else {
            return place.isBare && drawCramped(approval, in: place.body)
        }
        drawPanel(heading.first ?? "", beside(question.logo, at: place, content), at: place)
        return true
    }

    /// With no margin, and no column of labels.
    private mutating func drawCramped(_ approval: Approval, in area: Area) -> Bool {
        let facts = approval.facts.flatMap { fact in
            // Only a fact's first line starts at the edge, so that no value can pose as another fact.
            ("\(fact.label): \(fact.value)" as DisplayText).wrapped(to: area.width - 1).enumerated().map {
                index, part -> Line in
                [(index == 0 ? part : " \(part)", fact.isKey ? .accent : .plain)]
            }
        }
        let warnings = approval.warnings.flatMap { paragraph($0, width: area.width, style: .warning) }
        let content = paragraph(approval.question, width: area.width, style: .accent) + facts + warnings
        guard content.count <= area.height else { return false }
        draw(content, in: area)
        return true
    }

    private mutating func draw(_ field: Field, at place: Place) {
        let (before, under, after) = field.shown
        let value: Line = [
            (before.clippedAtStart(to: place.width - 2 - min(after.width, 10), mark: ellipsis), .plain),
            (under, .selected), (after, .plain),
        ]
        let entry: [Line] = [[("\(field.label):", .strong)], value]
        let explanation = field.explanation.flatMap { paragraph($0, width: place.width) + [[]] }
        let top = Array(explanation.prefix(max(0, place.height - entry.count))) + entry
        guard let menu = field.suggestions, field.content == nil, place.height > top.count + 1 else {
            drawPanel(field.title, top, at: place)
            return
        }
        let window = menu.cursor.window(height: place.height - top.count - 1, count: menu.items.count)
        let area = drawPanel(field.title, top + [[]] + lines(of: menu, window, width: place.width), at: place)
        addTargets(window, in: area.dropping(rows: top.count + 1))
    }

    private mutating func draw(_ message: Message, at place: Place) {
        var content = beside(message.logo, at: place) { width in
            message.paragraphs.flatMap { paragraph($0, width: width) } + lines(of: message.facts, width: width)
        }
        let digits = message.response.map { largeDigits($0, width: place.width) } ?? []
        if content.count + digits.count <= place.height { content += digits }
        let start = max(0, min(message.linesScrolled, content.count - place.height))
        drawPanel(
            content.count - start > place.height ? "\(message.title) (j: more)" : message.title,
            Array(content[start...]), at: place)
    }

    private func lines(of menu: Menu, _ window: Range<Int>, width: Int) -> [Line] {
        window.map { index in
            let item = menu.items[index]
            let isSelected = index == menu.cursor.index
            let whole: DisplayText = "\(isSelected ? ">" : " ") \(item.title)"
            let detail = item.detail.clipped(to: max(width - whole.width - 1, min(16, width / 3)), mark: ellipsis)
            let room = width - detail.width - 1
            return [
                (whole.clipped(to: room, mark: ellipsis).padded(to: room + 1), isSelected ? .selected : .plain),
                (detail, isSelected ? .selected : .faint),
            ]
        }
    }

    /// The logo gives way whenever it would push any text out.
    private func beside(_ logo: Logo?, at place: Place, _ content: (_ width: Int) -> [Line]) -> [Line] {
        guard let logo, screen.showsPictures, place.width >= 60, case let text = content(place.width - Logo.side - 3),
            max(text.count, Logo.side / 2) <= place.height
        else { return content(place.width) }
        return side(lines(of: logo), by: text)
    }

    func side(_ picture: [Line], by text: [Line]) -> [Line] {
        let blank: Line = [(DisplayText("").padded(to: picture.first?.count ?? 0), .plain)]
        return (0..<max(picture.count, text.count)).map { row in
            var line = row < picture.count ? picture[row] : blank
            line.append(("   ", .plain))
            return row < text.count ? line + text[row] : line
        }
    }

    private func largeDigits(_ response: String, width: Int) -> [Line] {
        let digits = response.compactMap(\.wholeNumberValue).filter { $0 < 10 }
        guard digits.count == response.count, let scale = [2, 1].first(where: { 4 * $0 * digits.count <= width }) else {
            return []
        }
        let indent = String(repeating: " ", count: (width - (4 * digits.count - 1) * scale) / 2)
        return [[]]
            + (0..<5).map { row in
                let pixels = digits.flatMap { digit in
                    [4, 2, 1, 0].map { Self.digitShapes[digit] >> (12 - 3 * row) & $0 != 0 }
                }
                let text = pixels.map { String(repeating: $0 ? (screen.isUnicode ? "█" : "#") : " ", count: scale) }
                    .joined()
                return [(DisplayText(trusted: String((indent + text).prefix(width))), .strong)]
            }
    }
}
