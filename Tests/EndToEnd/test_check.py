"""`tiqr-client check`, against the sandbox's flaws, a server in Python, and privacyIDEA."""

import json
import secrets
import shlex
import subprocess
import sys
import urllib.parse
from http.cookies import SimpleCookie
from xml.etree import ElementTree

import pytest
from checking import FAILS, NEED_OPTIONS, WARNS, Site, browser, detail, having, pages, skipped
from codes import encoded, picture
from harness import BIN, ROOT, PrivacyIDEA, Sandbox
from mock_server import SUITE

CHECKS = len(FAILS + WARNS)
# A server that takes any response also takes another challenge's, and so on.
IMPLIED = {
    "wrong-response": {
        "other-session",
        "refused-secret",
        "secret-owner",
        "old-secret",
        "no-secret",
        "numeric-response",
    },
    "other-browser": {"old-secret", "no-secret", "other-session"},
    "replay": {"parallel-replay"},
    "browser-user": {"wrong-user-id"},
}


@pytest.fixture
def site(mock):
    return Site(mock)


def test_strict_server_raises_nothing_and_no_keystore_is_made(client, start):
    server = start(Sandbox("--dialect", "stepup", "--attempts", 3, "--challenge-seconds", 3))
    result = client.ok("check", *pages(server), *browser(server), "--strict", "--wait", 3.2)
    assert having(result, "pass") == {*FAILS, *WARNS} and not list(client.home.iterdir())


@pytest.mark.parametrize("flaw", FAILS + WARNS)
def test_each_flaw_raises_its_own_check(client, start, flaw):
    server = start(Sandbox("--flaw", flaw, *["--challenge-seconds", 1] * (flaw == "expiry")))
    arguments = [
        "check",
        *pages(server),
        *browser(server),
        "--rounds",
        5,
        *["--only", flaw, "--wait", 1.2] * (flaw == "expiry"),
    ]
    result = client.fails(6, "check_failed", *arguments) if flaw in FAILS else client.ok(*arguments)
    assert flaw in having(result, "fail" if flaw in FAILS else "warn")
    assert having(result, "fail", "warn") == {flaw} | IMPLIED.get(flaw, set())
    assert all(part in detail(result, flaw) for part in ["Sent: ", "Received: ", "Why", f"--only {flaw}"])
    assert flaw in ("enroll", "login") or not skipped(result, "not_made"), "then --known could not make it pass"
    [hint] = [check["repeat"] for check in result["checks"] if check["name"] == flaw]
    again = subprocess.run(hint, shell=True, env=client.env | {"PATH": str(BIN)}, capture_output=True, text=True)
    assert again.returncode == 6 * (flaw in FAILS) and f"{'fail' if flaw in FAILS else 'warn'}  {flaw}" in again.stdout


@pytest.mark.parametrize(
    "dialect, more", [("php", {"lockout", "error-pages"}), ("ssp", {"login-by-get"}), ("eduid", {"wrong-user-id"})]
)
def test_dialects_have_the_flaws_of_their_servers(client, start, dialect, more):
    server = start(Sandbox("--dialect", dialect))
    result = client.ok("check", *pages(server), *browser(server))
    assert having(result, "warn") == {"short-secret", "malformed-secret"} | more
    assert having(result, "skip") == {"expiry"} | ({"other-user"} if dialect == "ssp" else set())


@pytest.mark.timeout(900)
def test_privacyidea_has_the_flaws_of_its_dialect(client, start, tmp_path):
    peer = PrivacyIDEA(tmp_path / "server")
    tool = shlex.join([sys.executable, "-S", str(ROOT / "Tests" / "Tools" / "privacyidea-peer")])
    commands = [f'--{kind}-command={tool} {kind}-link {peer.folder} "$TIQR_USER"' for kind in ("enroll", "login")]
    commands += [f'--session-command={tool} approved {peer.folder} "$TIQR_SESSION" --user "$TIQR_USER"']
    try:
        real = client.fails(6, "check_failed", "check", *commands, "--user=alice", "--user=dan smith", "--rounds=3")
    finally:
        peer.command("stop")
    imitation = start(Sandbox("--dialect", "privacyidea"))
    ours = client.fails(6, "check_failed", "check", *pages(imitation), *browser(imitation))
    # It also lets parallel replays in, but only when its threads happen to overlap.
    assert having(real, "fail") - {"parallel-replay"} == {"metadata-once", "enrollment-secret-differs", "no-secret"}
    assert having(real, "fail", "warn") - {"parallel-replay"} == having(ours, "fail", "warn")
    assert having(real, "skip") == {"expiry", "enrollment-keys"} and "lockout" in having(real, "pass")
    assert "lockout" in having(client.ok("check", *pages(imitation), "--only", "lockout"), "warn")


@pytest.mark.parametrize("users", [[], ["ann", "zoë & co/1"], ["ann"]])
def test_it_does_not_trip_over_a_block_at_the_third(client, site, users):
    result = client.ok("check", *pages(site), *[f"--user={user}" for user in users])
    assert having(result, "warn", "skip") == NEED_OPTIONS | (
        {"other-user", "secret-owner"} if len(users) == 1 else set()
    )
    assert not users or set(site.mock.secrets) == set(users)
    assert not any(request.headers["Cookie"] for request in site.mock.posts)


