"""What PHP, firewalls, proxies and half-configured servers do to a reply."""

import base64
import datetime
import gzip
import json
import socketserver
import ssl
import threading
import urllib.parse

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from harness import FIXTURES
from mock_server import MockServer, make_certificate
from steps import UMFA_OPTIONS, fido_command, uaf_request

REMOTE = "idp.example.org"
BOM = b"\xef\xbb\xbf"
GZIP = {"Content-Encoding": "gzip"}


def field_input(name):
    return (FIXTURES / "field-inputs" / name).read_bytes()


FIREWALL = field_input("reply-406-firewall.html")
HTML_NOTICE = field_input("reply-php-notice.txt").removesuffix(b"OK")
PLAIN_NOTICE = b'\nWarning: Undefined array key "a" in /srv/idp/Store.php on line 7\n'
NOTICES = pytest.mark.parametrize("notice", [HTML_NOTICE, PLAIN_NOTICE, BOM + HTML_NOTICE * 2], ids=range(3))


def words(result):
    return result["error"]["message"] + "\n" + result["error"]["hint"]


def change_metadata(mock, change, headers=None):
    mock.routes["/metadata"] = lambda request: (
        200,
        change(json.dumps(mock.metadata(request)[1]).encode()),
        headers or {},
    )


@pytest.mark.parametrize(
    "reply",
    [
        (200, field_input("reply-two-boms.txt")),
        (200, BOM + b"\n" + BOM + b'{"responseCode":1}\n' + BOM),
        (200, field_input("reply-ok.gz"), GZIP),
    ],
    ids=range(3),
)
def test_marks_and_compression_hide_no_yes(client, mock, reply):
    change_metadata(mock, lambda body: gzip.compress(BOM * 2 + body), GZIP)
    mock.enroll_then(reply)
    assert client.ok("enroll", mock.enrollment())["identity"]["state"] == "active"
    mock.routes["/login"] = reply
    client.ok("auth", mock.link())


def test_size_limit_is_on_the_unpacked_reply(client, mock):
    mock.enroll_then((200, gzip.compress(b" " * 2**23 + b"OK"), GZIP))
    assert "larger than 1 MiB" in words(client.fails(6, "unexpected_reply", "enroll", mock.enrollment()))
    client.ok("auth", mock.link())


@NOTICES
def test_php_notice_before_a_login_reply(client, mock, enrolled, notice):
    for rest, may_have_worked in [(b"OK", True), (b'{"responseCode":1}', True), (b"INVALID_RESPONSE", False)]:
        mock.routes["/login"] = (200, notice + rest)
        said = words(client.fails(6, "unexpected_reply", "auth", mock.link()))
        assert "PHP notice" in said and ("may have worked" in said) == may_have_worked


def test_other_page_that_ends_in_ok(client, mock, enrolled):
    mock.routes["/login"] = (200, "<br />\n<b>Warning</b>: sign in first<br />\nOK")
    said = words(client.fails(6, "unexpected_reply", "auth", mock.link()))
    assert "a web page" in said and "PHP" not in said and "worked" not in said


@NOTICES
def test_php_notice_before_the_metadata(client, mock, notice):
    change_metadata(mock, lambda body: notice + body)
    result = client.fails(6, "invalid_metadata", "enroll", mock.enrollment())
    assert "PHP" in words(result) and "sign-in" not in words(result) and "one-time" not in json.dumps(result)


@pytest.mark.parametrize(
    "reply, code, cause",
    [
        ((200, HTML_NOTICE + b"OK"), "unexpected_reply", "PHP"),
        ((404, PLAIN_NOTICE + b"OK"), "unexpected_reply", "PHP"),
        ((404, "OK"), "unexpected_reply", "404"),
        ((406, FIREWALL), "refused", "firewall"),
        ((403, FIREWALL), "unexpected_reply", "firewall"),
        ((200, b"not gzip at all", GZIP), "unexpected_reply", "not whole"),
    ],
    ids=range(6),
)
def test_reply_that_may_hide_a_yes_keeps_the_secret(client, mock, reply, code, cause):
    mock.enroll_then(reply)
    result = client.fails(6, code, "enroll", mock.enrollment())
    assert cause in words(result) and result["identity"]["state"] == "unconfirmed"
    client.ok("auth", mock.link())


