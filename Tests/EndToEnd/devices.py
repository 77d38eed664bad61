"""A simulated TPM, and a stand-in for a FIDO2 security key. The client reaches both through the real libraries."""

import contextlib
import hashlib
import hmac
import os
import re
import select
import signal
import struct
import subprocess
import tempfile
import termios
import threading
import tty
from pathlib import Path

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from fido2 import cbor
from harness import wait_for


class TPM:
    """A new swtpm, which becomes the client's. Its lockout comes after three wrong passwords, for 1,000 seconds."""

    def __init__(self, client, state=None):
        # A socket's path has to be short, which a test's own folder may not be.
        self.temporary = tempfile.TemporaryDirectory(prefix="tpm")
        self.folder = Path(self.temporary.name)
        if state:
            (self.folder / "tpm2-00.permall").write_bytes(state.read_bytes())
        self.socket, self.log = self.folder / "socket", self.folder / "log"
        self.tcti = f"swtpm:path={self.socket}"
        self.process = subprocess.Popen(
            ["swtpm", "socket", "--tpm2", "--tpmstate", f"dir={self.folder}"]
            + ["--server", f"type=unixio,path={self.socket}", "--ctrl", f"type=unixio,path={self.socket}.ctrl"]
            + ["--flags", "not-need-init,startup-clear", "--log", f"file={self.log},level=20"]
        )
        wait_for(lambda: self.socket.exists() and Path(f"{self.socket}.ctrl").exists())
        self.attach(client)

    def attach(self, client):
        client.env["TIQR_TPM"] = self.tcti

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.temporary.cleanup()

    def pause(self):
        """It takes connections and answers none."""
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def tool(self, name, *arguments):
        command = [f"tpm2_{name}", f"--tcti={self.tcti}", *map(str, arguments)]
        return subprocess.check_output(command, cwd=self.folder, text=True, timeout=60)

    def clear(self):
        self.tool("clear", "--auth-hierarchy=platform")

    def set_lockout(self, attempts, recovery_seconds):
        self.tool("dictionarylockout", "-s", "-n", attempts, "-t", recovery_seconds, "-l", recovery_seconds)

    def set_password(self, hierarchy):
        """Of the "owner" or the "lockout"."""
        self.tool("changeauth", "-c", hierarchy, "a password")

    def persist_parent(self, *options, algorithm="rsa2048", no_da=True):
        """Puts a storage key at 0x81000001, as systemd and Windows do. The options are tpm2_createprimary's."""
        attributes = "fixedtpm|fixedparent|sensitivedataorigin|userwithauth|restricted|decrypt" + "|noda" * no_da
        self.tool("createprimary", "-G", f"{algorithm}:aes128cfb", "-a", attributes, "-c", "parent", *options)
        self.tool("evictcontrol", "-c", "parent", "0x81000001")
        self.tool("flushcontext", "--transient-object")

    def indices(self):
        return self.tool("getcap", "handles-nv-index").split()[1::2]

    def lockout_count(self):
        return int(re.search(r"LOCKOUT_COUNTER: (\w+)", self.tool("getcap", "properties-variable"))[1], 16)

    def fill(self):
        """Leaves no room for another index."""
        index = 0x01000000
        for size in (2048, 256, 8):
            with contextlib.suppress(subprocess.CalledProcessError):
                while True:
                    index += 1
                    self.tool("nvdefine", hex(index), "-s", size)

    def loaded_handles(self):
        return "".join(self.tool("getcap", f"handles-{kind}") for kind in ("transient", "loaded-session")).split()[1::2]

    def traffic(self):
        """Every byte that has crossed its bus, in either direction."""
        return bytes.fromhex("".join(re.findall(r"^ *((?:[0-9A-F]{2} )+)$", self.log.read_text(), re.MULTILINE)))


# CTAP 2.1, section 8.2.
INVALID_COMMAND, OPERATION_CANCELLED, NO_CREDENTIALS = 0x01, 0x2D, 0x2E
PIN_INVALID, PIN_BLOCKED, PIN_AUTH_INVALID, PIN_AUTH_BLOCKED, PIN_NOT_SET, PIN_REQUIRED = range(0x31, 0x37)


class Refused(Exception):
    """Carries a CTAP status."""


def sha256(data):
    return hashlib.sha256(data).digest()


def mac(key, data):
    return hmac.digest(key, data, "sha256")


def cose_key(private_key, algorithm):
    point = private_key.public_key().public_numbers()
    return {1: 2, 3: algorithm, -1: 1, -2: point.x.to_bytes(32), -3: point.y.to_bytes(32)}


