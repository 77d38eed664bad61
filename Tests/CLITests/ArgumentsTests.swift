import Testing

@testable import CLI

@Suite struct ArgumentsTests {
    private func parse(_ words: String...) throws -> Arguments { try Arguments(words, commands: Command.all) }

    private func refusal(of words: [String]) throws -> Failure {
        try #require(throws: Failure.self) { try Arguments(words, commands: Command.all) }
    }

    @Test func optionsMayStandBeforeAndAfterTheCommand() throws {
        let arguments = try parse("-y", "--keystore", "a.db", "auth", "-", "--identity=x=y")
        #expect(arguments.command?.name == "auth" && arguments.operands == ["-"])
        #expect(arguments.has(.yes) && !arguments.has(.json))
        #expect(arguments[.keystore] == "a.db" && arguments[.identity] == "x=y")
    }

    @Test func aRepeatedOptionKeepsEveryValueAndTheLastCounts() throws {
        let arguments = try parse("auth", "--header", "A: 1", "--header", "--json")
        #expect(arguments.all(.header) == ["A: 1", "--json"] && arguments[.header] == "--json")
        #expect(!arguments.has(.json))
    }

    @Test func twoDashesEndTheOptions() throws {
        let arguments = try parse("auth", "--", "--yes")
        #expect(arguments.operands == ["--yes"] && !arguments.has(.yes))
    }

    @Test func aCommandMayHaveTwoWords() throws {
        let arguments = try parse("umfa", "status", "ann", "--server", "https://example.org")
        #expect(arguments.command?.name == "umfa status" && arguments.operands == ["ann"])
    }

    @Test(arguments: ["shot.png", "tiqrauth://ann@idp/1/2"])
    func aSourceAloneIsOpened(source: String) throws {
        let arguments = try parse(source)
        #expect(arguments.command?.name == "open" && arguments.operands == [source])
    }

    @Test func helpNeedsNoOperands() throws {
        #expect(try parse("umfa", "status", "--help").command?.name == "umfa status")
    }

    @Test(arguments: [
        (["auth", "--yes=no"], "--yes takes no value"),
        (["auth", "--keystore"], "--keystore needs a value"),
        (["auth", "--keystore", ""], "--keystore needs a value"),
        (["list", "--offline"], "list does not take --offline"),
        (["--offline"], "--offline needs a command"),
        (["auth", "a", "b"], "too many arguments"),
        (["umfa", "status", "ann"], "something is missing"),
        (["tiqrauth://ann@idp/1/2", "auth"], "a command has to come first"),
    ])
    func aWrongLineIsRefusedWithItsCause(words: [String], cause: String) throws {
        let failure = try refusal(of: words)
        #expect(failure.exitStatus == 2)
        #expect(failure.message.english.description.hasPrefix(cause))
    }

    @Test(arguments: [
        (["enrll"], "\"enroll\""), (["auth", "--ofline"], "--offline"), (["umfa", "statsu"], "\"umfa status\""),
    ])
    func aNearMissGetsASuggestion(words: [String], meant: String) throws {
        #expect(try refusal(of: words).hint.english.description == "did you mean \(meant)?")
    }

    @Test func aNumberHasToBeInItsRange() throws {
        #expect(try parse("auth", "--jobs", "4").integer(.jobs, in: 1...4) == 4)
        for text in ["5", "0", "2x", "99999999999999999999"] {
            let arguments = try parse("auth", "--jobs", text)
            #expect(throws: Failure.self) { try arguments.integer(.jobs, in: 1...4) }
        }
    }
}
