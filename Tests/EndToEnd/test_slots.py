"""The keyring, the TPM, a security key and a recovery code, against real libraries and daemons."""

import shutil
import subprocess

import pytest
from buses import GnomeKeyring, SessionBus
from devices import TPM, SecurityKey
from harness import FIXTURES, copy_client, decrypt, sql
from steps import LIST


@pytest.fixture
def person(client, mock):
    """Has a passphrase and one identity, and gives no credential unasked."""
    client.use_passphrase()
    client.ok("enroll", mock.enrollment(), *client.passphrase)
    return client


def pin(client, digits="4711"):
    return ["--slot-pin-file", client.file(f"slot-pin-{digits}", digits)]


def add(client, kind, *arguments):
    return client.ok("slot", "add", kind, *client.passphrase, *arguments)


def add_recovery(client):
    return ["--passphrase-file", client.file("code", add(client, "recovery")["recoveryCode"])]


def slots(client, *arguments):
    return {slot["kind"]: slot["id"] for slot in client.ok("slot", "list", *arguments)["slots"]}


def cause(client, code="locked", *arguments, status=4):
    """Why it does not open, after checking that the passphrase still does."""
    message = client.fails(status, code, "list", *arguments)["error"]["message"]
    assert len(client.identities(*client.passphrase)) == 1
    return message


def test_recovery_code_works_wherever_a_passphrase_does(person):
    code = add(person, "recovery")["recoveryCode"]
    for text in (code, code.lower(), code.replace("-", ""), code.replace("-", " ")):
        assert len(person.identities("--passphrase-file", person.file("code", text))) == 1
    assert len(decrypt(person.keystore, "--passphrase-file", person.home / "code")) == 1
    assert len(person.identities("--passphrase-command", "cat code")) == 1
    assert person.terminal("list").expect("passphrase: ", code).finish() == 0
    person.ok("passwd", "--passphrase-file", "code", "--new-passphrase-file", person.file("new", "another one"))
    assert code.replace("-", "").encode() not in person.keystore.read_bytes()
    wrong = person.file("wrong", ("1" if code[0] == "0" else "0") + code[1:])
    assert (
        "recovery code" in person.fails(4, "wrong_credential", "list", "--passphrase-file", wrong)["error"]["message"]
    )


def test_recovery_code_that_cannot_be_shown_is_not_kept(person):
    with open("/dev/full", "w") as full:
        assert person.run("slot", "add", "recovery", *person.passphrase, stdout=full).status == 1
    assert list(slots(person, *person.passphrase)) == ["passphrase"]


def test_fixture_with_every_kind_of_slot_opens(client, start):
    folder = FIXTURES / "format-1-slots"
    del client.env["TIQR_KEY_FILE"]
    client.keystore.parent.mkdir()
    shutil.copy(folder / "keystore.db", client.keystore)
    start(TPM(client, state=folder / "swtpm-state"))
    for way in (pin(client), ["--passphrase-file", folder / "recovery-code"]):
        assert set(slots(client, *way)) == {"passphrase", "recovery", "keyring", "tpm", "fido2"}
        assert [each["user"] for each in client.identities(*way)] == ["ann"]


def test_tpm_opens_with_its_pin(person, start):
    tpm = start(TPM(person))
    result = person.run("slot", "add", "tpm", *person.passphrase, *pin(person))
    assert result.status == 0 and "lockout" not in result.err
    assert len(person.identities(*pin(person))) == 1
    assert "needs a PIN" in cause(person)
    assert tpm.loaded_handles() == []


