"""Mutation testing of `check`: each small mistake in the sandbox's server has to be noticed, or is known to escape."""

import os
import re

import mutants
import pytest
from checking import browser, having, pages
from harness import ROOT, Sandbox


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return mutants.build(tmp_path_factory.mktemp("mutants"))


@pytest.mark.parametrize("name, check", [("none", "escapes"), *mutants.EXPECTED.items()])
def test_mutant(client, start, program, name, check):
    settings = ["--dialect", "stepup", "--attempts", 3, *["--challenge-seconds", 2] * (check == "expiry")]
    server = start(Sandbox(*settings, program=program, env=os.environ | {"MUTANT": name}))
    options = ["--strict", "--rounds", 2, *["--only", check, "--wait", 2.2] * (check == "expiry")]
    result = client.run("check", "--json", *pages(server), *browser(server), *options)
    found = having(result.json, "fail", "warn")
    assert (result.status == 0) == (check == "escapes"), found
    assert check in found or (check in ("escapes", "run") and not found), found


def test_every_decision_and_change_of_state_has_a_mutant():
    """Except where it only makes a named flaw, a dialect's habit, or a reply."""
    sources = [(mutants.SOURCE / name).read_text() for name in mutants.MUTATED]
    assert {place for source in sources for *_, place in mutants.spans(source)} == set(mutants.PLACES)
    untouched = []
    for source in sources:
        spans = list(mutants.spans(source))
        for line in re.finditer(
            r"^ +(guard |if |(session|token)\.\w+ = |\w+\.insert\(|tokens\[).*", source, re.MULTILINE
        ):
            if not any(start < line.end() and end > line.start() for start, end, _ in spans):
                untouched.append(line[0].strip())
    assert [
        line for line in untouched if not re.search("dialect|flaws|usesUniversalLinks|displayName|suspendedUntil", line)
    ] == []


def test_the_docs_give_the_score():
    caught = sum(check != "escapes" for check in mutants.EXPECTED.values())
    assert f"{caught} of {len(mutants.EXPECTED)}" in (ROOT / "docs" / "testing-servers.md").read_text()
