import CMicroHTTPD
import Dispatch
import Encodings
import Failures
import Glibc
import JSONCoding
import POSIX
import Product

struct Request {
    let method: String
    let path: String
    let query: [String: String]
    /// Names are in lower case.
    let headers: [String: String]
    let body: Bytes
    /// This server's origin, by the name that the client used.
    let origin: String

    var form: [String: String] {
        headers["content-type"]?.startsWithBytes(Form.contentType) == true ? Form.decode(body[...]) : [:]
    }

    var json: JSON { (try? JSON(parsing: body)) ?? .null }
}

/// Thrown, it ends a request early.
struct Response: Error {
    var status: Int
    var headers: [(name: String, value: String)]
    var body: Bytes
    /// Other requests are served meanwhile, if the server is parallel.
    var delayMilliseconds: Int = 0

    init(_ status: Int = 200, type: String, body: Bytes) {
        self.status = status
        headers = [("Content-Type", type), ("Cache-Control", "no-store")]
        self.body = body
    }

    static func text(_ text: String, status: Int = 200) -> Response {
        Response(status, type: "text/plain", body: text.bytes)
    }

    static func html(_ text: String, status: Int = 200) -> Response {
        Response(status, type: "text/html; charset=utf-8", body: text.bytes)
    }

    static func json(_ object: JSONObject, status: Int = 200) -> Response {
        Response(status, type: "application/json", body: object.jsonBytes)
    }
}

/// libmicrohttpd on 127.0.0.1. Handlers run one at a time, so they need no locks.
final class WebServer {
    private final class Upload {
        var body: Bytes = []
    }

    private final class Values {
        var byName: [String: String] = [:]
    }

    private let listener: LoopbackListener
    private let certificate: Certificate?
    private let turns: DispatchQueue = DispatchQueue(label: "handlers")
    private var handle: (Request) throws -> Response = { _ in .text("Not found", status: 404) }

    /// Port 0 takes a free one.
    init(port: Int, certificate: Certificate?) throws {
        listener = try LoopbackListener(port: port)
        self.certificate = certificate
    }

    var origin: String { origin(host: "127.0.0.1:\(listener.port)") }

    /// Serves from another thread until the process ends.
    ///
    /// - Parameter isParallel: Whether each connection gets a thread, which is slower.
    func start(isParallel: Bool, _ handle: @escaping (Request) throws -> Response) throws {
        self.handle = handle
        var flags = MHD_USE_AUTO_INTERNAL_THREAD.rawValue | (isParallel ? MHD_USE_THREAD_PER_CONNECTION.rawValue : 0)
        var options = [
            MHD_OptionItem(option: .LISTEN_SOCKET, value: Int(listener.socket.number), ptr_value: nil),
            MHD_OptionItem(option: .CONNECTION_TIMEOUT, value: 30, ptr_value: nil),
        ]
        if let certificate {
            flags |= MHD_USE_TLS.rawValue
            options.append(MHD_OptionItem(option: .HTTPS_MEM_KEY, value: 0, ptr_value: strdup(certificate.keyPEM)))
            options.append(MHD_OptionItem(option: .HTTPS_MEM_CERT, value: 0, ptr_value: strdup(certificate.pem)))
        }
        let daemon = mhd_start(
            flags,
            { server, connection, path, method, _, data, count, state in
                guard let server, let path, let method, let count, let state else { return .NO }
                return Unmanaged<WebServer>.fromOpaque(server).takeUnretainedValue().receive(
                    connection, method: String(cString: method), path: String(cString: path), data, count, state)
            }, Unmanaged.passRetained(self).toOpaque(), options + [MHD_OptionItem()],
            { _, _, state, _ in state?.pointee.map { Unmanaged<Upload>.fromOpaque($0).release() } })
        guard daemon != nil else { throw Fault("libmicrohttpd did not start") }
    }

    private func origin(host: String) -> String { "\(certificate == nil ? "http" : "https")://\(host)" }

    /// libmicrohttpd calls once for the headers, once for each piece of the body, and once more at its end.
    private func receive(
        _ connection: OpaquePointer?, method: String, path: String, _ data: UnsafePointer<CChar>?,
        _ count: UnsafeMutablePointer<Int>, _ state: UnsafeMutablePointer<UnsafeMutableRawPointer?>
    ) -> MHD_Result {
        guard let upload = state.pointee.map({ Unmanaged<Upload>.fromOpaque($0).takeUnretainedValue() }) else {
            state.pointee = Unmanaged.passRetained(Upload()).toOpaque()
            return .YES
        }
        guard count.pointee == 0 else {
            upload.body += UnsafeRawBufferPointer(start: data, count: count.pointee)
            count.pointee = 0
            return upload.body.count <= Limits.messageBytes ? .YES : .NO
        }
        let headers = Dictionary(Self.values(connection, .HEADER_KIND).map { ($0.asciiLowercased, $1) }) { $1 }
        let host = headers["host"] ?? ""
        // Any other name is a web page that has pointed its own at this machine.
        guard ["127.0.0.1", "localhost"].contains(host.split(byte: ":").first), host.utf8.count < 20 else {
            return send(.text("Use \(origin)", status: 421), on: connection)
        }
        let request = Request(
            method: method, path: path, query: Self.values(connection, .GET_ARGUMENT_KIND), headers: headers,
            body: upload.body, origin: origin(host: host))
        do { return send(try turns.sync { try handle(request) }, on: connection) } catch {
            return send(error as? Response ?? .text(String(describing: error), status: 500), on: connection)
        }
    }

    private func send(_ response: Response, on connection: OpaquePointer?) -> MHD_Result {
        if response.delayMilliseconds > 0 { usleep(UInt32(response.delayMilliseconds) * 1000) }
        var body = response.body
        guard let reply = MHD_create_response_from_buffer(body.count, &body, .RESPMEM_MUST_COPY) else { return .NO }
        defer { MHD_destroy_response(reply) }
        for (name, value) in response.headers { MHD_add_response_header(reply, name, value) }
        return MHD_queue_response(connection, UInt32(response.status), reply)
    }

    private static func values(_ connection: OpaquePointer?, _ kind: MHD_ValueKind) -> [String: String] {
        let values = Values()
        MHD_get_connection_values(
            connection, kind,
            { values, _, name, value in
                guard let values, let name else { return .NO }
                Unmanaged<Values>.fromOpaque(values).takeUnretainedValue().byName[String(cString: name)] =
                    value.map { String(cString: $0) } ?? ""
                return .YES
            }, Unmanaged.passUnretained(values).toOpaque())
        return values.byName
    }
}
