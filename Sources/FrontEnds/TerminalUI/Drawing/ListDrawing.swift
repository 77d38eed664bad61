import Inventory
import Keystore
import SafeText
import Wording

/// The main screen: the identities, and beside them the selected one.
extension Frame {
    private static let guidance: [DisplayText] = [
        "No identities yet.", "",
        "1. In your browser, start adding the Tiqr or eduID app to your account, until the page shows a QR code.", "",
        "2. Press s to read the code from the screen. Or paste its link here, or drop a screenshot of it on this window.",
        "",
        "Logging in works the same way. To bring identities from another machine, press R to restore a backup.",
    ]

    private static let dateColumns: Int = 18
    private static let leastColumnsForDetails: Int = 72
    /// From this size on, the list is a table and there is room for the history of all identities.
    private static let wide: (columns: Int, rows: Int) = (140, 28)

    /// Behind a dialog it has no focus, no titles and no logo.
    mutating func draw(_ list: EntryList, in body: Area, hasFocus: Bool) {
        guard list.total > 0 else {
            drawBox(body, title: "Identities", hasFocus: true)
            return draw(
                [[]] + Self.guidance.flatMap { paragraph($0, width: min(body.inner.width, 76)) }, in: body.inner)
        }
        let isWide = body.width >= Self.wide.columns && body.height >= Self.wide.rows
        var left = body
        if body.width >= Self.leastColumnsForDetails {
            left.width = isWide ? body.width * 2 / 3 : min(body.width * 9 / 20, 70)
        }
        if isWide {
            left.height = min(max(list.total + 4, body.height / 4), body.height * 3 / 5)
            let below = Area(left: 0, top: left.top + left.height, width: left.width, height: body.height - left.height)
            drawBox(below, title: hasFocus ? "History of all identities" : "")
            draw(history(of: list, in: below.inner), in: below.inner)
        }
        drawBox(left, title: hasFocus ? title(of: list) : "", hasFocus: hasFocus)
        drawEntries(of: list, in: left.inner, as: isWide ? .table : .twoLines)

        guard left.width < body.width else { return }
        let right = Area(left: left.width, top: body.top, width: body.width - left.width, height: body.height)
        drawBox(right, title: hasFocus ? "Details" : "")
        if let entry = list.selected {
            draw(details(of: entry, in: list, area: right.inner, isWide: isWide, showsLogo: hasFocus), in: right.inner)
        }
    }

    mutating func drawBare(_ list: EntryList, in body: Area) {
        let area = Area(left: 1, top: body.top, width: body.width - 2, height: body.height)
        draw([[(title(of: list), .accent)]], in: area)
        guard list.total > 0 else {
            return draw(
                Self.guidance.prefix(1).flatMap { paragraph($0, width: area.width) }, in: area.dropping(rows: 1))
        }
        drawEntries(of: list, in: area.dropping(rows: 1), as: .oneLine)
    }

    private enum Layout {
        case oneLine
        case twoLines
        case table
    }

    private func title(of list: EntryList) -> DisplayText {
        list.isFiltered ? "Identities (\(list.count) of \(list.total))" : "Identities (\(list.total))"
    }

    private mutating func drawEntries(of list: EntryList, in area: Area, as layout: Layout) {
        var top: [Line] =
            list.isFiltered ? [[("/\(list.filter)", .strong), (list.isFiltering ? " " : "", .selected)]] : []
        if layout == .table {
            top.append([(row(["  Name", "User", "Host", "Last used", "Backed up"], width: area.width), .faint)])
        }
        let height = layout == .twoLines ? 2 : 1
        let window = list.cursor.window(height: (area.height - top.count) / height, count: list.count)
        let rows = window.flatMap {
            lines(of: list[$0], as: layout, width: area.width, isSelected: $0 == list.cursor.index)
        }
        draw(top + (rows.isEmpty ? [[("Nothing matches.", .faint)]] : rows), in: area)
        addTargets(window, lines: height, in: area.dropping(rows: top.count))
    }

