import Failures
import Glibc
import POSIX

package enum CameraError: CodedError {
    /// The path is set if the user named one.
    case absent(path: String?)
    case busy(path: String)
    case notPermitted(path: String)
    case notACamera(path: String)
    case noUsableFormat(path: String)
    case noFrames(path: String)
    case failed(path: String, SystemError)

    init(_ error: SystemError, at path: String) {
        switch error.number {
        case ENOENT, ENXIO, ENODEV: self = .absent(path: path)
        case EBUSY: self = .busy(path: path)
        case EACCES, EPERM: self = .notPermitted(path: path)
        case ENOTTY, EISDIR: self = .notACamera(path: path)
        default: self = .failed(path: path, error)
        }
    }

    package var code: FailureCode { .unreadableSource }
}
