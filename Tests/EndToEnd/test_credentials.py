"""The unlock cache, slots, backups and the PIN."""

import os
import shutil
import signal
import subprocess

import pytest
from harness import Client, Sandbox, decrypt, is_running, sql, wait_for
from steps import counts


@pytest.fixture(params=["client", "unprivileged"])
def cached(request, mock):
    client = request.getfixturevalue(request.param)
    client.use_passphrase()
    client.ok("enroll", mock.enrollment(), *client.passphrase)
    yield client
    client.run("lock")


def test_remembered_key_is_shared_between_commands_and_expires(cached, mock):
    cached.fails(4, "locked", "list")
    until = cached.ok("unlock", "--for", "6s", *cached.passphrase)["cachedUntil"]
    status = cached.ok("status")
    assert status["locked"] is False and status["cachedUntil"] == until
    cached.fails(2, "input_required", "auth", mock.link())
    cached.ok("auth", mock.link(), "--yes")
    wait_for(lambda: not is_running(status["agent"]["pid"]))
    cached.fails(4, "locked", "list")


def test_what_a_remembered_key_may_not_do(cached):
    cached.ok("unlock", *cached.passphrase)
    cached.fails(4, "wrong_credential", "list", "--passphrase-file", cached.file("wrong", "not the right one"))
    for command in ["unlock", "passwd", "rekey", "key-file add k", "key-file remove x", "backup b"]:
        cached.fails(4, "locked", *command.split())
    assert cached.ok("lock")["wasCached"] is True
    cached.fails(4, "locked", "list")
    cached.ok("unlock", *cached.passphrase)
    assert "only what it held then" in cached.run("passwd", *cached.passphrase, "--new-passphrase-file", "wrong").err
    cached.fails(4, "locked", "list")


@pytest.mark.parametrize("duration", ["0s", "15", "m", "-1m", "99999999999999999999h", "721h"])
def test_bad_duration(client, duration):
    client.fails(2, "usage", "unlock", "--for", duration)


def test_slots(client, mock):
    client.ok("enroll", mock.enrollment())
    [first] = client.ok("key-file", "list")["slots"]
    client.fails(2, "usage", "key-file", "remove", first["id"])
    second = client.ok("key-file", "add", "second")["slot"]
    assert client.ok("key-file", "add", "second")["slot"]["id"] == second["id"]
    client.fails(2, "usage", "key-file", "add", client.keystore)
    client.fails(2, "usage", "key-file", "remove", first["id"])
    client.ok("key-file", "remove", first["id"], "--key-file", "second")
    client.fails(4, "wrong_credential", "list")
    for word in ("one", "two"):
        client.ok("passwd", "--key-file", "second", "--new-passphrase-file", client.file(word, f"passphrase {word}"))
    client.fails(4, "wrong_credential", "list", "--passphrase-file", "one")
    client.ok("auth", mock.link(), "--passphrase-file", "two")


def test_rekey_keeps_the_records_and_only_the_given_slots(client, mock):
    client.ok("enroll", mock.enrollment())
    client.ok("auth", mock.link())
    client.ok("key-file", "add", "second")
    client.ok("passwd", "--new-passphrase-file", client.file("p", "several words"))
    before = client.identities(), client.ok("history"), decrypt(client.keystore, "--key-file", client.key)
    old = sql(
        client.keystore,
        "SELECT sealed FROM records UNION SELECT private_key FROM slots UNION SELECT boxed_key FROM slots",
    )
    assert len(client.ok("rekey", "--passphrase-file", "p")["removedSlots"]) == 1
    assert (client.identities(), client.ok("history"), decrypt(client.keystore, "--key-file", client.key)) == before
    assert not [blob for (blob,) in old if blob in client.keystore.read_bytes()]
    client.fails(4, "wrong_credential", "list", "--key-file", "second")
    client.ok("auth", mock.link(), "--passphrase-file", "p")


def test_new_laptop_in_two_commands(client, mock):
    client.ok("enroll", mock.enrollment())
    assert [each["user"] for each in client.ok("status")["notBackedUp"]] == ["ann"]
    terminal = (
        client.terminal("backup", "copy")
        .expect("New backup passphrase", "several wörds")
        .expect("Repeat", "several wörds")
    )
    assert terminal.finish() == 0 and client.ok("status")["notBackedUp"] == []
    client.fails(2, "file_exists", "backup", "copy")
    laptop, copy = Client(client.home / "laptop"), client.home / "copy"
    laptop.fails(4, "wrong_credential", "restore", copy, "--backup-passphrase-file", laptop.file("p", "several words"))
    assert not laptop.keystore.exists()
    assert laptop.terminal("restore", copy).expect("backup passphrase", "several wörds").expect("1 added").finish() == 0
    assert laptop.identities() == client.identities() and laptop.ok("status")["notBackedUp"] == []
    laptop.ok("auth", mock.link())


def test_restore_only_adds(client, mock):
    passphrase = ["--backup-passphrase-file", client.file("p", "several words")]
    for user in ("ann", "bob", "cat"):
        client.ok("enroll", mock.enrollment(user))
    client.ok("backup", "copy", *passphrase)
    old_secret = mock.secrets["cat"]
    client.ok("rename", "ann", "renamed")
    client.ok("remove", "bob", "--yes")
    client.ok("enroll", mock.enrollment("cat"), "--replace")
    assert counts(client.ok("restore", "copy", *passphrase)) == {"ok": True, "added": 1, "unchanged": 1, "conflicts": 1}
    for user in ("ann", "bob", "cat"):
        client.ok("auth", mock.link(user))
    assert counts(client.ok("restore", "copy", *passphrase, "--replace")) == {
        "ok": True,
        "added": 1,
        "unchanged": 2,
        "conflicts": 0,
    }
    mock.secrets["cat"] = old_secret
    client.ok("auth", mock.link("cat"))
    assert len(client.identities()) == 3 and client.ok("show", "renamed")


