import CUnistring
import Encodings
import Glibc

extension String {
    /// Without differences of case or accent, so that "izmir" finds "İzmir".
    ///
    /// It is in capitals, because only there are the Turkish dotless "ı" and "i" the same letter.
    var searchForm: String {
        guard utf8.contains(where: { $0 >= 0x80 }) else { return asciiUppercased }
        var size = 0
        guard let capitals = unicode_decomposed_capitals(bytes, utf8.count, &size) else { return self }
        defer { free(capitals) }
        let scalars = String(lossy: UnsafeBufferPointer(start: capitals, count: size)).unicodeScalars
        return String(UnicodeScalarView(scalars.filter { $0.properties.generalCategory != .nonspacingMark }))
    }
}