def test_tpm_key_never_crosses_the_bus(person, start):
    tpm = start(TPM(person))
    add(person, "tpm", "--no-pin")
    assert len(person.identities()) == 1
    seen = tpm.traffic()
    # tpm2-tools unseal the slot's blob in the clear, which shows what to look for.
    [(column,)] = sql(person.keystore, "SELECT device_data FROM slots WHERE kind = 'tpm'")
    rest = column[1:]
    for name in ("name", "public", "private"):
        length = 2 + int.from_bytes(rest[:2])
        (tpm.folder / name).write_bytes(rest[:length])
        rest = rest[length:]
    attributes = "fixedtpm|fixedparent|sensitivedataorigin|userwithauth|noda|restricted|decrypt"
    tpm.tool("createprimary", "-G", "ecc256:aes128cfb", "-a", attributes, "-c", "parent")
    for step in (
        ["load", "-C", "parent", "-u", "public", "-r", "private", "-c", "object"],
        ["unseal", "-c", "object", "-o", "secret"],
    ):
        tpm.tool("flushcontext", "--transient-object")
        tpm.tool(*step)
    secret = (tpm.folder / "secret").read_bytes()
    assert len(secret) == 32 and secret in tpm.traffic() and secret not in seen


def test_tpm_that_is_cleared_foreign_absent_or_hung(person, start):
    first = start(TPM(person))
    add(person, "tpm", *pin(person))
    start(TPM(person))
    assert "another machine" in cause(person, "locked", *pin(person))
    # A synced keystore has a slot for each machine, and neither costs the other an attempt.
    add(person, "tpm", *pin(person, "2222"))
    assert len(person.identities(*pin(person, "2222"))) == 1
    first.attach(person)
    assert len(person.identities(*pin(person))) == 1
    first.clear()
    assert "cleared" in cause(person, "locked", *pin(person))
    first.pause()
    assert "does not answer" in cause(person, "locked", *pin(person))
    person.env["TIQR_TPM"] = f"device:{person.home}/absent"
    assert "no TPM" in cause(person, "locked", *pin(person))


def test_adding_a_tpm_again_changes_its_pin(person, start):
    start(TPM(person))
    add(person, "tpm", *pin(person))
    terminal = person.terminal("slot", "add", "tpm").expect("TPM PIN", "4711")
    assert terminal.expect("New PIN", "9999").expect("Repeat", "9999").finish() == 0
    assert len(person.ok("slot", "list", *pin(person, "9999"))["slots"]) == 2


def test_pin_prompt_allows_a_typo_and_a_way_round(person, start):
    start(TPM(person))
    add(person, "tpm", *pin(person))
    assert person.terminal("list").expect("TPM PIN", "1").expect("9 attempts").expect("PIN", "4711").finish() == 0
    assert person.terminal("list").expect("TPM PIN", "").expect("passphrase: ", "correct horse").finish() == 0


def test_security_key(person, start):
    key = start(SecurityKey(person))
    add(person, "fido2")
    assert key.touches == 2 and len(person.identities()) == 1 and key.touches == 3
    stranger = start(SecurityKey(person, pin="4711"))
    assert "another one" in cause(person, "locked", *pin(person))
    assert stranger.touches == 0 and not stranger.authenticator.pins_received
    person.env["TIQR_FIDO2_DEVICE"] = str(person.home / "absent")
    assert "no security key" in cause(person)


def test_security_key_with_a_pin(person, start):
    start(SecurityKey(person, pin="4711"))
    person.fails(2, "input_required", "slot", "add", "fido2", *person.passphrase)
    add(person, "fido2", *pin(person))
    assert person.fails(4, "wrong_credential", "list", *pin(person, "0000"))["error"]["attemptsLeft"] == 7
    assert person.terminal("list").expect("Security key PIN", "4711").finish() == 0


def test_security_key_that_is_not_touched(person, start):
    key = start(SecurityKey(person))
    add(person, "fido2")
    key.is_touched = False
    assert "not touched" in cause(person)
    assert key.cancellations == 1


def test_security_key_that_always_wants_its_pin(person, start):
    keys = []
    for _ in range(2):
        keys.append(start(SecurityKey(person, pin="4711")))
        keys[-1].authenticator.always_uv = True
        add(person, "fido2", *pin(person))
    # Neither says what it holds, so the second must not have taken the place of the first.
    for key in keys:
        key.attach(person)
        assert len(person.identities(*pin(person))) == 1
    assert person.fails(4, "wrong_credential", "list", *pin(person, "0000"))["error"]["attemptsLeft"] == 7


