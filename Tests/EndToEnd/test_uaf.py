"""FIDO UAF, checked by a verifier on `cryptography` and `jwcrypto`, and against the sandbox."""

import hashlib
import json
import struct
import urllib.parse

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from devices import TPM
from harness import Sandbox, Tmux, b64, unb64
from jwcrypto import jwe, jwk
from mock_server import make_certificate

ORIGIN = "https://uaf.example.org"
CHALLENGE = b64(b"sixteen bytes...")


def request(op, app=f"{ORIGIN}/facets", minor=1, **members):
    header = {"upv": {"major": 1, "minor": minor}, "op": op, "appID": app, "serverData": "opaque"}
    return [{"header": header, "challenge": CHALLENGE, "username": "ann", "policy": {"accepted": [[{}]]}} | members]


def transaction(text, kind="text/plain"):
    return request("Auth", transaction=[{"contentType": kind, "content": b64(text.encode())}])


def elements(data):
    found = {}
    while data:
        tag, length = struct.unpack("<HH", data[:4])
        found[tag], data = data[4 : 4 + length], data[4 + length :]
    return found


class Verifier:
    def __init__(self):
        self.keys = {}

    def check(self, response, asked, origin=ORIGIN):
        """Gives the signed elements."""
        [entry] = response
        assert entry["header"] == asked[0]["header"]
        parameters = json.loads(unb64(entry["fcParams"]))
        assert parameters == {
            "appID": entry["header"]["appID"] or origin,
            "challenge": CHALLENGE,
            "facetID": origin,
            "channelBinding": {},
        }
        [(kind, assertion)] = elements(unb64(entry["assertions"][0]["assertion"])).items()
        parts = elements(assertion)
        body = parts[kind + 2]
        signed = elements(body)
        assert signed[0x2E0A] == hashlib.sha256(entry["fcParams"].encode()).digest() and not any(signed[0x2E0D])
        if kind == 0x3E01:
            self.keys[signed[0x2E09]], parts = (
                serialization.load_der_public_key(signed[0x2E0C]),
                elements(parts[0x3E08]),
            )
        self.keys[signed[0x2E09]].verify(
            parts[0x2E06], struct.pack("<HH", kind + 2, len(body)) + body, ec.ECDSA(hashes.SHA256())
        )
        return signed


def run(client, action, message, *arguments, origin=ORIGIN):
    text = message if isinstance(message, str) else json.dumps(message)
    return client.run("uaf", action, *(["--origin", origin] if action != "notify" else []), *arguments, input=text)


def keys(client):
    return client.ok("list")["credentials"]


@pytest.fixture
def verifier(client):
    """With ann's key registered."""
    verifier = Verifier()
    verifier.registration = run(client, "process", request("Reg")).json
    verifier.key_id = b64(verifier.check(verifier.registration, request("Reg"))[0x2E09])
    return verifier


def test_discovery_reads_nothing(client):
    [authenticator] = client.run("uaf", "discover", "--keystore", "/dev/null").json["availableAuthenticators"]
    assert [authenticator[name] for name in ("aaid", "userVerification", "keyProtection", "attestationTypes")] == [
        "FFFF#0001",
        1,
        1,
        [0x3E08],
    ]
    assert run(client, "check", request("Reg")).json == {"errorCode": 0} and not client.keystore.exists()


def test_highest_version_in_the_form_it_was_given(client, verifier):
    offered = request("Auth", minor=0) + request("Auth", minor=2) + request("Auth", minor=9)
    response = run(client, "process", {"uafProtocolMessage": json.dumps(offered)}).json["uafProtocolMessage"]
    assert verifier.check(json.loads(response), offered[1:])[0x2E10] == b""


