"""What makes `check` fail, its reports for CI, and the options that real servers need."""

import re
import secrets
import subprocess
import sys
import threading
import time
from xml.etree import ElementTree

import pytest
from checking import Site, detail, having, pages, skipped
from codes import encoded, picture
from harness import BIN, ROOT, Sandbox
from mock_server import ocra

QUICK = ["--rounds", 1]


@pytest.fixture
def site(mock):
    return Site(mock)


def junit(client):
    """The report, held to what Ant's schema demands. Jenkins's allows all of that."""
    suite = ElementTree.parse(client.home / "report.xml").getroot()
    cases = suite.findall("testcase")
    assert [child.tag for child in suite] == ["properties", *["testcase"] * len(cases), "system-out", "system-err"]
    assert set(suite.attrib) == {"name", "timestamp", "hostname", "tests", "failures", "errors", "skipped", "time"}
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d", suite.get("timestamp"))
    assert all(re.fullmatch(r"\d+\.\d{1,3}", each.get("time")) for each in [suite, *cases])
    assert all(set(case.attrib) == {"name", "classname", "time"} and len(case) <= 1 for case in cases)
    outcomes = {case.get("name"): case[0] for case in cases if len(case)}
    assert all(each.tag == "skipped" or each.get("type") for each in outcomes.values())
    tags = [each.tag for each in outcomes.values()]
    counts = [len(cases), *(tags.count(tag) for tag in ("failure", "error", "skipped"))]
    assert [int(suite.get(name)) for name in ("tests", "failures", "errors", "skipped")] == counts
    return {name: each.tag for name, each in outcomes.items() if each.tag != "skipped"}


@pytest.mark.parametrize(
    "flaws, options, red",
    [
        (["short-secret"], [], {}),
        (["short-secret"], ["--strict"], {"short-secret": "failure"}),
        (["short-secret"], ["--strict", "--known", "short-secret"], {}),
        (["enrollment-secret-differs"], ["--known", "enrollment-secret-differs"], {}),
        (["metadata-once", "other-user"], ["--known", "other-user"], {"metadata-once": "failure"}),
        ([], ["--known", "replay"], {"replay": "failure"}),
        ([], ["--known", "replay", "--skip", "replay"], {}),
        (["login"], ["--known", "login"], {"run": "error"}),
        ([], ["--only", "expiry"], {"run": "error"}),
    ],
)
def test_status_and_junit_agree_on_what_fails_the_run(client, start, flaws, options, red):
    server = start(Sandbox("--dialect", "stepup", *(word for flaw in flaws for word in ("--flaw", flaw))))
    result = client.run("check", *pages(server), *options, *QUICK, "--junit", "report.xml")
    assert (result.status, junit(client)) == (6 if red else 0, red)


def test_each_verdict_names_its_ground_and_a_race_says_how_sure_it_is(client, site):
    result = client.ok("check", *pages(site), "--rounds", 4)
    words = {"protocol": "the protocol's text", "RFC 6287": "RFC 6287", "good practice": "good practice"}
    assert all(words[check["ground"]] in check["detail"] for check in result["checks"] if check["status"] != "skip")
    assert "4 rounds" in detail(result, "parallel-replay") and "53%" in detail(result, "parallel-replay")
    assert not any(check["sawBrowser"] for check in result["checks"])


def test_a_narrow_race_is_found_every_time(client, site):
    def login(request):
        with site.lock:
            kept = site.logins.get(request.form.get("sessionKey"))
        if not kept:
            return 200, "INVALID_CHALLENGE"
        time.sleep(0.001)
        site.logins.pop(request.form["sessionKey"], None)
        return 200, "OK"

    site.mock.routes["/login"] = login
    for _ in range(20):
        assert having(client.run("check", "--json", *pages(site), "--only", "parallel-replay").json, "fail")


def test_it_is_no_flood_and_no_guessing(client, site):
    client.ok("check", *pages(site), *site.browser, "--skip", "lockout")
    assert len(site.mock.requests) < 1200 and max(site.failures.get(user, 0) for user in site.mock.secrets) < 3


@pytest.mark.parametrize(
    "says, status, words", [("true", 6, "before any response"), ("false", 6, "not logged in"), ("no-such", 3, "127")]
)
def test_session_option_that_sees_nothing_fails_the_run(client, site, says, status, words):
    result = client.run("check", "--json", *pages(site), "--session-command", says)
    assert result.status == status and words in detail(result.json, "login")


def test_redirect_to_a_login_page_is_no_yes(client, site):
    site.mock.routes["/home"] = lambda request: (
        (200, "welcome") if request.query["key"] in site.logged_in else (302, "", {"Location": "/who?key=0"})
    )
    result = client.ok("check", *pages(site), *QUICK, "--session-url", site.url + "/home?key={session}")
    assert "other-browser" in having(result, "pass")