def test_security_key_that_came_to_want_a_pin(person, start):
    key = start(SecurityKey(person))
    add(person, "fido2")
    key.authenticator.always_uv = True
    assert "has none" in person.fails(4, "locked", "slot", "add", "fido2", *person.passphrase)["error"]["message"]
    key.authenticator.pin = "4711"
    assert "added without one" in cause(person, "locked", *pin(person))
    assert not key.authenticator.pins_received


def test_security_key_that_may_not_be_opened_is_named(person):
    """The client gets a /dev and a /sys/class of its own, with a keyboard and a key, and no right to either."""
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("user namespaces are not allowed here")
    del person.env["TIQR_FIDO2_DEVICE"]
    for name, descriptor in (("hidraw0", "05010906"), ("hidraw1", "06d0f10901")):
        for folder in ("dev", f"class/hidraw/{name}/device"):
            (person.home / folder).mkdir(parents=True, exist_ok=True)
        person.file(f"class/hidraw/{name}/device/report_descriptor", bytes.fromhex(descriptor))
        person.file(f"dev/{name}", "").chmod(0)
    script = """for each in null urandom; do touch dev/$each; mount --bind /dev/$each dev/$each; done
        mount -n --rbind dev /dev; mount -n --bind class /sys/class
        exec setpriv --bounding-set=-all --inh-caps=-all "$@" """
    wrapper = ["unshare", "-rm", "sh", "-ec", script, "sh"]
    error = person.fails(4, "locked", "slot", "add", "fido2", *person.passphrase, wrapper=wrapper)["error"]
    assert "no permission to use the security key /dev/hidraw1" in error["message"]


def test_keyring_opens_but_changes_nothing(person, start):
    keyring = start(GnomeKeyring(person))
    add(person, "keyring")
    add(person, "keyring")
    assert len(keyring.items()) == 1 and len(person.identities()) == 1 and not person.ok("status")["locked"]
    backup = ["backup", "copy", "--backup-passphrase-file", "passphrase"]
    for command in (backup, ["slot", "add", "recovery"], ["slot", "remove", slots(person)["keyring"]], ["rekey"]):
        person.fails(4, "locked", *command)
    person.ok("slot", "remove", slots(person)["keyring"], *person.passphrase)
    assert keyring.items() == []


def test_keyring_that_is_locked_hung_emptied_or_absent(person, start):
    keyring = start(GnomeKeyring(person))
    add(person, "keyring")
    keyring.hang()
    assert "does not answer" in cause(person)
    keyring.resume()
    keyring.remove(keyring.items()[0])
    assert "does not hold" in cause(person)
    keyring.lock()
    assert "keyring is locked" in cause(person) and person.ok("status")["locked"]
    assert len(person.identities("--passphrase-command", "cat passphrase")) == 1
    keyring.stop()
    start(SessionBus(person))
    assert "no keyring is running" in cause(person)


def test_damaged_slot_leaves_the_others(person, start):
    start(TPM(person))
    add(person, "tpm", "--no-pin")
    sql(person.keystore, "UPDATE slots SET device_data = substr(device_data, 1, 200) WHERE kind = 'tpm'")
    assert "is damaged" in cause(person, "keystore_damaged", status=8)
    person.fails(4, "wrong_credential", "list", "--passphrase-file", person.file("typo", "typo"))
    person.ok("slot", "remove", slots(person, *person.passphrase)["tpm"], *person.passphrase)
    person.ok("doctor", *person.passphrase)


