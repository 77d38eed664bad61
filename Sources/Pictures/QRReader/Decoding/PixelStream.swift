import Encodings
import POSIX
import PictureFormats

/// A binary Netpbm picture on stdin, as a program that captures the screen writes it. Only its grey is kept.
enum PixelStream {
    static let magicLength: Int = 2

    /// Nil if the magic is not that of grey or colour pixels.
    static func channels(after magic: some Sequence<UInt8>) -> Int? { ["P5": 1, "P6": 3][String(lossy: Bytes(magic))] }

    /// Reads what follows the magic.
    static func read(channels: Int) throws -> GreyImage {
        let image = try GreyImage(width: number(), height: number())
        guard try number() == 255 else { throw PictureError.undecodable }
        var luminance = Luminance(backdrop: 255)
        var row = Bytes(repeating: 0, count: image.width * channels)
        for y in 0..<image.height {
            guard try row.withUnsafeMutableBytes(Descriptor.standardInput.fill) == row.count else {
                throw PictureError.undecodable
            }
            luminance.convert(row, channels: channels, count: image.width, into: image.row(y))
        }
        return image
    }

    /// It takes one white space after it too.
    private static func number() throws -> Int {
        var word = Bytes()
        while word.count < 10, let byte = try Descriptor.standardInput.read(upTo: 1).first {
            if byte > 0x20 { word.append(byte) } else if !word.isEmpty { break }
        }
        guard let number = Int(digits: word) else { throw PictureError.undecodable }
        return number
    }
}