def test_transaction_is_shown_before_it_is_signed(client, verifier):
    asked = transaction("Pay 10.00 EUR to Bob")
    assert run(client, "process", asked).status == 2
    result = run(client, "process", asked, "--yes", "--quiet")
    signed = verifier.check(result.json, asked)
    assert "Pay 10.00 EUR to Bob" in result.err and signed[0x2E0E][2] == 2
    assert signed[0x2E10] == hashlib.sha256(b"Pay 10.00 EUR to Bob").digest()
    with client.file("message", json.dumps(asked)).open() as message:
        terminal = (
            client.terminal("uaf", "process", "--origin", ORIGIN, stdin=message)
            .expect("Pay 10.00")
            .expect("[y/N]", "n")
        )
        assert terminal.expect('{"errorCode":3}').finish() == 9


@pytest.mark.parametrize(
    "message, code",
    [
        ("", 6),
        ("[" * 5000, 6),
        (" " * 2**20 + json.dumps(request("Reg")), 6),
        ({"uafProtocolMessage": "{}"}, 6),
        (request("Reg") * 2, 6),
        (request("Reg", minor=3), 4),
        (request("Nope"), 6),
        (request("Reg", challenge="AAAA"), 6),
        (request("Reg", username=""), 6),
        (request("Reg", policy={"accepted": [{}]}), 6),
        ([{"header": request("Reg")[0]["header"] | {"exts": [{"id": "x", "data": "", "fail_if_unknown": True}]}}], 6),
        (request("Dereg", minor=0, authenticators=[{"aaid": "", "keyID": ""}]), 6),
        (transaction("Pay\x1b[2K 1 EUR"), 13),
        (transaction("x", "image/png"), 13),
        (transaction("x" * 201), 13),
        (request("Reg", app="http://uaf.example.org/facets"), 7),
        (request("Reg", policy={"accepted": [[{}, {}]]}), 5),
    ],
    ids=range(17),
)
def test_bad_message_changes_nothing(client, verifier, message, code):
    before = client.keystore.read_bytes()
    result = run(client, "process", message, "--yes")
    assert result.json == run(client, "check", message).json == {"errorCode": code} and result.status in (3, 5)
    assert client.keystore.read_bytes() == before


def test_policy(client, verifier):
    def code(criteria, *arguments, op="Auth", **policy):
        return run(client, "check", request(op, policy={"accepted": [[criteria]], **policy}), *arguments).json[
            "errorCode"
        ]

    ours = {"aaid": ["ffff#0001"], "keyIDs": [verifier.key_id]}
    for criteria in [
        ours,
        {"vendorID": "FFFF"},
        {"userVerification": 1023, "keyProtection": 3, "authenticatorVersion": 1},
    ]:
        assert (
            code(criteria) == 0 and code(criteria, disallowed=[ours]) == code({}, op="Reg", disallowed=[criteria]) == 5
        )
    for criteria in [
        {"keyIDs": ["AAAA"]},
        {"keyProtection": 2},
        {"userVerification": 4},
        {"userVerification": 0x401},
        {"attestationTypes": [15879]},
    ]:
        assert code(criteria) == 5
    assert (
        code({"userVerification": 4}, "--assume-verified")
        == code({"aaid": ["ABCD#0002"]}, "--aaid", "abcd#0002", op="Reg")
        == 0
    )
    client.ok("passwd", "--new-passphrase-file", client.file("p", "several words"))
    assert code({"userVerification": 4}, "--passphrase-file", "p") == 0


def test_a_site_cannot_use_or_delete_anothers_keys(client, verifier):
    everything, other = [{"aaid": "", "keyID": ""}], "https://other.example.net"
    for message in (request("Auth"), request("Dereg", authenticators=everything)):
        assert run(client, "process", message, origin=other).json == {"errorCode": 7}
    assert run(client, "process", request("Auth", app=""), origin=other).json == {"errorCode": 5}
    by_id = [{"aaid": "FFFF#0001", "keyID": verifier.key_id}]
    assert run(client, "process", request("Dereg", app="", authenticators=by_id), origin=other).json == []
    assert run(client, "process", request("Auth"), "--allow-http", origin="http://uaf.example.org").json == {
        "errorCode": 2
    }
    assert len(keys(client)) == 1
    assert run(client, "process", request("Dereg", authenticators=everything)).json == [] == keys(client)