def test_restore_keeps_an_unconfirmed_secret_with_the_one_it_replaces(client, mock):
    passphrase = ["--backup-passphrase-file", client.file("p", "several words")]
    client.ok("enroll", mock.enrollment())
    mock.enroll_then((500, ""))
    client.run("enroll", mock.enrollment(), "--replace")
    client.ok("backup", "copy", *passphrase)
    assert client.ok("restore", "copy", *passphrase, "--keystore", "new.db")["added"] == 2
    client.ok("auth", mock.link())
    assert client.ok("restore", "copy", *passphrase, "--replace")["added"] == 0
    client.ok("auth", mock.link())


@pytest.fixture
def pins(client):
    return {pin: ["--pin-file", client.file(pin, pin + "\n")] for pin in ("1234", "1235", "9999")}


def test_pin_changes_only_with_an_accepted_login(client, start, pins):
    server = start(Sandbox("--dialect", "stepup"))
    assert server.enrol(client, "ann", "--pin", *pins["1234"])["hasPin"]
    client.fails(2, "input_required", "auth", server.login()["link"])
    change = ["--change-pin", "--new-pin-file", "9999"]
    for extra, left in [([], 4), (change, 3)]:
        error = client.fails(6, "invalid_response", "auth", server.login()["link"], *pins["1235"], *extra)["error"]
        assert error["attemptsLeft"] == left and f"{left} attempts left" in error["message"]
    client.file("words", "several words")
    client.ok("backup", "old", "--backup-passphrase-file", "words")
    [(masked,)] = sql(client.keystore, "SELECT sealed FROM records")
    assert server.approves(client, "ann", *pins["1234"], *change)
    assert masked[12:44] not in client.keystore.read_bytes() and client.ok("status")["notBackedUp"]
    assert client.ok("restore", "old", "--backup-passphrase-file", "words", "--replace")["unchanged"] == 1
    assert not server.approves(client, "ann", *pins["1234"])
    assert server.approves(client, "ann", *pins["9999"])


def test_pin_on_a_terminal_is_not_retried(client, mock):
    assert (
        client.terminal("enroll", mock.enrollment(), "--pin")
        .expect("New PIN", "1234")
        .expect("Repeat", "1234")
        .finish()
        == 0
    )
    assert client.terminal("auth", mock.link()).expect("PIN", "1235").finish() == 6
    assert client.terminal("auth", mock.link()).expect("PIN", "").finish() == 9
    assert len(mock.posts) == 2
    assert client.terminal("auth", mock.link()).expect("PIN", "1234").finish() == 0


def test_nothing_local_tells_a_right_pin(client, mock, pins):
    client.ok("enroll", mock.enrollment(), "--pin", *pins["1234"])
    client.ok("auth", mock.link(), *pins["1234"])
    [record] = decrypt(client.keystore, "--key-file", client.key).values()
    # The masked secret is all that depends on the PIN: 32 bytes, with no room for a check.
    assert len(bytes.fromhex(record["maskedSecret"])) == 32 and record["pin"].keys() == {
        "salt",
        "memoryKiB",
        "passes",
        "trimmed",
    }
    stored = str(record) + str(client.ok("history"))
    assert not [
        text
        for text in (mock.secrets["ann"].hex(), mock.posts[1].form["response"], "a0000054c8")
        if f"'{text}'" in stored
    ]
    results = [client.run("auth", "--offline", mock.link(), *pin) for pin in pins.values()]
    assert (
        len({(each.status, len(each.out), each.err) for each in results}) == 1
        and len({each.out for each in results}) == 3
    )
    assert {event["outcome"] for event in client.ok("history")["history"]} == {"ok"}


def test_no_core_dump_or_tracing_while_a_key_is_in_memory(unprivileged, mock):
    client = unprivileged
    client.ok("enroll", mock.enrollment())
    mock.routes["/login"] = mock.hang
    with client.start("auth", mock.link(), wrapper=["prlimit", "--core=unlimited"]) as process:
        wait_for(lambda: len(mock.posts) == 2)
        peek = subprocess.run([shutil.which("ls"), f"/proc/{process.pid}/fd"], **client.process_options)
        process.send_signal(signal.SIGQUIT)
        _, status = os.waitpid(process.pid, 0)
    assert peek.returncode != 0 and os.WIFSIGNALED(status) and not os.WCOREDUMP(status)


def test_doctor(client, mock):
    client.ok("enroll", mock.enrollment())
    client.keystore.chmod(0o644)
    checks = {check["name"]: check["status"] for check in client.ok("doctor")["checks"]}
    assert [checks[name] for name in ("Records", "Permissions", "Backup", "Pictures")] == [
        "ok",
        "warning",
        "warning",
        "ok",
    ]


def test_pins_and_link_share_stdin(client, mock, pins):
    client.ok("enroll", mock.enrollment(), "--pin", *pins["1234"])
    files = ["--pin-file", "/dev/stdin", "--new-pin-file", "/dev/stdin"]
    client.ok("auth", "-", "--change-pin", *files, input=f"1234\n9999\n{mock.link()}")
    client.ok("auth", mock.link(), *pins["9999"])
