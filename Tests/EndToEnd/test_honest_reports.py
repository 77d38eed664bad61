"""History, messages and hints say only what is known to be so."""

import json
import signal

import pytest
from harness import Sandbox, wait_for
from mock_server import CHALLENGE
from steps import UMFA_OPTIONS, fido_command, uaf_request


def history(client):
    """Oldest first."""
    return [(event["action"], event["outcome"]) for event in reversed(client.ok("history")["history"])]


def words(result):
    return result["error"]["message"] + "\n" + result["error"]["hint"]


@pytest.fixture(params=["uaf", "umfa"])
def fido(request, client, mock):
    """Runs an enrolment or a login that the server accepts, refuses or drops, and gives its outcome."""

    def run(action, verdict):
        accepts = verdict == "accept"
        mock.routes["/get"] = (200, uaf_request("Reg" if action == "enroll" else "Auth"))
        mock.routes["/respond"] = verdict and (200, {"statusCode": 1200 if accepts else 1498})
        for path in ("/attestation", "/assertion"):
            mock.routes[f"{path}/options"] = (200, UMFA_OPTIONS)
            mock.routes[f"{path}/result"] = verdict and (200, {"status": "ok" if accepts else "failed"})
        result = client.run("--json", *fido_command(request.param, action, mock)).json
        assert result["ok"] == accepts, result
        return "ok" if result["ok"] else result["error"]["code"]

    return run


@pytest.mark.parametrize("verdict", ["refuse", None], ids=["refused", "dropped"])
def test_history_of_a_failed_fido_enrolment(client, fido, verdict):
    code = fido("enroll", verdict)
    assert history(client) == [("enroll", code)]


@pytest.mark.parametrize("verdict", ["refuse", None], ids=["refused", "dropped"])
def test_history_of_a_failed_fido_login(client, fido, verdict):
    fido("enroll", "accept")
    code = fido("login", verdict)
    assert history(client) == [("enroll", "ok"), ("login", code)]
    assert [key["lastUsedAt"] for key in client.ok("list")["credentials"]] == [None]
    fido("login", "accept")
    assert history(client)[2:] == [("login", "ok")]


@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
def test_stopped_batch_leaves_its_history(client, mock, enrolled, number, jobs):
    client.ok("enroll", mock.enrollment("bob"))
    mock.routes["/login"] = lambda request: (mock.hang if request.form["userId"] == "bob" else mock.login)(request)
    links = client.file("links", f"{mock.link('ann')}\n" * 5 + f"{mock.link('bob')}\n" * 100)
    default_signals = ["env", "--default-signal"]
    with (
        links.open() as stdin,
        client.start("auth", "--batch", "--jobs", jobs, stdin=stdin, wrapper=default_signals) as process,
    ):
        assert all(json.loads(process.stdout.readline())["ok"] for _ in range(5))
        wait_for(lambda: mock.posts[-1].form["userId"] == "bob")
        process.send_signal(number)
        assert process.wait(20) == -number
    assert history(client).count(("login", "ok")) == 5


def test_batch_that_waits_for_input_can_be_stopped(client, mock, enrolled):
    with client.start("auth", "--batch", bufsize=0) as process:
        process.stdin.write(mock.link().encode() + b"\n")
        process.stdout.readline()
        process.terminate()
        assert process.wait(20) == -signal.SIGTERM
    assert history(client)[-1] == ("login", "ok")


def test_app_does_not_claim_to_remove_what_is_gone(client, mock, enrolled, app):
    tmux = app().keys("d").expect("Remove it?")
    client.ok("remove", "ann", "--yes")
    assert "Removed" not in tmux.keys("y").expect("No identities yet").screen
    assert history(client).count(("remove", "ok")) == 1


def test_command_does_not_claim_to_remove_what_is_gone(client, mock, enrolled):
    terminal = client.terminal("remove", "ann").expect("[y/N]")
    client.ok("remove", "ann", "--yes")
    terminal.send("y\r")
    assert terminal.finish() == 5 and "Removed" not in terminal.text


@pytest.mark.parametrize(
    "suite, challenge, options, cause",
    [
        ("QH10-S", CHALLENGE, [], ""),
        ("QH10-S", CHALLENGE, ["--omit-field", "sessionKey"], "sessionKey"),
        ("QH10-S", CHALLENGE[:6], [], "challenge"),
        ("QH10-S512", CHALLENGE, [], "S512"),
        ("QA10-S", CHALLENGE, [], "QA"),
    ],
)
def test_wrong_response_names_a_known_cause_and_never_advises_replacing(client, mock, suite, challenge, options, cause):
    mock.service = {"ocraSuite": f"OCRA-1:HOTP-SHA1-6:{suite}"}
    client.ok("enroll", mock.enrollment())
    mock.routes["/login"] = (200, "INVALID_RESPONSE")
    link = mock.link().replace(CHALLENGE, challenge)
    hint = client.fails(6, "invalid_response", "auth", link, *options)["error"]["hint"]
    assert cause in hint and "--replace" not in hint


@pytest.mark.parametrize("status", [404, 407])
def test_metadata_error_is_not_called_a_used_link(client, mock, status):
    mock.routes["/metadata"] = (status, "")
    said = words(client.fails(6, "invalid_metadata", "enroll", mock.enrollment()))
    assert str(status) in said and "used" not in said and "expired" not in said
    assert ("proxy" in said) == (status == 407)


def test_link_that_is_known_to_be_used_is_called_so(client, sandbox):
    link = sandbox.enrollment()["link"]
    client.ok("enroll", link)
    assert "used" in words(client.fails(6, "invalid_metadata", "enroll", link))


def test_invalid_secret_is_about_the_secret(client, start):
    link = start(Sandbox("--dialect", "stepup")).enrollment()["link"]
    hint = client.fails(6, "refused", "enroll", link, "--secret-file", client.file("short", "abcd"))["error"]["hint"]
    assert "secret" in hint and "bytes" in hint and "--notification" not in hint
