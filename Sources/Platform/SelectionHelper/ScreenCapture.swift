import CXFixes
import Glibc

/// Writes the whole X11 screen to stdout as a grey Netpbm picture, which costs no compression.
enum ScreenCapture {
    /// Strips keep the memory small, and let the reader work while the server copies the next.
    private static let stripRows: Int = 64

    /// False if the screen cannot be read, or has other pixels than the usual blue, green, red and a spare byte.
    static func write(_ connection: OpaquePointer?, screenNumber: Int32) -> Bool {
        guard let setup = xcb_get_setup(connection) else { return false }
        var screens = xcb_setup_roots_iterator(setup)
        for _ in 0..<screenNumber { xcb_screen_next(&screens) }
        guard let screen = screens.data?.pointee, screen.root_depth == 24,
            setup.pointee.image_byte_order == XCB_IMAGE_ORDER_LSB_FIRST.rawValue
        else { return false }
        let (width, height) = (Int(screen.width_in_pixels), Int(screen.height_in_pixels))

        func request(from top: Int) -> xcb_get_image_cookie_t {
            xcb_get_image(
                connection, UInt8(XCB_IMAGE_FORMAT_Z_PIXMAP.rawValue), screen.root, 0, Int16(clamping: top),
                UInt16(width), UInt16(min(stripRows, height - top)), .max)
        }

        fputs("P5\n\(width) \(height)\n255\n", output)
        var next = request(from: 0)
        for top in stride(from: 0, to: height, by: stripRows) {
            guard let strip = xcb_get_image_reply(connection, next, nil) else { return false }
            defer { free(strip) }
            if top + stripRows < height { next = request(from: top + stripRows) }
            xcb_flush(connection)
            let count = width * min(stripRows, height - top)
            guard xcb_get_image_data_length(strip) == count * 4, let pixels = xcb_get_image_data(strip) else {
                return false
            }
            makeGrey(pixels, count: count)
            guard fwrite(pixels, 1, count, output) == count else { return false }
        }
        return fflush(output) == 0
    }

    nonisolated(unsafe) private static let output: UnsafeMutablePointer<FILE>? = fdopen(STDOUT_FILENO, "w")

    /// Leaves a byte for each pixel at the start.
    private static func makeGrey(_ pixels: UnsafeMutablePointer<UInt8>, count: Int) {
        withUnsafeTemporaryAllocation(of: UInt8.self, capacity: count) { grey in
            for index in 0..<count {
                let pixel = UnsafeRawPointer(pixels).loadUnaligned(fromByteOffset: 4 &* index, as: UInt32.self)
                let sum = (pixel & 255) &+ 5 &* (pixel &>> 8 & 255) &+ 2 &* (pixel &>> 16 & 255)
                grey[index] = UInt8(truncatingIfNeeded: sum &>> 3)
            }
            grey.baseAddress.map { pixels.update(from: $0, count: count) }
        }
    }
}