class SharedSecret:
    """PIN/UV auth protocols one and two: CTAP 2.1, sections 6.5.6 and 6.5.7."""

    def __init__(self, protocol, private_key, peer):
        point = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), b"\x04" + peer[-2] + peer[-3])
        agreed = private_key.exchange(ec.ECDH(), point)
        self.iv_size = 0 if protocol == 1 else 16
        self.mac_key, self.aes_key = (
            sha256(agreed) if protocol == 1 else HKDF(hashes.SHA256(), 32, bytes(32), purpose).derive(agreed)
            for purpose in (b"CTAP2 HMAC key", b"CTAP2 AES key")
        )

    def cipher(self, iv):
        return Cipher(algorithms.AES(self.aes_key), modes.CBC(iv or bytes(16)))

    def encrypt(self, data):
        iv = os.urandom(self.iv_size)
        return iv + self.cipher(iv).encryptor().update(data)

    def decrypt(self, data):
        return self.cipher(data[: self.iv_size]).decryptor().update(data[self.iv_size :])


class Authenticator:
    """The commands of CTAP 2.1, section 6, that hmac-secret needs."""

    MOST_RETRIES, MOST_MISSES_IN_A_ROW = 8, 3

    def __init__(self, await_touch, pin, has_hmac_secret, protocol):
        self.await_touch, self.pin, self.has_hmac_secret, self.protocol = await_touch, pin, has_hmac_secret, protocol
        self.credentials, self.retries, self.pins_received = {}, self.MOST_RETRIES, 0
        self.always_uv = False
        self.power_up()

    def power_up(self):
        self.agreement_key, self.token, self.misses = ec.generate_private_key(ec.SECP256R1()), os.urandom(32), 0

    def answer(self, request):
        commands = {1: self.make_credential, 2: self.get_assertion, 4: self.get_info, 6: self.client_pin}
        try:
            if request[0] not in commands:
                raise Refused(INVALID_COMMAND)
            return b"\0" + cbor.encode(commands[request[0]](cbor.decode(request[1:]) if request[1:] else {}))
        except Refused as refusal:
            return bytes(refusal.args)

    def get_info(self, _):
        extensions = {2: ["hmac-secret"]} if self.has_hmac_secret else {}
        options = {"rk": False, "up": True, "clientPin": self.pin is not None, "alwaysUv": self.always_uv}
        return {1: ["FIDO_2_0"], 3: bytes(16), 4: options, 5: 1200, 6: [self.protocol]} | extensions

    def client_pin(self, request):
        match request[2]:
            case 1:
                return {3: self.retries}
            case 2:
                return {1: cose_key(self.agreement_key, -25)}
            case 5:
                shared = SharedSecret(self.protocol, self.agreement_key, request[3])
                self.check_pin(shared.decrypt(request[6]))
                return {2: shared.encrypt(self.token)}
        raise Refused(INVALID_COMMAND)

    def check_pin(self, pin_hash):
        self.pins_received += 1
        if self.pin is None:
            raise Refused(PIN_NOT_SET)
        self.refuse_if_blocked()
        if pin_hash != sha256(self.pin.encode())[:16]:
            self.retries -= 1
            self.misses += 1
            self.refuse_if_blocked()
            raise Refused(PIN_INVALID)
        self.retries, self.misses = self.MOST_RETRIES, 0

    def refuse_if_blocked(self):
        if self.retries == 0:
            raise Refused(PIN_BLOCKED)
        if self.misses == self.MOST_MISSES_IN_A_ROW:
            raise Refused(PIN_AUTH_BLOCKED)

    def verify(self, key, message, signature):
        if signature != mac(key, message)[: 16 if self.protocol == 1 else 32]:
            raise Refused(PIN_AUTH_INVALID)

    def make_credential(self, request):
        challenge, party, is_verified = request[1], request[2]["id"], 8 in request
        if is_verified:
            self.verify(self.token, challenge, request[8])
        elif self.pin is not None or self.always_uv:
            raise Refused(PIN_REQUIRED)
        self.await_touch()
        identifier, key = os.urandom(64), ec.generate_private_key(ec.SECP256R1())
        wants_secret = self.has_hmac_secret and request.get(6, {}).get("hmac-secret")
        seeds = {True: os.urandom(32), False: os.urandom(32)} if wants_secret else None  # with and without the PIN
        self.credentials[party, identifier] = key, seeds
        attested = bytes(16) + len(identifier).to_bytes(2) + identifier + cbor.encode(cose_key(key, -7))
        data = self.authenticator_data(party, True, is_verified, attested, True if seeds else None)
        return {1: "packed", 2: data, 3: {"alg": -7, "sig": key.sign(data + challenge, ec.ECDSA(hashes.SHA256()))}}

    def get_assertion(self, request):
        party, challenge, is_verified = request[1], request[2], 6 in request
        if is_verified:
            self.verify(self.token, challenge, request[6])
        elif self.always_uv:
            raise Refused(PIN_REQUIRED)
        descriptor = next((each for each in request.get(3, []) if (party, each["id"]) in self.credentials), None)
        if descriptor is None:
            raise Refused(NO_CREDENTIALS)
        if is_present := request.get(5, {}).get("up", True):
            self.await_touch()
        key, seeds = self.credentials[party, descriptor["id"]]
        asked = request.get(4, {}).get("hmac-secret")
        secret = self.hmac_secret(seeds[is_verified], asked) if asked and seeds and is_present else None
        data = self.authenticator_data(party, is_present, is_verified, b"", secret)
        return {1: descriptor, 2: data, 3: key.sign(data + challenge, ec.ECDSA(hashes.SHA256()))}

    def hmac_secret(self, seed, asked):
        """Section 12.5, for one salt."""
        shared = SharedSecret(self.protocol, self.agreement_key, asked[1])
        self.verify(shared.mac_key, asked[2], asked[3])
        return shared.encrypt(mac(seed, shared.decrypt(asked[2])))

    @staticmethod
    def authenticator_data(party, is_present, is_verified, attested, hmac_secret):
        """WebAuthn, section 6.1."""
        extensions = cbor.encode({"hmac-secret": hmac_secret}) if hmac_secret else b""
        flags = is_present | is_verified << 2 | bool(attested) << 6 | bool(extensions) << 7
        return sha256(party.encode()) + bytes([flags]) + bytes(4) + attested + extensions