def test_only_devices_are_never_left(person, start):
    start(TPM(person))
    add(person, "tpm", *pin(person))
    passphrase = slots(person, *pin(person))["passphrase"]
    assert "only devices" in person.fails(2, "usage", "slot", "remove", passphrase, *pin(person))["error"]["message"]
    person.fails(4, "locked", "rekey", "--yes", *pin(person))
    code = add_recovery(person)
    terminal = person.terminal("slot", "remove", passphrase).expect("TPM PIN", "4711")
    assert terminal.expect("to show that you have it", (person.home / "code").read_text()).finish() == 0
    person.fails(2, "usage", "slot", "remove", slots(person, *code)["recovery"], *pin(person))
    assert [slot["kind"] for slot in person.ok("rekey", *code)["removedSlots"]] == ["tpm"]
    assert len(person.identities(*code)) == 1


def test_no_way_waives_the_question(person, mock, start):
    def asks(*arguments):
        person.fails(2, "input_required", "auth", mock.link(), *arguments)
        person.ok("auth", mock.link(), "--yes", *arguments)

    asks("--passphrase-command", "cat passphrase")
    start(TPM(person))
    add(person, "tpm", *pin(person))
    asks(*pin(person))
    start(SecurityKey(person))
    add(person, "fido2")
    asks()
    start(GnomeKeyring(person))
    add(person, "keyring")
    asks()
    assert sum(request.path == "/login" for request in mock.posts) == 4


def test_login_by_key_file_loads_no_device_library(client, mock, enrolled):
    result = client.run("auth", mock.link(), env={"LD_DEBUG": "files"})
    assert result.status == 0 and "libc.so" in result.err
    assert not any(name in result.err for name in ("libdbus", "libtss2", "libfido2"))


def test_missing_helper_is_named(person, start, tmp_path):
    start(TPM(person))
    add(person, "tpm", "--no-pin")
    person.program = copy_client(tmp_path)
    assert "tiqr-tpm" in cause(person, "helper_missing", status=1)


def test_doctor_says_why_a_device_cannot_be_used(unprivileged, client, start):
    def checks(client):
        return {check["name"]: check for check in client.ok("doctor")["checks"]}

    chip = unprivileged.file("tpmrm0", "")
    chip.chmod(0)
    unprivileged.env["TIQR_TPM"] = f"device:{chip}"
    found = checks(unprivileged)
    assert "group tss" in found["TPM"]["detail"] and "no session bus" in found["Keyring"]["detail"]
    start(TPM(client))
    assert checks(client)["TPM"]["status"] == "ok"


def test_init_offers_only_what_this_machine_has(client, start):
    del client.env["TIQR_KEY_FILE"]
    start(TPM(client))
    terminal = client.terminal("init").expect("[1-2]")
    assert "TPM" in terminal.plain and "keyring" not in terminal.plain
    terminal.send("2\r")
    code = terminal.expect("written it down?").plain.partition("Recovery code")[2].split()[0]
    assert not client.keystore.exists()
    terminal.send("y\r")
    assert terminal.expect("New PIN", "4711").expect("Repeat", "4711").finish() == 0
    assert list(slots(client, *pin(client))) == ["tpm", "recovery"]
    client.ok("list", "--passphrase-file", client.file("code", code))


def test_app_first_run_and_slots(client, mock, start, app):
    del client.env["TIQR_KEY_FILE"]
    start(GnomeKeyring(client))
    start(TPM(client))
    tmux = app(ready="How do you want to unlock it?").expect("A passphrase", "TPM", "login keyring")
    tmux.keys("j", "Enter").expect("Recovery code").keys("y").expect("New PIN").type("4711")
    tmux.expect("Repeat").type("4711").expect("The keystore is made").keys("Escape").expect(LIST, absent="is made")
    tmux.keys("L").expect("TPM PIN").type("1").expect("9 attempts").type("4711").expect(LIST)
    tmux.keys("u").expect("Add: The login keyring").keys("j", "Enter").expect("TPM PIN").type("4711")
    tmux.expect("also opens with the login keyring").keys("L").expect("Locked", absent="PIN")
    tmux.keys("Enter").expect(LIST).keys("u").expect("Remove").keys("G", "Enter").expect("TPM PIN").type("4711")
    tmux.expect("Remove this way").keys("y").expect("no longer opens")
    assert list(slots(client, *pin(client))) == ["tpm", "recovery"]
