"""What happens to someone who has not read the manual: weak passphrases, full disks, locks and twins."""

import resource
import signal
import threading

import pytest
from buses import Logind
from harness import wait_for
from mock_server import MockServer, make_certificate
from steps import back_up, users

SHORT = "123456789"
TWINS = ["3f2a9c1e-0000-4000-8000-000000000001", "b7d04c55-0000-4000-8000-000000000002"]


@pytest.mark.parametrize("short", [SHORT, "e\u0301" * 9])
@pytest.mark.parametrize("command", ["init", "enroll", "command"])
def test_short_passphrase_creates_nothing(client, mock, command, short):
    file = client.file("short", short)
    arguments = {
        "init": ["init", "--passphrase-file", file, "--key-file", client.key],
        "enroll": ["enroll", mock.enrollment(), "--passphrase-file", file],
        "command": ["init", "--passphrase-command", "cat short"],
    }
    del client.env["TIQR_KEY_FILE"]
    assert "10 characters" in client.fails(2, "usage", *arguments[command])["error"]["message"]
    assert not client.keystore.parent.exists() and not client.key.exists() and not mock.requests


def test_short_passphrase_changes_nothing(client, enrolled):
    short, restore = client.file("short", SHORT), back_up(client)
    client.fails(2, "usage", "passwd", "--new-passphrase-file", short)
    client.fails(2, "usage", "backup", "copy", "--backup-passphrase-file", short)
    client.fails(2, "usage", *restore, "--start-over", "--yes", "--passphrase-file", short)
    assert not client.ok("status")["hasPassphrase"] and not (client.home / "copy").exists()
    assert users(client) == ["ann"]


def test_prompts_ask_again_for_a_longer_passphrase(client, app):
    del client.env["TIQR_KEY_FILE"]
    terminal = client.terminal("init", "--keystore", "other.db").expect("New passphrase", SHORT)
    terminal.expect("10 characters").expect("New passphrase", SHORT + "0").expect("Repeat", SHORT + "0")
    assert terminal.finish() == 0
    tmux = app(ready="New passphrase").type(SHORT).expect("10 characters", "New passphrase")
    tmux.type(SHORT + "0").expect("Repeat").type(SHORT + "0").expect("The keystore is made")


def test_full_disk_spends_no_link(client, mock):
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    client.ok("init")
    client.fails(8, "keystore_unwritable", "enroll", mock.enrollment(), preexec_fn=fill_disk)
    assert not mock.requests


@pytest.mark.parametrize("reply, shown, outcome", [("OK", "Enrolled ann", "ok"), ("ERROR", "refused", "refused")])
def test_screen_lock_lets_an_enrolment_finish(client, mock, app, start, reply, shown, outcome):
    logind, may_answer = start(Logind(client)), threading.Event()
    mock.enroll_then(lambda request: may_answer.wait(60) and (200, reply))
    tmux = app().paste(mock.enrollment()).expect("Contact this").keys("y").expect("Enrol?").keys("y")
    wait_for(lambda: mock.posts and logind.delays_sleep())
    logind.lock()
    tmux.expect("Locked")
    may_answer.set()
    assert wait_for(lambda: client.ok("history")["history"])[0]["outcome"] == outcome
    tmux.expect("Locked", absent="ann").keys("Enter").expect(shown)


def test_untrusted_certificate_leaves_the_offline_response(client, start, app):
    certificate = client.home / "server.pem"
    server = start(MockServer(make_certificate(certificate, "127.0.0.1")))
    client.ok("enroll", server.enrollment(), "--ca-file", certificate)
    assert "--offline" in client.fails(7, "tls", "auth", server.link())["error"]["hint"]
    app().paste(server.link()).expect("Approve this login?").keys("y").expect("Offline response")


@pytest.fixture
def first_twin(client, mock):
    mock.identity["displayName"] = "Anneke van der Meulen"
    client.ok("enroll", mock.enrollment(TWINS[0]))


def test_twins_are_told_apart(client, mock, first_twin, app):
    client.ok("enroll", mock.enrollment(TWINS[1]))
    marks = ["older, 3f2a9c1e", "newer, b7d04c55"]
    terminal = client.terminal("list")
    assert terminal.finish() == 0 and all(mark in terminal.plain for mark in marks)
    tmux = app().expect(*marks, "User id")
    tmux.paste(mock.link(user="")).expect("Log in as which?", *(f"{mark}-0..: Anneke" for mark in marks))


@pytest.mark.parametrize("answer, left", [("y", TWINS[1:]), ("", TWINS)])
def test_person_is_offered_to_remove_the_older_twin(client, mock, first_twin, answer, left):
    terminal = client.terminal("enroll", mock.enrollment(TWINS[1]), "--ask").expect("[y/n]", "y")
    terminal.expect("Enrolled Anneke").expect(TWINS[0]).expect("Remove the older identity of this name?").expect(
        "[y/N]", answer
    )
    assert terminal.finish() == 0 and users(client) == left


def test_app_offers_to_remove_the_older_twin(client, mock, first_twin, app):
    tmux = app().paste(mock.enrollment(TWINS[1])).expect("Contact this").keys("y").expect("Enrol?").keys("y")
    tmux.expect("Remove the older identity", "(older)").keys("y").expect("Identities (1)", "Enrolled Anneke")
    assert users(client) == TWINS[1:]


def test_script_is_not_held_up_by_a_twin(client, mock, first_twin):
    terminal = client.terminal("enroll", mock.enrollment(TWINS[1]))
    assert terminal.finish() == 0 and "tiqr-client remove" in " ".join(terminal.plain.split())


def test_narrow_list_gives_the_room_to_names(client, mock, first_twin):
    identity = client.ok("rename", TWINS[0], "University of Somewhere")["identity"]
    terminal = client.terminal("list")
    assert terminal.finish() == 0 and identity["id"] not in terminal.plain
    assert all(text in terminal.plain for text in (identity["name"], identity["userName"], mock.url))
    assert identity["id"] in client.run("list").out
