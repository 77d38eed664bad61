import SafeText

/// A column of a table, and what it gives up in a narrow terminal.
struct Column {
    enum Fit {
        case clipped
        /// The end of a host says whose it is.
        case clippedAtStart
        /// It is whole or absent. The last of these goes first.
        case whole
        /// It is left out rather than have any other cut. The first of these goes first.
        case spare
        /// It is always whole.
        case essential

        fileprivate var isClipped: Bool { self == .clipped || self == .clippedAtStart }
    }

    fileprivate static let leastWidth: Int = 9
    fileprivate static let gap: Int = 2

    let heading: DisplayText
    let fit: Fit

    init(_ heading: DisplayText, _ fit: Fit = .clipped) {
        self.heading = heading
        self.fit = fit
    }
}

extension Palette {
    /// Aligned columns under a heading.
    func table(_ columns: [Column], _ rows: [[DisplayText]]) -> DisplayText {
        let cells = ([columns.map(\.heading)] + rows).map { $0.map(inLanguage) }
        let wanted = cells.reduce(columns.map { _ in 0 }) { widths, row in zip(widths, row).map { max($0, $1.width) } }
        let widths = fitted(wanted, of: columns)
        let shown = columns.indices.filter { widths[$0] > 0 }
        let lines = cells.map { row in
            shown.map { index -> DisplayText in
                let cell =
                    columns[index].fit == .clippedAtStart
                    ? row[index].clippedAtStart(to: widths[index]) : row[index].clipped(to: widths[index])
                return index == shown.last ? cell : cell.padded(to: widths[index])
            }.joined(separator: "  ")
        }
        return (lines.prefix(1).map { paint($0, .strong) } + lines.dropFirst()).joined(separator: "\n")
    }

    /// Zero for a column that is left out.
    private func fitted(_ wanted: [Int], of table: [Column]) -> [Int] {
        guard let columns else { return wanted }
        func total(_ widths: [Int]) -> Int { widths.filter { $0 > 0 }.reduce(-Column.gap) { $0 + $1 + Column.gap } }
        var widths = wanted
        for index in table.indices where table[index].fit == .spare && total(widths) > columns { widths[index] = 0 }
        var least = zip(widths, table).map { $1.fit.isClipped ? min($0, Column.leastWidth) : $0 }
        for index in table.indices.reversed() where table[index].fit == .whole && total(least) > columns {
            least[index] = 0
            widths[index] = 0
        }
        while total(widths) > columns,
            let widest = table.indices.filter({ table[$0].fit.isClipped && widths[$0] > 1 }).max(by: {
                widths[$0] < widths[$1]
            })
        { widths[widest] -= 1 }
        return widths
    }
}
