import Cryptography
import Encodings
import QRWriter

/// The routes of the Tiqr server: the protocol, the JSON API and the web page.
final class TiqrSite {
    private typealias Begun = (id: String, session: TiqrServer.Session)

    private static let cookieName: String = "sandbox"
    private static let browserSeconds: Int = 600

    private let server: TiqrServer

    init(_ settings: SandboxSettings) throws { server = try TiqrServer(settings) }

    func respond(to request: Request) throws -> Response? {
        switch (request.method, request.path) {
        case ("GET", "/tiqr/metadata"): server.metadata(request)
        case ("POST", "/tiqr/enroll"): server.reply(server.enroll(request), to: request)
        case ("POST", "/tiqr/login"), ("GET", "/tiqr/login"): server.reply(server.logIn(request), to: request)
        case ("GET", "/start-enrollment"): try page(for: beginEnrollment(request, userIn: "user_id"), request)
        case ("GET", "/start-authenticate"):
            // The simpleSAMLphp module's links name no user.
            try page(for: beginLogin(user: server.dialect == .ssp ? nil : argument("user_id", of: request)), request)
        case ("POST", "/api/enrollments"): offer(try beginEnrollment(request, userIn: "user"), to: request)
        case ("POST", "/api/logins"): offer(try beginLogin(user: argument("user", of: request)), to: request)
        case ("POST", "/api/offline"): try logInOffline(request)
        case ("GET", "/api/status"): try status(of: request.query["id"] ?? "")
        case ("GET", "/api/qr"):
            Response(type: "image/png", body: try QRCode(session(request.query["id"] ?? "").link).png())
        case ("GET", "/session"): browserSession(request)
        case ("GET", "/relay"): try relay(request)
        case ("GET", "/logo.png"): Response(type: "image/png", body: try Self.logo())
        case ("GET", "/"): .html(WebPage.html)
        default: nil
        }
    }

    private func beginEnrollment(_ request: Request, userIn name: String) throws -> Begun {
        guard let user = try argument(name, of: request) else {
            throw Response.json(["error": "a user is needed"], status: 400)
        }
        return server.beginEnrollment(
            user: user, displayName: try argument("displayName", of: request), origin: request.origin)
    }

    private func beginLogin(user: String?) throws -> Begun {
        guard let begun = server.beginLogin(user: user) else {
            throw Response.json(["error": "name a user who has enrolled"], status: 404)
        }
        return begun
    }

    private func logInOffline(_ request: Request) throws -> Response {
        let id = try argument("id", of: request) ?? ""
        _ = server.logInOffline(
            try argument("response", of: request) ?? "", sessionKey: id, user: try argument("user", of: request))
        return try status(of: id)
    }

    private func offer(_ begun: Begun, to request: Request) -> Response {
        .json([
            "id": begun.id, "link": begun.session.link, "qr": "\(request.origin)/api/qr?id=\(begun.id)",
            "status": "\(request.origin)/api/status?id=\(begun.id)",
        ])
    }

    private func page(for begun: Begun, _ request: Request) throws -> Response {
        guard let style = CodePage.Style(rawValue: request.query["show"] ?? "link") else {
            throw Response.json(["error": "show takes one of: \(CodePage.Style.allCases)"], status: 400)
        }
        var page = Response.html(try CodePage(link: begun.session.link, id: begun.id).html(style))
        guard begun.session.question != nil else { return page }
        let cookie = Random.hex(bytes: 16)
        server.browsers.insert(begun.session, at: cookie, seconds: Self.browserSeconds)
        page.headers.append(("Set-Cookie", "\(Self.cookieName)=\(cookie); HttpOnly; SameSite=Lax"))
        return page
    }

    private func browserSession(_ request: Request) -> Response {
        let cookies = Form.decode(request.headers["cookie", default: ""].replacingBytes("; ", with: "&").bytes[...])
        let user = server.user(inBrowser: cookies[Self.cookieName] ?? "")
        return user.map { .text("Logged in as \($0).") } ?? .text("Not logged in.", status: 401)
    }

    /// A stranger's login, on this server's other name. To a browser that is another site.
    private func relay(_ request: Request) throws -> Response {
        let begun = try beginLogin(user: argument("user", of: request))
        return .html(try CodePage(link: begun.session.link, id: begun.id).relay)
    }

    private func status(of id: String) throws -> Response {
        let session = try session(id)
        let hasExpired = server.sessions[id] == nil && [.pending, .fetched].contains(session.state)
        return .json(["state": hasExpired ? "expired" : session.state.rawValue, "user": session.user])
    }

    private func session(_ id: String) throws -> TiqrServer.Session {
        guard let session = server.sessions.recent(id) else {
            throw Response.json(["error": "unknown id"], status: 404)
        }
        return session
    }

    /// From a JSON body, a form or the query. Empty counts as absent.
    private func argument(_ name: String, of request: Request) throws -> String? {
        let value = request.json[name].text ?? request.form[name] ?? request.query[name] ?? ""
        guard value.utf8.count <= 600 else { throw Response.json(["error": "\(name) is too long"], status: 400) }
        return value.isEmpty ? nil : value
    }

    /// A key on an orange disc.
    private static func logo() throws -> Bytes {
        try PNG.encode(width: 64, height: 64, layout: .rgba) { y in
            (0..<64).flatMap { x -> Bytes in
                func distance(to cx: Int, _ cy: Int) -> Int { (x - cx) * (x - cx) + (y - cy) * (y - cy) }
                let isBow = (25..<130).contains(distance(to: 20, 32))
                let isBlade = (28..<54).contains(x) && (28..<(x >= 44 ? 44 : 36)).contains(y)
                return distance(to: 32, 32) >= 1000
                    ? [0, 0, 0, 0] : isBow || isBlade ? [255, 255, 255, 255] : [230, 110, 20, 255]
            }
        }
    }
}
