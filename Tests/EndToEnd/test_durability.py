"""Kills, failing disks and races. Whatever happens, every secret that the server accepted has to log in."""

import itertools
import json
import os
import random
import shutil
import sqlite3
import time

import pytest
from harness import FIXTURES, Client, decrypt, preloadable
from steps import sync_passphrase

KILLS = int(os.environ.get("TIQR_KILLS", 60))
FAULTS = ["error", "short", "full"]
# Each write meets one of the faults, or with TIQR_EVERY_FAULT all of them.
STRIDE = 1 if "TIQR_EVERY_FAULT" in os.environ else len(FAULTS)
OPERATIONS = ["first-enroll", "enroll", "replace", "passwd", "rekey", "restore", "slot-add", "slot-remove"]
OPERATIONS += ["migrate", "recover", "synced-enroll"]


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    return preloadable("faults", tmp_path_factory.mktemp("faults"))


class Scenario:
    """One operation, run again and again from the same start."""

    def __init__(self, name, client, mock):
        self.name, self.client, self.mock = name, client, mock
        self.passphrases = [
            ["--passphrase-file", client.file(word, f"the {word} passphrase")] for word in ("old", "new")
        ]
        backup = ["backup", "--backup-passphrase-file", "old"]
        if name == "restore":
            other = Client(client.home / "other")
            for user in ("cat", "dan"):
                other.ok("enroll", mock.enrollment(user))
            other.ok("backup", client.home / "backup", "--backup-passphrase-file", client.home / "old")
        if name == "migrate":
            old = FIXTURES / "format-1"
            client.keystore.parent.mkdir()
            shutil.copy(old / "keystore.db", client.keystore)
            shutil.copy(old / "key", client.key)
        elif name != "first-enroll":
            client.ok("enroll", mock.enrollment("ann"))
            client.ok("enroll", mock.enrollment("bob"))
        if name == "synced-enroll":
            client.ok("sync", client.keystore.parent / "folder", *sync_passphrase(client))
        if name == "recover":
            client.keystore.write_bytes(client.keystore.read_bytes()[:5000])
        if name == "passwd":
            client.ok("passwd", "--new-passphrase-file", "old")
        added = client.ok("slot", "add", "recovery") if name == "slot-remove" else {"slot": {"id": ""}}
        self.recovery = ["--passphrase-file", client.file("code", added.get("recoveryCode", ""))]
        self.arguments = {
            "first-enroll": ["enroll", mock.enrollment("ann")],
            "enroll": ["enroll", mock.enrollment("cat")],
            "replace": ["enroll", mock.enrollment("ann"), "--replace"],
            "passwd": ["passwd", "--new-passphrase-file", "new"],
            "rekey": ["rekey"],
            "migrate": ["list"],
            "recover": ["recover"],
            "synced-enroll": ["enroll", mock.enrollment("cat")],
            "restore": ["restore", *backup],
            "slot-add": ["slot", "add", "recovery"],
            "slot-remove": ["slot", "remove", added["slot"]["id"]],
        }[name]
        self.secrets = dict(mock.secrets)
        self.saved = client.keystore.exists() and shutil.copytree(client.keystore.parent, client.home / "saved")

    def reset(self):
        shutil.rmtree(self.client.keystore.parent, ignore_errors=True)
        self.mock.secrets = dict(self.secrets)
        if self.saved:
            shutil.copytree(self.saved, self.client.keystore.parent)
        else:
            self.client.key.unlink(missing_ok=True)

    def run_with_fault(self, library, fault, step):
        """Gives the exit status, or None if the operation has fewer steps."""
        self.reset()
        mark = self.client.home / "mark"
        mark.unlink(missing_ok=True)
        env = {"LD_PRELOAD": library, "FAULT": fault, "FAULT_AT": str(step), "FAULT_MARK": str(mark)}
        status = self.client.run(*self.arguments, env=env).status
        return status if mark.exists() else None

    def check(self, succeeded):
        client, mock = self.client, self.mock
        if self.name == "recover" and not succeeded:
            client.ok("recover")
        identities = client.identities()
        assert client.ok("doctor")
        self.check_copies(identities)
        users = set(mock.secrets)
        if self.name == "restore" and not succeeded and len(identities) == 2:
            users -= {"cat", "dan"}  # all or nothing, and they are still in the backup
        for user in users:
            # The newest secret is tried first. If the server never got it, the older one is still there.
            choices = [[]] + [["--identity", each["id"]] for each in identities if each["user"] == user]
            if succeeded or mock.secrets[user] != self.secrets.get(user):
                choices = [[]]
            assert any(client.run("auth", mock.link(user), *choice).status == 0 for choice in choices), user
        if self.name.startswith("slot"):
            has_code = len(client.ok("slot", "list")["slots"]) == 2
            assert has_code == (self.name == "slot-add") or not succeeded
            assert self.name == "slot-add" or (client.run("list", *self.recovery).status == 0) == has_code
        if self.name == "passwd":
            assert any(client.run("list", *each).status == 0 for each in self.passphrases[succeeded:])

    def check_copies(self, identities):
        """The use that came after the fault has brought them up to date."""
        client = self.client
        if self.name == "migrate":
            stored = decrypt(client.keystore, "--key-file", client.key).values()
            secrets = json.loads((FIXTURES / "format-1" / "secrets.json").read_text())
            assert len(stored) == 3 and all(
                each.get("pin") or each["secret"] == secrets[each["user"]] for each in stored
            )
        if identities:
            assert client.identities("--keystore", client.safety_copy) == identities
        if self.name == "synced-enroll":
            [file] = client.keystore.parent.glob("folder/*.backup")
            synced = decrypt(file, "--passphrase-file", sync_passphrase(client)[1])
            assert {each["id"] for each in identities if each["state"] == "active"} <= set(synced)


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("name", OPERATIONS)
def test_kills(client, mock, faults, name):
    scenario, chance = Scenario(name, client, mock), random.Random(name)
    scenario.reset()
    began = time.monotonic()
    client.ok(*scenario.arguments)
    duration, kills = time.monotonic() - began, 0
    while kills < KILLS // len(OPERATIONS):
        # Half of the kills come at a write or sync, and half after a time, which also hits the network steps.
        if kills % 2:
            status = scenario.run_with_fault(faults, "kill", chance.randint(1, 80))
        else:
            scenario.reset()
            with client.start(*scenario.arguments) as process:
                time.sleep(chance.uniform(0, duration))  # the kill comes at a random moment
                process.kill()
            status = process.returncode
        if status == -9:
            kills += 1
            mock.settle()
            scenario.check(succeeded=False)


