"""Damaged and tampered files, and what a file gives away."""

import hashlib
import json
import os
import random
import shutil

import pytest
from harness import FIXTURES, decrypt, sql
from mock_server import MockServer, ocra

FLIPS = int(os.environ.get("TIQR_FLIPS", 300))
FORMAT_1 = FIXTURES / "format-1"
FIXTURE_SECRETS = json.loads((FORMAT_1 / "secrets.json").read_text())


@pytest.fixture
def stocked(client, mock):
    for user in ("ann", "bob"):
        client.ok("enroll", mock.enrollment(user))
    client.ok("auth", mock.link("ann"))
    return client


def flipped(content, bit):
    return content[: bit // 8] + bytes([content[bit // 8] ^ 1 << bit % 8]) + content[bit // 8 + 1 :]


@pytest.mark.timeout(3600)
def test_flipped_or_cut_keystore(stocked, mock):
    client, chance = stocked, random.Random(1)
    whole = client.keystore.read_bytes()
    truth = [each | {"lastUsedAt": None} for each in client.identities()]
    sealed = [row[0] for row in sql(client.keystore, "SELECT sealed FROM records")]
    # Most of the file is empty, so the flips go to the headers and to the bytes that are in use.
    used = [index for index, byte in enumerate(whole) if byte or index % 4096 < 16 or index < 116]
    versions = [flipped(whole, index * 8 + chance.randrange(8)) for index in chance.sample(used, min(FLIPS, len(used)))]
    versions += [whole[:length] for length in [0, 50, *range(100, len(whole), 2048), *range(4096, len(whole), 4096)]]
    outcomes = set()
    for content in versions:
        client.keystore.write_bytes(content)
        listing = client.run("list", "--json")
        assert listing.status in (0, 8) and client.keystore.read_bytes() == content, listing
        if listing.status == 0:
            found = [each | {"lastUsedAt": None} for each in listing.json["identities"]]
            assert all(each in truth for each in found) and len(found) + listing.json.get("damaged", 0) >= 2
        login = client.run("auth", mock.link("ann"), "--json")
        if login.status == 5:
            assert login.json["error"]["code"] == "ambiguous_identity", login
            login = client.run("auth", mock.link("ann"), "--identity", "ann")
        assert login.status in (0, 8), login
        assert all(record in client.keystore.read_bytes() for record in sealed if record in content)
        outcomes.add((listing.status, login.status))
    assert outcomes >= {(0, 0), (0, 8), (8, 8)}


def test_index_row_that_names_no_record_may_hide_a_rival(stocked, mock):
    ann = stocked.ok("show", "ann")["identity"]["id"]
    sql(stocked.keystore, "UPDATE terms SET record = 'gone' WHERE record = ?", ann)
    assert f"--identity {ann}" in stocked.fails(5, "ambiguous_identity", "auth", mock.link("ann"))["error"]["hint"]
    stocked.ok("auth", mock.link("ann"), "--identity", ann)


def test_record_that_a_damaged_neighbour_hides_is_saved_by_a_backup(stocked, mock):
    client, passphrase = stocked, ["--backup-passphrase-file", stocked.file("p", "a long secret")]
    first, hidden = sorted(client.identities(), key=lambda each: each["id"])
    row = first["id"].encode() + b"tiqr"
    client.keystore.write_bytes(client.keystore.read_bytes().replace(row, b"z" + row[1:]))
    login = ["auth", mock.link(hidden["user"]), "--identity", hidden["id"]]
    for command in (login, ["rename", hidden["id"], "new"], ["remove", hidden["id"], "--yes"]):
        assert "backup FILE saves it" in client.fails(8, "keystore_damaged", *command)["error"]["hint"]
    client.ok("backup", "backup", *passphrase)
    client.ok("restore", "backup", *passphrase, "--keystore", "new.db")
    client.ok(*login, "--keystore", "new.db")


def test_flipped_or_cut_backup(stocked):
    client, passphrase = stocked, ["--backup-passphrase-file", stocked.file("p", "a long secret")]
    client.ok("backup", "backup", *passphrase)
    whole, chance = (client.home / "backup").read_bytes(), random.Random(2)
    places = [*range(48), *chance.sample(range(48, len(whole)), min(FLIPS // 4, len(whole) - 48))]
    for content in [flipped(whole, index * 8 + chance.randrange(8)) for index in places] + [
        whole[:n] for n in (0, 9, 40, 70, -1)
    ]:
        assert client.run("restore", client.file("bad", content), *passphrase, "--keystore", "new.db").status == 8
    assert not (client.home / "new.db").exists()


def test_damaged_record_is_skipped_kept_and_restorable(stocked, mock):
    client, passphrase = stocked, ["--backup-passphrase-file", stocked.file("p", "a long secret")]
    client.ok("backup", "backup", *passphrase)
    sql(client.keystore, "UPDATE records SET sealed = x'00' WHERE id = ?", client.ok("show", "ann")["identity"]["id"])
    assert client.ok("list")["damaged"] == 1
    client.fails(8, "keystore_damaged", "auth", mock.link("ann"))
    client.ok("auth", mock.link("bob"))
    client.fails(8, "keystore_damaged", "doctor")
    client.fails(8, "keystore_damaged", "rekey")
    assert client.ok("backup", "partial", *passphrase)["damaged"] == 1
    assert client.ok("restore", "backup", *passphrase)["added"] == 1
    client.ok("auth", mock.link("ann"))
    assert sql(client.keystore, "SELECT count(*) FROM records WHERE sealed = x'00'") == [(1,)]


def test_swapped_records_do_not_open(stocked, mock):
    rows = sql(stocked.keystore, "SELECT id, sealed FROM records")
    for (record, _), (_, sealed) in zip(rows, reversed(rows), strict=True):
        sql(stocked.keystore, "UPDATE records SET sealed = ? WHERE id = ?", sealed, record)
    assert stocked.ok("list") == {"ok": True, "identities": [], "credentials": [], "damaged": 2}
    stocked.fails(8, "keystore_damaged", "auth", mock.link("ann"))


def test_a_misleading_index_cannot_change_who_logs_in(stocked, mock):
    sql(stocked.keystore, "UPDATE OR REPLACE terms SET record = ?", stocked.ok("show", "bob")["identity"]["id"])
    assert stocked.ok("auth", mock.link("ann"))["identity"]["user"] == "ann"
    stocked.fails(8, "keystore_damaged", "doctor")
    stocked.ok("rekey")
    stocked.ok("doctor")


@pytest.mark.parametrize("memory, passes", [(8, 3), (65536, 1), (2**40, 3), (65536, 2**31), (-1, -1)])
def test_lowered_or_absurd_costs(client, memory, passes):
    client.use_passphrase()
    [(keystore, key, slot, salt, private, public, boxed, stored)] = sql(
        client.keystore,
        "SELECT k.id, key_id, s.id, salt, private_key, public_key, boxed_key, checksum FROM keystore k, slots s",
    )

    def digest(*parts):
        return hashlib.sha256(b"".join(len(part).to_bytes(4) + part for part in parts)).digest()

    def checksum_for(*costs):
        context = "\0".join(map(str, ["tiqr-client", 1, keystore, "slot", slot, "passphrase", *costs])).encode()
        return digest(digest(context, salt, b"", b"", private).hex().encode(), key.encode(), public, boxed)

    assert checksum_for(65536, 3) == stored
    checksum = checksum_for(memory, passes)  # anyone can mend this one
    sql(client.keystore, "UPDATE slots SET memory_kib = ?, passes = ?, checksum = ?", memory, passes, checksum)
    client.fails(8, "keystore_damaged", "list", *client.passphrase)


def test_newer_and_foreign_files_are_refused_untouched(stocked, mock):
    sql(stocked.keystore, "PRAGMA user_version = 3")
    sql(stocked.home / "foreign.db", "CREATE TABLE notes (text)")
    for path, code in [(stocked.keystore, "keystore_too_new"), (stocked.home / "foreign.db", "keystore_damaged")]:
        before = path.read_bytes()
        stocked.fails(8, code, "enroll", mock.enrollment("cat"), "--keystore", path)
        assert path.read_bytes() == before
    newer = stocked.file("newer", flipped((FORMAT_1 / "backup").read_bytes(), 11 * 8 + 1))
    stocked.fails(8, "keystore_too_new", "restore", newer)


def test_files_give_nothing_away(client, mock):
    client.ok("enroll", mock.enrollment("ann-the-user"), "--name", "my-own-name")
    [(removed,)] = sql(client.keystore, "SELECT sealed FROM records")
    client.ok("enroll", mock.enrollment("bob-the-user"))
    client.ok("auth", mock.link("ann-the-user"))
    # A hard link keeps the journal of the next write readable after SQLite has deleted it.
    journal = client.file("journal", b"")
    os.link(journal, f"{client.keystore}-journal")
    client.ok("remove", "my-own-name", "--yes", "--forever")
    client.ok("backup", "backup", "--backup-passphrase-file", client.file("p", "a long secret"))
    words = [b"the-user", b"my-own-name", b"127.0.0.1", b"example", b"Example", b"OCRA", str(client.key).encode()]
    words += [form for secret in mock.secrets.values() for form in (secret, secret.hex().encode())]
    for path in (client.keystore, client.safety_copy, journal, client.home / "backup"):
        assert len(path.read_bytes()) > 500 and not [word for word in words if word in path.read_bytes()]
    assert removed[12:44] not in client.keystore.read_bytes() + client.safety_copy.read_bytes() and not client.strays


@pytest.mark.parametrize("way", ["passphrase", "key", "backup"])
def test_format_1_opens_whole(client, way):
    for file in FORMAT_1.iterdir():
        shutil.copy(file, client.home)
    credential = (
        ["--key-file", client.home / "key"] if way == "key" else ["--passphrase-file", client.home / "passphrase"]
    )
    records = decrypt(
        client.home / ("backup" if way == "backup" else "keystore.db"), *credential, "--pin-file", client.home / "pin"
    )
    assert {each["user"]: each["secret"] for each in records.values()} == FIXTURE_SECRETS
    if way == "backup":
        client.ok("restore", "backup", "--backup-passphrase-file", "passphrase")
    else:
        credential += ["--keystore", "keystore.db"]
        assert len(client.ok("history", *credential)["history"]) == 4
    options = credential if way != "backup" else []
    states = {each["user"]: (each["state"], each["hasPin"]) for each in client.identities(*options)}
    assert states == {"ann": ("active", False), "zoë": ("active", True), "dan smith": ("unconfirmed", False)}
    for user, secret in FIXTURE_SECRETS.items():
        link = MockServer.link(None, user)
        assert client.ok("auth", "--offline", link, "--pin-file", "pin", *options)["response"] == ocra(
            bytes.fromhex(secret)
        )


def test_damage_does_not_hand_a_login_to_another_server(client, mock, start):
    honest, other = client.ok("enroll", mock.enrollment())["identity"], start(MockServer())
    client.ok("enroll", other.enrollment())
    sql(client.keystore, "UPDATE records SET sealed = x'00' WHERE id = ?", honest["id"])
    client.fails(5, "ambiguous_identity", "auth", mock.link(), "--yes")
    assert len(other.posts) == 1


def test_format_1_keys_of_other_protocols_still_sign(client):
    client.ok("restore", FORMAT_1 / "backup-of-keys", "--backup-passphrase-file", FORMAT_1 / "passphrase")
    assert {key["kind"] for key in client.ok("list")["credentials"]} == {"uaf", "webauthn"}
    header = {"upv": {"major": 1, "minor": 0}, "op": "Auth"}
    login = {"header": header, "challenge": "A" * 12, "policy": {"accepted": [[{}]]}}
    for command, message in [("uaf process", [login]), ("webauthn get", login)]:
        assert client.run(*command.split(), "--origin", "https://example.org", input=json.dumps(message)).status == 0


@pytest.mark.parametrize("way", ["passphrase", "recovery-code", "key", "backup", "sync.backup"])
def test_format_2_opens_whole(client, way):
    for file in (FIXTURES / "format-2").iterdir():
        shutil.copy(file, client.home)
    secrets = json.loads((client.home / "secrets.json").read_text())
    is_backup = way.endswith("backup")
    credential = [
        "--key-file" if way == "key" else "--passphrase-file",
        client.home / ("passphrase" if is_backup else way),
    ]
    records = decrypt(
        client.home / (way if is_backup else "keystore.db"), *credential, "--pin-file", client.home / "pin"
    )
    assert {each["secret"] for each in records.values()} >= set(secrets.values())
    options = [] if is_backup else [*credential, "--keystore", "keystore.db"]
    if is_backup:
        client.ok("restore", way, "--backup-passphrase-file", "passphrase")
    identities = {each["user"]: (each["name"], each["hasPin"]) for each in client.identities(*options)}
    assert identities == {"ann": ("work", False), "zoë": ("Example IdP", True)}
    for user, secret in secrets.items():
        result = client.ok("auth", "--offline", MockServer.link(None, user), "--pin-file", "pin", *options)
        assert result["response"] == ocra(bytes.fromhex(secret))