def test_trusted_facet_list(client, mock):
    mock.tunnel_tls = make_certificate(client.home / "remote.pem", "app.example.co.uk")
    client.env |= mock.proxy | {"SSL_CERT_FILE": str(client.home / "remote.pem")}
    ids = ["https://www.example.co.uk:443/path", "https://other.co.uk"]
    facets, kind = (
        {"trustedFacets": [{"version": {"major": 1, "minor": 0}, "ids": ids}]},
        "application/fido.trusted-apps+json",
    )
    mock.routes |= {
        "/list": (200, facets, {"Content-Type": kind}),
        "/mistyped": (200, facets, {"Content-Type": "application/json"}),
        "/moved": (302, "", {"Location": "/list", "FIDO-AppID-Redirect-Authorized": "true"}),
        "/diverted": (302, "", {"Location": "/list"}),
    }
    for path, host, code in [
        ("list", "www.example", 0),
        ("moved", "www.example", 0),
        ("list", "else.example", 7),
        ("list", "other", 7),
        ("mistyped", "www.example", 7),
        ("diverted", "www.example", 7),
    ]:
        message = request("Reg", app=f"https://app.example.co.uk/{path}")
        assert run(client, "check", message, origin=f"https://{host}.co.uk").json == {"errorCode": code}


def test_housekeeping(client, verifier):
    def after(status, response):
        assert run(client, "notify", response, "--status", status).status == 0
        return [key["state"] for key in keys(client)]

    assert after(1202, verifier.registration) == ["unconfirmed"] and after(1200, verifier.registration) == ["active"]
    assert after(1491, verifier.registration) == after(1496, run(client, "process", request("Reg")).json) == ["active"]
    login = run(client, "process", request("Auth")).json
    assert run(client, "notify", login, "--status", 1481, "--ask").status == 2
    assert after(1500, login) == ["active"] and after(1481, login) == []


def test_keys_are_managed_like_identities(client, verifier, start):
    run(client, "process", request("Reg", username="bob"))
    assert run(client, "process", request("Auth")).status == 5
    assert (
        "uaf.example.org" in client.run("list").out
        and client.ok("show", "ann")["credential"]["keyId"] == verifier.key_id
    )
    start(Tmux(client)).type("tiqr-client").expect("FIDO UAF", "ann", "bob")
    passphrase = ["--backup-passphrase-file", client.file("p", "several words")]
    client.ok("backup", "copy", *passphrase)
    client.ok("remove", "ann", "--yes")
    client.ok("restore", "copy", *passphrase)
    verifier.check(run(client, "process", request("Auth"), "--identity", "ann").json, request("Auth"))
    assert [event["action"] for event in client.ok("history", "ann")["history"]] == ["login", "remove", "enroll"]


def test_callback(client, verifier):
    def url(kind, **arguments):
        query = {"x-success": f"app://x-callback-url/{kind}_RESULT", "key": b64(bytes(range(32))), "state": "a b&c"}
        return f"FidoUAFClient1://x-callback-url/{kind}?" + urllib.parse.urlencode(
            query | {"json": b64(json.dumps(arguments).encode())}
        )

    def answer(*arguments):
        reply = dict(urllib.parse.parse_qsl(client.run("uaf", "callback", *arguments).out.strip().partition("?")[2]))
        assert reply["state"] == "a b&c"
        token = jwe.JWE()
        token.deserialize(unb64(reply["json"]).decode(), jwk.JWK(kty="oct", k=b64(bytes(range(32)))))
        return json.loads(token.payload)

    message = json.dumps({"uafProtocolMessage": json.dumps(request("Auth"))})
    assert json.loads(answer(url("DISCOVER"))["discoveryData"])["clientVendor"] == "tiqr-client"
    assert answer(url("CHECK_POLICY", message=message)) == {"errorCode": 7}
    operation = url("UAF_OPERATION", message=message, origin=ORIGIN, channelBindings="{}")
    client.fails(2, "input_required", "uaf", "callback", operation)
    response = answer(operation, "--yes")["message"]
    verifier.check(json.loads(json.loads(response)["uafProtocolMessage"]), request("Auth"))
    client.ok("uaf", "callback", url("UAF_OPERATION_COMPLETION_STATUS", message=response, responseCode=1481), "--yes")
    assert not keys(client)
    client.fails(3, "invalid_link", "uaf", "callback", operation.replace("key=", "key=AAAA"))