@pytest.mark.parametrize("status", [429, 407, 404])
def test_turned_down_enrolment_needs_a_new_code(client, mock, status):
    mock.routes["/enroll"] = (status, "no")
    hint = client.fails(6, "unexpected_reply", "enroll", mock.enrollment())["error"]["hint"]
    assert "new code" in hint and "try again" not in hint and not client.identities()


def test_unsent_enrolment_needs_a_new_code(client, mock, closed_port):
    mock.service = {"enrollmentUrl": f"http://127.0.0.1:{closed_port}/enroll"}
    assert "new code" in client.fails(7, "unreachable", "enroll", mock.enrollment())["error"]["hint"]
    assert not client.identities()


@pytest.mark.parametrize("body, is_firewall", [(FIREWALL, True), ("Use our app", False)], ids=["page", "text"])
def test_406(client, mock, enrolled, body, is_firewall):
    mock.routes["/login"] = mock.routes["/metadata"] = (406, body)
    for result in (
        client.fails(6, "refused", "auth", mock.link()),
        client.fails(6, "invalid_metadata", "enroll", mock.enrollment("bob")),
    ):
        assert ("firewall" in words(result), "allow this app" in words(result)) == (is_firewall, not is_firewall)


@pytest.fixture
def redirect(closed_port):
    """A reply that redirects, and the host that it names."""
    host = f"localhost:{closed_port}"
    return (302, "", {"Location": f"http://ann:hunter2@{host}/in?ticket=hunter2"}), host


def test_redirect_names_only_its_host(client, mock, enrolled, redirect):
    reply, host = redirect
    mock.routes["/login"] = mock.routes["/enroll"] = reply
    for command in (["auth", mock.link()], ["enroll", mock.enrollment("bob")]):
        result = client.fails(6, "unexpected_reply", *command)
        assert host in words(result) and result["reply"]["redirectHost"] == host
        assert "hunter2" not in json.dumps(result)


@pytest.mark.parametrize("protocol", ["uaf", "umfa"])
def test_fido_replies(client, mock, redirect, protocol):
    def answer(reply):
        mock.routes["/respond"] = mock.routes["/attestation/result"] = reply
        return client.run("--json", *fido_command(protocol, "enroll", mock)).json

    mock.routes |= {"/get": (200, uaf_request("Reg")), "/attestation/options": (200, UMFA_OPTIONS)}
    assert answer((200, gzip.compress(BOM * 2 + b'{"status":"ok","statusCode":1200}'), GZIP))["ok"]
    assert redirect[1] in words(answer(redirect[0]))
    assert "firewall" in words(answer((406, FIREWALL)))
    assert len(client.ok("list")["credentials"]) == 3


def test_certificate_without_its_intermediate(client, start):
    keys = {name: ec.generate_private_key(ec.SECP256R1()) for name in ("root", "intermediate", "localhost")}
    pem, now, day = serialization.Encoding.PEM, datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)

    def issue(name, issuer):
        names = [x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, each)]) for each in (issuer, name)]
        builder = x509.CertificateBuilder(names[0], names[1], keys[name].public_key(), 1, now - day, now + day)
        builder = builder.add_extension(x509.BasicConstraints(name != "localhost", None), True)
        return builder.sign(keys[issuer], hashes.SHA256()).public_bytes(pem)

    def enroll(chain):
        key = keys["localhost"].private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(client.file("server.pem", key + chain))
        link = f"tiqrenroll://https://localhost:{start(MockServer(context)).port}/nothing"
        return client.run("--json", "enroll", link, "--ca-file", client.file("root.pem", issue("root", "root"))).json

    leaf = issue("localhost", "intermediate")
    result = enroll(leaf)
    assert result["error"]["code"] == "tls" and "incomplete" in words(result) and "clock" not in words(result)
    assert enroll(leaf + issue("intermediate", "root"))["reply"]["status"] == 404
    expired = start(MockServer(make_certificate(client.home / "old.pem", "127.0.0.1", expired=True)))
    said = words(client.fails(7, "tls", "enroll", expired.enrollment(), "--ca-file", "old.pem"))
    assert "clock" in said and "incomplete" not in said


