"""Random sequences of what users, networks and sync tools do to a keystore, checked against a model after each step.

- The secret that the server holds is stored, unless the user's own removal or overwrite took it.
- Without a PIN, at most one login fails for each other stored secret, and none after a success.
- An account is blocked only where no client could have avoided it.
- A secret that was never sent is not kept.

Sequence n uses seed n. TIQR_SEQUENCES says how many are run, and TIQR_FIRST_SEED where they start.
"""

import contextlib
import json
import os
import random
import re
import select
import shutil
import signal
import subprocess
import time
import traceback
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import pytest
from harness import Client, preloadable
from model_world import ATTEMPTS, PIN, SECRETS, BlockingServer, KeystoreFile, Post

SAMPLE = 70
SEQUENCES = int(os.environ.get("TIQR_SEQUENCES", SAMPLE))
FIRST_SEED = int(os.environ.get("TIQR_FIRST_SEED", 0))
PATIENCE = 30
BACKUP_PASSPHRASE = ["--backup-passphrase-file", "passphrase"]


@dataclass(frozen=True)
class Fate:
    """What becomes of an enrolment whose POST has reached the server."""

    name: str
    is_taken: bool
    reply: tuple | None = None
    kills: bool = False


ACCEPTED = Fate("accepted", True, (200, "OK"))
REFUSED = Fate("refused", False, (200, "INVALID_REQUEST"))
FATES = [
    ACCEPTED,
    REFUSED,
    Fate("taken, reply dropped", True),
    Fate("not taken, reply dropped", False),
    Fate("taken, 502", True, (502, "Bad Gateway")),
    Fate("not taken, 502", False, (502, "Bad Gateway")),
    Fate("taken, killed while waiting", True, kills=True),
    Fate("not taken, killed while waiting", False, kills=True),
]
UNSENT = {
    "cannot connect": ["--replace"],
    "secret omitted": ["--replace", "--omit-field", "secret"],
    "no --replace": [],
}
OVERWRITES = {
    "cp": KeystoreFile.copy_in_place,
    "cp with an equal counter": KeystoreFile.copy_with_equal_counter,
    "rename": KeystoreFile.rename_over,
}

# The sample proves little unless all of these happen in it.
KINDS = {
    *(fate.name for fate in FATES),
    *UNSENT,
    *OVERWRITES,
    *(f"{way} under a batch" for way in OVERWRITES),
    *(f"overlap taken {taken}, answered {answered}" for taken in ("12", "21") for answered in ("12", "21")),
    *(f"{step} while a secret is on its way" for step in ("login", "overwrite", "remove")),
    *("enrol", "replace", "enrol elsewhere", "copy", "remove", "backup", "restore", "restore --replace"),
    *("login accepted", "login refused", "batch login", "PIN login", "killed at a write", "help desk"),
}


@dataclass
class Enrolment:
    user: str
    secret: str
    fate: Fate
    process: subprocess.Popen | None = None
    post: Post | None = None
    was_removed: bool = False


@dataclass
class Account:
    """What the model allows the logins of one user."""

    # The dead secrets that may still cost one attempt each.
    may_fail: set = field(default_factory=set)
    # Whether one of the wrong responses that the server is counting was allowed to come again.
    may_repeat: bool = False


