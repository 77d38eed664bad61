"""Enrolment and login, judged by the server."""

import pytest
from harness import PrivacyIDEA, Sandbox, wait_for

USERS = ["alice", "bob", "carol@example.org", "zoë", "dan smith"]
DIALECTS = ["php", "stepup", "ssp", "eduid", "privacyidea"]


@pytest.mark.timeout(900)  # the first run installs the server
def test_privacyidea_logs_in_all_users_from_its_pictures(client, privacyidea):
    picture = client.home / "shot.png"
    for user in USERS:
        privacyidea.enrollment(user, "--png", picture)
        assert client.ok("enroll", picture)["identity"]["user"] == f"{user}_test"
    for user in USERS:
        _, transaction = privacyidea.login(user, "--png", picture)
        assert not privacyidea.approved(transaction)
        client.ok("auth", picture)
        assert privacyidea.approved(transaction)
    client.fails(6, "invalid_challenge", "auth", picture)


def test_privacyidea_with_another_suite(client, tmp_path):
    server = PrivacyIDEA(tmp_path / "server", "--suite", "OCRA-1:HOTP-SHA256-8:QA10")
    try:
        link = server.enrollment("bob")
        client.ok("enroll", link)
        client.fails(6, "refused", "enroll", link, "--replace")
        link, transaction = server.login("bob")
        client.ok("auth", link)
        assert server.approved(transaction)
    finally:
        server.command("stop")


@pytest.mark.parametrize("tls", [False, True])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_sandbox_logs_in_all_users_from_its_pictures(client, start, dialect, tls):
    certificate = client.home / "sandbox.pem" if tls else None
    server = start(Sandbox("--dialect", dialect, certificate=certificate))
    trust = ["--ca-file", certificate] if tls else []
    for user in USERS:
        offer = server.enrollment(user)
        client.ok("enroll", "-", *trust, input=server.fetch(offer["qr"]))
        assert server.state(offer) == "enrolled"
    for user in USERS:
        offer = server.login(user)
        assert server.state(offer) == "pending"
        client.ok("auth", client.file("shot.png", server.fetch(offer["qr"])), *trust)
        assert server.state(offer) == "approved"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_links_work_once(client, start, dialect):
    server = start(Sandbox("--dialect", dialect))
    link = server.enrollment()["link"]
    identity = client.ok("enroll", link)["identity"]
    client.fails(6, "invalid_metadata", "enroll", link, "--replace")
    assert client.identities() == [identity]
    link = server.login()["link"]
    client.ok("auth", link)
    client.fails(6, "refused" if dialect == "eduid" else "invalid_challenge", "auth", link)


def test_links_expire(client, start):
    server = start(Sandbox("--link-seconds", 4, "--challenge-seconds", 1, "--universal-links"))
    server.enrol(client)
    enrollment, login = server.enrollment("bob"), server.login()
    wait_for(lambda: server.state(enrollment) == server.state(login) == "expired")
    client.fails(6, "invalid_metadata", "enroll", enrollment["link"])
    client.fails(6, "invalid_challenge", "auth", login["link"])
    assert server.state(enrollment) == server.state(login) == "expired"


@pytest.mark.parametrize(
    "suite", ["OCRA-1:HOTP-SHA1-6:QN10", "OCRA-1:HOTP-SHA512-10:QN64-S512", "OCRA-1:HOTP-SHA256-0:QA08-S128"]
)
def test_other_suites(client, start, suite):
    server = start(Sandbox("--suite", suite))
    assert server.enrol(client)["ocraSuite"] == suite
    assert server.approves(client)


def test_link_without_user_needs_a_choice_among_several(client, sandbox):
    sandbox.enrol(client, "ann")
    assert sandbox.approves(client, None)
    sandbox.enrol(client, "bob", "--name", "second")
    client.fails(5, "ambiguous_identity", "auth", sandbox.login(None)["link"], "--yes")
    assert client.ok("auth", sandbox.login(None)["link"], "--identity", "second")["identity"]["user"] == "bob"
    client.fails(5, "unknown_identity", "auth", sandbox.login("ann")["link"], "--identity", "bob")


def test_offline_response_is_accepted_by_the_page(client, sandbox):
    sandbox.enrol(client)
    offer = sandbox.login()
    response = client.run("auth", "--offline", offer["link"]).out
    assert len(response) == 7 and sandbox.state(offer) == "pending"
    assert client.ok("auth", "--offline", offer["link"])["response"] == response.strip()
    assert sandbox.call("/api/offline", id=offer["id"], response="x")["state"] == "pending"
    assert sandbox.call("/api/offline", id=offer["id"], response=response.strip())["state"] == "approved"
