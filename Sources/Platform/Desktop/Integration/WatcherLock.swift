import Glibc
import MessageBus
import POSIX
import Product

/// Keeps a user to one background watcher, for as long as it is kept. The kernel frees it however the process ends.
package final class WatcherLock {
    private let file: Descriptor

    /// Nil if another process has it.
    package static func take() throws -> WatcherLock? {
        let file = try openFile()
        var request = wholeFile
        if fcntl(file.number, F_SETLK, &request) == 0 { return WatcherLock(file) }
        guard errno == EAGAIN || errno == EACCES else { throw DesktopError.noLocks(path: try path) }
        return nil
    }

    package static func stopHolder() {
        var request = wholeFile
        guard let file = try? openFile(), fcntl(file.number, F_GETLK, &request) == 0, request.l_type != F_UNLCK,
            request.l_pid > 0
        else { return }
        kill(request.l_pid, SIGTERM)
    }

    /// A watcher that outlived its desktop would keep the next login's from starting.
    package static func whenDesktopEnds(_ end: @escaping @Sendable () -> Void) {
        runInBackground {
            guard let bus = try? BusConnection(to: .session, by: BusDeadline(seconds: 5)),
                let never = try? Descriptor.pipe()
            else { return }
            withExtendedLifetime(never) { while (try? bus.nextSignal(unless: never.reading)) != nil {} }
            end()
        }
    }

    private init(_ file: Descriptor) { self.file = file }

    private static var wholeFile: flock {
        var request = flock()
        request.l_type = Int16(F_WRLCK)
        return request
    }

    private static var path: String {
        get throws {
            guard let folder = try Environment.runtimeFolder else { throw DesktopError.noHomeFolder }
            return "\(folder)/\(Product.name)-watch.lock"
        }
    }

    private static func openFile() throws -> Descriptor {
        let path = try path
        do throws(SystemError) {
            try Files.makeFolders(Files.folder(of: path))
            do throws(SystemError) { return try Files.create(path) } catch {
                guard error.isAlreadyThere else { throw error }
                return try Descriptor.open(path, flags: O_WRONLY)
            }
        } catch { throw DesktopError.cannotChange(path: path, error) }
    }
}
