"""Two machines and a folder."""

import hashlib
import json
import os
import shutil

import pytest
from harness import FIXTURES, Client, preloadable
from steps import APPROVAL, back_up, changes, importable, logins, pin_file, sync_passphrase, users


@pytest.fixture
def folder(client, enrolled, tmp_path):
    client.ok("sync", tmp_path / "folder", *sync_passphrase(client))
    return tmp_path / "folder"


@pytest.fixture
def laptop(folder, tmp_path):
    laptop = Client(tmp_path / "laptop")
    assert changes(laptop.ok("sync", folder, *sync_passphrase(laptop))) == [("ann", "added")]
    return laptop


def test_after_enrolling_again_the_other_machine_logs_in_at_once(client, laptop, mock):
    for enrolling, other in [(client, laptop), (laptop, client)]:
        enrolling.ok("enroll", mock.enrollment(), "--replace")
        assert logins(other, mock, 1) == logins(enrolling, mock, 1) == [True]
    assert users(client) == users(laptop) == ["ann"]


def test_names_pins_and_removals_travel(client, laptop, mock):
    client.ok("rename", "ann", "work")
    client.ok("auth", mock.link(), "--change-pin", "--new-pin-file", pin_file(client)[1])
    assert changes(laptop.ok("sync")) == [("ann", "pin_changed"), ("ann", "renamed")]
    assert logins(laptop, mock, 1, *pin_file(laptop)) == [True]
    laptop.ok("remove", "work", "--yes")
    assert changes(client.ok("sync")) == [("ann", "removed")] and users(client) == users(laptop) == []
    client.ok("recover", "work")
    assert logins(laptop, mock, 1, *pin_file(laptop)) == [True]


def test_a_new_passphrase_on_one_machine_disturbs_neither(client, laptop, mock):
    for words in ("the first passphrase", "the second passphrase"):
        client.ok("passwd", "--new-passphrase-file", client.file("new", words))
    client.ok("enroll", mock.enrollment("bob"))
    laptop.ok("enroll", mock.enrollment("cat"))
    assert users(client) == users(laptop) == ["ann", "bob", "cat"]


def test_any_one_file_restores_everything(client, laptop, mock, folder, tmp_path):
    laptop.ok("enroll", mock.enrollment("bob"))
    client.ok("sync")
    files = list(folder.iterdir())
    assert len(files) == 2
    for file in files:
        fresh = Client(tmp_path / file.name)
        assert fresh.ok("restore", file, *sync_passphrase(fresh))["added"] == 2 and logins(fresh, mock, 1) == [True]


def test_joining_takes_the_folders_passphrase(folder, tmp_path):
    stranger = Client(tmp_path / "stranger")
    stranger.fails(4, "wrong_credential", "sync", folder, "--backup-passphrase-file", stranger.file("p", "other words"))
    assert len(os.listdir(folder)) == 1 and not stranger.keystore.exists()


def test_one_secret_that_was_imported_on_both_is_listed_once(client, mock, tmp_path):
    laptop = Client(tmp_path / "laptop")
    for machine in (client, laptop):
        machine.ok("import", "-", input=importable(mock))
        machine.ok("sync", tmp_path / "folder", *sync_passphrase(machine))
    assert len(client.identities()) == 1 and client.identities() == laptop.identities()


def test_a_copied_keystore_that_stops_syncing_does_not_stop_the_original(client, folder, tmp_path):
    copy = Client(tmp_path / "copy")
    shutil.copytree(client.keystore.parent, copy.keystore.parent)
    shutil.copy(client.key, copy.key)
    copy.ok("sync", "--off")
    assert copy.ok("status")["sync"] is None
    copy.fails(2, "usage", "sync")
    copy.ok("sync", folder, *sync_passphrase(copy))
    assert client.ok("sync")["folder"] == client.ok("status")["sync"]["folder"] == str(folder)


