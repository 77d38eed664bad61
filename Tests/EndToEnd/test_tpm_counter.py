"""The count of wrong TPM PINs, against swtpm, with tpm2-tools as a second opinion."""

import re
import shutil
import subprocess
import tempfile

import pytest
from devices import TPM
from harness import FIXTURES, sql
from test_slots import add, add_recovery, cause, person, pin, slots

__all__ = ["person"]

OLD = FIXTURES / "format-1-slots"


@pytest.fixture
def tpm(person, start):
    return start(TPM(person))


def miss(client, digits="0000"):
    return client.fails(4, "wrong_credential", "list", *pin(client, digits))["error"].get("attemptsLeft")


def counters_made(tpm):
    """How many NV_DefineSpace commands it got."""
    return len(re.findall(rb"\x80\x02\0\0\0.\0\0\x01\x2a", tpm.traffic(), re.DOTALL))


def with_old_slot(client, start):
    """Its PIN is 4711, and counts towards the TPM's lockout."""
    del client.env["TIQR_KEY_FILE"]
    client.keystore.parent.mkdir()
    shutil.copy(OLD / "keystore.db", client.keystore)
    return start(TPM(client, state=OLD / "swtpm-state"))


def test_ten_wrong_pins_block_it_despite_a_lockout_reset_and_a_power_cut(person, tpm, start):
    add(person, "tpm", *pin(person))
    assert [miss(person), miss(person)] == [9, 8]
    person.ok("list", *pin(person))
    assert [miss(person) for _ in range(4)] == [9, 8, 7, 6]
    [index] = tpm.indices()
    tpm.tool("nvread", "-C", "o", "-s", 8, "-o", "count", index)
    assert (tpm.folder / "count").read_bytes().hex() == "000000040000000a" and tpm.lockout_count() == 0
    tpm.tool("dictionarylockout", "--clear-lockout")
    tpm.process.kill()
    tpm = start(TPM(person, state=tpm.folder / "tpm2-00.permall"))
    assert [miss(person) for _ in range(5)] == [5, 4, 3, 2, 1]
    for digits in ("0000", "4711"):
        error = person.fails(4, "locked", "list", *pin(person, digits))["error"]
        assert "blocked after 10" in error["message"] and "add the TPM again" in error["hint"]
    assert person.terminal("list").expect("blocked").expect("passphrase: ", "correct horse").finish() == 0
    add(person, "tpm", *pin(person))
    assert len(person.ok("slot", "list", *pin(person))["slots"]) == 2
    assert len(tpm.indices()) == 1 and tpm.indices() != [index] and tpm.loaded_handles() == []


def test_counter_that_is_deleted_or_defined_again_opens_nothing(person, tpm):
    add(person, "tpm", *pin(person))
    [index] = tpm.indices()
    public = tpm.tool("nvreadpublic", index)
    attributes = int(re.search(r"attributes:\n.*\n *value: (\w+)", public)[1], 16)
    assert attributes == 0x22060088
    (tpm.folder / "policy").write_bytes(bytes.fromhex(re.search(r"authorization policy: (\w+)", public)[1]))
    tpm.tool("nvundefine", index)
    assert "has been deleted" in cause(person, "locked", *pin(person))
    tpm.tool("nvdefine", index, "-s", 8, "-a", hex(attributes & ~0x20000000), "-L", "policy", "-p", "mine")
    (tpm.folder / "count").write_bytes(bytes.fromhex("00000000000000ff"))
    tpm.tool("startauthsession", "--policy-session", "-S", "session")
    tpm.tool("policycommandcode", "-S", "session", "TPM2_CC_NV_Write")
    tpm.tool("policynvwritten", "-S", "session", "c")
    for authorization in (["-C", index, "-P", "session:session"], ["-C", index, "-P", "mine"], ["-C", "o"]):
        with pytest.raises(subprocess.CalledProcessError):
            tpm.tool("nvwrite", index, "-i", "count", *authorization)
    assert "has been deleted" in cause(person, "locked", *pin(person))
    # The index is no longer the slot's, so it stays when the slot is replaced.
    add(person, "tpm", *pin(person))
    assert len(person.ok("slot", "list", *pin(person))["slots"]) == 2
    assert len(tpm.indices()) == 2 and index in tpm.indices()


def test_owner_password_that_is_set_later_hides_the_count_but_keeps_the_limit(person, tpm):
    tpm.persist_parent()
    add(person, "tpm", *pin(person))
    tpm.set_password("owner")
    person.ok("list", *pin(person))
    assert [miss(person) for _ in range(10)] == [None] * 10
    assert "blocked" in cause(person, "locked", *pin(person))


def test_counter_is_freed_with_its_slot(person, tpm):
    for _ in range(2):
        add(person, "tpm", *pin(person))
        assert len(tpm.indices()) == 1
    person.ok("slot", "remove", slots(person, *person.passphrase)["tpm"], *person.passphrase)
    assert tpm.indices() == []
    add(person, "tpm", *pin(person))
    person.ok("rekey", "--yes", *add_recovery(person))
    assert tpm.indices() == []


