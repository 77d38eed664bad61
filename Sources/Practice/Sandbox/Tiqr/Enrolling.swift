import Cryptography
import Encodings
import JSONCoding

extension TiqrServer {
    private static let secretBytes: Int = 32

    func beginEnrollment(user: String, displayName: String?, origin: String) -> (id: String, Session) {
        let key = value(Random.hex(bytes: 16), countedWith: .countsEnrollmentKeys)
        let url = "\(origin)/tiqr/metadata?key=\(key)"
        let link =
            usesUniversalLinks
            ? "https://sandbox.example.org/tiqrenroll/?metadata=\(Form.escape(url))" : "tiqrenroll://\(url)"
        let session = Session(link: link, user: user, identifier: dialect.newIdentifier(for: user))
        session.displayName = displayName ?? (dialect == .privacyidea ? ". ." : user)
        sessions.insert(session, at: key, seconds: settings.linkSeconds)
        lastEnrollment = session
        if flaws.contains(.takesEmptySecret), identifiers[user.bytes] == nil { store([0], for: session) }
        return (key, session)
    }

    func metadata(_ request: Request) -> Response {
        let key = request.query["key"] ?? ""
        guard let session = sessions[key], session.question == nil,
            session.state == .pending || (session.state == .fetched && flaws.contains(.servesMetadataAgain))
        else { return reply(.spentLink, to: request) }
        session.state = .fetched
        let postKey = flaws.contains(.postsToLinksKey) ? key : Random.hex(bytes: 16)
        sessions.insert(session, at: key, seconds: settings.linkSeconds)
        awaitedSecrets.insert(session, at: postKey, seconds: settings.linkSeconds)
        var service: JSONObject = [
            "displayName": Self.serviceName, "identifier": dialect.service,
            "logoUrl": dialect == .privacyidea ? nil : "\(request.origin)/logo.png", "infoUrl": request.origin,
            "authenticationUrl": "\(request.origin)/tiqr/login", "ocraSuite": suite.description,
            "enrollmentUrl": "\(request.origin)/tiqr/enroll?otp=\(postKey)",
        ]
        if dialect == .eduid { service = service + ["version": dialect.version, "pushNotificationsEnabled": false] }
        let identity: JSONObject = ["identifier": session.identifier, "displayName": session.displayName]
        var response = Response.json(["service": service, "identity": identity])
        // PHP's json_encode escapes slashes.
        if [.php, .stepup, .ssp].contains(dialect) { response.body = response.body.replacing(text: "/", with: "\\/") }
        return response
    }

    func enroll(_ request: Request) -> Dialect.Verdict {
        let form = request.form
        let text = form["secret"]
        let isExcused = text == "" && settings.flaws.contains(.acceptsMalformedSecret)
        if let name = dialect.missingField(inEnrollment: form), !isExcused {
            return .missingField(name, enrolling: true)
        }
        if dialect == .stepup, request.headers["user-agent", default: ""].isEmpty { return .noUserAgent }
        let key = request.query["otp"] ?? ""
        guard let session = awaitedSecrets[key] ?? (flaws.contains(.takesLinksKeyInPost) ? sessions[key] : nil),
            !flaws.contains(.refusesEnrollments)
        else { return .spentEnrollment }
        let secret = text.flatMap { $0.isEmpty ? nil : Hex.decode($0.utf8) }
        if flaws.contains(.storesRefusedSecret) { store(secret, for: session) }
        guard session.state == .fetched || flaws.contains(.acceptsSecondSecret) else { return .spentEnrollment }
        guard accepts(secret), dialect.accepts(pushType: form["notificationType"] ?? "") else { return .badSecret }
        store(secret, for: flaws.contains(.storesForLastUser) ? lastEnrollment ?? session : session)
        session.state = .enrolled
        return .accepted
    }

    private func store(_ secret: Bytes?, for session: Session) {
        guard let user = session.user, let identifier = session.identifier else { return }
        let former = identifiers.updateValue(identifier, forKey: user.bytes).flatMap {
            tokens.removeValue(forKey: $0.bytes)
        }
        let token = Token(user: user, secret: secret)
        if flaws.contains(.keepsOldSecret) { token.formerSecret = former?.secret }
        tokens[identifier.bytes] = token
    }

    private func accepts(_ secret: Bytes?) -> Bool {
        guard let secret else { return flaws.contains(.acceptsMalformedSecret) }
        return secret.count >= Self.secretBytes || flaws.contains(.acceptsShortSecret)
    }
}