@pytest.mark.timeout(900)
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("name", [name for name in OPERATIONS if name != "synced-enroll"])
def test_fault_at_each_write(client, mock, faults, name, fault):
    scenario, statuses = Scenario(name, client, mock), set()
    for step in itertools.count(1 + FAULTS.index(fault) % STRIDE, STRIDE):
        if (status := scenario.run_with_fault(faults, fault, step)) is None:
            break
        statuses.add(status)
        scenario.check(succeeded=status == 0)
    # A keystore whose migration fails is read as it is, unless the disk cannot even undo that.
    always_works = fault == "short" or (name, fault) == ("migrate", "error")
    assert step > 5 and statuses == ({0} if always_works else statuses & {0} | {8})


@pytest.mark.parametrize("fault", ["kill", *FAULTS])
def test_sync_file_is_whole_or_absent(client, enrolled, faults, fault):
    """Only the process that writes the folder is given the fault."""
    client.ok("sync", "folder", *sync_passphrase(client))
    [file] = client.home.glob("folder/*")
    whole, statuses = file.read_bytes(), set()
    for step in range(1, 4):
        file.unlink(missing_ok=True)
        env = {"LD_PRELOAD": faults, "FAULT": fault, "FAULT_AT": str(step), "FAULT_MARK": "mark"}
        statuses.add(client.run("--internal-folder", "write", file, input=whole, env=env).status)
        assert not file.exists() or file.read_bytes() == whole
    assert (statuses == {0}) == (fault == "short")


