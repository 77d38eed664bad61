"""Restoring or importing a secret for an account that has another."""

import re

import pytest
from harness import KEY, Client, decrypt
from steps import back_up, counts, importable, logins, records, stored_secrets


@pytest.fixture
def restore_older(client, mock, enrolled):
    """The command that restores a secret which the account has since replaced."""
    restore = back_up(client, "older")
    client.ok("enroll", mock.enrollment(), "--replace")
    client.ok("auth", mock.link())
    return restore


@pytest.fixture
def restore_newer(client, mock, enrolled):
    """The command that restores a secret which another machine has since enrolled."""
    laptop = Client(client.home / "laptop")
    laptop.ok("enroll", mock.enrollment())
    return back_up(laptop)


@pytest.mark.parametrize("backup, advised", [("restore_older", False), ("restore_newer", True)])
def test_conflict_gives_both_dates_and_advises_only_the_later_secret(client, request, backup, advised):
    result = client.run(*request.getfixturevalue(backup))
    assert result.status == 0 and len(re.findall(r"\d{4}-\d\d-\d\d", result.err)) == 2
    assert ("--replace" in result.err) == advised


def test_app_does_not_advise_an_older_secret(restore_older, app):
    tmux = app().keys("R").expect("Backup file").type("older").expect("Backup passphrase").type("several words")
    tmux.expect("The one here is newer").keys("n").expect("1 conflict")


def test_older_backup_does_not_delete_the_working_secret(client, mock, enrolled, restore_older):
    [working] = client.identities()
    assert counts(client.ok(*restore_older, "--replace")) == {"ok": True, "added": 1, "unchanged": 0, "conflicts": 0}
    assert [each["id"] for each in client.identities()] == [enrolled["id"]]
    assert [each["id"] for each in records(client) if each.get("displaced")] == [working["id"]]
    assert "displace" in [event["action"] for event in client.ok("history")["history"]]
    assert f"--identity {working['id']}" in client.fails(6, "invalid_response", "auth", mock.link())["error"]["hint"]
    assert logins(client, mock, 2) == [True, True]
    assert [each["id"] for each in client.identities()] == [working["id"]]


def test_displaced_secret_can_be_chosen(client, mock, restore_older):
    [working] = client.identities()
    client.ok(*restore_older, "--replace")
    client.ok("auth", mock.link(), "--identity", working["id"])
    client.ok("auth", mock.link())


def test_login_with_the_restored_secret_retires_the_displaced_one(client, mock, restore_newer):
    client.ok(*restore_newer, "--replace")
    assert len(stored_secrets(client)) == 2
    client.ok("auth", mock.link())
    assert stored_secrets(client) == {mock.secrets["ann"]}


def test_import_keeps_what_it_displaces(client, mock, enrolled):
    assert client.ok("import", "-", "--replace", input=importable(mock))["added"] == 1
    assert len(client.identities()) == 1 and logins(client, mock, 3) == [False, True, True]


def test_backup_carries_a_displaced_secret_uncounted(client, mock, restore_older):
    client.ok(*restore_older, "--replace")
    passphrase = client.file("p", "several words")
    assert "1 identity" in client.run("backup", "both", "--backup-passphrase-file", passphrase).out
    assert len(decrypt(client.home / "both", "--passphrase-file", passphrase)) == 2
    laptop, restore = Client(client.home / "laptop"), ["restore", client.home / "both"]
    for added, unchanged in [(1, 0), (0, 1)]:
        restored = laptop.ok(*restore, "--backup-passphrase-file", passphrase)
        assert counts(restored) == {"ok": True, "added": added, "unchanged": unchanged, "conflicts": 0}
    assert len(laptop.identities()) == 1 and logins(laptop, mock, 3) == [False, True, True]


def test_rekey_keeps_the_line(client, mock, restore_older):
    client.ok(*restore_older, "--replace")
    assert logins(client, mock, 1) == [False]
    client.ok("rekey")
    assert logins(client, mock, 1) == [True]


@pytest.mark.parametrize("backup, options", [("restore_older", []), ("restore_newer", ["--ask"])])
def test_replacing_is_a_question_on_a_terminal(client, request, backup, options):
    command = [*request.getfixturevalue(backup), "--replace", *options]
    before = records(client)
    assert client.terminal(*command).expect("[y/N]", "n").finish() == 9
    assert records(client) == before
    assert client.terminal(*command).expect("[y/N]", "y").expect("1 added").finish() == 0


@pytest.mark.parametrize(
    "backup, options", [("restore_older", ["--yes"]), ("restore_older", ["--json"]), ("restore_newer", [])]
)
def test_script_on_a_terminal_is_not_asked(client, request, backup, options):
    terminal = client.terminal(*request.getfixturevalue(backup), "--replace", *options)
    assert terminal.finish() == 0 and "[y/N]" not in terminal.text


def test_plain_restore_stores_the_live_secret_ahead_of_dead_ones(client, mock, enrolled):
    laptop = Client(client.home / "laptop")
    laptop.ok(*back_up(client, "first"))
    client.ok("enroll", mock.enrollment(), "--replace")
    client.ok("auth", mock.link())
    client.ok("enroll", mock.enrollment(), "--replace")
    assert [each["change"] for each in laptop.ok(*back_up(client, "second"))["changes"]] == ["spare"]
    assert logins(laptop, mock, 3) == [False, True, True]
    assert stored_secrets(laptop) == {mock.secrets["ann"]}


def test_secret_from_a_backup_goes_ahead_of_one_that_was_refused(client, mock, restore_newer):
    assert logins(client, mock, 1) == [False]
    client.ok(*restore_newer)
    assert logins(client, mock, 1) == [True]


def test_refused_secret_is_not_advised_again(client, mock, restore_older):
    client.ok(*restore_older)
    mock.secrets["ann"] = KEY
    hints = [client.fails(6, "invalid_response", "auth", mock.link())["error"]["hint"] for _ in range(3)]
    assert ["--identity" in hint for hint in hints] == [True, False, False]


def test_imported_secret_is_not_newer_than_an_enrolment(client, mock, enrolled):
    laptop = Client(client.home / "laptop")
    laptop.ok("import", "-", input=importable(mock))
    assert laptop.identities()[0]["enrolledAt"] is None
    assert client.ok(*back_up(laptop), "--newer")["conflicting"][0]["used"] == "keystore"
    assert logins(client, mock, 1) == [True]


def test_restore_names_each_change(client, mock, enrolled):
    client.ok("enroll", mock.enrollment("bob"))
    laptop = Client(client.home / "laptop")
    laptop.ok(*back_up(client, "first"))
    laptop.ok("enroll", mock.enrollment(), "--replace", "--name", "bank")
    laptop.ok("enroll", mock.enrollment("eve"))
    client.ok("remove", "bob", "--yes")
    lines = client.run(*back_up(laptop), "--newer").out.splitlines()
    for words in ("(ann): uses the file's secret", "(ann): takes its name", "(bob): added again", "(eve): added"):
        assert sum(words in line for line in lines) == 1


def test_revived_secret_takes_the_name_given_since(client, mock, enrolled):
    restore = back_up(client)
    client.ok("enroll", mock.enrollment(), "--replace")
    client.ok("rename", "ann", "bank")
    client.ok(*restore, "--replace")
    assert [(each["id"], each["name"]) for each in client.identities()] == [(enrolled["id"], "bank")]
