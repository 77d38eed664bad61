import CZBar
import Encodings
import Glibc
import PictureFormats

final class ZBar {
    /// "Y800": the macro that spells it is not imported.
    private static let greyFormat: UInt = 0x3030_3859

    /// Those that zbar asks iconv for when a code has an ECI header. iconv has UTF-8 built in.
    private static let characterSets: [String] =
        ["CP437", "SJIS"] + (1...16).filter { $0 != 12 }.map { "ISO8859-\($0)" }

    private let scanner: OpaquePointer

    /// Call it before the process is confined: iconv loads each set from a file, and zbar drops a code that it cannot
    /// convert. The converters stay open, so that iconv keeps the sets.
    static func loadCharacterSets() {
        for name in characterSets { _ = iconv_open("UTF-8", name) }
    }

    init() throws {
        guard let scanner = zbar_image_scanner_create() else { throw PictureError.needsTooMuchMemory }
        self.scanner = scanner
        zbar_image_scanner_set_config(scanner, ZBAR_NONE, ZBAR_CFG_ENABLE, 0)
        zbar_image_scanner_set_config(scanner, ZBAR_QRCODE, ZBAR_CFG_ENABLE, 1)
        // Otherwise zbar guesses an encoding, and turns UTF-8 into Chinese.
        zbar_image_scanner_set_config(scanner, ZBAR_QRCODE, ZBAR_CFG_BINARY, 1)
    }

    deinit { zbar_image_scanner_destroy(scanner) }

    func scan(_ grey: GreyImage) -> [DecodedCode] {
        guard let image = zbar_image_create() else { return [] }
        defer { zbar_image_destroy(image) }
        zbar_image_set_format(image, Self.greyFormat)
        zbar_image_set_size(image, UInt32(grey.width), UInt32(grey.height))
        zbar_image_set_data(image, grey.pixels, UInt(grey.width * grey.height), nil)
        guard withExtendedLifetime(grey, { zbar_scan_image(scanner, image) }) > 0,
            let first = zbar_image_first_symbol(image)
        else { return [] }
        let symbols = sequence(first: first) { zbar_symbol_next($0) }
        return symbols.filter { zbar_symbol_get_type($0) == ZBAR_QRCODE }.map(Self.code)
    }

    private static func code(from symbol: OpaquePointer) -> DecodedCode {
        let length = Int(zbar_symbol_get_data_length(symbol))
        let data = UnsafeRawBufferPointer(start: zbar_symbol_get_data(symbol), count: length)
        let corners = (0..<zbar_symbol_get_loc_size(symbol)).map { index in
            Point(Float(zbar_symbol_get_loc_x(symbol, index)), Float(zbar_symbol_get_loc_y(symbol, index)))
        }
        return DecodedCode(payload: Bytes(data), corners: corners)
    }
}
