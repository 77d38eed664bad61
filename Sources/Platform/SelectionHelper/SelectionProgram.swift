import CXFixes
import Glibc

/// The `tiqr-selection` program. It prints a line whenever something is copied on X11, until its stdin ends.
///
/// GNOME passes Wayland's copies on to Xwayland, so it hears those too. With `--screen` it writes the screen instead.
package enum SelectionProgram {
    private static let selection: String = "CLIPBOARD"
    /// `response_type` has this bit set in an event that another client sent.
    private static let sentByClient: UInt8 = 0x80

    package static func main() -> Never {
        var screenNumber: Int32 = 0
        let connection = xcb_connect(nil, &screenNumber)
        guard xcb_connection_has_error(connection) == 0 else { exit(1) }
        if CommandLine.arguments.contains("--screen") {
            exit(ScreenCapture.write(connection, screenNumber: screenNumber) ? 0 : 1)
        }
        guard let firstEvent = subscribe(connection) else { exit(1) }
        announce()
        while xcb_connection_has_error(connection) == 0 {
            while let event = xcb_poll_for_event(connection) {
                if event.pointee.response_type & ~sentByClient == firstEvent { announce() }
                free(event)
            }
            var requests = [STDIN_FILENO, xcb_get_file_descriptor(connection)].map {
                pollfd(fd: $0, events: Int16(POLLIN), revents: 0)
            }
            poll(&requests, nfds_t(requests.count), -1)
            if requests[0].revents != 0 { exit(0) }
        }
        exit(1)
    }

    /// Returns the type of the events.
    private static func subscribe(_ connection: OpaquePointer?) -> UInt8? {
        let name = "XFIXES"
        let about = xcb_query_extension_reply(
            connection, xcb_query_extension(connection, UInt16(name.utf8.count), name), nil)
        let atom = xcb_intern_atom_reply(
            connection, xcb_intern_atom(connection, 0, UInt16(selection.utf8.count), selection), nil)
        defer {
            free(about)
            free(atom)
        }
        guard let about, about.pointee.present != 0, let atom,
            let screen = xcb_setup_roots_iterator(xcb_get_setup(connection)).data
        else { return nil }
        // The server takes no other request of the extension before this one.
        free(xcb_xfixes_query_version_reply(connection, xcb_xfixes_query_version(connection, 1, 0), nil))
        let request = xcb_xfixes_select_selection_input_checked(
            connection, screen.pointee.root, atom.pointee.atom,
            XCB_XFIXES_SELECTION_EVENT_MASK_SET_SELECTION_OWNER.rawValue)
        return xcb_request_check(connection, request) == nil ? about.pointee.first_event : nil
    }

    private static func announce() {
        if write(STDOUT_FILENO, "\n", 1) != 1 { exit(0) }
    }
}
