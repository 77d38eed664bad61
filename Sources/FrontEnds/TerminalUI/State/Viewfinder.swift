import CodeSources
import Consent
import Dispatch
import Synchronization

/// What the camera sees, handed from the thread that reads it to the one that draws.
final class Viewfinder: Sendable {
    private let newest: Mutex<CameraPreview?> = Mutex(nil)
    private let cameraInUse: DispatchGroup = DispatchGroup()

    var preview: CameraPreview? { newest.withLock { $0 } }

    func look<Value>(_ read: (CameraSource) throws -> Value) rethrows -> Value {
        var camera = CameraSource()
        camera.preview = { [self] preview in newest.withLock { $0 = preview } }
        cameraInUse.enter()
        defer { cameraInUse.leave() }
        return try read(camera)
    }

    func waitUntilCameraIsOff() { _ = cameraInUse.wait(timeout: .now() + .seconds(2)) }
}

extension App {
    func useCamera() {
        let viewfinder = Viewfinder()
        self.viewfinder = viewfinder
        run(
            "Hold the code before the camera",
            { cancellation in
                try viewfinder.look { try CodeSource.camera($0).scan(cancellation: cancellation).tiqrCodes(of: nil) }
            }, then: { self.offer(Delivery($0, .found)) })
        if case .working(let job) = dialog { job.viewfinder = viewfinder }
    }

    /// A stopped program would keep the camera on.
    func prepareForSuspension() {
        if case .working(let job) = dialog, job.viewfinder != nil { handle(.escape) }
        viewfinder?.waitUntilCameraIsOff()
    }
}
