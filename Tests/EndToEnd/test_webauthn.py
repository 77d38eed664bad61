"""WebAuthn and UMFA, against Yubico's fido2 library, privacyIDEA and the sandbox."""

import json
import time
import urllib.request

import pytest
from fido2.attestation import PackedAttestation
from fido2.server import Fido2Server
from harness import Sandbox, b64, unb64
from steps import UMFA_OPTIONS

ORIGIN = "https://login.example.co.uk"
USER = {"id": b"ann's handle", "name": "ann", "displayName": "Ann"}
APPLICATION = "00000000-0000-4000-8000-000000000000"


def plain(value):
    return json.loads(json.dumps(dict(value)))


def run(client, action, options, *arguments, origin=ORIGIN):
    return client.run("webauthn", action, "--origin", origin, *arguments, input=json.dumps(plain(options)))


def relying_party(name="example.co.uk", attestation=None):
    def verify(statement, client_hash):
        assert statement.fmt == "packed"
        PackedAttestation().verify(statement.att_stmt, statement.auth_data, client_hash)

    return Fido2Server(
        {"id": name, "name": "Example"}, attestation=attestation, verify_attestation=verify if attestation else None
    )


def register(client, server, user=USER):
    options, state = server.register_begin(user)
    return server.register_complete(state, run(client, "create", options).json).credential_data


@pytest.mark.parametrize("attestation", [None, "direct"])
def test_fido2_library(client, attestation):
    server = relying_party(attestation=attestation)
    credential = register(client, server)
    for allowed in ([credential], None):
        options, state = server.authenticate_begin(allowed)
        response = run(client, "get", options).json
        assert server.authenticate_complete(state, [credential], response) == credential
        assert unb64(response["response"]["userHandle"]) == USER["id"]


def test_flags_are_truthful(client):
    server = relying_party()
    register(client, server)
    client.ok("passwd", "--new-passphrase-file", client.file("p", "several words"))
    options, _ = server.authenticate_begin()
    for arguments, flags in [([], 1), (["--assume-verified"], 5), (["--passphrase-file", "p"], 5)]:
        assert unb64(run(client, "get", options, *arguments).json["response"]["authenticatorData"])[32:] == bytes(
            [flags, 0, 0, 0, 0]
        )
    assert run(client, "get", server.authenticate_begin(user_verification="required")[0]).status == 2


def test_lists_and_choices(client):
    server = relying_party()
    ann, bob = register(client, server), register(client, server, {"id": b"b", "name": "bob"})
    assert run(client, "create", server.register_begin(USER, [ann])[0]).status == 5
    anyone = server.authenticate_begin()[0]
    assert run(client, "get", anyone).status == 5
    assert run(client, "get", anyone, "--identity", "bob").json["id"] == b64(bob.credential_id)
    assert run(client, "get", server.authenticate_begin([ann])[0]).json["id"] == b64(ann.credential_id)
    other_site = {"challenge": "AAAA", "allowCredentials": [{"type": "public-key", "id": b64(ann.credential_id)}]}
    assert run(client, "get", other_site, origin="https://other.example.net").status == 5

    passphrase = ["--backup-passphrase-file", client.file("p", "several words")]
    client.ok("backup", "copy", *passphrase)
    assert client.ok("restore", "copy", *passphrase, "--keystore", "new.db")["added"] == 2
    options, state = server.authenticate_begin([ann])
    server.authenticate_complete(state, [ann], run(client, "get", options, "--keystore", "new.db").json)
    assert [(each["kind"], each["user"]) for each in client.ok("list")["credentials"]] == [
        ("webauthn", "ann"),
        ("webauthn", "bob"),
    ]