class Unplugged(Exception):
    pass


class SecurityKey:
    """CTAPHID (CTAP 2.1, section 11.2) on a pseudo-terminal, which libfido2 opens as it would a USB key.

    It becomes the client's. Clear `is_touched` for a user who does not touch it, and set `is_hung` for silence.
    """

    REPORT_SIZE = 64
    INIT, CBOR, CANCEL, KEEPALIVE, ERROR = 0x86, 0x90, 0x91, 0xBB, 0xBF
    CAN_CBOR_ONLY, NEEDS_TOUCH = 0x0C, 2

    def __init__(self, client, pin=None, has_hmac_secret=True, protocol=2):
        self.authenticator = Authenticator(self.await_touch, pin, has_hmac_secret, protocol)
        self.is_touched, self.is_hung, self.is_waiting = True, False, False
        self.touches = self.cancellations = 0
        self.temporary = tempfile.TemporaryDirectory(prefix="key")
        # Another test may get the terminal's number once it is closed, so the client is given a link.
        self.path = Path(self.temporary.name) / "device"
        self.plug_in()
        self.attach(client)

    def attach(self, client):
        client.env["TIQR_FIDO2_DEVICE"] = str(self.path)

    def plug_in(self):
        self.master, self.slave = os.openpty()
        tty.setraw(self.slave)
        settings = termios.tcgetattr(self.slave)
        settings[tty.CC][termios.VMIN] = self.REPORT_SIZE
        termios.tcsetattr(self.slave, termios.TCSANOW, settings)
        self.path.symlink_to(os.ttyname(self.slave))
        self.authenticator.power_up()
        self.is_plugged_in = True
        self.thread = threading.Thread(target=self.serve, daemon=True)
        self.thread.start()

    def unplug(self):
        if self.is_plugged_in:
            self.is_plugged_in = False
            self.path.unlink()
            self.thread.join()
            os.close(self.master)
            os.close(self.slave)

    def stop(self):
        self.unplug()
        self.temporary.cleanup()

    def serve(self):
        try:
            while True:
                self.channel, command, payload = self.receive()
                if self.is_hung or command == self.CANCEL:
                    continue
                if command == self.INIT:
                    self.send(command, payload + os.urandom(4) + bytes([2, 1, 0, 0, self.CAN_CBOR_ONLY]))
                elif command == self.CBOR:
                    self.send(command, self.authenticator.answer(payload))
                else:
                    self.send(self.ERROR, bytes([INVALID_COMMAND]))
        except Unplugged:
            pass

    def await_touch(self):
        self.is_waiting = True
        try:
            while not self.is_touched:
                self.send(self.KEEPALIVE, bytes([self.NEEDS_TOUCH]))
                if self.has_input() and self.receive()[:2] == (self.channel, self.CANCEL):
                    self.cancellations += 1
                    raise Refused(OPERATION_CANCELLED)
            self.touches += 1
        finally:
            self.is_waiting = False

    def has_input(self):
        if not self.is_plugged_in:
            raise Unplugged
        return bool(select.select([self.master], [], [], 0.1)[0])

    def read_report(self):
        """hidraw takes a report's number before each report."""
        report = b""
        while len(report) <= self.REPORT_SIZE:
            if self.has_input():
                report += os.read(self.master, self.REPORT_SIZE + 1 - len(report))
        return report[1:]

    def receive(self):
        first = self.read_report()
        channel, command, length = struct.unpack_from(">4sBH", first)
        payload = first[7:]
        while len(payload) < length:
            payload += self.read_report()[5:]
        return channel, command, payload[:length]

    def send(self, command, payload):
        rest = len(payload).to_bytes(2) + payload
        room = self.REPORT_SIZE - 5
        for index, start in enumerate(range(0, len(rest), room)):
            report = self.channel + bytes([index - 1 if index else command]) + rest[start : start + room]
            os.write(self.master, report.ljust(self.REPORT_SIZE, b"\0"))
