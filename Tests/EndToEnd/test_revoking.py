"""What was revoked opens nothing that came later, and nothing that the program keeps."""

import runpy
import shutil
import sqlite3

import pytest
from harness import FIXTURES, ROOT, decrypt, sql
from steps import logins, pin_file, sync_passphrase, users

DECRYPT = runpy.run_path(str(ROOT / "scripts" / "decrypt.py"))
CHANGE = ["passwd", "--new-passphrase-file", "new"]


@pytest.fixture
def owner(client, mock):
    """Has a passphrase, a key file and a recovery code."""
    client.use_passphrase()
    client.file("new", "the new passphrase")
    client.ok("enroll", mock.enrollment(), *client.passphrase)
    client.key_slot = client.ok("key-file", "add", client.key, *client.passphrase)["slot"]["id"]
    client.file("code", client.ok("slot", "add", "recovery", *client.passphrase)["recoveryCode"])
    return client


def master_key(path, credential, kind):
    return DECRYPT["master_key"](sqlite3.connect(path), credential, kind)


def opened_by(master, path):
    [(keystore,)] = sql(path, "SELECT id FROM keystore")
    key = DECRYPT["hkdf"](master, keystore.encode(), "tiqr-client seal")
    rows = sql(path, "SELECT id, kind, sealed FROM records")
    return [
        row for *row, sealed in rows if DECRYPT["unseal"](key, sealed, DECRYPT["context"](keystore, "record", *row))
    ]


@pytest.mark.parametrize("revoked", ["passphrase", "key-file"])
def test_an_old_copy_opens_nothing_later_and_the_other_ways_go_on(owner, mock, revoked):
    credential = b"correct horse" if revoked == "passphrase" else owner.key.read_bytes()
    old_master = master_key(owner.keystore, credential, revoked)
    assert opened_by(old_master, owner.keystore)
    owner.ok(*(CHANGE if revoked == "passphrase" else ["slot", "remove", owner.key_slot]), *owner.passphrase)
    owner.ok("enroll", mock.enrollment("bob"), "--passphrase-file", "code")
    old_way, staying = owner.passphrase, ["--key-file", owner.key]
    if revoked == "key-file":
        old_way, staying = staying, old_way
    for file in owner.keystore.parent.iterdir():
        assert not opened_by(old_master, file)
        owner.fails(4, "wrong_credential", "list", "--keystore", file, *old_way)
        assert users(owner, "--keystore", file, *staying) == ["ann", "bob"]


def test_a_copy_that_was_set_aside_loses_the_old_passphrase_and_no_secret(owner, mock):
    older = owner.keystore.read_bytes()
    owner.ok("enroll", mock.enrollment("bob"), *owner.passphrase)
    owner.keystore.write_bytes(older)
    owner.ok(*CHANGE, *owner.passphrase)
    [aside] = owner.strays
    owner.fails(4, "wrong_credential", "list", "--keystore", aside, *owner.passphrase)
    owner.ok("recover", "--passphrase-file", "new")
    assert users(owner, "--passphrase-file", "new") == ["ann", "bob"]


@pytest.mark.parametrize("is_written_to", [False, True])
def test_recovering_from_an_old_copy_brings_back_no_removed_slot(owner, mock, is_written_to):
    older = owner.keystore.read_bytes()
    owner.ok("slot", "remove", owner.key_slot, *owner.passphrase)
    owner.ok("enroll", mock.enrollment("bob"), *owner.passphrase)
    owner.keystore.write_bytes(older)
    if is_written_to:
        owner.ok("enroll", mock.enrollment("cat"), *owner.passphrase)
    owner.ok("recover", *owner.passphrase)
    assert users(owner, *owner.passphrase) == ["ann", "bob", "cat"][: 2 + is_written_to]
    owner.fails(4, "wrong_credential", "list", "--key-file", owner.key)


def test_what_cannot_be_revoked_is_named(owner):
    conflict = shutil.copy(owner.keystore, owner.keystore.with_name("keystore.sync-conflict-1.db"))
    owner.ok("sync", "folder", *sync_passphrase(owner), *owner.passphrase)
    warnings = owner.run(*CHANGE, *owner.passphrase).err
    assert conflict.name in warnings and "sync folder keeps its passphrase" in warnings


@pytest.mark.parametrize("step", ["pin", "forever"])
def test_no_copy_of_ours_keeps_the_bare_secret(client, mock, enrolled, step):
    client.ok("sync", "folder", *sync_passphrase(client))
    if step == "pin":
        client.ok("auth", mock.link(), "--change-pin", "--new-pin-file", pin_file(client)[1])
        assert logins(client, mock, 1, *pin_file(client)) == [True]
    else:
        client.ok("remove", "ann", "--yes", "--forever")
    copies = [decrypt(file, "--key-file", client.key) for file in client.keystore.parent.iterdir()]
    copies += [decrypt(file, "--passphrase-file", sync_passphrase(client)[1]) for file in client.home.glob("folder/*")]
    assert len(copies) == 3 and mock.secrets["ann"].hex() not in str(copies)


def test_a_slot_of_format_1_is_named_until_its_first_use_closes_the_way(client):
    old = FIXTURES / "format-1"
    client.keystore.parent.mkdir()
    shutil.copy(old / "keystore.db", client.keystore)
    client.env["TIQR_KEY_FILE"] = str(old / "key")
    spare = client.ok("slot", "add", "recovery")["slot"]["id"]
    assert "until these have been used once" in client.run("slot", "remove", spare).err
    assert len(decrypt(client.keystore, "--passphrase-file", old / "passphrase")) == 3
    assert len(client.identities("--passphrase-file", old / "passphrase")) == 3
    assert sql(client.keystore, "SELECT DISTINCT wrapped_key FROM slots") == [(b"",)]
    assert not opened_by(
        master_key(shutil.copy(old / "keystore.db", client.home), (old / "key").read_bytes(), "key-file"),
        client.keystore,
    )
