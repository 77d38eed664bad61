import Encodings
import Glibc
import MessageBus
import POSIX
import Product

/// KDE's global shortcuts. The command is a desktop entry, and the running service is told which keys launch it.
struct KDEShortcuts: ShortcutTable {
    private static let service: BusObject = BusObject(
        service: "org.kde.kglobalaccel", path: "/kglobalaccel", interface: "org.kde.KGlobalAccel")
    /// KDE gives the program's own name to a shortcut that is made by hand.
    private static let entryName: String = "\(Product.name)-key.desktop"
    private static let action: BusValue = .array(
        [entryName, "_launch", "Tiqr Client", "Tiqr login"].map(BusValue.string), of: "s")
    /// SetPresent and NoAutoloading: it works at once, with these keys and not with stored ones.
    private static let bindingFlags: UInt32 = 2 | 4

    private static var entryPath: String {
        get throws(DesktopError) {
            guard let data = try? Environment.dataFolder else { throw .noHomeFolder }
            return "\(data)/kglobalaccel/\(entryName)"
        }
    }

    func boundKeys() throws(DesktopError) -> String? {
        guard Files.exists(try Self.entryPath),
            case .int32(let code)? = try Self.call("shortcut", [Self.action])?.elements?.first, code != 0
        else { return nil }
        return Shortcut.candidates.first { $0.qtCode == code }?.name ?? "Tiqr login"
    }

    func bind(_ command: [String]) throws(DesktopError) {
        try unbind()
        let free = try Self.firstFree()
        try OwnFiles.write(
            (DesktopEntries.entry(comment: "Approve the login on the screen", command: ExecKey.value(of: command))
                + "\n").bytes, to: Self.entryPath)
        try Self.call("doRegister", [Self.action])
        try Self.call("setShortcut", [Self.action, .array([.int32(free.qtCode)], of: "i"), .uint32(Self.bindingFlags)])
        guard try boundKeys() != nil else { throw .cannotReachKeys(through: "kglobalaccel") }
    }

    func unbind() throws(DesktopError) {
        try Self.call("unregister", [.string(Self.entryName), .string("_launch")])
        unlink(try Self.entryPath)
    }

    private static func firstFree() throws(DesktopError) -> Shortcut {
        for shortcut in Shortcut.candidates
        where try call("action", [.int32(shortcut.qtCode)])?.elements?.isEmpty == true {
            return shortcut
        }
        throw .noFreeKey
    }

    @discardableResult
    private static func call(_ method: String, _ arguments: [BusValue]) throws(DesktopError) -> BusValue? {
        let deadline = BusDeadline(seconds: 5)
        do {
            return try BusConnection(to: .session, by: deadline).call(method, on: service, arguments, by: deadline)[0]
        } catch {
            throw .cannotReachKeys(through: "kglobalaccel")
        }
    }
}