@pytest.mark.parametrize(
    "origin, name",
    [
        ("https://other.example.net", "example.co.uk"),
        (ORIGIN, "co.uk"),
        (ORIGIN, "ample.co.uk"),
        (ORIGIN, "a.login.example.co.uk"),
        (ORIGIN, ""),
        ("https://me.github.io", "github.io"),
        ("http://login.example.co.uk", "example.co.uk"),
        ("https://127.0.0.1", "127.0.0.1"),
    ],
)
def test_origin_may_not_use_the_rp_id(client, origin, name):
    options = {"challenge": "AAAA", "rp": {"id": name}, "rpId": name, "user": {"id": "AA", "name": "ann"}}
    assert (
        run(client, "create", options, origin=origin).status == run(client, "get", options, origin=origin).status == 3
    )
    assert not client.keystore.exists()


@pytest.mark.parametrize(
    "change",
    [
        {"challenge": 1},
        {"user": {}},
        {"excludeCredentials": [1]},
        {"pubKeyCredParams": [{"type": "public-key", "alg": -8}]},
    ],
)
def test_bad_options(client, change):
    result = run(client, "create", {"challenge": "AAAA", "user": {"id": "AA", "name": "ann"}} | change)
    assert (result.status, result.out) == (3, "") and not client.keystore.exists()


@pytest.mark.timeout(900)
def test_privacyidea_passkey(client, privacyidea):
    origin = privacyidea.url.replace("127.0.0.1", "localhost")
    headers = {"Content-Type": "application/json", "Origin": origin}

    def post(path, **body):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return json.load(
            opener.open(urllib.request.Request(privacyidea.url + path, json.dumps(body).encode(), headers))
        )

    headers["Authorization"] = post("/auth", username="bob", password="test")["result"]["value"]["token"]
    begun = post("/token/init", type="passkey")["detail"]
    made = run(client, "create", begun["passkey_registration"], "--challenge-as-text", origin=origin).json
    ids = {
        "serial": begun["serial"],
        "transaction_id": begun["transaction_id"],
        "credential_id": made["id"],
        "rawId": made["id"],
    }
    assert post("/token/init", type="passkey", authenticatorAttachment="platform", **ids, **made["response"])["result"][
        "value"
    ]
    del headers["Authorization"]
    for arguments, verdict in [([], "REJECT"), (["--challenge-as-text"], "ACCEPT")]:
        asked = post("/validate/initialize", type="passkey")["detail"]["passkey"]
        answer = run(client, "get", asked, *arguments, origin=origin).json
        result = post(
            "/validate/check", transaction_id=asked["transaction_id"], credential_id=answer["id"], **answer["response"]
        )
        assert result["result"]["authentication"] == verdict


@pytest.fixture
def conformance(mock):
    """The conformance profile, on the fido2 library. Its state travels by cookie."""
    server, states, credentials = relying_party("localhost"), {}, []

    def begin(options, state):
        states[f"s={len(states)}"] = state
        return 200, {"status": "ok"} | plain(options)["publicKey"], {"Set-Cookie": f"s={len(states) - 1}"}

    def registered(request):
        credentials.append(
            server.register_complete(states[request.headers["Cookie"]], json.loads(request.body)).credential_data
        )
        return 200, {"status": "ok"}

    def verified(request):
        server.authenticate_complete(states[request.headers["Cookie"]], credentials, json.loads(request.body))
        return 200, {"status": "ok"}

    mock.routes |= {
        "/attestation/options": lambda request: begin(*server.register_begin(USER, credentials)),
        "/assertion/options": lambda request: begin(*server.authenticate_begin(credentials)),
        "/attestation/result": registered,
        "/assertion/result": verified,
    }
    return ["ann", "--server", f"http://localhost:{mock.port}"]


def test_umfa_operations(client, conformance):
    assert client.ok("umfa", "status", *conformance)["enrolled"] is False
    enrolment = client.ok("umfa", "enroll", *conformance)
    assert enrolment["credential"]["state"] == "active" and enrolment["reply"]["status"] == 200
    client.fails(5, "already_enrolled", "umfa", "enroll", *conformance)
    assert client.run("umfa", "status", *conformance).out == "enrolled\n"
    assert client.run("umfa", "auth", *conformance).json["type"] == "public-key"
    client.fails(5, "unknown_identity", "umfa", "auth", "bob", *conformance[1:])
    client.ok("umfa", "unenroll", *conformance)
    client.fails(5, "unknown_identity", "umfa", "auth", *conformance)


