/// What `tiqr-scan` writes to its parent. The parent trusts none of it.
package struct ScanReport {
    package static let undecodable: Failure = Failure(
        .unreadableSource, "the picture cannot be decoded", hint: "take a new screenshot, or save it again as PNG")

    package static let thumbnailArgument: String = "--thumbnail"
    package static let thumbnailSide: Int = 16

    /// The only errors that the helper may claim.
    private static let allowedCodes: [Failure.Code] = [.unreadableSource, .tooLarge, .internal]

    package let json: JSON

    package init(payloads: [Bytes]) { json = .object(["payloads": payloads.map(Base64.encode)]) }

    package init(thumbnail: Bytes) { json = .object(["thumbnail": Base64.encode(thumbnail)]) }

    package init(_ failure: Failure) { json = .object(failure.json) }

    package init(parsing output: Bytes) { json = (try? JSON(parsing: output)) ?? .null }

    package func payloads() throws -> [Bytes] { try member("payloads").array?.compactMap(Self.bytes) ?? [] }

    package func thumbnail() throws -> Bytes { try Self.bytes(member("thumbnail")) ?? [] }

    private func member(_ name: String) throws -> JSON {
        guard json[name].isNull else { return json[name] }
        let error = json["error"]
        guard let code = Self.allowedCodes.first(where: { $0.rawValue == error["code"].string }),
            let message = error["message"].string, let hint = error["hint"].string
        else { throw Self.undecodable }
        throw Failure(code, "\(message)", hint: "\(hint)")
    }

    private static func bytes(_ value: JSON) -> Bytes? { value.string.flatMap(Base64.decode) }
}
