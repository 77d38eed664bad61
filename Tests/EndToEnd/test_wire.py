"""What is sent, and how every kind of reply is taken."""

import itertools
import json

import pytest
from harness import SESSION_KEY
from mock_server import ocra


def test_requests(client, mock):
    client.ok("enroll", mock.enrollment("zoë a+b&c=%"), env={"LANG": "nl_NL.UTF-8"})
    push = ["--notification-type", "FCM", "--notification-address", "a b", "--language", "de"]
    assert client.ok("auth", mock.link("zoë a+b&c=%"), *push)["reply"] == {"status": 200, "body": "OK"}
    fetch, enrol, login = mock.requests
    secret = mock.secrets["zoë a+b&c=%"]
    assert len(secret) == 32 and enrol.query["otp"] == "one-time"
    assert enrol.form == {
        "operation": "register",
        "secret": secret.hex(),
        "language": "nl",
        "notificationType": "",
        "notificationAddress": "",
    }
    assert login.form == {
        "operation": "login",
        "sessionKey": SESSION_KEY,
        "userId": "zoë a+b&c=%",
        "response": ocra(secret),
        "language": "de",
        "notificationType": "FCM",
        "notificationAddress": "a b",
    }
    for request in (fetch, enrol, login):
        assert request.headers["X-TIQR-Protocol-Version"] == "2"
        assert request.headers["User-Agent"].startswith("tiqr-client/")


@pytest.mark.parametrize(
    "reply, status, code, details",
    [
        ((200, "INVALID_RESPONSE"), 6, "invalid_response", {}),
        ((403, "INVALID_RESPONSE:4"), 6, "invalid_response", {"attemptsLeft": 4}),
        ((200, {"responseCode": 204, "duration": 5}), 6, "account_blocked", {"blockedMinutes": 5}),
        ((200, {"responseCode": 204, "duration": 0}), 6, "account_blocked", {}),
        ((403, "INVALID_CHALLENGE"), 6, "invalid_challenge", {}),
        ((200, "INVALID_USERID"), 6, "invalid_user", {}),
        ((200, "INVALID_REQUEST"), 6, "invalid_request", {}),
        ((200, "ERROR"), 6, "refused", {}),
        ((500, "OK"), 6, "unexpected_reply", {}),
        ((200, "<html>Sign in to the Wi-Fi. OK</html>"), 6, "unexpected_reply", {}),
        ((200, ""), 6, "unexpected_reply", {}),
        ((307, "OK", {"Location": "/elsewhere"}), 6, "unexpected_reply", {}),
        ((200, itertools.repeat(b"OK" * 4096)), 6, "unexpected_reply", {}),
        (None, 7, "unreachable", {}),
    ],
)
def test_failed_login_is_sent_once_and_harms_nothing(client, mock, reply, status, code, details):
    client.ok("enroll", mock.enrollment())
    mock.routes["/login"] = reply
    error = client.fails(status, code, "auth", mock.link())["error"]
    assert {name: error[name] for name in error.keys() - {"code", "message", "hint"}} == details
    assert [request.path for request in mock.requests[2:]] == ["/login"]
    mock.routes["/login"] = mock.login
    client.ok("auth", mock.link())


def test_hung_server(client, mock):
    client.ok("enroll", mock.enrollment())
    mock.routes["/login"] = mock.routes["/metadata"] = mock.hang
    assert "--offline" in client.fails(7, "timeout", "auth", mock.link(), "--timeout", "0.3")["error"]["hint"]
    client.fails(7, "timeout", "enroll", mock.enrollment("bob"), "--timeout", "0.3")


@pytest.mark.parametrize(
    "reply, code",
    [
        ((200, "false"), "invalid_metadata"),
        ((500, "<h1>Exception</h1>"), "invalid_metadata"),
        ((200, "<html>Sign in to the Wi-Fi</html>"), "invalid_metadata"),
        ((200, "[" * 100_000), "invalid_metadata"),
        ((200, itertools.repeat(b" " * 4096)), "unexpected_reply"),
        ((302, "", {"Location": "/metadata"}), "unexpected_reply"),
    ],
    ids=range(6),
)
def test_bad_metadata_stores_and_sends_nothing(client, mock, reply, code):
    mock.routes["/metadata"] = reply
    assert "one-time" not in json.dumps(client.fails(6, code, "enroll", mock.enrollment()))
    assert not mock.posts and not client.identities() and len(mock.requests) <= 6


@pytest.mark.parametrize(
    "service, status, code",
    [
        ({"ocraSuite": "OCRA-1:HOTP-SHA1-6:C-QN08"}, 6, "unsupported_suite"),
        ({"enrollmentUrl": "None?action=enrollment"}, 6, "invalid_metadata"),
        ({"authenticationUrl": "file:///tmp/login"}, 7, "insecure_url"),
        ({"authenticationUrl": "http://idp.example.org/login"}, 7, "insecure_url"),
    ],
)
def test_unusable_service(client, mock, service, status, code):
    mock.service = service
    client.fails(status, code, "enroll", mock.enrollment())
    assert not mock.posts and not client.identities()