class Sequence:
    def __init__(self, seed, client, faults):
        self.chance, self.client, self.faults = random.Random(seed), client, faults
        self.has_pins = seed % 20 == 7  # few, since each use of a PIN costs an Argon2
        self.log, self.kinds = [], Counter()
        self.cleanup = contextlib.ExitStack()
        self.server, self.file = BlockingServer(), KeystoreFile(client)
        self.cleanup.callback(self.server.stop)
        self.unused = iter(SECRETS)
        self.copies, self.backups, self.on_their_way, self.batch = [], [], [], None
        self.records = []
        self.accounts = defaultdict(Account)
        self.owed = set()  # the secrets that have to be stored whenever the server holds them
        self.never_sent = set()

    def run(self):
        with self.cleanup:
            self.client.file("pin", PIN)
            self.client.file("passphrase", "correct horse")
            self.client.ok("init")
            self.enrol("ann", ACCEPTED)
            self.copy()
            if self.chance.random() < 0.15:
                self.backup()
            if self.chance.random() < 0.4:
                self.open_batch()
            for _ in range(3 if self.has_pins else self.chance.randint(4, 10)):
                self.step()
            for user in sorted(self.server.held):
                self.log_in_at_last(user)
            self.close_batch()

    def step(self):
        user = "bob" if self.chance.random() < 0.1 else "ann"
        self.one_of(
            (20, self.enrol, user),
            (4, self.enrol_during_outage, user),
            (7, self.enrol_with_kill, user),
            (9, self.enrol_unsent, user),
            (14, self.overlap, user),
            (8, self.interrupt_enrolment, user),
            (4, self.enrol_elsewhere, user),
            (20, self.log_in, user),
            (3, self.log_in_with_kill, user),
            (4, self.remove, user),
            (5, self.copy),
            (10, self.overwrite),
            (2, self.open_batch),
            (2, self.backup),
            (25 if self.backups else 0, self.restore),
        )

    def interlude(self, user):
        self.one_of(
            (10, self.log_in, user),
            (7, self.overwrite),
            (3, self.remove, user),
            (2, self.enrol_unsent, user),
            (2, self.copy),
            (2 if self.backups else 0, self.restore),
        )

    def one_of(self, *steps):
        ((_, action, *arguments),) = self.chance.choices(steps, [step[0] for step in steps])
        action(*arguments)

    def note(self, kind, detail=""):
        self.kinds[kind] += 1
        self.log.append(f"{kind}: {detail}" if detail else kind)

    def count_interruption(self, step):
        if self.on_their_way:
            self.kinds[f"{step} while a secret is on its way"] += 1

    # The model

    def stored(self, user=None):
        return {record.secret for record in self.records if user in (None, record.user)}

    def can_log_in(self, user):
        return self.server.held.get(user) in self.stored(user)

    def check(self):
        """Reads the file, and holds it against the rules on secrets."""
        before, self.records = self.records, self.file.records(self.file.read())
        if set(before) != set(self.records):
            self.log.append(f"    stored: {', '.join(sorted(map(str, self.records))) or 'nothing'}")
        for user, secret in self.server.held.items():
            assert secret in self.stored(user) or secret not in self.owed, f"{secret}, which the server holds, is lost"
            if not self.can_log_in(user):
                self.allow_failure(user, SECRETS)
        assert not self.stored() & self.never_sent, "a secret that was never sent is kept"
        self.owed |= self.stored()

    def allow_failure(self, user, secrets):
        """Something has happened that may rightly put these secrets ahead of the server's."""
        account = self.accounts[user]
        account.may_fail |= set(secrets)
        account.may_repeat |= any(secret in secrets for secret in self.server.wrong[user])

    def expect_success(self, user):
        self.accounts[user] = Account()

    def judge_refusal(self, user, record, was_killed):
        account = self.accounts[user]
        assert record.secret in account.may_fail or not self.can_log_in(user), f"{record.secret} wasted an attempt"
        account.may_fail.discard(record.secret)
        # A wrong PIN looks the same as a dead secret, and a killed client could not note what it had learnt.
        if record.has_pin or was_killed or not self.can_log_in(user):
            self.allow_failure(user, {record.secret})
        if self.server.is_blocked(user):
            assert len(set(self.server.wrong[user])) == ATTEMPTS or account.may_repeat, "blocked needlessly"
            self.note("help desk", f"unblocks {user}")
            self.server.unblock(user)
            account.may_repeat = False

    # Running the client

    def start(self, *arguments, **options):
        process = self.cleanup.enter_context(self.client.start("--json", *arguments, **options))
        self.cleanup.callback(process.kill)
        return process

    def kill_within(self, writes):
        """The environment of a client that is killed at a random write, if it gets that far."""
        step = self.chance.randint(1, writes)
        self.log.append(f"the next client is killed at write {step}")
        return {"LD_PRELOAD": self.faults, "FAULT": "kill", "FAULT_AT": str(step), "FAULT_MARK": "mark"}

    def perhaps_kill_within(self, writes):
        return self.kill_within(writes) if self.chance.random() < 0.2 else None

    def wait(self, process):
        """Gives the client's result, or None if it was killed."""
        out, err = process.communicate(timeout=PATIENCE)
        if process.returncode != -signal.SIGKILL:
            assert out, f"exit status {process.returncode}: {err.decode()}"
            return json.loads(out)
        if (mark := self.client.home / "mark").exists():
            mark.unlink()
            self.note("killed at a write")
        # The kill may have left a journal. A batch meets it first, since its file may no longer be the journal's.
        if self.batch:
            assert self.ask_batch("nobody")["error"]["code"] == "unknown_identity"
        self.client.ok("list")
        return None

    def open_batch(self):
        # After one refusal a batch does not try an identity with a PIN again.
        if not self.batch and not self.has_pins:
            self.note("open a batch")
            self.batch = self.start("auth", "--batch", bufsize=0)
            self.ask_batch("nobody")

    def ask_batch(self, user):
        self.batch.stdin.write(self.server.link(user).encode() + b"\n")
        assert select.select([self.batch.stdout], [], [], PATIENCE)[0], "the batch does not answer"
        line = self.batch.stdout.readline()
        assert line, "the batch has ended"
        return json.loads(line)

    def close_batch(self):
        if self.batch:
            self.note("close the batch")
            self.batch.communicate(timeout=PATIENCE)
            self.check()

    # The three moments of an enrolment

    def new_enrolment(self, user, fate=None):
        return Enrolment(user, next(self.unused), fate or self.chance.choice(FATES))

    def launch(self, enrolment, *options, reachable=True, env=None):
        """Starts the client, and tells whether its POST has reached the server."""
        if self.has_pins and self.chance.random() < 0.8:
            options += ("--pin", "--pin-file", "pin")
        elif self.has_pins:
            options += ("--no-pin",)
        secret_file = self.client.file(enrolment.secret, SECRETS[enrolment.secret].hex())
        link = self.server.enrollment(enrolment.user)
        enrolment.post = self.server.expect(enrolment.secret, reachable)
        enrolment.process = self.start("enroll", link, "--secret-file", secret_file, *options, env=env)
        deadline = time.monotonic() + PATIENCE
        while not enrolment.post.arrived.wait(0.005) and enrolment.process.poll() is None:
            assert time.monotonic() < deadline, "the enrolment hangs"
        return enrolment.post.arrived.is_set()

    def send(self, enrolment, env=None):
        replaces = bool(self.stored(enrolment.user))
        self.note("replace" if replaces else "enrol", f"{enrolment.user} stores and sends {enrolment.secret}")
        arrived = self.launch(enrolment, *["--replace"] * replaces, env=env)
        if arrived:
            self.on_their_way.append(enrolment)
        else:
            result = self.wait(enrolment.process)
            assert result is None, f"nothing was sent: {result}"
        self.check()
        assert not arrived or enrolment.secret in self.stored(), "the secret was sent before it was stored"
        self.allow_failure(enrolment.user, {enrolment.secret})
        return arrived

    def take(self, enrolment):
        if enrolment.fate.is_taken:
            self.log.append(f"the server takes {enrolment.secret}")
            self.server.take(enrolment.user, enrolment.secret)
            self.accounts[enrolment.user] = Account(may_fail=set(SECRETS))
            self.check()

    def answer(self, enrolment):
        fate = enrolment.fate
        self.note(fate.name, enrolment.secret)
        if fate.kills:
            enrolment.process.kill()
        enrolment.post.answer(fate.reply)
        result = self.wait(enrolment.process)
        self.on_their_way.remove(enrolment)
        # A client that lives still has the secret in memory, whatever became of the file meanwhile.
        if result and not enrolment.was_removed:
            self.owed.add(enrolment.secret)
        self.allow_failure(enrolment.user, {enrolment.secret})
        self.check()
        if result:
            assert result["ok"] == (fate is ACCEPTED), result
            assert fate is not REFUSED or enrolment.secret not in self.stored(), "a refused secret is kept"

    # Enrolments

    def enrol(self, user, fate=None, env=None):
        enrolment = self.new_enrolment(user, fate)
        if self.send(enrolment, env):
            self.take(enrolment)
            self.answer(enrolment)
            if enrolment.fate.is_taken:
                self.expect_success(user)

    def enrol_during_outage(self, user):
        """A user who keeps trying piles up dead secrets."""
        for _ in range(self.chance.randint(2, 3)):
            self.enrol(user, self.chance.choice([fate for fate in FATES if not fate.is_taken]))

    def enrol_with_kill(self, user):
        self.enrol(user, self.chance.choice([ACCEPTED, ACCEPTED, REFUSED]), self.kill_within(50))

    def enrol_unsent(self, user):
        cause = self.chance.choice(list(UNSENT))
        if cause == "no --replace" and all(record.is_displaced for record in self.records if record.user == user):
            return
        enrolment = self.new_enrolment(user)
        self.note(cause, f"{user} does not send {enrolment.secret}")
        self.launch(enrolment, *UNSENT[cause], reachable=cause != "cannot connect")
        enrolment.post.answer(self.chance.choice([ACCEPTED.reply, None]))
        self.wait(enrolment.process)
        self.never_sent.add(enrolment.secret)
        self.check()

    def moments(self, enrolment):
        # What a killed client had sent can still reach the server afterwards.
        is_late = enrolment.fate.kills and self.chance.random() < 0.5
        moments = [self.send, self.answer, self.take] if is_late else [self.send, self.take, self.answer]
        return [(moment, enrolment) for moment in moments]

    def interrupt_enrolment(self, user):
        timeline = self.moments(self.new_enrolment(user))
        self.play(timeline, user, interludes=self.chance.randint(1, 2))

    def overlap(self, user):
        count = 3 if self.chance.random() < 0.15 else 2
        enrolments = [self.new_enrolment(user, self.chance.choice([ACCEPTED, None])) for _ in range(count)]
        moments = [self.moments(enrolment) for enrolment in enrolments]

        def order(timeline, wanted):
            return "".join(str(enrolments.index(each) + 1) for moment, each in timeline if moment == wanted)

        # Most interleavings leave the first enrolment ahead throughout, so the choice is among the orders they give.
        timelines = {
            f"overlap taken {order(timeline, self.take)}, answered {order(timeline, self.answer)}": timeline
            for timeline in (self.interleave(moments) for _ in range(50))
        }
        kind = self.chance.choice(sorted(timelines))
        self.note(kind)
        self.play(timelines[kind], user, interludes=self.chance.randint(0, 2))

    def interleave(self, lists):
        """Merges lists at random. Each keeps its order, and the first one begins."""
        first, *turns = [remaining for remaining in map(list, lists) for _ in remaining]
        self.chance.shuffle(turns)
        return [remaining.pop(0) for remaining in [first, *turns]]

    def play(self, timeline, user, interludes):
        for _ in range(interludes):
            timeline.insert(self.chance.randrange(1, len(timeline)), (self.interlude, user))
        for action, argument in timeline:
            action(argument)

    def enrol_elsewhere(self, user):
        """Another machine enrols in its copy of the file, which a sync tool then brings here."""
        enrolment = self.new_enrolment(user)
        self.note("enrol elsewhere", f"the server takes {enrolment.secret} for {user}")
        elsewhere = self.client.file("elsewhere.db", self.file.read())
        elsewhere.chmod(0o600)
        assert self.launch(enrolment, "--replace", env={"TIQR_KEYSTORE": str(elsewhere)})
        self.server.take(user, enrolment.secret)
        enrolment.post.answer(ACCEPTED.reply)
        assert self.wait(enrolment.process)["ok"]
        self.copies.append(elsewhere.read_bytes())
        self.overwrite(len(self.copies) - 1)
        assert self.can_log_in(user)
        self.expect_success(user)

    # Logins

    def log_in(self, user, *options, env=None):
        """One attempt. Gives the record that answered, if any did, and the client's result."""
        self.server.tried.clear()
        self.count_interruption("login")
        if self.batch and not options and not env and self.chance.random() < 0.6:
            self.note("batch login", user)
            result = self.ask_batch(user)
        else:
            self.note("PIN login" if self.has_pins else "login", " ".join([user, *options]))
            pin = ["--pin-file", "pin"] if self.has_pins else []
            result = self.wait(self.start("auth", self.server.link(user), *options, *pin, env=env))
        assert len(self.server.tried) <= 1, f"one login tried {self.server.tried}"
        record = None
        if self.server.tried:
            record = self.judge_login(user, self.server.tried[0], result)
        elif result:
            assert not result["ok"] and not self.can_log_in(user), f"nothing was sent: {result}"
        self.check()
        return record, result

    def judge_login(self, user, secret, result):
        is_right = secret == self.server.held.get(user)
        self.note("login accepted" if is_right else "login refused", secret)
        assert secret in self.stored(user), f"{secret} answered, but is not in the file"
        assert result is None or result["ok"] == is_right, result
        record = next(record for record in self.records if record.secret == secret)
        if not is_right:
            self.judge_refusal(user, record, was_killed=result is None)
        elif result:
            self.expect_success(user)
        return record

    def log_in_with_kill(self, user):
        self.log_in(user, env=self.kill_within(45))

    def log_in_at_last(self, user):
        """Tries until it works, and follows the hint where a PIN keeps the client from moving on by itself."""
        if not self.can_log_in(user):
            return
        refused, options = set(), []
        while True:
            record, result = self.log_in(user, *options)
            if result["ok"]:
                break
            assert record.secret not in refused, f"{record.secret} was tried twice before the right secret"
            refused.add(record.secret)
            advice = re.search(r"--identity (\w+)", result["error"]["hint"])
            options = ["--identity", advice[1]] if advice and (record.has_pin or options) else []
        assert self.log_in(user)[1]["ok"], "a login failed after a success"

    # What the user does to the keystore

    def remove(self, user):
        own = sorted((record for record in self.records if record.user == user), key=str)
        listed = [record for record in own if not record.is_displaced]
        if not listed:
            return
        chosen = self.chance.choice(listed)
        env = self.perhaps_kill_within(30)
        self.note("remove", chosen.secret)
        self.count_interruption("remove")
        result = self.wait(self.start("remove", chosen.id, "--yes", env=env))
        # Displaced secrets go with their identity. An unconfirmed one that stands beside another has displaced none.
        takes_displaced = chosen.is_confirmed or len(listed) == 1
        given_up = {chosen.secret} | {record.secret for record in own if record.is_displaced and takes_displaced}
        self.owed -= given_up
        for enrolment in self.on_their_way:
            enrolment.was_removed |= enrolment.secret in given_up
        self.check()
        if result:
            assert result["ok"] and chosen.secret not in self.stored(), result
            assert len(listed) > 1 or not self.stored(user), "a hidden secret outlives its identity"

    def copy(self):
        self.note("copy", f"number {len(self.copies)}")
        self.copies.append(self.file.read())

    def overwrite(self, number=None):
        number = self.chance.randrange(len(self.copies)) if number is None else number
        way = self.chance.choice(list(OVERWRITES))
        self.note(f"{way} under a batch" if self.batch else way, f"copy number {number}")
        self.count_interruption("overwrite")
        OVERWRITES[way](self.file, self.copies[number])
        self.owed = {record.secret for record in self.file.records(self.copies[number])}
        for user in ("ann", "bob"):
            self.allow_failure(user, SECRETS)
        self.check()

    def backup(self):
        name = f"backup{len(self.backups)}"
        self.note("backup", name)
        self.client.ok("backup", name, *BACKUP_PASSPHRASE)
        self.backups.append((name, self.records))
        self.check()

    def restore(self):
        name, saved = self.chance.choice(self.backups)
        options = self.chance.choice([[], ["--replace"]])
        env = self.perhaps_kill_within(30)
        self.note(" ".join(["restore", *options]), name)
        result = self.wait(self.start("restore", name, *options, "--no-pin", *BACKUP_PASSPHRASE, env=env))
        assert result is None or result["ok"], result
        for record in saved:
            if options:
                self.allow_failure(record.user, {record.secret})
            # Without --replace, a secret for an account that already has one may be left out as a conflict.
            if result and (options or not self.stored(record.user)):
                self.owed.add(record.secret)
        self.check()


