import Encodings
import Failures
import FoundationEssentials
import JSONCoding

/// What `tiqr-scan` writes to its parent. The parent trusts none of it.
package enum ScanReport: Codable, Sendable {
    case payloads([Data])
    /// What had been read when the search ran out of time or work.
    case payloadsSoFar([Data])
    case thumbnail(Data)
    case failure(PictureError)

    package static let thumbnailArgument: String = "--thumbnail"
    /// Lets the picture be raw pixels, of any size that a picture may have.
    package static let screenArgument: String = "--screen"
    package static let thumbnailSide: Int = 16

    package init(payloads: [Bytes], stoppedEarly: Bool = false) {
        let payloads = payloads.map { Data($0) }
        self = stoppedEarly ? .payloadsSoFar(payloads) : .payloads(payloads)
    }

    package init(thumbnail: Bytes) { self = .thumbnail(Data(thumbnail)) }

    package init(parsing output: Bytes) { self = (try? ScanReport(decodingJSON: output)) ?? .failure(.undecodable) }

    package func foundPayloads() throws(PictureError) -> [Bytes] {
        switch self {
        case .payloads(let payloads), .payloadsSoFar(let payloads): return payloads.map { Bytes($0) }
        case .thumbnail, .failure: throw error
        }
    }

    /// Whether the picture may hold more codes than were found.
    package var stoppedEarly: Bool { if case .payloadsSoFar = self { true } else { false } }

    package func thumbnailPixels() throws(PictureError) -> Bytes {
        guard case .thumbnail(let pixels) = self else { throw error }
        return Bytes(pixels)
    }

    private var error: PictureError { if case .failure(let error) = self { error } else { .undecodable } }
}

/// Why `tiqr-scan` gave no result.
package enum PictureError: CodedError, Codable, Equatable {
    case undecodable
    case broken(PictureFormat)
    case unsupported(PictureFormat)
    case tooManyPixels(width: Int, height: Int)
    case needsTooMuchMemory
    case cannotBeConfined

    package var code: FailureCode {
        switch self {
        case .undecodable, .broken, .unsupported: .unreadableSource
        case .tooManyPixels, .needsTooMuchMemory: .tooLarge
        case .cannotBeConfined: .internal
        }
    }
}
