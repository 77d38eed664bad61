"""Runs the built programs as a user or a script would."""

import base64
import contextlib
import fcntl
import json
import os
import re
import select
import shutil
import sqlite3
import ssl
import struct
import subprocess
import sys
import termios
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("TIQR_TEST_PROGRAMS", ROOT / ".build" / "release")).resolve()
CLIENT = BIN / "tiqr-client"
FIXTURES = ROOT / "Tests" / "Fixtures"
KEY = bytes(range(32))
SESSION_KEY = "0da1c51c3c3be54441527d4e5bde3710"


def helper_program(name):
    """A build keeps it beside the client, and an installation in libexec."""
    return BIN / name if (BIN / name).exists() else BIN.parent / "libexec" / "tiqr-client" / name


def copy_client(folder, *helpers):
    """Installs the client under `folder`, with only these helpers, and with the portable build's libraries."""
    programs, libexec = folder / "programs" / "bin", folder / "programs" / "libexec" / "tiqr-client"
    programs.mkdir(parents=True)
    libexec.mkdir(parents=True)
    for name in helpers:
        shutil.copy(helper_program(name), libexec)
    if (libraries := BIN.parent / "lib" / "tiqr-client").exists():
        shutil.copytree(libraries, folder / "programs" / "lib" / "tiqr-client")
    return shutil.copy(CLIENT, programs)


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


def is_running(pid):
    """A process that has ended, but that nobody has waited for, has no arguments."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    return False


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Client:
    """tiqr-client with a home folder of its own, a key file, and no terminal."""

    def __init__(self, home):
        home.mkdir(exist_ok=True)
        self.home = home
        self.program, self.process_options = CLIENT, {}
        self.keystore = home / "vault" / "keystore.db"
        self.key = home / "key"
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SWIFT_BACKTRACE": "enable=no",
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={home}/system-bus",  # never the machine's own
            "TIQR_TPM": f"device:{home}/no-tpm",
            "TIQR_FIDO2_DEVICE": f"{home}/no-security-key",
            "TIQR_KEYSTORE": str(self.keystore),
            "TIQR_KEY_FILE": str(self.key),
        }

    def file(self, name, content):
        path = self.home / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    @property
    def safety_copy(self):
        [copy] = self.keystore.parent.glob("keystore.db.safety-????????")
        return copy

    @property
    def strays(self):
        """What lies beside the keystore and its safety copy."""
        return sorted(set(self.keystore.parent.iterdir()) - {self.keystore, self.safety_copy})

    def use_passphrase(self, passphrase="correct horse"):
        """Creates the keystore under a passphrase, which later commands are not given."""
        del self.env["TIQR_KEY_FILE"]
        self.passphrase = ["--passphrase-file", self.file("passphrase", passphrase + "\n")]
        self.ok("init", *self.passphrase)

    def start(self, *arguments, env=None, wrapper=(), **options):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [*map(str, wrapper), self.program, *map(str, arguments)],
            env=self.env | (env or {}),
            cwd=self.home,
            start_new_session=True,
            **(streams | self.process_options | options),
        )

    def run(self, *arguments, input=b"", **options):
        with self.start(*arguments, **options) as process:
            try:
                data = input.encode() if isinstance(input, str) else input
                out, err = process.communicate(data if process.stdin else None, timeout=600)
            finally:
                process.kill()
        return Result(process.returncode, (out or b"").decode(), err.decode())

    def ok(self, *arguments, **options):
        result = self.run("--json", *arguments, **options)
        assert result.status == 0 and result.json["ok"] is True, result
        return result.json

    def fails(self, status, code, *arguments, **options):
        result = self.run("--json", *arguments, **options)
        error = result.json.get("error", {})
        assert (result.status, error.get("code"), result.json["ok"]) == (status, code, False), result
        assert error["message"] and error["hint"]
        return result.json

    def identities(self, *arguments):
        return self.ok("list", *arguments)["identities"]

    def terminal(self, *arguments, **options):
        return Terminal([CLIENT, *map(str, arguments)], self.env | options.pop("env", {}), self.home, **options)


class Terminal:
    """A program on a pseudo-terminal."""

    def __init__(self, command, env, folder, stdin=None, typed_ahead=""):
        self.master, self.slave = os.openpty()
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        self.send(typed_ahead)
        self.text, self.seen = "", 0
        self.process = subprocess.Popen(
            command,
            env=env,
            cwd=folder,
            stdin=self.slave if stdin is None else stdin,
            stdout=self.slave,
            stderr=self.slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
        )

    def send(self, text):
        os.write(self.master, text.encode())

    def read(self):
        while select.select([self.master], [], [], 0.01)[0]:
            self.text += os.read(self.master, 65536).decode(errors="replace")

    def expect(self, text, answer=None):
        try:
            wait_for(lambda: self.read() or text in self.text[self.seen :])
        except AssertionError:
            self.process.kill()
            raise AssertionError(f"no {text!r} in {self.text[self.seen :]!r}") from None
        self.seen = self.text.index(text, self.seen) + len(text)
        if answer is not None:
            self.send(answer + "\r")
        return self

    def finish(self):
        try:
            wait_for(lambda: self.read() or self.process.poll() is not None)
        finally:
            self.process.kill()
        self.read()
        self.echoes = bool(termios.tcgetattr(self.slave)[3] & termios.ECHO)
        os.close(self.master)
        os.close(self.slave)
        return self.process.returncode

    @property
    def plain(self):
        return re.sub(r"\x1b\[[0-9;]*[a-zA-Z]", "", self.text)


class Sandbox:
    """tiqr-sandbox and its JSON API."""

    def __init__(self, *arguments, certificate=None, program=BIN / "tiqr-sandbox", env=None):
        tls = ["--tls", certificate] if certificate else []
        self.process = subprocess.Popen([program, *map(str, arguments), *tls], stdout=subprocess.PIPE, env=env)
        self.url = self.process.stdout.readline().decode().strip()
        self.certificate = certificate
        context = (
            ssl.create_default_context(cafile=certificate) if certificate else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        )
        self.opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
        )

    def stop(self):
        self.process.kill()
        self.process.communicate()

    def fetch(self, url, body=None):
        with self.opener.open(url, body) as response:
            return response.read()

    def call(self, path, **arguments):
        return json.loads(self.fetch(self.url + path, json.dumps(arguments).encode()))

    def enrollment(self, user="ann", **arguments):
        return self.call("/api/enrollments", user=user, **arguments)

    def login(self, user="ann"):
        return self.call("/api/logins", user=user)

    def state(self, offer):
        return json.loads(self.fetch(offer["status"]))["state"]

    def enrol(self, client, user="ann", *arguments):
        return client.ok("enroll", self.enrollment(user)["link"], *arguments)["identity"]

    def approves(self, client, user="ann", *arguments):
        """Logs in, and gives the server's verdict after checking that the client reported the same."""
        offer = self.login(user)
        status = client.run("auth", offer["link"], *arguments).status
        approved = self.state(offer) == "approved"
        assert approved == (status == 0)
        return approved