def test_backup_is_whole_or_absent(client, mock, faults):
    scenario = Scenario("enroll", client, mock)
    scenario.arguments = ["backup", "vault/copy", "--backup-passphrase-file", "old"]
    for step in range(1, 5):
        status = scenario.run_with_fault(faults, "full", step)
        assert status == 8 and not client.strays
        assert len(client.ok("status")["notBackedUp"]) == 2


@pytest.mark.parametrize("by_passphrase", [False, True])
def test_sixteen_simultaneous_first_runs(client, sandbox, by_passphrase):
    if by_passphrase:
        client.env["TIQR_PASSPHRASE_FILE"] = str(client.file("passphrase", "shared by all"))
        del client.env["TIQR_KEY_FILE"]
    users = [f"user{number}" for number in range(16)]
    for command, offer, state in [("enroll", sandbox.enrollment, "enrolled"), ("auth", sandbox.login, "approved")]:
        offers = [offer(user) for user in users]
        # Each waits for its link, so that all set off together.
        processes = [client.start(command, "-") for _ in users]
        for process, each in zip(processes, offers, strict=True):
            process.stdin.write(each["link"].encode())
        for process in processes:
            process.stdin.close()
        assert [process.wait() for process in processes] == [0] * 16, [each.stderr.read() for each in processes]
        assert {sandbox.state(each) for each in offers} == {state}
    assert not client.strays


def test_rekey_during_an_enrolment_loses_nothing(client, mock):
    client.ok("init")
    mock.routes["/metadata"] = lambda request: client.ok("rekey") and mock.metadata(request)
    mock.enroll_then(lambda request: client.ok("rekey") and (200, "OK"))
    assert client.ok("enroll", mock.enrollment())["identity"]["state"] == "active"
    client.ok("auth", mock.link())


def test_an_enrolment_whose_key_file_is_revoked_meanwhile_loses_nothing(client, mock):
    client.ok("init")
    client.ok("key-file", "add", "second")
    second = {"env": {"TIQR_KEY_FILE": "second"}}
    mock.enroll_then(lambda request: client.ok("rekey", **second) and (200, "OK"))
    assert client.fails(4, "locked", "enroll", mock.enrollment())["identity"]["state"] == "unconfirmed"
    client.ok("auth", mock.link(), **second)


@pytest.mark.parametrize("reply", [(200, "OK"), None])
def test_overlapping_enrolments_keep_the_secret_that_the_server_took_last(client, mock, reply):
    def overtaken(request):
        mock.routes["/enroll"] = mock.enroll
        client.ok("enroll", mock.enrollment(), "--replace")
        return mock.enroll(request) and reply

    mock.routes["/enroll"] = overtaken
    client.run("enroll", mock.enrollment())
    assert client.ok("auth", mock.link())["identity"]["id"] == client.ok("show", "ann")["identity"]["id"]


def test_busy_keystore_logs_in_but_spends_no_enrolment_link(client, mock):
    client.ok("enroll", mock.enrollment())
    holder = sqlite3.connect(client.keystore, isolation_level=None)
    holder.execute("BEGIN IMMEDIATE")
    client.ok("auth", mock.link())
    client.fails(8, "keystore_busy", "enroll", mock.enrollment("bob"))
    holder.close()
    assert len(mock.requests) == 3


def test_read_only_keystore(unprivileged, mock):
    client = unprivileged
    client.ok("enroll", mock.enrollment())
    for file_mode, folder_mode in [(0o600, 0o500), (0o400, 0o700), (0o400, 0o500)]:
        client.keystore.chmod(file_mode)
        client.keystore.parent.chmod(folder_mode)
        client.ok("auth", mock.link())
        client.fails(8, "keystore_unwritable", "enroll", mock.enrollment("bob"))
    assert len(mock.requests) == 5
    client.ok("backup", "copy", "--backup-passphrase-file", client.file("p", "several words"))
