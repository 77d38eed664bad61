// What the mutants of mutants.txt work with. The sandbox runs one handler at a time.

import Cryptography
import Encodings
import POSIX

let mutant: String = Environment.value("MUTANT") ?? ""
nonisolated(unsafe) var counter: Int = 0
nonisolated(unsafe) var postKeys: [String] = []
nonisolated(unsafe) var enrollments: [(key: String, session: TiqrServer.Session)] = []
nonisolated(unsafe) var logins: [TiqrServer.Session] = []

func counted(step: Int = 1) -> Int {
    counter &+= step
    return counter
}

func microseconds() -> Int { Timestamp.now.microseconds }

func hex(_ number: Int, _ length: Int) -> String {
    String(String(UInt(bitPattern: number), radix: 16).leftPadded(to: length, with: "0").suffix(length))
}

func hashed(_ text: String, _ length: Int) -> String {
    String(Hex.encode((try? HashFunction.sha256.hash(text.bytes)) ?? []).prefix(length))
}
