/// Turns rows of colour into grey as they are decoded, so that no colour copy of the picture ever exists.
struct Luminance {
    /// What shows through where the picture is transparent.
    let backdrop: UInt8
    /// The least opacity seen so far.
    private var leastAlpha: UInt32 = 255

    init(backdrop: UInt8) { self.backdrop = backdrop }

    var sawTransparency: Bool { leastAlpha < 255 }

    /// ITU-R BT.601 weights, as JPEG uses.
    @inline(__always)
    static func of(red: UInt32, green: UInt32, blue: UInt32) -> UInt32 {
        (77 &* red &+ 150 &* green &+ 29 &* blue) &>> 8
    }

    /// `channels` is 1 for grey, 2 for grey and alpha, 3 for RGB and 4 for RGBA.
    ///
    /// The loops have no branch and no checked arithmetic, which lets the compiler turn them into vector code.
    mutating func convert(
        _ source: UnsafePointer<UInt8>, channels: Int, count: Int, into grey: UnsafeMutablePointer<UInt8>
    ) {
        switch channels {
        case 1:
            grey.update(from: source, count: count)
        case 2:
            for x in 0..<count { grey[x] = blend(UInt32(source[2 &* x]), alpha: UInt32(source[2 &* x &+ 1])) }
        case 3:
            for x in 0..<count {
                let pixel = source + 3 &* x
                grey[x] = UInt8(
                    truncatingIfNeeded: Self.of(red: UInt32(pixel[0]), green: UInt32(pixel[1]), blue: UInt32(pixel[2])))
            }
        default:
            for x in 0..<count {
                let pixel = source + 4 &* x
                grey[x] = blend(
                    Self.of(red: UInt32(pixel[0]), green: UInt32(pixel[1]), blue: UInt32(pixel[2])),
                    alpha: UInt32(pixel[3]))
            }
        }
    }

    @inline(__always)
    mutating func blend(_ value: UInt32, alpha: UInt32) -> UInt8 {
        leastAlpha = min(leastAlpha, alpha)
        return UInt8(truncatingIfNeeded: (value &* alpha &+ UInt32(backdrop) &* (255 &- alpha) &+ 255) &>> 8)
    }
}
