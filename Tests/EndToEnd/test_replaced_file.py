"""Sync tools and people replace the keystore while a program has it open."""

import contextlib
import itertools
import json
import shutil
import sqlite3
import time

import pytest
from harness import Client, preloadable
from steps import APPROVAL, UMFA_OPTIONS, fido_command, logins, stored_secrets, uaf_request, users


def copy_in_place(source, keystore):
    shutil.copyfile(source, keystore)


def rename(source, keystore):
    shutil.copy(source, keystore.with_name("incoming")).replace(keystore)


def retarget_link(source, keystore):
    link = keystore.with_name("incoming")
    link.symlink_to(shutil.copy(source, keystore.with_name("second.db")))
    link.replace(keystore)


@pytest.fixture(params=[copy_in_place, rename, retarget_link])
def put(request, client, enrolled):
    """Puts a file at the keystore's path."""
    if request.param is retarget_link:
        client.keystore.symlink_to(client.keystore.rename(client.keystore.with_name("first.db")))
    return lambda source: request.param(source, client.keystore)


@pytest.fixture
def laptop(client, enrolled):
    """Another machine, with a copy of the keystore and its key."""
    laptop = Client(client.home / "laptop")
    laptop.keystore.parent.mkdir()
    shutil.copy(client.keystore, laptop.keystore)
    shutil.copy(client.key, laptop.key)
    return laptop


class Batch:
    """A batch that stays open between its lines."""

    def __init__(self, client, *arguments):
        self.process = client.start(*arguments, "--batch", bufsize=0)

    def take(self, link):
        """Gives "ok" or the error's code."""
        self.process.stdin.write(link.encode() + b"\n")
        result = json.loads(self.process.stdout.readline())
        return "ok" if result["ok"] else result["error"]["code"]

    def stop(self):
        if self.process.returncode is None:
            self.process.communicate(timeout=60)


def test_next_write_keeps_what_the_new_file_brought(client, mock, laptop, put, start):
    # One enrolment on each side leaves SQLite's change counters equal.
    batch = start(Batch(client, "enroll"))
    assert batch.take(mock.enrollment("bob")) == "ok"
    laptop.ok("enroll", mock.enrollment("cat"))
    put(laptop.keystore)
    assert batch.take(mock.enrollment("dan")) == "ok"
    batch.stop()
    assert users(client) == ["ann", "cat", "dan"] and client.ok("doctor")
    for user in users(client):
        client.ok("auth", mock.link(user))


def test_copy_that_is_half_done_is_never_written_to(client, mock, enrolled, laptop, start):
    batch = start(Batch(client, "enroll"))
    assert batch.take(mock.enrollment("bob")) == "ok"
    laptop.ok("enroll", mock.enrollment("cat"))
    whole, posts = laptop.keystore.read_bytes(), len(mock.posts)
    for length in range(0, len(whole), 2048):
        client.keystore.write_bytes(whole[:length])
        assert batch.take(mock.enrollment("dan")) != "ok", length
        assert client.run("enroll", mock.enrollment("dan")).status != 0, length
        assert client.keystore.read_bytes() == whole[:length] and len(mock.posts) == posts, length
    client.keystore.write_bytes(whole)
    assert batch.take(mock.enrollment("dan")) == "ok" and users(client) == ["ann", "cat", "dan"]


def test_batch_logs_in_with_what_the_new_file_holds(client, mock, laptop, put, start):
    client.ok("enroll", mock.enrollment("bob"))
    batch = start(Batch(client, "auth"))
    assert [batch.take(mock.link(user)) for user in ("ann", "bob")] == ["ok", "ok"]
    laptop.ok("enroll", mock.enrollment("ann"), "--replace")
    laptop.ok("enroll", mock.enrollment("cat"))
    put(laptop.keystore)
    assert [batch.take(mock.link(user)) for user in ("ann", "bob", "cat")] == ["ok", "unknown_identity", "ok"]


def test_batch_forgets_an_identity_that_it_has_just_used(client, mock, enrolled):
    with client.start("auth", "--batch", bufsize=0) as batch:

        def line():
            time.sleep(0.05)  # only a file that has rested is trusted not to change
            batch.stdin.write(mock.link().encode() + b"\n")
            return json.loads(batch.stdout.readline()).get("error", {}).get("code")

        assert [line(), line()] == [None, None]
        client.ok("enroll", mock.enrollment(), "--replace")
        assert [line(), line()] == [None, None]
        client.ok("remove", "ann", "--yes")
        assert line() == "unknown_identity"


def test_app_logs_in_with_what_the_new_file_holds(client, mock, laptop, put, app):
    tmux = app()
    laptop.ok("enroll", mock.enrollment("cat"))
    put(laptop.keystore)
    tmux.paste(mock.link("cat")).expect(APPROVAL).keys("y").expect("Logged in as cat")
    assert users(client) == ["ann", "cat"]


def test_identity_that_goes_during_the_question_does_not_log_in(client, mock, laptop, put):
    terminal = client.terminal("auth", mock.link(), "--ask").expect("[y/N]")
    laptop.ok("remove", "ann", "--yes")
    put(laptop.keystore)
    terminal.send("y\r")
    assert terminal.finish() == 5 and len(mock.posts) == 1


def test_batch_stops_at_a_file_that_its_key_does_not_open(client, mock, put, start):
    stranger = Client(client.home / "stranger")
    stranger.ok("init")
    batch = start(Batch(client, "auth"))
    assert batch.take(mock.link()) == "ok"
    put(stranger.keystore)
    assert batch.take(mock.link()) != "ok"
    batch.stop()
    assert len(mock.posts) == 2 and client.keystore.read_bytes() == stranger.keystore.read_bytes()