def test_it_does_not_trip_over_a_count_that_no_login_clears(client, site):
    """This server also knows its user only by the cookie of the enrolment."""
    site.forgives = False
    result = client.ok("check", *pages(site), *site.browser, "--strict")
    assert having(result, "skip") == {"expiry"}


def test_server_that_enrols_a_user_once(client, site):
    site.enrols_twice = False
    assert skipped(client.ok("check", *pages(site)), "not_applicable") == {"old-secret"}
    named = ["check", *pages(site), "--user", "ann", "--user", "bob"]
    result = client.fails(6, "check_failed", *named)
    assert {"wrong-response", "other-user", "lockout"} <= having(result, "pass") and not having(result, "fail")
    assert "short-secret" in skipped(result, "not_made") and "HTTP 409" in detail(result, "short-secret")

    def reset(request):
        site.failures.pop(request.query["user"], None)
        return (200, "") if site.mock.secrets.pop(request.query["user"], None) else (404, "")

    site.mock.routes["/reset"] = reset
    result = client.ok(*named, "--reset-command", f'curl -fs "{site.url}/reset?user=$TIQR_USER"')
    assert having(result, "skip") == NEED_OPTIONS


@pytest.mark.parametrize("reply", [(503, "busy"), (429, ""), None, "block"])
def test_a_refusal_that_proves_nothing_is_no_pass(client, site, reply):
    def login(request):
        verdict = site.login(request)
        if reply == "block" and verdict != (200, "OK"):
            site.failures[request.form["userId"]] = 3
        return verdict if verdict == (200, "OK") or reply == "block" else reply

    site.mock.routes["/login"] = login
    result = client.fails(6, "check_failed", "check", *pages(site), "--only", "wrong-response")
    assert skipped(result, "not_made") == {"wrong-response"} and not having(result, "pass")


@pytest.mark.parametrize(
    "link, target, status",
    [
        ("/{id}?key={key}", "?otp={otp}&id={id}", "pass"),
        (
            "?key={key}&account={user}%40students.example.org",
            "?otp={otp}&account={user}%40students.example.org",
            "pass",
        ),
        ("/{key}.json", "?otp={key}", "fail"),
        ("?key={key}&signature={id}{id}", "?otp={key}", "fail"),
        ("?key={key}", "?key={key}&otp={otp}", "fail"),
    ],
)
def test_key_is_told_from_what_both_urls_may_share(client, mock, link, target, status):
    def start(request):
        values = {name: secrets.token_hex(16) for name in ("id", "key", "otp")} | {"user": request.query["user_id"]}
        url = f"{mock.url}/m{link}".format(**values)
        service = {"identifier": "idp", "ocraSuite": SUITE, "authenticationUrl": mock.url}
        service["enrollmentUrl"] = f"{mock.url}/post{target}".format(**values)
        metadata = {"service": service, "identity": {"identifier": values["user"]}}
        mock.routes[urllib.parse.urlsplit(url).path] = (200, metadata)
        return 200, f"tiqrenroll://{url}"

    mock.routes = {"/start-enrollment": start, "/post": (200, "OK")}
    result = client.run("check", *pages(mock), "--only", "enrollment-secret-differs", "--json").json
    assert having(result, status) == {"enrollment-secret-differs"}


def test_given_cookie_joins_the_servers_own(client, site):
    client.ok("check", *pages(site), "--only", "login", "--header", "Cookie: signed=in")
    [page] = [request for request in site.mock.requests if request.path == "/page"]
    [line] = page.headers.get_all("Cookie")
    assert set(SimpleCookie(line)) == {"user", "signed"}


def test_page_that_has_no_link_for_a_browser_that_it_knows(client, site):
    def page(request):
        if "seen" in request.headers.get("Cookie", ""):
            return 200, "You are signed in"
        del request.headers["Cookie"]
        request.headers["Cookie"] = "user=" + request.query["user_id"]
        return *site.challenge(request), {"Set-Cookie": "seen=1"}

    site.mock.routes["/start-authenticate"] = page
    assert having(client.ok("check", *pages(site)), "skip") == NEED_OPTIONS


def test_links_that_run_out_are_no_lockout(client, site):
    site.mock.routes["/start-authenticate"] = lambda request: (
        (429, "slow down") if any(site.failures.values()) else site.challenge(request)
    )
    assert "HTTP 429" in detail(client.fails(6, "check_failed", "check", *pages(site), "--only", "lockout"), "lockout")


@pytest.mark.parametrize(
    "reply, status",
    [
        ((500, 'Traceback (most recent call last):\n  File "app.py", line 3'), "warn"),
        ((500, "TypeError\n    at handle (file:///srv/server.mjs:41:9)"), "warn"),
        ((500, "java.lang.Error\n\tat app.Tiqr.enroll(Tiqr.java:12)"), "warn"),
        ((500, json.dumps({"file": "/app/x.php", "line": 3}, indent=4)), "warn"),
        ((400, '<a href="javascript:history.go(0)">Try again</a>'), "pass"),
        (None, "skip"),
    ],
)
def test_what_a_bad_secret_brings_out(client, site, reply, status):
    site.mock.routes["/enroll"] = lambda request: site.enroll(request) if len(request.form["secret"]) > 2 else reply
    assert "error-pages" in having(client.run("check", "--json", *pages(site), "--only", "error-pages").json, status)
    assert "lockout" in having(client.run("check", "--json", *pages(site), "--rounds", 1).json, "pass")