def test_browser_header_shows_a_phone_endpoint_that_needs_a_sign_in(client, site):
    def guarded(route):
        return lambda request: route(request) if request.headers["Authorization"] == "open sesame" else (401, "")

    arguments = ["check", *pages(site), "--only", "login", "--junit", "report.xml"]
    for path in ("/start-enrollment", "/page", "/start-authenticate"):
        site.mock.routes[path] = guarded(site.mock.routes[path])
    client.ok(*arguments, "--browser-header", "Authorization: open sesame")
    site.mock.routes["/login"] = guarded(site.login)
    client.ok(*arguments, "--header", "Authorization: open sesame")
    shown = client.run(*arguments, "--browser-header", "Authorization: open sesame")
    assert shown.status == 6 and "sesame" not in shown.out + (client.home / "report.xml").read_text()
    hint = shown.out.split("To repeat it: ")[1].splitlines()[0]
    env = client.env | {"PATH": str(BIN), "BROWSER_HEADER": "Authorization: open sesame"}
    assert "fail  login" in subprocess.run(hint, shell=True, env=env, capture_output=True, text=True).stdout


def test_hint_keeps_a_command_of_several_lines(client, start):
    server = start(Sandbox("--flaw", "replay"))
    command = f'# it\'s 100% \\n\n\tcurl -s "{server.url}/start-authenticate?user_id=$TIQR_USER"'
    result = client.fails(
        6, "check_failed", "check", *pages(server)[:2], "--login-command", command, "--only", "replay"
    )
    [hint] = [check["repeat"] for check in result["checks"] if "repeat" in check]
    env = client.env | {"PATH": f"{BIN}:{client.env['PATH']}"}
    assert "fail  replay" in subprocess.run(hint, shell=True, env=env, capture_output=True, text=True).stdout


def test_pages_picture_is_fetched_once_and_only_from_its_own_origin(client, site, start):
    stranger = start(type(site.mock)())
    html = f"<img alt=x src='{stranger.url}/qr'><IMG\nsrc=/logo><img src=\"qr?a=1&amp;b=2\">"
    site.mock.routes |= {
        "/page": (200, html),
        "/logo": (302, "", {"Location": stranger.url}),
        "/qr": lambda request: (200, encoded(picture(site.page(request)[1].split('"')[1].replace("&amp;", "&")))),
    }
    client.ok("check", *pages(site), "--only", "login")
    assert [request.target for request in site.mock.requests if request.path == "/qr"] == ["/qr?a=1&b=2"]
    assert not stranger.requests


@pytest.mark.parametrize("start_page", ["/start-enrollment", "/start-enrollment?user_id={user}"])
def test_server_that_makes_the_user_id_and_needs_the_enrolment_finished(client, site, start_page):
    finished = client.home / "finished"
    site.user = lambda request: request.query.get("id") or "u" + secrets.token_hex(8)
    site.mock.routes["/start-enrollment"] = site.page
    site.mock.routes["/login-page"] = lambda request: (
        site.challenge(request) if request.query["id"] in finished.read_text().split() else (404, "")
    )
    arguments = ["--enroll-url", site.url + start_page, "--login-url", site.url + "/login-page?id={user}", *QUICK]
    result = client.ok("check", *arguments, *site.browser, "--finish-command", f'echo "$TIQR_USER_ID" >>{finished}')
    assert having(result, "skip") == {"expiry", "old-secret"}
    assert (
        "--finish-command"
        in client.fails(3, "unreadable_source", "check", *arguments, "--finish-command", "exit 4")["error"]["message"]
    )


@pytest.mark.parametrize(
    "change, words",
    [
        (lambda secret, challenge, key: ocra(secret.hex().encode(), challenge, key), "secret-as-text"),
        (lambda secret, challenge, key: ocra(secret, challenge, key.ljust(128, "0")), "session-padded-right"),
        (lambda secret, challenge, key: ocra(secret[::-1], challenge, key), "other suites and known mistakes"),
    ],
)
def test_failed_login_is_explained_by_a_known_mistake(client, site, monkeypatch, change, words):
    monkeypatch.setattr("checking.ocra", change)
    assert words in detail(client.fails(6, "check_failed", "check", *pages(site)), "login")
    assert max(site.failures.values()) == 1


def test_failed_login_is_explained_by_the_suite(client, site, monkeypatch):
    monkeypatch.setattr("checking.SUITE", "OCRA-1:HOTP-SHA256-6:QH10-S")
    assert "computes OCRA-1:HOTP-SHA1-6:QH10-S," in detail(
        client.fails(6, "check_failed", "check", *pages(site)), "login"
    )