@pytest.mark.parametrize("tls", [False, True])
def test_transport_profile_against_the_sandbox(client, start, tls):
    server = start(Sandbox(certificate=client.home / "sandbox.pem" if tls else None))
    options = ["--server", f"{server.url}/uaf", "--user", "zoë", *(["--ca-file", server.certificate] if tls else [])]
    assert client.ok("uaf", "register", *options)["credential"]["state"] == "active"
    client.fails(5, "already_enrolled", "uaf", "register", *options)
    assert client.ok("uaf", "auth", *options, "--transaction", "Pay 1 EUR", "--yes")["additionalTokens"]
    client.ok("uaf", "deregister", *options)
    assert not keys(client) and client.fails(6, "invalid_user", "uaf", "auth", *options)["error"]["statusCode"] == 1401
    if tls:
        client.fails(7, "tls", "uaf", "register", *options[:4])


def test_sandbox_refuses_what_is_wrong(client, start, sandbox):
    def status(op, spoil_request=lambda entry: None, spoil_signature=False, server=sandbox, origin=None):
        context = json.dumps({"username": "ann", "transaction": "Pay"})
        [entry] = json.loads(server.call("/uaf/get", op=op, context=context)["uafRequest"])
        spoil_request(entry)
        response = run(client, "process", [entry], "--yes", origin=origin or server.url).json
        [assertion] = response[0]["assertions"]
        signed = unb64(assertion["assertion"])
        assertion["assertion"] = b64(signed[:-1] + bytes([signed[-1] ^ spoil_signature]))
        first, replayed = (
            server.call("/uaf/respond", uafResponse=json.dumps(response))["statusCode"] for _ in range(2)
        )
        assert replayed == 1491
        return first

    assert [
        status("Reg", spoil_signature=True),
        status("Reg"),
        status("Auth"),
        status("Auth", spoil_signature=True),
    ] == [1496, 1200, 1200, 1498]
    assert status("Auth", lambda entry: entry.update(challenge=CHALLENGE)) == 1491
    assert status("Auth", lambda entry: entry["transaction"][0].update(content=b64(b"Other"))) == 1498
    assert status("Auth", origin="http://127.0.0.1:1") == 1498
    assert status("Reg", server=start(Sandbox(certificate=client.home / "sandbox.pem"))) == 1490


def test_cookies_headers_location_and_follow_ups(client, mock):
    def issued(op):
        return json.dumps(request(op, app=""))

    verdicts = [
        {
            "statusCode": 1200,
            "newUAFRequest": issued("Auth"),
            "additionalTokens": [{"type": "HTTP_COOKIE", "value": "b=2"}],
        },
        {"statusCode": 1200, "location": f"{mock.url}/next", "postData": None},
    ]
    mock.routes["/get"] = (
        200,
        "while(1);" + json.dumps({"statusCode": 1200, "uafRequest": issued("Reg")}),
        {"Set-Cookie": "a=1; Path=/"},
    )
    mock.routes["/respond"] = lambda request: (200, verdicts.pop(0))
    options = ["--server", mock.url, "--user", "ann", "--header-file", client.file("headers", "X-Key: secret\r\n")]
    assert client.ok("uaf", "register", *options)["location"] == f"{mock.url}/next"
    assert [(each.headers["Cookie"], each.headers["X-Key"]) for each in mock.requests] == [
        (None, "secret"),
        ("a=1", "secret"),
        ("a=1; b=2", "secret"),
    ]
    mock.routes["/respond"] = (200, {"statusCode": 1202, "newUAFRequest": issued("Auth")})
    client.fails(6, "unexpected_reply", "uaf", "auth", *options)
    before = len(keys(client))
    mock.routes["/respond"] = None
    client.fails(7, "unreachable", "uaf", "register", *options)
    assert len(keys(client)) == before + 1