def report(seed, sequence):
    steps = "\n".join(f"  {line}" for line in sequence.log)
    return f"seed {seed}:\n{steps}\n{traceback.format_exc(limit=-1)}"


@pytest.mark.timeout(300 + 5 * SEQUENCES)
def test_random_sequences(client, tmp_path):
    faults, kinds, failures = preloadable("faults", tmp_path), Counter(), {}
    for seed in range(FIRST_SEED, FIRST_SEED + SEQUENCES):
        fresh = Client(tmp_path / str(seed))
        fresh.program = client.program
        sequence = Sequence(seed, fresh, faults)
        try:
            sequence.run()
            shutil.rmtree(fresh.home)
        except Exception:
            failures[seed] = report(seed, sequence)
        kinds += sequence.kinds
    print(*(f"{count:6} {kind}" for kind, count in sorted(kinds.items())), sep="\n")
    if failures:
        shortest = sorted(failures.values(), key=len)[:5]
        summary = f"{len(failures)} of {SEQUENCES} sequences failed, with seeds {list(failures)}. The shortest:"
        pytest.fail("\n\n".join([summary, *shortest]), pytrace=False)
    if FIRST_SEED == 0 and SEQUENCES >= SAMPLE:
        assert not KINDS - set(kinds), "some kinds of step never occurred"
