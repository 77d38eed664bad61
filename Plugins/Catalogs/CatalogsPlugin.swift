import Foundation
import PackagePlugin

/// Compiles the translations in `Resources/po` into the program, so that it needs no files or generated locale.
@main struct CatalogsPlugin: BuildToolPlugin {
    func createBuildCommands(context: PluginContext, target: any Target) throws -> [Command] {
        let script = context.package.directoryURL.appending(path: "Plugins/Catalogs/po-to-swift")
        let folder = context.package.directoryURL.appending(path: "Resources/po")
        let catalogs = try FileManager.default.contentsOfDirectory(atPath: folder.path)
            .filter { $0.hasSuffix(".po") }.sorted().map { folder.appending(path: $0) }
        let output = context.pluginWorkDirectoryURL.appending(path: "Catalogs.swift")
        return [
            .buildCommand(
                displayName: "Reading the translations", executable: URL(filePath: "/bin/sh"),
                arguments: ([script, output] + catalogs).map(\.path), inputFiles: [script] + catalogs,
                outputFiles: [output])
        ]
    }
}
