import Sandbox

SandboxProgram.main(Array(CommandLine.arguments.dropFirst()))
