import CodeSources
import SafeText

extension Frame {
    /// xterm's last 24 colours run from black to white.
    private static let greys: Range<Int> = 232..<256
    private static let shades: [DisplayText] = [" ", ".", ":", "+", "#", "@"]

    /// As large as fits, with two pixels to a cell.
    func lines(of preview: CameraPreview, width: Int, height: Int) -> [Line] {
        let columns = max(1, min(width, 2 * height * preview.width / preview.height))
        let rows = columns * preview.height / preview.width / 2
        func level(_ x: Int, _ y: Int, outOf count: Int) -> Int {
            Int(preview[x * preview.width / columns, y * preview.width / columns]) * count / 256
        }
        func cell(_ x: Int, _ row: Int) -> (text: DisplayText, style: Style) {
            guard screen.showsPictures else {
                return (Self.shades[level(x, 2 * row, outOf: Self.shades.count)], .plain)
            }
            let (upper, lower) = (
                level(x, 2 * row, outOf: Self.greys.count), level(x, 2 * row + 1, outOf: Self.greys.count)
            )
            return ("▀", .pixels(foreground: Self.greys.lowerBound + upper, background: Self.greys.lowerBound + lower))
        }
        let indent: Line = [(DisplayText("").padded(to: (width - columns) / 2), .plain)]
        return (0..<rows).map { row in indent + (0..<columns).map { cell($0, row) } }
    }
}
