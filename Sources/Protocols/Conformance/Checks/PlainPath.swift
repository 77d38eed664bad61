import HTTPTransport
import OCRA

/// The two checks that all others stand on.
extension Examiner {
    func plainEnrollment() throws -> Verdict {
        _ = try users.first()
        return .sound()
    }

    func plainLogin() throws -> Verdict {
        let account = try users.first()
        var attempt = try beginByNameOrIdentifier(account)
        if web.seesBrowser {
            guard attempt.isWatched, try !isIn(attempt) else { throw Flaw(nil, Symptom.browserIsInUnasked) }
            // Asking may have led the browser on to another login.
            attempt = try begin(account)
        }
        do { try expectLogin(attempt) } catch let flaw as Flaw {
            guard case Symptom.rightResponseRefused(let startsWithZero, _)? = flaw.cause,
                flaw.exchange?.mayHaveCompared == true
            else { throw flaw }
            throw Flaw(flaw.exchange, Symptom.rightResponseRefused(startsWithZero: startsWithZero, diagnose(attempt)))
        }
        return .sound()
    }

    /// Settles for the whole run which of the two the login page takes.
    private func beginByNameOrIdentifier(_ account: TestAccount) throws -> Attempt {
        do { return try begin(account) } catch let error where account.name != account.identifier {
            users.goByIdentifier.toggle()
            if let attempt = try? begin(account) { return attempt }
            users.goByIdentifier.toggle()
            throw error
        }
    }

    /// Logs in with each other way to compute the response. Each gets a new enrolment, so that none meets a block.
    private func diagnose(_ refused: Attempt) -> Diagnosis {
        let suite = refused.account.offer.metadata.suite
        let suspects = suite.neighbours.map(Diagnosis.otherSuite) + OCRAMistake.allCases.map(Diagnosis.mistake)
        var tried: Set<String> = [refused.answer.response]
        var tries = 0
        for suspect in suspects {
            guard let would = try? response(to: refused, if: suspect), tried.insert(would).inserted else { continue }
            guard var attempt = try? begin(users.fresh()), let response = try? response(to: attempt, if: suspect) else {
                break
            }
            attempt.answer.response = response
            guard let exchange = try? phone.send(attempt.answer), !exchange.tellsOfBlock else { break }
            if exchange.isAccepted { return suspect }
            tries += 1
        }
        return .unexplained(tries: tries)
    }

    private func response(to attempt: Attempt, if suspect: Diagnosis) throws -> String? {
        var (suite, mistakes) = (attempt.account.offer.metadata.suite, [OCRAMistake]())
        if case .otherSuite(let text) = suspect { suite = try OCRASuite(text) }
        if case .mistake(let mistake) = suspect { mistakes = [mistake] }
        let input = try attempt.login.challenge.input(for: suite)
        return try Mismatch(suite: suite, input: input, key: attempt.account.secret).response(with: mistakes)
    }
}

extension OCRASuite {
    /// The suites of the known servers, and this one with another hash or length of response.
    fileprivate var neighbours: [String] {
        let inputs = description.split(byte: ":").last ?? ""
        let hashes = [Hash.sha1, .sha256, .sha512].map { "OCRA-1:HOTP-\($0.rawValue)-\(digits):\(inputs)" }
        let lengths = [6, 8].map { "OCRA-1:HOTP-\(hash.rawValue)-\($0):\(inputs)" }
        return ["QH10-S", "QH10-S064", "QH10", "QN10"].map { "OCRA-1:HOTP-SHA1-6:" + $0 } + hashes + lengths
    }
}
