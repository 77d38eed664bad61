/// Pictures of one candidate that zbar reads more easily than the original: upright, dark on light, evenly sized.
extension Candidate {
    private static let margin: Int = 5

    /// Straightened, at so many pixels to a module.
    ///
    /// - Parameter repainted: With perfect finders and a clean margin, whatever the picture has there.
    func crop(from image: GreyImage, scale: Int, repainted: Bool = false) throws -> GreyImage {
        let side = (dimension + 2 * Self.margin) * scale
        let step = 1 / Float(scale)
        return try GreyImage(width: side, height: side) { x, y in
            if repainted, let isInk = fixedModule(x / scale - Self.margin, y / scale - Self.margin) {
                return isInk ? 40 : 215
            }
            return 40 + 175 * lightness(in: image, at: (Point(Float(x), Float(y)) + 0.5) * step - Float(Self.margin))
        }
    }

    /// Drawn anew from the centre of each module. This reads dotted and blurred codes, if the grid is exact.
    func redrawn(from image: GreyImage) throws -> GreyImage {
        let values = (0..<dimension * dimension).map { index in
            let centre = Point(Float(index % dimension), Float(index / dimension)) + 0.5
            let offsets = [Point(0.15, 0), Point(-0.15, 0), Point(0, 0.15), Point(0, -0.15)]
            return offsets.reduce(0) { $0 + lightness(in: image, at: centre + $1) }
        }
        func mean(around x: Int, _ y: Int, reach: Int) -> Float {
            let (columns, rows) = (
                max(x - reach, 0)...min(x + reach, dimension - 1), max(y - reach, 0)...min(y + reach, dimension - 1)
            )
            let sum = rows.reduce(0) { sum, row in columns.reduce(sum) { $0 + values[row * dimension + $1] } }
            return sum / Float(columns.count * rows.count)
        }
        let side = dimension + 2 * Self.margin
        let modules = try GreyImage(width: side, height: side) { column, row in
            let (x, y) = (column - Self.margin, row - Self.margin)
            // The wide mean follows shadows and glare. The near one undoes some of the neighbours' blur.
            let isInk =
                fixedModule(x, y)
                ?? (values[y * dimension + x] < 0.7 * mean(around: x, y, reach: 4) + 0.3 * mean(around: x, y, reach: 1))
            return isInk ? 0 : 255
        }
        return try GreyImage(width: 3 * side, height: 3 * side) { Float(modules.row($1 / 3)[$0 / 3]) }
    }

    /// The same finders under the likeliest dimensions and perspectives, the best first.
    func refinements(in image: GreyImage) -> [Candidate] {
        var scored: [(Candidate, score: Float)] = []
        for size in [dimension, dimension + 4, dimension - 4] where (21...177).contains(size) {
            var flat = self
            flat.dimension = size
            var apparent = flat
            apparent.depths = apparentDepths
            let guesses = [flat, apparent] + flat.alignedGuesses(in: image) + apparent.alignedGuesses(in: image)
            scored += guesses.map { ($0, $0.gridScore(in: image)) }
        }
        return scored.sorted { $0.score > $1.score }.prefix(3).map { $0.0.polished(in: image) }
    }

    /// Perspectives that put the alignment pattern, near the fourth corner, on what looks most like one.
    private func alignedGuesses(in image: GreyImage) -> [Candidate] {
        guard dimension > 21 else { return [] }
        let place = Float(dimension) - 6.5
        let ring = [Point(1, 0), Point(1, 1), Point(0, 1), Point(-1, 1)].flatMap { [$0, -$0] }
        var matches: [(centre: Point, score: Float)] = []
        for step in 0..<25 * 25 {
            let centre = Point(Float(step % 25 - 12), Float(step / 25 - 12)) * 0.4 + place
            let score = ring.reduce(-4 * lightness(in: image, at: centre)) {
                $0 + 1.5 * lightness(in: image, at: centre + $1) - lightness(in: image, at: centre + 2 * $1)
            }
            matches.append((centre, score))
        }
        var best: [Point] = []
        for match in matches.sorted(by: { $0.score > $1.score }) where best.count < 2 {
            if best.allSatisfy({ ($0 - match.centre).length > 1.5 }) { best.append(match.centre) }
        }
        return best.compactMap { pinning(place, at: position(of: $0)) }
    }

    /// Moves the fourth corner for as long as that improves the grid.
    private func polished(in image: GreyImage) -> Candidate {
        var (best, bestScore) = (self, gridScore(in: image))
        let place = Float(dimension)
        for step: Float in [0.6, 0.6, 0.3, 0.15] {
            for move in [Point(step, 0), Point(-step, 0), Point(0, step), Point(0, -step)] {
                guard let moved = best.pinning(place, at: best.position(of: move + place)),
                    case let score = moved.gridScore(in: image), score > bestScore
                else { continue }
                (best, bestScore) = (moved, score)
            }
        }
        return best
    }

    /// Neighbours differ most when each is sampled at its centre, so this peaks where the grid is right.
    private func gridScore(in image: GreyImage) -> Float {
        var (sum, count): (Float, Float) = (0, 0)
        for y in stride(from: 1, to: dimension, by: dimension / 30 + 1) {
            var previous = lightness(in: image, at: Point(0.5, Float(y) + 0.5))
            for x in 1..<dimension {
                let value = lightness(in: image, at: Point(Float(x), Float(y)) + 0.5)
                (sum, count, previous) = (sum + (value - previous) * (value - previous), count + 1, value)
            }
        }
        return sum / count
    }

    /// Whether the standard fixes this module as ink or paper: the margin, and the finders with their separators.
    private func fixedModule(_ x: Int, _ y: Int) -> Bool? {
        guard min(x, y) >= 0, max(x, y) < dimension else { return false }
        let (fromLeft, fromTop) = (abs(x - 3), abs(y - 3))
        let ring = min(
            max(fromLeft, fromTop), max(abs(dimension - 4 - x), fromTop), max(fromLeft, abs(dimension - 4 - y)))
        return ring > 4 ? nil : ring <= 1 || ring == 3
    }
}