@pytest.fixture
def remote_link(mock):
    return mock.enrollment(base=f"https://{REMOTE}")


@pytest.mark.parametrize(
    "scheme, answer",
    [("http", b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n"), ("socks5h", b"\x05\xff")],
    ids=["http", "socks"],
)
def test_proxy_wants_a_password(client, remote_link, scheme, answer):
    class Refuser(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(65536)
            self.request.sendall(answer)

    with socketserver.TCPServer(("127.0.0.1", 0), Refuser) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        env = {"ALL_PROXY": f"{scheme}://127.0.0.1:{proxy.server_address[1]}"}
        said = words(client.fails(7, "unreachable", "enroll", remote_link, env=env))
    assert "name and password" in said and "ALL_PROXY" in said and "VPN" not in said


# Where libcurl would take a part of the credentials for the proxy, that part names the mock.
@pytest.mark.parametrize(
    "variable, value",
    [
        ("https_proxy", "http://ann:left@right@{proxy}"),
        ("HTTPS_PROXY", "http://ann:left/right@{proxy}"),
        ("http_proxy", "ann:left#right@{proxy}"),
        ("all_proxy", "socks5h://ann:left?right@{proxy}"),
        ("ALL_PROXY", "htp://ann:leftright@{proxy}"),
        ("https_proxy", "http://ann:left right@{proxy}"),
        ("https_proxy", "http://ann:leftright@{proxy}x"),
        ("https_proxy", "http://ann:left@{proxy}/right@{proxy}"),
        ("http_proxy", "http://{proxy}?right@{proxy}"),
    ],
)
def test_malformed_proxy_is_named_but_not_shown(client, mock, variable, value):
    base = f"{'http' if variable == 'http_proxy' else 'https'}://{REMOTE}"
    mock.service = {"authenticationUrl": f"{base}/login"}
    client.ok("enroll", mock.enrollment(), "--allow-http")
    env = {variable: value.format(proxy=f"127.0.0.1:{mock.port}")}
    for command in (["auth", mock.link()], ["enroll", mock.enrollment("bob", base)]):
        result = client.run(*command, "--allow-http", "--json", "--trace", env=env)
        assert result.status == 7 and variable in words(result.json) and "percent-encode" in words(result.json)
        shown = result.out + result.err + client.run("history", "--json").out
        assert "left" not in shown and "right" not in shown
    assert len(mock.requests) == 2


def test_encoded_proxy_password_works_and_is_masked_in_the_proxys_page(client, mock):
    mock.routes["/metadata"] = lambda request: (503, urllib.parse.quote(request.headers["Proxy-Authorization"]))
    env = {"http_proxy": f"http://ann:left%40%2Fright@127.0.0.1:{mock.port}"}
    link = mock.enrollment(base=f"http://{REMOTE}")
    result = client.run("enroll", link, "--allow-http", "--json", "--trace", env=env)
    credentials = base64.b64encode(b"ann:left@/right").decode()
    assert mock.requests[0].headers["Proxy-Authorization"] == f"Basic {credentials}"
    assert "Basic" in result.out and credentials not in result.out + result.err


def test_malformed_proxy_does_not_stop_an_exempt_host(client, mock):
    """0.0.0.0 reaches the mock, but does not count as loopback."""
    env = {"http_proxy": f"http://ann:left/right@127.0.0.1:{mock.port}", "no_proxy": "0.0.0.0"}
    base = f"http://0.0.0.0:{mock.port}"
    mock.service = {"authenticationUrl": f"{base}/login", "enrollmentUrl": f"{base}/enroll?user=ann"}
    client.ok("enroll", mock.enrollment(base=base), "--allow-http", env=env)