def test_a_pending_key_hides_no_confirmed_one(client, verifier):
    run(client, "notify", verifier.registration, "--status", 1200)
    verifier.check(run(client, "process", request("Reg")).json, request("Reg"))
    [pending] = [key for key in keys(client) if key["state"] == "unconfirmed"]
    for arguments, key_id in [([], verifier.key_id), (["--identity", pending["id"]], pending["keyId"])]:
        assert (
            b64(verifier.check(run(client, "process", request("Auth"), *arguments).json, request("Auth"))[0x2E09])
            == key_id
        )


def test_only_the_wanted_operation_is_a_success_and_only_that_users_keys_go(client, mock, issue):
    options = ["--server", mock.url, "--user", "ann"]
    for user in ("ann", "bob"):
        run(client, "process", request("Reg", app="", username=user), origin=mock.url)
    verdicts = [
        {"statusCode": 1401, "newUAFRequest": request("Reg", app="")},
        {"statusCode": 1200},
        {"statusCode": 1200},
    ]
    mock.routes["/respond"] = lambda request: (200, verdicts.pop(0))
    issue("Auth")
    client.fails(6, "invalid_user", "uaf", "auth", *options)
    issue("Reg")
    client.fails(6, "unexpected_reply", "uaf", "auth", *options)
    issue("Dereg", authenticators=[{"aaid": "FFFF#0001", "keyID": ""}])
    client.ok("uaf", "deregister", *options)
    assert [key["user"] for key in keys(client)] == ["bob"]


@pytest.fixture
def issue(mock):
    """Sets the request that the mock gives. It accepts every response."""

    def setter(op, **members):
        mock.routes["/get"] = (200, {"statusCode": 1200, "uafRequest": request(op, app="", **members)})

    mock.routes["/respond"] = (200, {"statusCode": 1200})
    return setter


def test_server_with_its_own_name_for_the_user(client, mock, issue):
    options = ["--server", mock.url, "--user", "ann"]
    issue("Reg", username="uid-17")
    key = client.ok("uaf", "register", *options)["credential"]
    issue("Auth")
    assert client.ok("uaf", "auth", *options)["credential"] == key
    issue("Dereg", authenticators=[{"aaid": "", "keyID": ""}])
    result = client.ok("uaf", "deregister", *options)
    assert result["removed"] == [key["id"]] and result["reply"]["status"] == 200 and not keys(client)


def test_only_the_transaction_that_was_asked_for_is_a_success(client, mock, issue):
    options = ["--server", mock.url, "--user", "ann"]
    issue("Reg")
    client.ok("uaf", "register", *options)
    paying = ["uaf", "auth", *options, "--transaction", "Pay 10", "--yes"]
    issue("Auth")
    assert "not for a transaction" in client.fails(6, "unexpected_reply", *paying)["error"]["message"]
    issue("Auth", transaction=transaction("Pay 1000")[0]["transaction"])
    client.fails(6, "unexpected_reply", *paying)
    assert mock.posts[-1].path == "/get"
    issue("Auth", transaction=transaction("Pay 10", "text/plain; charset=utf-8")[0]["transaction"])
    client.ok(*paying)


