#!/usr/bin/env python3
"""Print the records of a tiqr-client keystore or backup as JSON, secrets included.

It needs the `cryptography` package (44 or later) and, for a keystore, libsodium. It follows docs/formats.md.
"""

import argparse
import ctypes
import ctypes.util
import getpass
import json
import re
import sqlite3
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

FORMATS: tuple[int, ...] = (1, 2)


def argon2id(password: bytes, salt: bytes, memory_kib: int, passes: int, length: int = 32) -> bytes:
    return Argon2id(salt=salt, length=length, iterations=passes, lanes=1, memory_cost=memory_kib).derive(password)


def hkdf(material: bytes, salt: bytes, info: str) -> bytes:
    return HKDF(SHA256(), 32, salt, info.encode()).derive(material)


def unseal(key: bytes, sealed: bytes, context: bytes) -> bytes | None:
    try:
        return AESGCM(key).decrypt(sealed[:12], sealed[12:], context)
    except (InvalidTag, ValueError):
        return None


def context(keystore: str, *place: object) -> bytes:
    return "\0".join(map(str, ["tiqr-client", 1, keystore, *place])).encode()


def split(data: bytes) -> tuple[bytes, bytes]:
    """A piece that follows its length, and the rest."""
    end = 4 + int.from_bytes(data[:4], "big")
    return data[4:end], data[end:]


def recovery_code(typed: bytes) -> bytes:
    return re.sub(rb"[^0-9A-Z]", b"", typed.upper()).translate(bytes.maketrans(b"OIL", b"011"))


def unbox(pair: bytes, boxed: bytes) -> bytes | None:
    sodium, opened = ctypes.CDLL(ctypes.util.find_library("sodium")), ctypes.create_string_buffer(len(boxed))
    failed = sodium.crypto_box_seal_open(opened, boxed, ctypes.c_ulonglong(len(boxed)), pair[32:], pair[:32])
    return None if failed else opened.raw[:32]


def slot_key(slot: dict[str, Any], credential: bytes, kind: str) -> bytes | None:
    match kind, slot["kind"]:
        case "passphrase", "passphrase":
            return argon2id(credential, slot["salt"], slot["memory_kib"], slot["passes"])
        case "passphrase", "recovery":
            return hkdf(recovery_code(credential), slot["salt"], "tiqr-client recovery code")
        case "key-file", "key-file":
            return hkdf(credential, slot["salt"], "tiqr-client key file")
    return None


def open_slot(slot: dict[str, Any], key: bytes, keystore: str, key_id: str) -> bytes | None:
    place = [slot[column] for column in ("id", "kind", "memory_kib", "passes")]
    if slot["wrapped_key"]:
        old = unseal(key, slot["wrapped_key"], context(keystore, "slot", slot.get("wrapped_key_id", key_id), *place))
        if old is None or "private_key" not in slot:
            return old
        key = hkdf(old, keystore.encode(), "tiqr-client unconverted slot")
    pair = unseal(key, slot["private_key"], context(keystore, "pair", *place))
    return pair and unbox(pair, slot["boxed_key"])


def master_key(database: sqlite3.Connection, credential: bytes, kind: str) -> bytes:
    keystore, key_id = database.execute("SELECT id, key_id FROM keystore").fetchone()
    rows = database.execute("SELECT * FROM slots")
    for slot in [dict(zip([column[0] for column in rows.description], row, strict=True)) for row in rows]:
        if (key := slot_key(slot, credential, kind)) and (master := open_slot(slot, key, keystore, key_id)):
            return master
    sys.exit(f"wrong {kind}")


def keystore_envelopes(path: Path, credential: bytes, kind: str) -> Iterator[bytes]:
    database = sqlite3.connect(path)
    if database.execute("PRAGMA user_version").fetchone()[0] not in FORMATS:
        sys.exit("this keystore is of a later format")
    (keystore,) = database.execute("SELECT id FROM keystore").fetchone()
    key = hkdf(master_key(database, credential, kind), keystore.encode(), "tiqr-client seal")
    for record, record_kind, sealed in database.execute("SELECT id, kind, sealed FROM records"):
        if envelope := unseal(key, sealed, context(keystore, "record", record, record_kind)):
            yield envelope
        else:
            print(f"record {record!r} is damaged", file=sys.stderr)


def backup_envelopes(file: bytes, passphrase: bytes) -> Iterator[bytes]:
    magic, version, memory_kib, passes, salt = struct.unpack(">8sIII16s", file[:36].ljust(36))
    if magic != b"TIQRBACK" or version not in FORMATS:
        sys.exit("this is no keystore or backup, or one of a later format")
    rest = unseal(argon2id(passphrase, salt, memory_kib, passes), file[36:-32], file[:36])
    if rest is None:
        sys.exit("wrong passphrase, or a damaged file")
    while rest:
        envelope, rest = split(rest)
        yield envelope


def record(envelope: bytes, pin: bytes | None) -> Any:
    head, secret = split(envelope)
    fields = json.loads(head)
    if mask := fields.get("pin"):
        if pin is None:
            return fields | {"maskedSecret": secret.hex()}
        stream = argon2id(pin, bytes.fromhex(mask["salt"]), mask["memoryKiB"], mask["passes"], max(32, len(secret)))
        secret = bytes(a ^ b for a, b in zip(secret, stream, strict=False))
    return fields | {"secret": secret.hex()}


def first_line(path: Path) -> bytes:
    return path.read_bytes().removeprefix(b"\xef\xbb\xbf").split(b"\n")[0].removesuffix(b"\r")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--passphrase-file", type=Path, help="or a recovery code; asked for if no file is given")
    parser.add_argument("--key-file", type=Path)
    parser.add_argument("--pin-file", type=Path, help="unmasks secrets that have a PIN; a wrong one is not noticed")
    arguments = parser.parse_args()
    if arguments.key_file:
        credential = arguments.key_file.read_bytes()
    else:
        credential = first_line(arguments.passphrase_file) if arguments.passphrase_file else getpass.getpass().encode()
    content = arguments.file.read_bytes()
    if content.startswith(b"SQLite"):
        envelopes = keystore_envelopes(arguments.file, credential, "key-file" if arguments.key_file else "passphrase")
    else:
        envelopes = backup_envelopes(content, credential)
    pin = first_line(arguments.pin_file) if arguments.pin_file else None
    records = [record(envelope, pin) for envelope in envelopes]
    print(json.dumps([each for each in records if each["kind"] not in ("erased", "sync")], indent=2))


if __name__ == "__main__":
    main()