def test_login_link_that_no_app_would_match(client, site):
    site.mock.routes["/start-authenticate"] = (200, site.mock.link("ann", "elsewhere"))
    result = client.fails(6, "check_failed", "check", *pages(site), "--only", "replay")
    assert having(result, "fail") == {"login"} and "ann at elsewhere" in detail(result, "login")


def test_reports_keep_a_servers_text_as_text_and_mask_secrets(client, site):
    def enroll(request):
        return 500, f'\x1b[2J]]></failure>"&\x00\uffff {request.target} {request.body.decode()}'

    site.mock.routes["/enroll"] = enroll
    shown = client.run("check", *pages(site), "--junit", "report.xml")
    suite = ElementTree.parse(client.home / "report.xml").getroot()
    [failure] = suite.iter("failure")
    assert (shown.status, suite.get("tests"), suite.get("failures"), suite.get("skipped")) == (
        6,
        str(CHECKS),
        "1",
        str(CHECKS - 1),
    )
    assert ']]></failure>"&' in failure.text and "\x1b" not in shown.out and "fail  enroll" in shown.out
    [post] = site.mock.posts
    assert not any(secret in shown.out + failure.text for secret in (post.form["secret"], post.query["k"]))


def test_junit_replaces_only_a_report(client, site):
    client.ok("init")
    client.fails(2, "file_exists", "check", *pages(site), "--junit", client.keystore)
    client.fails(2, "usage", "check", *pages(site), "--junit", "no/folder/report.xml")
    assert client.identities() == [] and not site.mock.requests


def test_no_link_ends_the_run_with_its_cause(client, site, closed_port):
    def ending(status, code, *arguments):
        result = client.fails(status, code, "check", *arguments, "--login-command", "true", "--junit", "report.xml")
        assert len(having(result, "skip")) == CHECKS
        assert ElementTree.parse(client.home / "report.xml").getroot().get("errors") == "1"
        return result["error"]["message"]

    site.mock.routes |= {"/hang": site.mock.hang, "/path": (200, str(client.file("link", site.mock.enrollment())))}
    ending(7, "unreachable", "--enroll-url", f"http://127.0.0.1:{closed_port}/")
    ending(7, "timeout", "--enroll-url", f"{site.url}/hang", "--timeout", 0.5)
    assert "HTTP 404" in ending(3, "invalid_link", "--enroll-url", f"{site.url}/nothing")
    ending(3, "invalid_link", "--enroll-url", f"{site.url}/path")
    assert "status 3" in ending(3, "unreadable_source", "--enroll-command", "exit 3")
    ending(7, "timeout", "--enroll-command", "sleep 60", "--timeout", 1)
    ending(3, "wrong_link_kind", "--enroll-command", f"echo {site.mock.link()}")


def test_server_that_stops_answering_ends_the_run(client, site):
    site.mock.routes["/start-enrollment"] = lambda request: None if site.failures else site.start(request)
    result = client.fails(7, "unreachable", "check", *pages(site), "--skip", "enrollment-secret-differs")
    assert having(result, "pass") == {"enroll", "login"} and "had ended" in detail(result, "enrollment-once")


def test_remote_page_cannot_point_at_this_machine(client, site):
    remote = ["--enroll-url", "http://idp.example.org/link", "--login-command", "true", "--allow-http"]
    site.mock.routes["/link"] = (200, site.mock.enrollment())
    client.fails(7, "insecure_url", "check", *remote, env=site.mock.proxy)
    client.fails(7, "insecure_url", "check", *remote[:-1], env=site.mock.proxy)
    assert len(site.mock.requests) == 1


def test_command_may_print_a_picture_or_its_path(client, mock):
    shot = client.file("shot.png", encoded(picture(mock.enrollment())))
    for command in (f"cat {shot}", f"echo {shot}"):
        arguments = ["--enroll-command", command, "--login-command", f"echo {mock.link()}", "--only", "login"]
        assert having(client.ok("check", *arguments), "pass") == {"login"}


@pytest.mark.parametrize(
    "arguments",
    [
        *(["--only", "nonsense"], ["--only", "replay", "--skip", "replay"], ["--login-command", "true"]),
        *(["--known", "nonsense"], ["--rounds", "0"], ["--session-text", "x"], ["--browser-header", "x"]),
        ["--session-url", "http://127.0.0.1/", "--session-command", "true"],
    ],
)
def test_usage(client, site, arguments):
    client.fails(2, "usage", "check", *pages(site), *arguments)
    client.fails(2, "usage", "check", *pages(site)[:2])
    assert "your own server" in json.loads(client.run("help", "check", "--json").out)["help"].replace("\n", " ")