def test_umfa_keeps_a_key_unless_the_server_refused_it(client, mock, conformance):
    registered = mock.routes["/attestation/result"]
    mock.routes["/attestation/result"] = (400, {"status": "failed", "errorMessage": "no"})
    client.fails(6, "refused", "umfa", "enroll", *conformance)
    assert client.ok("list")["credentials"] == []
    mock.routes["/attestation/result"] = lambda request: registered(request) and (504, "")
    client.fails(6, "unexpected_reply", "umfa", "enroll", *conformance)
    assert client.ok("umfa", "auth", *conformance)["credential"]["state"] == "active"


def validation(client, url, token, user="ann", key="sandbox-api-key"):
    files = ["--token-file", client.file("token", token), "--api-key-file", client.file("api-key", key + "\n")]
    return ["umfa", "validate-token", "--server", url, "--application-id", APPLICATION, "--user", user, *files]


def test_tokens_of_the_sandbox(client, sandbox):
    url = sandbox.url.replace("127.0.0.1", "localhost")
    client.fails(3, "invalid_message", "umfa", "enroll", "ann", "--server", sandbox.url)
    client.ok("umfa", "enroll", "ann", "--server", url)
    token = client.run("umfa", "auth", "ann", "--server", url).out
    assert client.ok(*validation(client, url, token))["userId"] == "ann"
    assert "another user" in client.fails(6, "refused", *validation(client, url, token, user="bob"))["error"]["message"]
    header, claims = (json.loads(unb64(part)) for part in token.split(".")[:2])
    assert header["alg"] == "RS256" and claims.keys() >= {"iss", "sub", "iat", "exp", "user_id", "webauthn_time"}
    client.fails(6, "refused", *validation(client, url, token[:-9]))
    client.fails(6, "refused", *validation(client, url, token, key="another-key"))
    client.fails(6, "invalid_request", *validation(client, url, ""))
    for origin, status in [(url, 0), ("http://localhost:1", 6)]:
        credential = run(client, "get", sandbox.call("/assertion/options", username="ann"), origin=origin).out
        assert [client.run(*validation(client, url, credential)).status for _ in range(2)] == [status, 6]


def test_expired_token(client, start):
    url = start(Sandbox("--token-seconds", 1)).url.replace("127.0.0.1", "localhost")
    token = client.ok("umfa", "enroll", "ann", "--server", url)["token"]
    time.sleep(1.1)
    assert "expired" in client.fails(6, "refused", *validation(client, url, token))["error"]["message"]


@pytest.mark.parametrize("reply", [(500, {"message": "key sandbox-api-key"}), (200, "<html>Sign in</html>"), (204, "")])
def test_only_a_clear_yes_validates(client, mock, reply):
    mock.routes["/api/umfa/validate-token"] = reply
    result = client.run(*validation(client, mock.url, "a.b.c"), "--json", "--trace")
    assert result.status == 6 and "sandbox-api-key" not in result.out + result.err
    assert mock.posts[0].headers["Authorization"] == "Bearer sandbox-api-key"
    assert json.loads(mock.posts[0].body) == {"application_id": APPLICATION, "user_id": "ann", "token": "a.b.c"}


def test_user_never_signs_with_anothers_key(client, mock):
    """The server calls every user ann."""
    for path in ("/attestation", "/assertion"):
        mock.routes |= {f"{path}/options": (200, UMFA_OPTIONS), f"{path}/result": (200, {"status": "ok"})}
    origin = f"http://localhost:{mock.port}"
    bob = client.ok("umfa", "enroll", "bob", "--server", origin)["credential"]

    def status(*arguments):
        return client.run("webauthn", "get", "--origin", origin, *arguments, input=json.dumps(UMFA_OPTIONS)).status

    assert status("--user", "ann") == status("--user", "localhost") == 5
    assert status("--user", "cat", "--identity", bob["id"]) == 5
    assert status("--user", "bob") == status("--identity", bob["id"]) == 0
    client.fails(5, "unknown_identity", "umfa", "auth", "ann", "--server", origin)