def test_live_journal_of_another_process_is_left_alone(client, mock, laptop, start):
    batch = start(Batch(client, "auth", "--offline"))
    assert batch.take(mock.link()) == "ok"
    rename(laptop.keystore, client.keystore)
    with contextlib.closing(sqlite3.connect(client.keystore, isolation_level=None, timeout=20)) as writer:
        # Without syncs, the journal is complete from the first change on, as it is in the middle of a commit.
        writer.executescript("PRAGMA synchronous = OFF; BEGIN IMMEDIATE; DELETE FROM history")
        assert batch.take(mock.link()) == "ok"
        assert client.keystore.with_name("keystore.db-journal").exists()


@pytest.mark.parametrize("replace", [copy_in_place, rename])
def test_journal_of_a_crash_is_not_played_into_an_older_copy(client, mock, laptop, tmp_path, replace):
    client.ok("enroll", mock.enrollment("bob"))
    newer = shutil.copy(client.keystore, tmp_path)
    fault = {"LD_PRELOAD": preloadable("faults", tmp_path), "FAULT": "kill", "FAULT_MARK": str(tmp_path / "mark")}
    journal, journals = client.keystore.with_name("keystore.db-journal"), 0
    for step in itertools.count(1):
        journal.unlink(missing_ok=True)
        copy_in_place(newer, client.keystore)
        if client.run("rename", "bob", "work", env=fault | {"FAULT_AT": str(step)}).status == 0:
            break
        journals += journal.exists()
        replace(laptop.keystore, client.keystore)
        assert users(client) == ["ann"] and client.ok("doctor"), step
        assert client.keystore.read_bytes() == laptop.keystore.read_bytes(), step
    assert journals


@pytest.mark.parametrize("reply, status", [((200, "OK"), 0), ((502, "Bad gateway"), 6), (None, 7)])
def test_secret_on_its_way_follows_the_path(client, mock, laptop, put, reply, status):
    laptop.ok("enroll", mock.enrollment("cat"))
    mock.enroll_then(lambda request: put(laptop.keystore) or reply)
    assert client.run("enroll", mock.enrollment(), "--replace").status == status
    assert logins(client, mock, 1) == [True] and users(client) == ["ann", "cat"]


def test_secret_follows_a_file_that_was_replaced_before_it_was_stored(client, mock, laptop, put):
    mock.routes["/metadata"] = lambda request: put(laptop.keystore) or mock.metadata(request)
    client.ok("enroll", mock.enrollment("bob"))
    client.ok("auth", mock.link("bob"))


def test_secret_on_its_way_follows_into_a_rekeyed_file(client, mock, laptop, put):
    laptop.ok("rekey")
    mock.enroll_then(lambda request: put(laptop.keystore) or (200, "OK"))
    client.run("enroll", mock.enrollment("bob"))
    client.ok("auth", mock.link("bob"))


def test_secret_on_its_way_from_the_app_follows_the_path(client, mock, laptop, app):
    mock.enroll_then(lambda request: rename(laptop.keystore, client.keystore) or (200, "OK"))
    app().paste(mock.enrollment("bob")).expect("Contact this").keys("y").expect("Enrol?").keys("y").expect(
        "finish in the browser"
    )
    client.ok("auth", mock.link("bob"))


@pytest.mark.parametrize(
    "successor, reply", [("another keystore", (200, "OK")), ("another keystore", None), ("no keystore", (200, "OK"))]
)
def test_secret_with_nowhere_to_go_is_rescued(client, mock, enrolled, successor, reply):
    stranger = Client(client.home / "stranger")
    stranger.ok("init")
    file = stranger.keystore if successor == "another keystore" else stranger.file("text", "text " * 1000)
    mock.enroll_then(lambda request: rename(file, client.keystore) or reply)
    result = client.run("enroll", mock.enrollment("bob"))
    [rescued] = client.keystore.parent.glob("keystore.db.rescued-*")
    assert result.status != 0 and rescued.name in result.err and rescued.stat().st_mode & 0o777 == 0o600
    assert mock.secrets["bob"] in stored_secrets(client, rescued)
    client.ok("auth", mock.link("bob"), "--keystore", rescued)
    assert client.keystore.read_bytes() == file.read_bytes()


def test_secret_is_rescued_from_a_deleted_keystore_under_the_same_passphrase(client, mock):
    client.use_passphrase()
    mock.enroll_then(lambda request: client.keystore.unlink() or (200, "OK"))
    assert client.run("enroll", mock.enrollment(), *client.passphrase).status != 0
    [rescued] = client.keystore.parent.glob("keystore.db.rescued-*")
    client.ok("auth", mock.link(), "--keystore", rescued, *client.passphrase)


@pytest.mark.parametrize("protocol", ["uaf", "umfa"])
@pytest.mark.parametrize("state", ["active", "unconfirmed"])
def test_key_on_its_way_follows_the_path(client, mock, laptop, protocol, state):
    def accept(body):
        return lambda request: rename(laptop.keystore, client.keystore) or ((200, body) if state == "active" else None)

    mock.routes["/get"] = (200, uaf_request("Reg"))
    mock.routes["/respond"] = accept({"statusCode": 1200})
    mock.routes["/attestation/options"] = (200, UMFA_OPTIONS)
    mock.routes["/attestation/result"] = accept({"status": "ok"})
    status = client.run(*fido_command(protocol, "enroll", mock)).status
    assert status == (0 if state == "active" else 7)
    assert [key["state"] for key in client.ok("list")["credentials"]] == [state]