    private func lines(of entry: InventoryEntry, as layout: Layout, width: Int, isSelected: Bool) -> [Line] {
        func line(_ text: DisplayText, _ style: Style) -> Line {
            [(text.clipped(to: width, mark: ellipsis).padded(to: width), isSelected ? .selected : style)]
        }
        var title: DisplayText =
            entry.name == entry.serviceName ? "\(entry.name)" : "\(entry.name) (\(entry.serviceName))"
        if entry.distinction?.differsInHost == true, layout != .table { title = "\(entry.host): \(title)" }
        let name: DisplayText = "\(isSelected ? ">" : " ") \(title)"
        let known = entry.told(apart: "\(entry.userName)")
        let user: DisplayText = entry.record.isConfirmed ? known : "\(entry.state): \(known)"
        return switch layout {
        case .oneLine: [line("\(name)  \(user)", .plain)]
        case .twoLines: [line(name, .strong), line("  \(user)", .plain)]
        case .table:
            [
                line(
                    row(
                        [
                            name, user, entry.place, entry.lastUse,
                            entry.note.backedUpAt?.words ?? "no",
                        ], width: width), .plain)
            ]
        }
    }

    /// Three texts that share the room, and two dates.
    private func row(_ cells: [DisplayText], width: Int) -> DisplayText {
        let share = (width - 2 * Self.dateColumns) / 3
        return cells.enumerated().map { index, cell in
            let room = index < 3 ? share : Self.dateColumns
            return
                (index == 2
                ? cell.clippedAtStart(to: room - 2, mark: ellipsis) : cell.clipped(to: room - 2, mark: ellipsis))
                .padded(to: room)
        }.joined(separator: "")
    }

    private func history(of list: EntryList, in area: Area) -> [Line] {
        guard !list.events.isEmpty else { return [[("Nothing has happened yet.", .faint)]] }
        let share = (area.width - Self.dateColumns) / 3
        func cell(_ text: DisplayText) -> DisplayText { text.clipped(to: share - 2, mark: ellipsis).padded(to: share) }
        return list.events.prefix(area.height).map { event in
            [
                (event.time.words.padded(to: Self.dateColumns), .faint),
                (cell(event.words), event.isSuccess ? .plain : .bad),
                (cell("\(event.name)"), .plain), ("\(list.userName(in: event))", .plain),
            ]
        }
    }

    private func details(of entry: InventoryEntry, in list: EntryList, area: Area, isWide: Bool, showsLogo: Bool)
        -> [Line]
    {
        let userID = entry.user == entry.userName ? [] : [Fact("User id", .brief(entry.user))]
        let few =
            userID + [
                Fact("Host", entry.place),
                Fact("State", entry.identity?.hasPIN == true ? "\(entry.state), with a PIN" : entry.state),
                Fact("Enrolled", entry.record.enrolledAt?.words ?? "unknown"),
                Fact("Last used", entry.lastUse),
                Fact("Backed up", entry.note.backedUpAt?.words ?? "no; press b"),
            ]
        let logo =
            showsLogo && screen.showsPictures
            ? Logo(of: entry.identity).map { lines(of: $0, step: isWide ? 1 : 2) } : nil
        let room = area.width - (logo?.first.map { $0.count + 3 } ?? 0)
        let names =
            paragraph(.brief(entry.serviceName), width: room, style: .strong).prefix(2)
            + paragraph(.brief(entry.userName), width: room).prefix(2)
        let heading = logo.map { side($0, by: Array(names)) } ?? Array(names)
        let events = list.history(of: entry).prefix(area.height).flatMap { lines(of: $0, width: area.width) }
        return heading + [[]] + lines(of: isWide ? entry.facts : few, width: area.width)
            + (events.isEmpty ? [] : [[], [("History", .strong)]] + events)
    }

    private func lines(of event: HistoryEvent, width: Int) -> [Line] {
        event.words.wrapped(to: width - Self.dateColumns).enumerated().map { index, words in
            [
                ((index == 0 ? event.time.words : "").padded(to: Self.dateColumns), .faint),
                (words, event.isSuccess ? .plain : .bad),
            ]
        }
    }
}