@pytest.mark.parametrize(
    "reply, status, code", [("hang", 7, "timeout"), ((200, b"x" * (2 << 20)), 6, "unexpected_reply")]
)
def test_server_that_hangs_or_sends_too_much_ends_the_run_with_the_findings_so_far(client, site, reply, status, code):
    def login(request):
        verdict = site.login(request)
        return verdict if verdict == (200, "OK") else site.mock.hang(request) if reply == "hang" else reply

    site.mock.routes["/login"] = login
    result = client.fails(status, code, "check", *pages(site), "--timeout", 2, "--junit", "report.xml")
    assert "metadata-once" in having(result, "pass") and "lockout" in skipped(result, "not_made")
    assert junit(client)["run"] == "error"


def test_terminal_sees_each_result_as_it_comes(client, site):
    go_on = threading.Event()
    site.mock.routes["/login"] = lambda request: go_on.wait(20) and site.login(request)
    terminal = client.terminal("check", *pages(site), "--only", "enroll", "--only", "login")
    terminal.expect("a new secret is accepted").expect("Checking login")
    go_on.set()
    assert terminal.expect("Only the replies were judged").finish() == 0


@pytest.mark.parametrize("flaws", [[], ["--flaw", "other-browser"]])
def test_pytest_example(client, start, flaws):
    server = start(Sandbox("--dialect", "stepup", *flaws))
    env = client.env | {"PATH": f"{BIN}:{client.env['PATH']}", "TIQR_SERVER": server.url}
    example = [sys.executable, "-B", "-m", "pytest", "-c", "/dev/null", "-p", "no:cacheprovider", "-p", "no:locust"]
    result = subprocess.run([*example, ROOT / "docs/examples/test_tiqr.py"], env=env, capture_output=True, text=True)
    assert result.returncode == bool(flaws) and ("test_check[other-browser]" in result.stdout) == bool(flaws)


def test_browser_that_is_let_in_late_is_still_seen(client, site):
    def login(request):
        key = request.form.get("sessionKey")
        user = site.logins.get(key, [None])[0]
        verdict = site.login(request)
        site.logged_in.pop(key, None)
        threading.Timer(0.15, site.logged_in.update, [{key: user}]).start()
        return verdict

    site.mock.routes["/login"] = login
    result = client.fails(6, "check_failed", "check", *pages(site), *site.browser, "--only", "wrong-response")
    assert "the browser is logged in" in detail(result, "wrong-response")


def test_browser_that_begins_another_users_login_does_not_become_that_user(client, site):
    browsers = {}

    def challenge(request):
        cookie = request.headers.get("Cookie") or "id=" + secrets.token_hex()
        site.user = lambda _: request.query["user_id"]
        status, body = site.challenge(request)
        del site.user
        browsers[cookie] = request.query["user_id"], [*browsers.get(cookie, ("", []))[1], body["link"].split("/")[3]]
        return status, body, {"Set-Cookie": cookie}

    def home(request):
        user, keys = browsers[request.headers["Cookie"]]
        return (200, user) if any(key in site.logged_in for key in keys) else (401, "")

    site.mock.routes |= {"/start-authenticate": challenge, "/home": home}
    result = client.fails(
        6,
        "check_failed",
        "check",
        *pages(site),
        *QUICK,
        "--session-url",
        site.url + "/home",
        "--session-text",
        "{user}",
    )
    assert having(result, "fail") == {"browser-user"}


def test_server_that_gives_a_blocked_user_no_link_or_an_open_link_again(client, site):
    def challenge(request):
        user = site.user(request)
        if site.failures.get(user, 0) >= 3:
            return 403, "no"
        for key, (owner, question) in list(site.logins.items()):
            if owner == user:
                return 200, f"tiqrauth://{user}@idp/{key}/{question}/idp/2"
        return site.challenge(request)

    site.mock.routes["/start-authenticate"] = challenge
    assert {"lockout", "other-session"} <= having(client.ok("check", *pages(site), *QUICK, "--strict"), "pass")


def test_no_secret_reaches_a_report(client, site):
    def login(request):
        verdict = site.login(request)
        return (
            verdict
            if verdict == (200, "OK")
            else (500, f"Stack trace: {site.mock.secrets.get(request.form.get('userId'), b'').hex()}")
        )

    site.mock.routes["/login"] = login
    options = ["--finish-command", "true -u admin:hunter2", "--reset-command", "true http://a/ http://admin:hunter2@b/"]
    shown = client.run("check", *pages(site), *QUICK, *options)
    assert "warn  error-pages" in shown.out and "hunter2" not in shown.out
    assert not any(secret.hex() in shown.out for secret in site.mock.secrets.values())
