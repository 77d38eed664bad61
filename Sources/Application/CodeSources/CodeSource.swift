import Desktop
import Encodings
import POSIX
import PictureFormats
import Product
import TiqrProtocol

/// Where codes come from. Content decides what it is, never a file's name.
package enum CodeSource: Sendable {
    /// A text with a link, a `data:` URI or a path.
    case text(String)
    case file(String)
    case content(Bytes)
    case clipboard
    case screen(delayMilliseconds: Int = 0)
    case tmux
    case camera(CameraSource)

    /// The file that is read, if this names one.
    package var filePath: String? {
        switch self {
        case .text(let text): Self.source(named: text).filePath
        case .file(let path): path
        default: nil
        }
    }

    /// Whether it is a place in which codes are looked for, and not one that the user has given.
    package var isSearched: Bool {
        switch self {
        case .clipboard, .screen, .tmux, .camera: true
        case .text, .file, .content: false
        }
    }

    /// At least one code.
    package func scan(cancellation: Cancellation? = nil) throws -> Scan {
        switch self {
        case .text(let text): try Self.source(named: text).scan(cancellation: cancellation)
        case .file(let path): try Self.scan(Self.read(path), cancellation)
        case .content(let bytes): try Self.scan(bytes, cancellation)
        case .clipboard: try Self.scan(Clipboard().read(cancellation: cancellation), cancellation)
        case .screen(let delay): try Self.scanScreen(afterMilliseconds: delay, cancellation)
        case .camera(let camera): try camera.scan(cancellation)
        case .tmux: try Scrollback.newestCode(in: Tmux().otherPanes(cancellation: cancellation), cancellation)
        }
    }

    static func scan(_ clipboard: Clipboard.Content, _ cancellation: Cancellation?) throws -> Scan {
        switch clipboard {
        case .empty:
            throw SourceError.emptyClipboard
        case .bytes(let bytes):
            // Some file managers copy a file as its path.
            let path = String(lossy: bytes.prefix(4096).trimmed)
            guard let file = TypedPath.fromFileURL(path) ?? (path.startsWithBytes("/") ? path : nil),
                Files.isRegular(file)
            else { return try scan(bytes, cancellation) }
            return try CodeSource.file(file).scan(cancellation: cancellation)
        case .files(let urls):
            let results = urls.prefix(10).map { url in
                Result { try CodeSource.text(url).scan(cancellation: cancellation) }
            }
            let found = results.compactMap { try? $0.get() }.reduce(into: Scan()) { $0.add($1) }
            return found.codes.isEmpty ? try results.first?.get() ?? found : found
        }
    }

    /// A file, or stdin for `-`, within the limit for a source.
    package static func read(_ path: String) throws -> Bytes {
        let isStandardInput = path == "-"
        do { return try Files.read(isStandardInput ? "/dev/stdin" : path, limit: Limits.sourceBytes) } catch {
            let looksLikeLink = error.isMissing && (path.containsBytes("?") || path.containsBytes("="))
            throw looksLikeLink
                ? SourceError.neitherFileNorLink(error) : .unreadable(path: isStandardInput ? nil : path, error)
        }
    }

    private static func scanScreen(afterMilliseconds delay: Int, _ cancellation: Cancellation?) throws -> Scan {
        if delay > 0 {
            _ = Descriptor.readable(among: try cancellation.map { [try $0.descriptor()] } ?? [], milliseconds: delay)
        }
        return try PictureReader.scanScreen(cancellation)
    }

    private static func source(named text: String) -> CodeSource {
        if let path = TypedPath.fromFileURL(text) { return .file(path) }
        if DataURI.starts(text.bytes[...]) || LinkParser.scheme(of: text) != nil { return .content(text.bytes) }
        let mayHoldLink =
            [":/", ":\\/", "data:image/", "\n", "\r"].contains(where: text.containsBytes)
            || text.utf8.count > Limits.linkBytes
            || (text.asciiLowercased.startsWithBytes("tiqr") && text.containsBytes(":"))
        return mayHoldLink && !Files.exists(text) ? .content(text.bytes) : .file(text)
    }

    private static func scan(_ content: Bytes, _ cancellation: Cancellation?) throws -> Scan {
        if PictureFormat(of: content) != nil { return try PictureReader.scan(content, cancellation) }
        let text = content.asUTF8
        guard !text.trimmed.isEmpty else { throw SourceError.empty }
        if DataURI.starts(text.trimmed), text.trimmed.prefix(100).offset(of: ": ") == nil {
            return try PictureReader.scan(DataURI.picture(in: text.trimmed), cancellation)
        }
        guard !text.prefix(4096).contains(0) else { throw SourceError.neitherPictureNorText }
        return try TextReader(text, cancellation: cancellation).scan()
    }
}

extension CodeSource {
    /// What was typed, pasted or dropped. No shell has removed its quotes.
    package init(typed whole: String) {
        let line = String(lossy: Lines(whole.bytes).first { _ in true }?.trimmed ?? [])
        let word = TypedPath.unquoted(line)
        if word == "-" {
            // "-" would read the very terminal that is being typed on.
            self = .file("./-")
        } else if let path = [line, word].first(where: Files.exists) ?? TypedPath.fromFileURL(word) {
            self = .file(path)
        } else {
            let isPath = line == whole.trimmed && !line.containsBytes("://") && !line.containsBytes("data:")
            self = .text(isPath ? word : whole)
        }
    }

    /// Nil unless it plainly holds a code or names a picture. It runs no scanner.
    package init?(recognising pasted: String) {
        self.init(typed: pasted)
        if case .file(let path) = self, PictureFormat(ofFile: path) != nil { return }
        let hasLink = (try? LinkFinder(PlainText(pasted.bytes)).findings.isEmpty) == false
        guard hasLink || TerminalText.mayHoldCode(pasted.bytes) || pasted.containsBytes("data:image/") else {
            return nil
        }
    }

    /// A line of a batch: a link, a `data:` URI, or the path of a picture. No other file is read.
    package init(batchLine line: Bytes) throws {
        guard line.offset(of: "://") == nil || line.trimmed.starts(with: "file://".utf8), !DataURI.starts(line.trimmed)
        else {
            self = .content(line)
            return
        }
        guard line.count <= Limits.linkBytes else { throw SourceError.badLink(.tooLong, isWebAddress: false) }
        let text = String(lossy: line.trimmed)
        let path = TypedPath.fromFileURL(text) ?? text
        let isPicture =
            Files.isRegular(path)
            ? PictureFormat(ofFile: path) != nil : !Files.exists(path) && UserFolders.isNamedAsPicture(path)
        self = isPicture ? .file(path) : .content(line)
    }
}