def test_a_key_that_the_server_has_deleted_is_named(client, mock, issue):
    options = ["--server", mock.url, "--user", "ann"]
    everything = {"authenticators": [{"aaid": "", "keyID": ""}]}
    follow_up = {"statusCode": 1200, "newUAFRequest": request("Dereg", app="", **everything)}
    for op, verdict, status in [("Dereg", {}, 6), ("Auth", {"statusCode": 1481}, 6), ("Auth", follow_up, 0)]:
        issue("Reg")
        mock.routes["/respond"] = (200, {"statusCode": 1200})
        key = client.ok("uaf", "register", *options)["credential"]["id"]
        issue(op, **everything)
        mock.routes["/respond"] = (200, verdict)
        result = client.run("uaf", "auth", *options, "--json")
        assert result.status == status and result.json["removed"] == [key] and not result.json.get("credential")
        assert key in result.err and not keys(client)


def test_bare_server(client, mock):
    def only_json(reply):
        return lambda request: (200, reply) if request.headers["Content-Type"] == "application/json" else (415, "")

    options = ["--server", mock.url, "--user", "ann"]
    mock.routes = {"/get": only_json(request("Reg", app="")), "/respond": only_json([{"status": "SUCCESS"}])}
    client.fails(6, "unexpected_reply", "uaf", "register", *options)
    result = client.run("uaf", "register", *options, "--bare", "--json", "--trace")
    assert result.json["credential"]["state"] == "active" and "Cookie" not in result.err
    Verifier().check(json.loads(mock.posts[-1].body), request("Reg", app=""), mock.url)
    mock.routes |= {"/get": only_json(request("Auth", app="")), "/respond": only_json([{"status": "FAILED"}])}
    client.fails(6, "refused", "uaf", "auth", *options, "--bare")
    mock.routes["/respond"] = lambda request: (200, request.body)
    client.fails(6, "unexpected_reply", "uaf", "auth", *options, "--bare")


@pytest.mark.parametrize("lifetime, statuses", [(1, [1200]), (None, [1491, 1200]), (None, [1408, 1491])])
def test_expired_request_is_renewed_once(client, mock, lifetime, statuses):
    issued, verdicts = json.dumps(request("Reg", app="")), iter(statuses)
    mock.routes["/get"] = (200, {"statusCode": 1200, "uafRequest": issued, "lifetimeMillis": lifetime})
    mock.routes["/respond"] = lambda request: (200, {"statusCode": next(verdicts)})
    result = client.run("uaf", "register", "--server", mock.url, "--user", "ann", "--json")
    asked = [json.loads(post.body).get("previousRequest") for post in mock.posts if post.path == "/get"]
    assert asked == [None, issued] and len(mock.posts) == 2 + len(statuses)
    assert (result.json["ok"], len(keys(client))) == ((True, 1) if statuses[-1] == 1200 else (False, 0))


def test_what_is_not_renewed_keeps_its_verdict(client, mock, issue):
    options = ["--server", mock.url, "--user", "ann"]
    issue("Reg")
    client.ok("uaf", "register", *options)
    issue("Auth", transaction=transaction("Pay")[0]["transaction"])
    mock.routes["/respond"], mock.requests = (200, {"statusCode": 1491}), []
    client.fails(6, "invalid_challenge", "uaf", "auth", *options, "--transaction", "Pay", "--yes")
    assert len(mock.posts) == 2
    replies = iter([{"statusCode": 1200, "uafRequest": request("Auth", app="")}, {"statusCode": 1400}])
    mock.routes["/get"] = lambda request: (200, next(replies))
    client.fails(6, "invalid_challenge", "uaf", "auth", *options)


def test_additional_data_and_channel_bindings(client):
    message = {"uafProtocolMessage": json.dumps(request("Reg")), "additionalData": {"tab": 3}}
    binding = {"serverEndPoint": b64(b"hash")}
    answer = run(client, "process", message, "--channel-bindings", client.file("binding", json.dumps(binding))).json
    [entry] = json.loads(answer["uafProtocolMessage"])
    assert answer["additionalData"] == {"tab": 3} and json.loads(unb64(entry["fcParams"]))["channelBinding"] == binding
    assert run(client, "process", message, "--channel-bindings", client.file("binding", "[]")).json == {"errorCode": 6}


