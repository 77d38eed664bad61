import CodeSources
import Consent
import Desktop
import Encodings
import Glibc
import JSONCoding
import POSIX
import Product

/// Passes a page's code from the host to a terminal. There is one place for it, so a page opens one terminal at a time.
package final class PageHandover {
    /// How long a terminal may take to start and fetch it.
    private static let pickupSeconds: Int = 30

    package let delivery: Delivery
    /// Locked for as long as the terminal is busy with the code.
    private let place: Descriptor

    /// The terminal's side.
    package init() throws {
        place = try Self.lockedPlace()
        let json = try Self.isWaiting ? try? place.readAll(limit: Limits.messageBytes) : nil
        ftruncate(place.number, 0)
        guard let json else { throw BrowserError.nothingHandedOver }
        delivery = try PageMessage(parsing: json).delivery()
    }

    /// The host's side.
    package static func leave(_ code: ScannedCode, on page: Page, for openTerminal: () throws -> Void) throws {
        try store(PageMessage(code, on: page).encodedAsJSON())
        do { try openTerminal() } catch {
            truncate(try path, 0)
            throw error
        }
    }

    private static var path: String {
        get throws {
            guard let folder = try Environment.runtimeFolder else { throw DesktopError.noHomeFolder }
            return "\(folder)/\(Product.name)-page"
        }
    }

    private static var isWaiting: Bool {
        get throws {
            Files.status(try path).map {
                $0.st_size > 0 && abs(Timestamp.now.seconds - $0.st_mtim.tv_sec) < pickupSeconds
            } ?? false
        }
    }

    private static func store(_ json: Bytes) throws {
        let (path, place) = (try path, try lockedPlace())
        guard try !isWaiting else { throw BrowserError.terminalIsOpen }
        ftruncate(place.number, 0)
        do { try place.write(json) } catch { throw DesktopError.cannotChange(path: path, error) }
    }

    private static func lockedPlace() throws -> Descriptor {
        let path = try path
        let place: Descriptor
        do {
            try Files.makeFolders(Files.folder(of: path))
            place = try Descriptor.open(path, flags: O_RDWR | O_CREAT | O_NOFOLLOW, mode: 0o600)
        } catch { throw DesktopError.cannotChange(path: path, error) }
        guard flock(place.number, LOCK_EX | LOCK_NB) == 0 else { throw BrowserError.terminalIsOpen }
        return place
    }
}
