"""What surrounds the client in test_model.py: a server that blocks accounts, and a keystore file that gets replaced."""

import contextlib
import fcntl
import functools
import hashlib
import runpy
import socket
import threading
from collections import defaultdict
from dataclasses import dataclass, field

from harness import ROOT, sql
from mock_server import MockServer, ocra

DECRYPT = runpy.run_path(str(ROOT / "scripts" / "decrypt.py"))
PIN = b"1234"
ATTEMPTS = 3

# Secrets go by name. All sequences use the same ones, so no seed can draw two that give the same response.
SECRETS = {f"s{number}": hashlib.sha256(bytes([number])).digest() for number in range(1, 100)}
NAME_BY_HEX = {secret.hex(): name for name, secret in SECRETS.items()}
NAME_BY_RESPONSE = {ocra(secret): name for name, secret in SECRETS.items()}
assert len(NAME_BY_RESPONSE) == len(SECRETS)


@dataclass
class Post:
    """An enrolment's POST. It waits at the server, so that a sequence decides what happens meanwhile."""

    arrived: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)
    reply: tuple | None = None

    def answer(self, reply):
        self.reply = reply
        self.released.set()


class BlockingServer(MockServer):
    """Holds one secret for each user, and blocks the account at the third wrong response in a row."""

    def __init__(self):
        super().__init__()
        self.server.RequestHandlerClass.disable_nagle_algorithm = True  # or each reply waits 40 ms for an ACK
        self.held = {}
        self.wrong = defaultdict(list)
        self.tried = []
        self.waiting = {}
        # A port that is bound but does not listen refuses connections, and nothing else can take it.
        self.deaf = socket.socket()
        self.deaf.bind(("127.0.0.1", 0))

    def stop(self):
        for post in self.waiting.values():
            post.answer(None)
        self.deaf.close()
        super().stop()

    def expect(self, secret, reachable=True):
        """Makes the next metadata lead to a POST of its own."""
        port = self.port if reachable else self.deaf.getsockname()[1]
        self.service["enrollmentUrl"] = f"http://127.0.0.1:{port}/enroll?otp={secret}"
        self.waiting[secret] = Post()
        return self.waiting[secret]

    def enroll(self, request):
        post = self.waiting[request.query["otp"]]
        post.arrived.set()
        post.released.wait(60)
        return post.reply

    def take(self, user, secret):
        self.held[user] = secret
        self.unblock(user)

    def login(self, request):
        user, secret = request.form["userId"], NAME_BY_RESPONSE.get(request.form["response"], "an unknown secret")
        self.tried.append(secret)
        if self.is_blocked(user):
            return 200, "ACCOUNT_BLOCKED"
        if secret == self.held.get(user):
            self.unblock(user)
            return 200, "OK"
        self.wrong[user].append(secret)
        return 200, f"INVALID_RESPONSE:{ATTEMPTS - len(self.wrong[user])}"

    def is_blocked(self, user):
        return len(self.wrong[user]) >= ATTEMPTS

    def unblock(self, user):
        self.wrong[user].clear()


@dataclass(frozen=True)
class Record:
    secret: str
    id: str
    user: str
    has_pin: bool
    is_confirmed: bool
    is_displaced: bool

    def __str__(self):
        marks = {"PIN": self.has_pin, "unconfirmed": not self.is_confirmed, "displaced": self.is_displaced}
        return " ".join([self.user, self.secret, *(mark for mark, applies in marks.items() if applies)])


# Unmasking a PIN's secret is slow, and a record is rewritten with the same salt many times.
DECRYPT["record"].__globals__["argon2id"] = functools.lru_cache(DECRYPT["argon2id"])


def parse(fields):
    return Record(
        secret=NAME_BY_HEX[fields["secret"]],
        id=fields["id"],
        user=fields["user"],
        has_pin=bool(fields.get("pin")),
        is_confirmed=fields["state"] != "unconfirmed",
        is_displaced=bool(fields.get("displaced")),
    )


class KeystoreFile:
    """A client's keystore, read and replaced without the client's help."""

    def __init__(self, client):
        self.client, self.path = client, client.keystore

    @contextlib.contextmanager
    def between_transactions(self):
        """A batch writes its history when it likes, and no program could survive a copy that tears a write."""
        with self.path.open("r+b") as file:
            fcntl.lockf(file, fcntl.LOCK_EX)
            yield file

    def read(self):
        with self.between_transactions() as file:
            return file.read()

    def records(self, content):
        copy = self.client.file("inspected.db", content)
        assert sql(copy, "PRAGMA quick_check") == [("ok",)], "the keystore is damaged"
        envelopes = DECRYPT["keystore_envelopes"](copy, self.client.key.read_bytes(), "key-file")
        records = [DECRYPT["record"](envelope, PIN) for envelope in envelopes]
        assert sql(copy, "SELECT count(*) FROM records") == [(len(records),)], "a record is damaged"
        return [parse(each) for each in records if each["kind"] != "erased" and "removedAt" not in each]

    def copy_in_place(self, content):
        with self.between_transactions() as file:
            file.write(content)
            file.truncate()

    def copy_with_equal_counter(self, content):
        """Two machines that made equally many changes have the same counter, by which SQLite trusts its cache."""
        with self.between_transactions() as file:
            counter = file.read(28)[24:]
            file.seek(0)
            file.write(content[:24] + counter + content[28:92] + counter + content[96:])
            file.truncate()

    def rename_over(self, content):
        incoming = self.client.file("incoming.db", content)
        incoming.chmod(0o600)
        with self.between_transactions():
            incoming.replace(self.path)
