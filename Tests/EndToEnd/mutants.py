"""Builds a sandbox that can make each mistake of Tests/Fixtures/mutants.txt: the one that MUTANT names."""

import re
import shutil
import subprocess
from collections import namedtuple

from harness import BIN, FIXTURES, ROOT

SOURCE = ROOT / "Sources" / "Practice" / "Sandbox"
MUTATED = ["Tiqr/Enrolling.swift", "Tiqr/LoggingIn.swift"]
# What the mutants need to remember. Each statement is put before the one that is named.
BOOKKEEPING = {
    "lastEnrollment = session": "enrollments.append((key, session))",
    "var service: JSONObject": "postKeys.append(postKey)",
    "return (key, session)\n    }\n\n    func logIn": "logins.append(session)",
}
Mutant = namedtuple("Mutant", "name check code")


def read_places():
    places = {}
    for line in (FIXTURES / "mutants.txt").read_text().splitlines():
        if line[:2] in ("@ ", "= ", "+ "):
            places[line] = mutants = []
        elif line and not line.startswith("#"):
            mutants.append(Mutant(*line.split(" | ", 2)))
    return places


PLACES = read_places()
EXPECTED = {mutant.name: mutant.check for mutants in PLACES.values() for mutant in mutants}


def spans(source):
    """Where in this file each place is, if it is in this file."""
    for place in PLACES:
        text = place[2:] if "«" in place else f"«{place[2:]}»"
        pattern = r"\s+".join(map(re.escape, text.split())).replace("«", "(").replace("»", ")")
        matches = list(re.finditer(pattern, source))
        assert len(matches) <= 1, f"ambiguous: {place}"
        yield from ((*match.span(1), place) for match in matches)


def with_switches(source):
    edits = []
    for start, end, place in spans(source):
        cases = [(f'mutant == "{mutant.name}"', mutant.code) for mutant in PLACES[place]]
        if place[0] == "@":
            opening, closing = (
                "{ " + "".join(f"if {test} {{ return {code} }}; " for test, code in cases) + "return ",
                " }()",
            )
            opening, closing = "(" + opening, closing + ")"
        else:
            opening = " else ".join(f"if {test} {{ {code} }}" for test, code in cases)
            opening, closing = (opening + " else { ", " }") if place[0] == "=" else (opening + "; ", "")
        edits += [(start, 1, -end, opening), (end, 0, -start, closing)]
    for line, statement in BOOKKEEPING.items():
        edits += [(match.start(), 0, 0, statement + "; ") for match in re.finditer(re.escape(line), source)]
    for position, _, _, text in sorted(edits, reverse=True):
        source = source[:position] + text + source[position:]
    return source


def build(folder):
    """It is linked with the objects that the sandbox itself was built from."""
    built = BIN if (BIN / "Modules").exists() else (ROOT / ".build" / "release").resolve()
    shutil.copytree(SOURCE, folder / "source")
    for name in MUTATED:
        (folder / "source" / name).write_text(with_switches((SOURCE / name).read_text()))
    (folder / "main.swift").write_text("SandboxProgram.main()\n")
    objects = [
        line.strip("'") for line in (built / "tiqr-sandbox.product/Objects.LinkFileList").read_text().splitlines()
    ]
    package = re.search(r'"-package-name","(.*?)"', (built.parents[1] / f"{built.name}.yaml").read_text())[1]
    command = [
        "swiftc",
        "-suppress-warnings",
        "-wmo",
        "-module-name",
        "Mutants",
        "-package-name",
        package,
        "-I",
        built / "Modules",
    ]
    command += [word for path in (ROOT / "Sources/Platform/C").iterdir() for word in ("-I", path)]
    command += [*folder.rglob("*.swift"), FIXTURES / "mutants.swift", "-use-ld=lld", "-o", folder / "tiqr-sandbox"]
    command += [path for path in objects if not re.search(r"/(Sandbox|tiqr_sandbox)\.build/", path)]
    command += ["-static-stdlib"] * (built.name == "release")
    subprocess.run(command, check=True)
    return folder / "tiqr-sandbox"
