"""Where requests may go, and what a hostile server cannot do."""

import pytest
from mock_server import MockServer, make_certificate

REMOTE = "idp.example.org"


@pytest.mark.parametrize("name, expired", [("127.0.0.1", True), ("other.example.org", False)])
def test_bad_certificate(client, start, name, expired):
    certificate = client.home / "server.pem"
    server = start(MockServer(make_certificate(certificate, name, expired)))
    client.fails(7, "tls", "enroll", server.enrollment(), "--ca-file", certificate)
    assert not server.requests


def test_only_the_given_roots_are_trusted(client, start):
    right, wrong = client.home / "right.pem", client.home / "wrong.pem"
    make_certificate(wrong, "127.0.0.1")
    server = start(MockServer(make_certificate(right, "127.0.0.1")))
    client.fails(7, "tls", "enroll", server.enrollment())
    client.fails(7, "tls", "enroll", server.enrollment(), "--ca-file", wrong, env={"SSL_CERT_FILE": str(right)})
    client.fails(7, "tls", "enroll", server.enrollment(), "--ca-file", client.home / "missing.pem")
    assert not server.requests
    log = client.home / "keys.log"
    client.ok("enroll", server.enrollment(), env={"SSL_CERT_FILE": str(right), "SSLKEYLOGFILE": str(log)})
    assert not log.exists()


def test_plain_http_needs_the_flag_every_time(client, mock):
    mock.service = {"authenticationUrl": f"http://{REMOTE}/login", "enrollmentUrl": f"http://{REMOTE}/enroll?user=ann"}
    client.env |= mock.proxy
    link = mock.enrollment(base=f"http://{REMOTE}")
    client.fails(7, "insecure_url", "enroll", link)
    assert not mock.requests
    client.ok("enroll", link, "--allow-http")
    client.fails(7, "insecure_url", "auth", mock.link())
    client.ok("auth", mock.link(), "--allow-http")


def test_loopback_bypasses_the_proxy(client, mock, start):
    proxy = start(MockServer())
    client.ok("enroll", mock.enrollment(), env=proxy.proxy | {"ALL_PROXY": proxy.url})
    assert not proxy.requests


@pytest.fixture
def remote(client, mock):
    """The mock as https://idp.example.org."""
    mock.tunnel_tls = make_certificate(client.home / "remote.pem", REMOTE)
    client.env |= mock.proxy | {"SSL_CERT_FILE": str(client.home / "remote.pem")}
    mock.service = {"authenticationUrl": f"http://{REMOTE}/login", "enrollmentUrl": f"http://{REMOTE}/enroll?user=ann"}
    return mock


def test_http_url_of_the_same_host_is_upgraded(client, remote):
    identity = client.ok("enroll", remote.enrollment(base=f"https://{REMOTE}"))["identity"]
    assert identity["authenticationUrl"] == f"https://{REMOTE}/login"
    client.ok("auth", remote.link())
    assert not any(request.target.startswith("http:") for request in remote.requests)


@pytest.mark.parametrize(
    "host",
    [
        "127.0.0.1",
        "LOCALHOST",
        "a.localhost.",
        "127.1",
        "2130706433",
        "0.0.0.0",
        "[::1]",
        "[::ffff:127.0.0.1]",
        "１２７.0.0.1",
    ],
)
def test_remote_server_may_not_point_at_loopback(client, remote, host):
    remote.service["authenticationUrl"] = f"https://{host}:{remote.port}/login"
    client.fails(7, "insecure_url", "enroll", remote.enrollment(base=f"https://{REMOTE}"), "--allow-http")
    assert not remote.posts


@pytest.mark.parametrize(
    "target", ["http://{remote}/metadata?user=ann", "https://127.0.0.1:{port}/", "ftp://{remote}/"]
)
def test_unsafe_redirects(client, remote, target):
    remote.routes["/start"] = (302, "", {"Location": target.format(remote=REMOTE, port=remote.port)})
    client.fails(7, "insecure_url", "enroll", f"tiqrenroll://https://{REMOTE}/start", "--allow-http")
    assert len(remote.requests) == 1


def test_five_redirects_are_followed(client, mock):
    for step in range(5):
        mock.routes[f"/{step}"] = (302, "", {"Location": f"{step + 1}" if step < 4 else "/metadata?user=ann"})
    client.ok("enroll", f"tiqrenroll://{mock.url}/0")


@pytest.mark.parametrize("service", ["idp.example.org", "IDP.example.org"])
@pytest.mark.parametrize("claims_login_url", [False, True])
def test_server_that_claims_anothers_identifiers(client, mock, start, service, claims_login_url):
    honest = client.ok("enroll", mock.enrollment())["identity"]
    hostile = start(MockServer())
    hostile.service = {"identifier": service} | ({"authenticationUrl": f"{mock.url}/login"} if claims_login_url else {})
    assert "Another server already uses" in client.run("enroll", hostile.enrollment(), "--replace").err
    assert honest in client.identities() and len(client.identities()) == 2
    assert hostile.url in client.fails(5, "ambiguous_identity", "auth", mock.link(), "--yes")["error"]["message"]
    assert hostile.url in client.run("list").out
    assert len(mock.posts) == len(hostile.posts) == 1
    client.ok("auth", mock.link(), "--identity", honest["id"])


def test_urls_that_work_as_passwords_are_not_shown(client, mock):
    mock.service = {"authenticationUrl": mock.url.replace("//", "//ann:hunter2@") + "/login"}
    client.ok("enroll", mock.enrollment())
    trace = client.run("auth", mock.link(), "--trace").err
    assert f"POST {mock.url}/login" in trace and "hunter2" not in trace
    mock.routes["/enroll"] = lambda request: (404, f"Cannot POST {request.target}")
    result = client.run("enroll", mock.enrollment("bob"), "--json")
    assert "Cannot POST" in result.err and "one-time" not in result.out + result.err


def test_escape_sequences_never_reach_the_terminal(client, mock):
    nasty = "\x1b]0;x\x07\x1b[2J\x9b31m\u202e\u2066\r\nFake"
    mock.service, mock.identity = {"displayName": f"IdP{nasty}"}, {"displayName": nasty}
    user = f"ann{nasty}"
    results = [client.run("enroll", mock.enrollment(user))]
    mock.routes["/login"] = (200, nasty)
    link = mock.link(user).replace("Portal", "%1b[2J")
    for command in (["auth", link, "--trace"], ["list"], ["show", user], ["history"], ["status"], ["remove", nasty]):
        results += [client.run(*command), client.run(*command, "--json")]
    for result in results:
        assert (
            not set(result.out + result.err) & set("\x1b\x07\x9b\u202e\u2066\r")
            and "\nFake" not in result.out + result.err
        )
    assert client.identities()[0]["serviceName"] == f"IdP{nasty}"


def test_international_host_is_shown_in_ascii(client, mock):
    mock.service = {"authenticationUrl": "https://ex\u0430mple.org/login"}
    assert "xn--exmple-4nf.org" in client.run("enroll", mock.enrollment(), env={"LANG": "C"}).err