def test_counter_is_freed_when_adding_fails(person, tpm):
    sql(person.keystore, "CREATE UNIQUE INDEX only_one ON slots (kind IS NULL)")
    assert person.run("slot", "add", "tpm", *person.passphrase, *pin(person)).status != 0
    # The first only tried whether the TPM can make one.
    assert counters_made(tpm) == 2 and tpm.indices() == []


def test_old_slot_opens_when_its_successor_cannot_be_written(client, start):
    tpm = with_old_slot(client, start)
    # Only the row of a new TPM slot collides with the passphrase's.
    [(old,)] = sql(client.keystore, "SELECT id FROM slots WHERE kind = 'tpm'")
    colliding = f"kind = 'passphrase' OR (kind = 'tpm' AND id != '{old}')"
    sql(client.keystore, f"CREATE UNIQUE INDEX no_room ON slots (kind IS NULL) WHERE {colliding}")
    assert len(client.identities(*pin(client))) == 1
    assert counters_made(tpm) == 1 and tpm.indices() == []


def test_old_slot_gets_a_counter_when_it_unlocks_for_a_while(client, start):
    tpm = with_old_slot(client, start)
    with tempfile.TemporaryDirectory() as runtime:
        client.env["XDG_RUNTIME_DIR"] = runtime
        client.ok("unlock", *pin(client))
        assert len(client.identities()) == 1 and len(tpm.indices()) == 1
        client.ok("lock")


def test_old_slot_gets_a_counter_at_its_next_use(client, start):
    tpm = with_old_slot(client, start)
    assert miss(client, "4711 ") == 2 and tpm.indices() == []
    for digits in ("4711", "4711", " 4711 "):
        assert [each["user"] for each in client.identities(*pin(client, digits))] == ["ann"]
        assert len(tpm.indices()) == 1
    assert miss(client) == 9 and tpm.lockout_count() == 1
    assert len(client.ok("slot", "list", "--passphrase-file", OLD / "recovery-code")["slots"]) == 5


def test_old_slot_can_be_removed_by_its_own_pin(client, start):
    tpm = with_old_slot(client, start)
    code = ["--passphrase-file", OLD / "recovery-code"]
    terminal = client.terminal("slot", "remove", slots(client, *code)["tpm"]).expect("TPM PIN", "4711")
    assert terminal.expect("to show that you", (OLD / "recovery-code").read_text().strip()).finish() == 0
    assert "tpm" not in slots(client, *code) and tpm.indices() == []


def test_old_slot_opens_a_read_only_keystore(unprivileged, start):
    tpm = with_old_slot(unprivileged, start)
    for path in (tpm.folder, *tpm.folder.glob("socket*")):
        path.chmod(0o777)
    unprivileged.keystore.chmod(0o444)
    assert len(unprivileged.identities(*pin(unprivileged))) == 1
    assert tpm.indices() == [] and unprivileged.keystore.read_bytes() == (OLD / "keystore.db").read_bytes()


def test_old_slot_stays_on_a_full_tpm(client, start):
    tpm = with_old_slot(client, start)
    tpm.fill()
    before = tpm.indices(), sql(client.keystore, "SELECT id FROM slots")
    assert len(client.identities(*pin(client))) == 1
    assert (tpm.indices(), sql(client.keystore, "SELECT id FROM slots")) == before
    assert [miss(client) for _ in range(3)] == [2, 1, 0]
    assert "locked out" in client.fails(4, "locked", "list", *pin(client))["error"]["message"]


@pytest.mark.parametrize("obstacle", ["no room", "owner password"])
def test_short_pin_is_refused_where_nothing_limits_guesses(person, tpm, obstacle):
    tpm.persist_parent()
    if obstacle == "no room":
        tpm.fill()
    else:
        tpm.set_password("owner")
    for short in ("123456789", "   4711   "):
        error = person.fails(2, "usage", "slot", "add", "tpm", *person.passphrase, *pin(person, short))["error"]
        assert "at least 10 characters" in error["message"]
    terminal = person.terminal("slot", "add", "tpm", *person.passphrase).expect("at least 10").expect("New PIN", "4711")
    assert terminal.expect("again").expect("New PIN", "1234567890 ").expect("Repeat", "1234567890 ").finish() == 0
    person.ok("list", *pin(person, "1234567890"))
    tpm.set_password("lockout")
    add(person, "tpm", *pin(person))
    person.ok("list", *pin(person))
    assert miss(person) == 2


def test_space_around_a_new_pin_is_dropped(person, tpm):
    person.fails(2, "usage", "slot", "add", "tpm", *person.passphrase, *pin(person, "  "))
    add(person, "tpm", *pin(person, " 47 11\t"))
    for digits in ("47 11", "47 11 "):
        person.ok("list", *pin(person, digits))
    assert [miss(person, "4711"), miss(person, " ")] == [9, 8]


@pytest.mark.parametrize("algorithm, no_da", [("rsa2048", False), ("ecc256", True)])
def test_parent_with_a_password_costs_no_attempt(person, tpm, algorithm, no_da):
    """The second has the same name as the key that the client derives."""
    tpm.persist_parent("-p", "a password", algorithm=algorithm, no_da=no_da)
    add(person, "tpm", *pin(person))
    person.ok("list", *pin(person))
    assert tpm.lockout_count() == 0 and len(tpm.indices()) == 1 and tpm.loaded_handles() == []
