import CVideo
import Glibc
import POSIX

/// A camera that is on. It is off and free for other programs as soon as this object is gone.
package final class Camera {
    /// Enough for a code that fills a quarter of the view. A camera may answer with another size.
    private static let wantedSize: (width: UInt32, height: UInt32) = (1280, 720)
    private static let bufferCount: UInt32 = 4
    /// Some cameras take seconds to wake.
    private static let patienceMilliseconds: Int = 8000

    private let node: VideoNode
    private let layout: FrameLayout
    private var buffers: [UnsafeMutableRawBufferPointer] = []

    /// The camera at the path, or else the first that works.
    package static func open(path: String?) throws(CameraError) -> Camera {
        if let path { return try Camera(VideoNode(path: path)) }
        var firstError: CameraError?
        for node in VideoNode.all {
            do { return try Camera(node.get()) } catch { firstError = firstError ?? error }
        }
        throw firstError ?? .absent(path: nil)
    }

    private init(_ node: VideoNode) throws(CameraError) {
        var format = v4l2_format()
        format.type = V4L2_BUF_TYPE_VIDEO_CAPTURE.rawValue
        format.fmt.pix.width = Self.wantedSize.width
        format.fmt.pix.height = Self.wantedSize.height
        format.fmt.pix.pixelformat = node.format.code
        guard video_set_format(node.device.number, &format) == 0 else {
            throw CameraError(SystemError(), at: node.path)
        }
        guard let layout = FrameLayout(format.fmt.pix) else { throw .noUsableFormat(path: node.path) }
        self.node = node
        self.layout = layout
        try shareBuffers()
        try check(video_start(node.device.number))
    }

    deinit {
        _ = video_stop(node.device.number)
        for buffer in buffers { munmap(buffer.baseAddress, buffer.count) }
    }

    /// Waits for a frame. Those that have queued up meanwhile are passed over, so that a slow reader does not lag.
    package func newestFrame(cancellation: Cancellation?) throws -> CameraFrame {
        let clock = Stopwatch()
        while clock.milliseconds < Self.patienceMilliseconds {
            try cancellation?.check()
            guard node.device.waitUntilReadable(milliseconds: 100) else { continue }
            var filled: [v4l2_buffer] = []
            while filled.count < buffers.count, let buffer = try takeFilledBuffer() { filled.append(buffer) }
            let frame = filled.last.flatMap(frame(in:))
            for var buffer in filled { try check(video_give_buffer(node.device.number, &buffer)) }
            if let frame { return frame }
        }
        throw CameraError.noFrames(path: node.path)
    }

    private func shareBuffers() throws(CameraError) {
        var request = v4l2_requestbuffers()
        request.count = Self.bufferCount
        request.type = V4L2_BUF_TYPE_VIDEO_CAPTURE.rawValue
        request.memory = V4L2_MEMORY_MMAP.rawValue
        try check(video_request_buffers(node.device.number, &request))
        for index in 0..<request.count {
            var buffer = Self.blankBuffer
            buffer.index = index
            try check(video_find_buffer(node.device.number, &buffer))
            let start = mmap(nil, Int(buffer.length), PROT_READ, MAP_SHARED, node.device.number, off_t(buffer.m.offset))
            try check(start == MAP_FAILED ? -1 : 0)
            buffers.append(UnsafeMutableRawBufferPointer(start: start, count: Int(buffer.length)))
            try check(video_give_buffer(node.device.number, &buffer))
        }
    }

    private func takeFilledBuffer() throws(CameraError) -> v4l2_buffer? {
        var buffer = Self.blankBuffer
        let status = video_take_buffer(node.device.number, &buffer)
        guard status == 0 || (errno != EAGAIN && errno != EINTR) else { return nil }
        try check(status)
        return buffer
    }

    private func frame(in buffer: v4l2_buffer) -> CameraFrame? {
        guard buffers.indices.contains(Int(buffer.index)) else { return nil }
        let used = buffers[Int(buffer.index)].prefix(Int(buffer.bytesused))
        return layout.frame(in: UnsafeRawBufferPointer(rebasing: used))
    }

    private func check(_ status: Int32) throws(CameraError) {
        guard status == 0 else { throw CameraError(SystemError(), at: node.path) }
    }

    private static var blankBuffer: v4l2_buffer {
        var buffer = v4l2_buffer()
        buffer.type = V4L2_BUF_TYPE_VIDEO_CAPTURE.rawValue
        buffer.memory = V4L2_MEMORY_MMAP.rawValue
        return buffer
    }
}