def test_a_keystore_from_an_old_snapshot_reads_its_own_file_before_replacing_it(client, mock, folder):
    snapshot = shutil.copytree(client.keystore.parent, client.home / "snapshot")
    client.ok("enroll", mock.enrollment("bob"))
    shutil.rmtree(client.keystore.parent)
    snapshot.rename(client.keystore.parent)
    away = folder.rename(folder.with_name("away"))
    mock.enroll_then(lambda request: away.rename(folder) and (200, "OK"))
    client.ok("enroll", mock.enrollment("cat"))
    assert users(client) == ["ann", "bob", "cat"]


def test_files_of_no_use_are_named_and_undo_nothing(client, mock, folder, tmp_path):
    [own] = folder.iterdir()
    old = own.read_bytes()
    client.ok("remove", "ann", "--yes")
    stranger = Client(tmp_path / "stranger")
    stranger.ok("enroll", mock.enrollment("eve"))
    later = old[:11] + b"\x09" + old[12:-32]
    contents = {
        "old": old,
        "cut": old[:-9],
        "foreign": back_up(stranger)[1].read_bytes(),
        "later": later + hashlib.sha256(later).digest(),
        "first": (FIXTURES / "format-1" / "backup").read_bytes(),
        "large": old,
    }
    for name, content in contents.items():
        (folder / f"{name}.backup").write_bytes(content)
    os.truncate(folder / "large.backup", 1 << 32)
    os.mkfifo(folder / "pipe.backup")
    result = client.ok("sync")
    assert {each["file"].removesuffix(".backup"): each["reason"] for each in result["passedOver"]} == {
        "cut": "damaged",
        "foreign": "other_passphrase",
        "later": "too_new",
        "first": "too_old",
        "large": "too_large",
        "pipe": "unreadable",
    }
    assert result["changes"] == [] and users(client) == [] and "cut.backup" in client.run("status").out


@pytest.mark.parametrize("trouble", ["missing", "hanging"])
def test_a_failing_folder_stops_nothing_is_told_of_and_catches_up(client, laptop, mock, folder, tmp_path, trouble):
    usual = dict(client.env)
    if trouble == "missing":
        away = folder.rename(tmp_path / "away")
    else:
        client.env |= {"LD_PRELOAD": preloadable("hanging_folder", tmp_path), "HANGS": str(folder)}
    result = client.run("enroll", mock.enrollment(), "--replace")
    assert result.status == 0 and "not in the sync folder" in result.err
    assert logins(client, mock, 1) == [True] and client.ok("status")["sync"]["failingSince"]
    assert "failing since" in client.run("status").out and folder.exists() == (trouble == "hanging")
    client.env = usual
    if trouble == "missing":
        away.rename(folder)
    assert logins(client, mock, 1) == logins(laptop, mock, 1) == [True]
    assert client.ok("status")["sync"]["failingSince"] is None


def test_a_read_only_folder_stops_no_login(unprivileged, mock):
    client = unprivileged
    client.ok("enroll", mock.enrollment())
    client.ok("sync", "folder", *sync_passphrase(client))
    (client.home / "folder").chmod(0o500)
    client.ok("rename", "ann", "work")
    assert logins(client, mock, 1) == [True] and "permission denied" in client.ok("status")["sync"]["error"]
    client.fails(8, "keystore_unwritable", "sync")


def test_a_batch_writes_the_file_once(client, laptop, mock, folder):
    def versions():
        return {file.name: file.read_bytes() for file in folder.iterdir()}

    client.ok("sync")
    before = versions()
    with client.start("enroll", "--batch", bufsize=0) as batch:
        for user in ("bob", "cat", "dan"):
            batch.stdin.write(mock.enrollment(user).encode() + b"\n")
            assert json.loads(batch.stdout.readline())["ok"] and versions() == before
        batch.communicate()
    assert users(laptop) == ["ann", "bob", "cat", "dan"]


def test_an_open_app_shows_the_state_and_takes_the_new_secret(laptop, mock, app):
    tmux = app().expect("synced")
    laptop.ok("enroll", mock.enrollment(), "--replace")
    tmux.paste(mock.link()).expect(APPROVAL).keys("y").expect("Logged in")