def test_error_codes_of_the_keystore(unprivileged):
    client, key_file = unprivileged, unprivileged.env.pop("TIQR_KEY_FILE")
    assert run(client, "process", request("Reg"), "--yes").json == {"errorCode": 0x11}
    client.env["TIQR_KEY_FILE"] = key_file
    run(client, "process", request("Reg"))
    client.keystore.chmod(0o400)
    assert run(client, "process", request("Reg")).json == {"errorCode": 0x0F}


def test_error_code_of_a_tpm_that_is_locked_out(client, start):
    client.use_passphrase()
    start(TPM(client))
    client.ok("slot", "add", "tpm", *client.passphrase, "--slot-pin-file", client.file("pin", "4711"))
    wrong = ["--yes", "--slot-pin-file", client.file("wrong", "0000")]
    codes = [run(client, "process", request("Reg"), *wrong).json["errorCode"] for _ in range(11)]
    assert codes == [0x0C] * 9 + [0x10] * 2


def test_error_code_of_a_key_that_goes_during_the_question(client, verifier):
    message = client.file("message", json.dumps(transaction("Pay 5 euros")))
    with message.open() as stdin:
        terminal = client.terminal("uaf", "process", "--origin", ORIGIN, "--ask", stdin=stdin).expect("[y/N]")
    client.ok("remove", keys(client)[0]["id"], "--yes")
    terminal.send("y\r")
    assert terminal.expect('{"errorCode":9}').finish() != 0


def test_user_never_signs_with_anothers_key(client, mock, issue):
    def register(user, name_at_server):
        issue("Reg", username=name_at_server)
        return client.ok("uaf", "register", "--server", mock.url, "--user", user)["credential"]["id"]

    def auth(user, *arguments):
        issue("Auth")
        result = client.run("uaf", "auth", "--server", mock.url, "--user", user, "--json", *arguments)
        assert result.status == 0 or (result.status, mock.posts[-1].path) == (5, "/get")
        return result.json["credential"]["id"] if result.status == 0 else None

    bob = register("bob", "ann")
    assert auth("ann") is None and auth("bob") == bob
    ann = register("ann", "ann")
    # eBay's server registers everyone under one name at /uafRequest.
    register("ann", "iafuser01")
    cat = register("cat", "iafuser01")
    assert (auth("ann"), auth("cat")) == (ann, cat)
    assert auth("ann", "--identity", bob) is None
    assert "iafuser01" in client.run("uaf", "auth", "--server", mock.url, "--user", "cat").err
    issue("Dereg", authenticators=[{"aaid": "", "keyID": ""}])
    assert bob not in client.ok("uaf", "deregister", "--server", mock.url, "--user", "ann")["removed"]


def test_key_under_another_aaid_is_named(client, mock, issue):
    options = ["--server", mock.url, "--user", "ann"]
    issue("Reg")
    client.ok("uaf", "register", *options, "--aaid", "EBA0#0001")
    issue("Reg", username="bob")
    client.ok("uaf", "register", "--server", mock.url, "--user", "bob")
    for action, op in [("deregister", "Dereg"), ("auth", "Auth")]:
        issue(op, authenticators=[{"aaid": "FFFF#0001", "keyID": ""}])
        error = client.fails(5, "unknown_identity", "uaf", action, *options)["error"]
        assert "--aaid 'EBA0#0001'" in error["hint"] and "FFFF#0001" in error["message"]
    client.ok("uaf", "auth", *options, "--aaid", "EBA0#0001")


def test_server_error_keeps_a_new_key(client, mock, issue, verifier):
    assert run(client, "notify", verifier.registration, "--status", 1500).status == 0
    issue("Reg")
    mock.routes["/respond"] = (200, {"statusCode": 1500})
    error = client.fails(6, "refused", "uaf", "register", "--server", mock.url, "--user", "ann")["error"]
    assert error["statusCode"] == 1500 and "kept" in error["hint"]
    assert [key["state"] for key in keys(client)] == ["unconfirmed"] * 2