@pytest.mark.parametrize(
    "reply, code",
    [
        ((200, "ERROR"), "refused"),
        ((200, {"responseCode": 101}), "refused"),
        ((406, "Use our app"), "refused"),
        ((404, "no"), "unexpected_reply"),
    ],
)
def test_refused_enrolment_keeps_only_the_old_secret(client, mock, reply, code):
    old = client.ok("enroll", mock.enrollment())["identity"]
    mock.routes["/enroll"] = reply
    assert "identity" not in client.fails(6, code, "enroll", mock.enrollment(), "--replace")
    assert client.identities() == [old]
    client.ok("auth", mock.link())


UNKNOWN_OUTCOMES = [
    ((500, "oops"), 6, "unexpected_reply"),
    ((408, ""), 6, "unexpected_reply"),
    ((504, "ERROR"), 6, "refused"),
    ((302, "", {"Location": "/login"}), 6, "unexpected_reply"),
    (None, 7, "unreachable"),
]


@pytest.mark.parametrize("reply, status, code", UNKNOWN_OUTCOMES)
def test_unknown_outcome_keeps_the_secret_and_a_login_confirms_it(client, mock, reply, status, code):
    client.ok("enroll", mock.enrollment(), "--name", "work")
    mock.enroll_then(reply)
    new = client.fails(status, code, "enroll", mock.enrollment(), "--replace")["identity"]
    assert new["state"] == "unconfirmed" and len(client.identities()) == len(mock.posts) == 2
    assert client.ok("auth", mock.link())["identity"]["state"] == "active"
    assert [(each["id"], each["name"], each["state"]) for each in client.identities()] == [
        (new["id"], "work", "active")
    ]


def test_unknown_outcome_keeps_the_old_secret_too(client, mock):
    old = client.ok("enroll", mock.enrollment())["identity"]
    mock.routes["/enroll"] = (502, "Bad gateway")
    client.fails(6, "unexpected_reply", "enroll", mock.enrollment(), "--replace")
    assert f"--identity {old['id']}" in client.run("auth", mock.link(), "--offline").err
    assert f"--identity {old['id']}" in client.fails(6, "invalid_response", "auth", mock.link())["error"]["hint"]
    assert len(client.identities()) == 2
    client.ok("auth", mock.link(), "--identity", old["id"])


def test_secret_is_stored_before_it_is_sent(client, mock):
    seen = []
    mock.enroll_then(lambda request: seen.extend(client.identities()) or (200, '\ufeff{"responseCode":1}\n'))
    assert client.ok("enroll", mock.enrollment())["identity"]["state"] == "active"
    assert [each["state"] for each in seen] == ["unconfirmed"]


def test_second_enrolment_needs_replace(client, mock):
    old = client.ok("enroll", mock.enrollment())["identity"]
    client.fails(5, "already_enrolled", "enroll", mock.enrollment(), "--yes")
    assert len(mock.posts) == 1
    new = client.ok("enroll", mock.enrollment(), "--replace")["identity"]
    assert new["id"] != old["id"] and client.identities() == [new]
    client.ok("auth", mock.link())


def test_a_reply_that_quotes_the_secret_is_masked(client, mock):
    mock.service = {"enrollmentUrl": f"{mock.url}/enroll?user=ann&otp=a-one-time-credential"}
    mock.enroll_then(
        lambda request: (200, {"responseCode": 101, "message": request.form["secret"].upper() + request.target})
    )
    result = client.run("enroll", mock.enrollment(), "--json", "--trace")
    assert "one-time" not in result.out + result.err
    assert mock.secrets["ann"].hex() not in (result.out + result.err).lower()


@pytest.mark.parametrize("old, new", [("a0000054c8", "not-hex!!!"), ("a0000054c8", "a" * 11), (SESSION_KEY, "f" * 129)])
def test_challenge_that_the_suite_cannot_take_is_not_sent(client, mock, old, new):
    client.ok("enroll", mock.enrollment())
    client.fails(3, "invalid_link", "auth", mock.link().replace(old, new))
    assert len(mock.posts) == 1


def test_spellings(client, mock):
    for user in ["dan smith", "dan+smith", "a+b", "zo\u00eb", "zoe\u0308"]:
        client.ok("enroll", mock.enrollment(user))
    for written, user in [
        ("dan+smith", "dan smith"),
        ("dan%2Bsmith", "dan+smith"),
        ("a+b", "a+b"),
        ("zo%C3%AB", "zo\u00eb"),
        ("zoe%CC%88", "zoe\u0308"),
    ]:
        link = mock.link("USER", "IDP.Example.org").replace("USER", written)
        assert client.ok("auth", link)["identity"]["user"] == user
    client.fails(5, "unknown_identity", "auth", mock.link("a b").replace("+", "%20"))


def test_acceptance_without_the_secret_or_response_proves_nothing(client, mock):
    old = client.ok("enroll", mock.enrollment())["identity"]
    mock.routes["/enroll"] = mock.routes["/login"] = (200, "OK")
    client.ok("enroll", mock.enrollment(), "--replace", "--omit-field", "secret")
    client.ok("auth", mock.link(), "--omit-field", "response")
    client.fails(2, "usage", "auth", mock.link(), "--omit-field", "response", "--change-pin")
    assert old in client.identities()
