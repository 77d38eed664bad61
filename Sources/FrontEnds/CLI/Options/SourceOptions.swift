import CodeSources
import Consent
import Flows
import Glibc
import POSIX
import SafeText
import Setup
import TiqrProtocol

extension Option {
    static let pick: Option = Option("--pick", "N", help: "Take the Nth of several codes that fit, in reading order")

    static let clipboard: Option = Option("--clipboard", help: "Take a copied picture, link or file in place of SOURCE")
    static let screen: Option = Option("--screen", help: "Take a picture of the screen in place of SOURCE")

    static let delay: Option = Option(
        "--delay", "SECONDS", help: "Wait before taking that picture, to bring the browser forward")
    static let tmux: Option = Option("--tmux", help: "Take the newest code or link in this tmux session's other panes")
    static let camera: Option = Option("--camera", help: "Take the first Tiqr code that the camera sees")
    static let cameraDevice: Option = Option("--camera-device", "D", help: "The camera to use, such as /dev/video2")

    /// Those that stand in place of SOURCE.
    static let otherSources: [Option] = [clipboard, screen, tmux, camera]
    static let source: [Option] = otherSources + [delay, cameraDevice, pick]
}

extension Context {
    private var arrival: Arrival {
        guard arguments.operands.isEmpty else {
            return arguments.command?.name == Command.open.name ? .clicked : .named
        }
        return (Option.otherSources + [.notify]).contains(where: arguments.has) ? .found : .pasted
    }

    func scan(for flows: Flows) throws -> Scan {
        let source = try source(for: flows)
        guard case .camera = source else {
            let scan = try console.showingProgress("Reading the code") { try source.scan() }
            if arguments.has(.deleteSource), scan.codes.contains(where: { $0.link != nil }) { delete(source) }
            return scan
        }
        // A stopped program would keep the camera on.
        return try CurrentProcess.withoutSuspension {
            try console.showingProgress("Hold the code before the camera; Ctrl-C stops") { try source.scan() }
        }
    }

    /// The codes of that kind in the source, or of either kind for nil.
    func delivery(of kind: ScannedCode.Kind?, for flows: Flows) throws -> Delivery {
        let codes = try scan(for: flows).tiqrCodes(of: kind)
        return Delivery(try pick(from: codes).map { [$0] } ?? codes, arrival)
    }

    /// Enrols or logs in with the one link in the source.
    func openSource(of kind: ScannedCode.Kind?, _ flows: Flows) throws {
        let found = try delivery(of: kind, for: flows)
        let chosen = (arrival == .named ? nil : PracticeLogin.answering(found)) ?? (found, flows)
        let (link, flows) = try run(chosen.flows.link(in: chosen.delivery))
        try open(link, arrival, flows)
    }

    /// The one that `--pick` names, if it was given.
    func pick<Element>(from choices: [Element]) throws -> Element? {
        guard let number = try arguments.integer(.pick, in: 1...1000) else { return nil }
        guard number <= choices.count else {
            throw arguments.usage(
                .counted(
                    choices.count, one: "--pick is \(number), but 1 code fits",
                    many: "--pick is \(number), but \(choices.count) codes fit"))
        }
        return choices[number - 1]
    }

    private func delete(_ source: CodeSource) {
        guard let path = source.filePath, Files.isRegular(path), unlink(path) != 0 else { return }
        let cause = SystemError()
        console.warn("cannot delete \(path): \(phrase: cause.reason)")
    }

    private func source(for flows: Flows) throws -> CodeSource {
        guard arguments.operands.count + Option.otherSources.count(where: arguments.has) <= 1 else {
            throw arguments.usage("give only one of SOURCE, \(Option.otherSources.map(\.name).joined(separator: ", "))")
        }
        try arguments.allow(.cameraDevice, onlyWith: .camera)
        try arguments.allow(.delay, onlyWith: .screen)
        if arguments.has(.camera) {
            var camera = CameraSource()
            camera.device = arguments[.cameraDevice]
            if arguments.has(.timeout) { camera.milliseconds = flows.http.policy.timeoutMilliseconds }
            return .camera(camera)
        }
        if arguments.has(.clipboard) { return .clipboard }
        if arguments.has(.screen) || (arguments.has(.notify) && arguments.operands.isEmpty && !arguments.has(.tmux)) {
            return .screen(delayMilliseconds: try arguments.milliseconds(.delay, mostSeconds: 3600) ?? 0)
        }
        if arguments.has(.tmux) { return .tmux }
        guard let operand = arguments.operands.first else {
            let prompt = try prompt(
                for: "no source was given", or: "give a SOURCE: a link, a picture, - for stdin, --clipboard or --screen"
            )
            return CodeSource(typed: try prompt.pasted("Paste a link, or drop a screenshot here: "))
        }
        guard ["-", "/dev/stdin"].contains(operand) else { return .text(operand) }
        try takeSecretsFromStandardInput(for: flows)
        return .content(try CodeSource.read("-"))
    }
}
