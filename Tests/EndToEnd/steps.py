"""Steps that the tests of secrets, consent and reports share."""

import json

from harness import KEY, decrypt
from mock_server import SUITE

LIST, APPROVAL = "Identities", "Approve this login?"
FIDO_CHALLENGE = "A" * 22
# They serve for both an enrolment and a login.
UMFA_OPTIONS = {
    "status": "ok",
    "challenge": FIDO_CHALLENGE,
    "rp": {"id": "localhost"},
    "rpId": "localhost",
    "user": {"id": "AA", "name": "ann"},
}


def records(client, keystore=None):
    """Those that are in use, displaced ones too."""
    stored = decrypt(keystore or client.keystore, "--key-file", client.key).values()
    return [record for record in stored if "removedAt" not in record]


def stored_secrets(client, keystore=None):
    return {bytes.fromhex(record["secret"]) for record in records(client, keystore)}


def users(client, *arguments):
    return sorted(identity["user"] for identity in client.identities(*arguments))


def sync_passphrase(client):
    return ["--backup-passphrase-file", client.file("sync-passphrase", "the folder's own words")]


def changes(result):
    return sorted((change["user"], change["change"]) for change in result["changes"])


def pin_file(client, pin="1234"):
    return ["--pin-file", client.file(f"pin-{pin}", pin)]


def back_up(client, name="backup"):
    """Gives the command that restores it."""
    arguments = [client.home / name, "--backup-passphrase-file", client.file("backup-passphrase", "several words")]
    client.ok("backup", *arguments)
    return ["restore", *arguments]


def importable(mock):
    """A file for `import` that gives ann a secret which the server does not have."""
    service = {"authenticationUrl": f"{mock.url}/login", "ocraSuite": SUITE}
    return json.dumps({"idp.example.org": service | {"identities": {"ann": {"secret": KEY.hex()}}}})


def counts(restored):
    return {name: value for name, value in restored.items() if name not in ("conflicting", "changes")}


def logins(client, mock, count, *arguments):
    """Whether each of so many logins in a row was accepted."""
    statuses = [client.run("auth", mock.link(), *arguments).status for _ in range(count)]
    assert set(statuses) <= {0, 6}
    return [status == 0 for status in statuses]


def replace_behind_a_bad_gateway(client, mock, *arguments):
    """Leaves an unconfirmed secret that the server never got, and gives its identity."""
    mock.routes["/enroll"] = (502, "Bad gateway")
    identity = client.fails(6, "unexpected_reply", "enroll", mock.enrollment(), "--replace", *arguments)["identity"]
    mock.routes["/enroll"] = mock.enroll
    return identity


def uaf_request(op):
    header = {"upv": {"major": 1, "minor": 1}, "op": op, "appID": ""}
    request = {"header": header, "challenge": FIDO_CHALLENGE, "username": "ann", "policy": {"accepted": [[{}]]}}
    return {"statusCode": 1200, "uafRequest": [request]}


def fido_command(protocol, action, mock):
    """The action is "enroll" or "login"."""
    words = {
        ("uaf", "enroll"): "uaf register --user ann",
        ("uaf", "login"): "uaf auth --user ann",
        ("umfa", "enroll"): "umfa enroll ann",
        ("umfa", "login"): "umfa auth ann",
    }
    return [*words[protocol, action].split(), "--server", f"http://localhost:{mock.port}"]
