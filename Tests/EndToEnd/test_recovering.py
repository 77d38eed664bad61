"""No slip loses a secret: a deleted, cut or overwritten keystore, or a mistaken removal."""

import shutil

import pytest
from harness import Client, sql
from steps import changes, logins, stored_secrets, users


@pytest.fixture
def older(client, mock, enrolled):
    """The keystore as it was before bob was enrolled."""
    content = client.keystore.read_bytes()
    client.ok("enroll", mock.enrollment("bob"))
    return content


@pytest.fixture(params=["deleted", "cut", "emptied", "overwritten"])
def slipped(request, client, older):
    left = {"cut": client.keystore.read_bytes()[:6000], "emptied": b"", "overwritten": older}.get(request.param)
    client.keystore.unlink() if left is None else client.keystore.write_bytes(left)
    return left


def test_recover_brings_everything_back(client, mock, older, slipped):
    assert "recover" in client.run("auth", mock.link("bob")).err and len(mock.posts) == 2
    assert "recover" in "".join(vars(client.run("doctor"))[stream] for stream in ("out", "err"))
    recovered = client.ok("recover")
    assert ("bob", "added") in changes(recovered) and users(client) == ["ann", "bob"]
    if slipped not in (None, older):
        assert open(recovered["damagedFile"], "rb").read() == slipped
    client.ok("auth", mock.link("bob"))
    assert client.ok("recover")["changes"] == [] and client.run("list").err == ""


def test_a_person_is_offered_the_way_back_before_an_attempt_is_spent(client, mock, slipped):
    terminal = client.terminal("auth", mock.link("bob")).expect("Recover it from its safety copy?")
    assert len(mock.posts) == 2
    terminal.expect("[y/N]", "y").expect("Logged in")
    assert terminal.finish() == 0 and users(client) == ["ann", "bob"]


def test_the_app_offers_it_too(slipped, app):
    app(ready="Recover it from its safety copy?").keys("y").expect("Identities (2)")


def test_a_script_that_deletes_its_keystore_starts_afresh_and_the_copy_is_set_aside(client, mock, older):
    client.keystore.unlink()
    result = client.run("enroll", mock.enrollment("cat"))
    assert result.status == 0 and "recover" in result.err and users(client) == ["cat"]
    assert len(client.ok("status")["otherCopies"]) == 1
    assert changes(client.ok("recover")) == [("ann", "added"), ("bob", "added")] and not client.strays


def test_the_secret_of_a_later_enrolment_comes_back_first_in_line(client, mock, older):
    client.ok("enroll", mock.enrollment(), "--replace")
    client.keystore.write_bytes(older)
    client.ok("recover")
    assert logins(client, mock, 1) == [True]


def test_a_damaged_record_is_mended(client, mock, older):
    sql(client.keystore, "UPDATE records SET sealed = x'00' WHERE id = ?", client.ok("show", "ann")["identity"]["id"])
    client.ok("recover")
    assert logins(client, mock, 1) == [True] and client.ok("doctor")


@pytest.mark.parametrize("name", ["keystore.sync-conflict-20260101-120000-ABCDEFG.db", "keystore (conflicted copy).db"])
def test_a_conflict_copy_is_merged_and_what_was_removed_stays_removed(client, mock, older, name):
    laptop = Client(client.home / "laptop")
    shutil.copytree(client.keystore.parent, laptop.keystore.parent)
    shutil.copy(client.key, laptop.key)
    laptop.ok("enroll", mock.enrollment("cat"))
    client.ok("remove", "bob", "--yes")
    shutil.copy(laptop.keystore, client.keystore.with_name(name))
    assert changes(client.ok("recover")) == [("cat", "added")] and users(client) == ["ann", "cat"]


def test_there_is_nothing_to_recover_on_a_first_run(client):
    assert client.run("recover").status == 5 and not client.keystore.exists()


def test_a_removal_is_undone(client, mock, enrolled):
    client.ok("remove", "ann", "--yes")
    error = client.fails(5, "unknown_identity", "auth", mock.link())["error"]
    assert "was removed" in error["message"] and f"recover {enrolled['id']}" in error["hint"]
    assert users(client) == [] and users(client, "--removed") == ["ann"] and client.ok("recover")["changes"] == []
    client.fails(5, "unknown_identity", "recover", "bob")
    assert client.ok("recover", "ann")["identity"]["id"] == enrolled["id"]
    assert logins(client, mock, 1) == [True] and users(client, "--removed") == []


def test_undoing_a_removal_does_not_outrank_a_later_enrolment(client, mock, enrolled):
    client.ok("remove", "ann", "--yes")
    client.ok("enroll", mock.enrollment())
    client.ok("recover", enrolled["id"])
    assert logins(client, mock, 1) == [True] and stored_secrets(client) == {mock.secrets["ann"]}


@pytest.mark.parametrize("days, is_kept", [(29, True), (31, False)])
def test_a_removed_secret_is_erased_after_30_days(client, enrolled, days, is_kept):
    client.ok("remove", "ann", "--yes")
    sql(client.keystore, "UPDATE removals SET since = since - ?", days * 86400)
    assert bool(client.identities("--removed")) == is_kept
    assert bool(sql(client.safety_copy, "SELECT id FROM records WHERE kind = 'tiqr'")) == is_kept


def test_the_app_undoes_a_removal(client, enrolled, app):
    tmux = app().keys("d").expect("undo this for 30 days").keys("y").expect("U undoes it")
    tmux.keys("U").expect("Bring back which?").keys("Enter").expect("is back", "Identities (1)")
    assert users(client) == ["ann"]