class PrivacyIDEA:
    """An unmodified privacyIDEA server."""

    def __init__(self, folder, *arguments):
        self.folder = folder
        self.url = self.command("start", *arguments).stdout.strip()

    def command(self, name, *arguments, check=True):
        command = [ROOT / "Tests" / "Tools" / "privacyidea-peer", name, self.folder, *arguments]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=check)

    def enrollment(self, user, *arguments):
        return self.command("enroll-link", user, *arguments).stdout.strip()

    def login(self, user, *arguments):
        return self.command("login-link", user, *arguments).stdout.splitlines()

    def approved(self, transaction):
        status = self.command("approved", transaction, check=False).returncode
        assert status in (0, 1)
        return status == 0


def decrypt(*arguments):
    """The records of a keystore or backup by id, as scripts/decrypt.py reads them."""
    output = subprocess.check_output([sys.executable, ROOT / "scripts" / "decrypt.py", *arguments])
    return {record["id"]: record for record in json.loads(output)}


def sql(path, statement, *values):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(statement, values).fetchall()


def preloadable(name, folder):
    """Builds a C file of the fixtures for LD_PRELOAD."""
    library = folder / f"{name}.so"
    subprocess.run(["gcc", "-Wall", "-Werror", "-shared", "-fPIC", "-o", library, FIXTURES / f"{name}.c"], check=True)
    return str(library)


class Tmux:
    """A shell in a real terminal emulator."""

    def __init__(self, client, columns=80, rows=24):
        self.prefix = ["tmux", "-u", "-f", "/dev/null", "-S", client.home / "tmux"]
        self.env = client.env | {"PATH": f"{BIN}:{client.env['PATH']}"}
        self.command("new-session", "-d", "-x", columns, "-y", rows, "-c", client.home, "PS1='ready$ ' bash --norc")
        self.expect("ready$")

    def command(self, *arguments):
        return subprocess.check_output([*self.prefix, *map(str, arguments)], env=self.env, text=True)

    def stop(self):
        self.command("kill-server")

    @property
    def screen(self):
        return self.command("capture-pane", "-p")

    def expect(self, *texts, absent=None):
        def shows():
            screen = self.screen
            return all(text in screen for text in texts) and not (absent and absent in screen)

        try:
            wait_for(shows)
        except AssertionError:
            raise AssertionError(f"waited for {texts} without {absent!r} in:\n{self.screen}") from None
        return self

    def keys(self, *names):
        self.command("send-keys", *names)
        return self

    def type(self, line):
        return self.keys("-l", "--", line).keys("Enter")

    def paste(self, text):
        self.command("set-buffer", "--", text)
        self.command("paste-buffer", "-p")
        return self


def b64(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def unb64(text):
    return base64.urlsafe_b64decode(text + "==")
