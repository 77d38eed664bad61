"""The extension's native host and browser-only identities, with the test in the browser's place."""

import base64
import struct
import threading

import pytest
from browsers import Host, framed, install, report
from buses import Logind
from codes import encoded, picture
from desktops import X11
from harness import Client, Sandbox, wait_for
from notifications import Dunst
from steps import back_up, pin_file, sync_passphrase

QUESTION, STRANGER, PORTAL = "Log in at", "https://phish.example.net", "https://portal.example.org"


@pytest.fixture
def dunst(client, start):
    start(X11(client))
    return start(Dunst(client))


@pytest.fixture
def host(client, start):
    install(client)
    return lambda **env: start(Host(client, **env))


@pytest.fixture
def terminal_log(client):
    """A terminal program that notes its arguments, on one line for each time that it runs."""
    log = client.home / "terminal.log"
    script = client.file("terminal", f'#!/bin/sh\necho "$@" >>{log}\n')
    script.chmod(0o755)
    client.env["TERMINAL"] = str(script)
    return log


@pytest.fixture
def ann(client, sandbox):
    return sandbox.enrol(client)


def as_picture(*links):
    return "data:image/png;base64," + base64.b64encode(encoded(picture(*links))).decode()


def log_in(host, dunst, sandbox, user="ann", origin=None):
    """Returns the notification that follows."""
    dunst.forget()
    offer = sandbox.login(user)
    host.send(report(origin or sandbox.url, offer["link"]))
    dunst.expect(QUESTION)
    assert sandbox.state(offer) == "pending"
    dunst.press("Approve")
    assert host.verdict() == {"ok": True} and sandbox.state(offer) == "approved"
    return dunst.expect("Logged in")["body"]


def shown(client, name="ann"):
    return client.ok("show", name)["identity"]


def test_first_login_makes_the_identity_browser_only_and_says_so_once(client, sandbox, ann, dunst, host):
    sandbox.enrol(client, "bob")
    assert shown(client)["browserOnly"] is False
    connection = host()
    assert "From now on" in log_in(connection, dunst, sandbox)
    assert "From now on" not in log_in(connection, dunst, sandbox)
    assert shown(client)["browserOnly"] is True and sandbox.approves(client, "bob")
    assert not sandbox.approves(client)
    client.ok("browser", "only", "ann", "off")
    log_in(connection, dunst, sandbox)
    assert sandbox.approves(client)


def test_only_the_exact_origin_of_a_top_html_page_will_do(client, sandbox, ann, dunst, host):
    offer, url, connection = sandbox.login(), sandbox.url, host()
    near = [STRANGER, url + "0", url + "/", url.replace("http", "https"), url.replace("127.0.0.1", "localhost")]
    near += ["http://127.0.0.1", url + ".example.net", url.upper(), "null", ""]
    pages = [{"origin": origin} for origin in near]
    pages += [{"topFrame": False}, {"contentType": "image/png"}, {"contentType": "image/svg+xml"}]
    for page in pages:
        for code in (offer["link"], as_picture(offer["link"])):
            error = connection.error(report(url, code) | page)
            assert error["code"] == "wrong_origin" and url in error["message"]
            assert page.get("origin", url) in error["message"] and "tiqr-client" not in error["message"]
    events = client.ok("history")["history"]
    assert [event["outcome"] for event in events] == ["wrong_origin"] * 2 * len(pages) + ["ok"]
    assert events[-2]["page"] == STRANGER and sandbox.state(offer) == "pending"
    refusal = dunst.expect("Not logged in")
    assert STRANGER in refusal["body"] and url in refusal["body"] and "Approve" not in refusal["rest"]
    assert shown(client)["browserOnly"] is False


def test_page_settles_which_server_a_link_means(client, sandbox, ann, start, dunst, host):
    other = start(Sandbox())
    other.enrol(client)
    log_in(host(), dunst, other)
    assert sandbox.approves(client, "ann", "--identity", ann["id"])


def test_browser_only_refuses_every_other_source(client, sandbox, ann, dunst, app):
    client.ok("browser", "only", "ann", "on")
    offer = sandbox.login()
    shot = client.file("shot.png", encoded(picture(offer["link"])))
    for arguments in [["auth", shot], ["auth", "--offline", offer["link"]], ["open", "--notify", offer["link"]]]:
        error = client.fails(3, "wrong_origin", *arguments, "--yes", "--identity", ann["id"])["error"]
        words = error["message"] + error["hint"]
        assert "doctor" in words and "any-page" not in words and "browser only" not in words
    assert "doctor" in dunst.expect("Not logged in")["body"]
    assert client.run("auth", "--batch", input=offer["link"]).json["error"]["code"] == "wrong_origin"
    app().paste(offer["link"]).expect("answers only codes")
    assert sandbox.state(offer) == "pending"
    assert client.ok("history")["history"][0]["outcome"] == "wrong_origin"


def test_browser_only_outlasts_a_new_secret_and_stays_on_its_machine(client, sandbox, ann, tmp_path):
    client.ok("browser", "only", "ann", "on")
    sandbox.enrol(client, "ann", "--replace")
    client.ok("rekey")
    assert not sandbox.approves(client)
    elsewhere = Client(tmp_path / "elsewhere")
    elsewhere.env |= {name: client.env[name] for name in ("TIQR_KEYSTORE", "TIQR_KEY_FILE")}
    assert sandbox.approves(elsewhere)
    assert client.ok("browser", "remove", env={"TIQR_KEY_FILE": ""}) and sandbox.approves(client)


@pytest.mark.parametrize("command", ["auth", "open"])
def test_any_page_answers_one_code_and_always_asks(client, sandbox, ann, command):
    client.ok("browser", "only", "ann", "on")
    offer = sandbox.login()
    client.fails(2, "input_required", command, "--any-page", "--yes", offer["link"])
    client.fails(2, "usage", command, "--any-page", {"auth": "--batch", "open": "--notify"}[command])
    terminal = client.terminal(command, "--any-page", "--yes", offer["link"]).expect("Nothing has checked")
    assert sandbox.state(offer) == "pending"
    assert terminal.expect("Approve this login?", "y").finish() == 0 and sandbox.state(offer) == "approved"
    assert not sandbox.approves(client)


def test_refusals_cannot_push_all_else_out_of_the_history(client, sandbox, ann, host):
    connection, link = host(), sandbox.login()["link"]
    assert {connection.error(report(STRANGER, link))["code"] for _ in range(120)} == {"wrong_origin"}
    assert len(client.ok("history")["history"]) == 101


def test_a_code_from_elsewhere_does_not_take_a_verified_questions_place(client, sandbox, ann, dunst, host):
    offer = sandbox.login()
    connection = host().send(report(sandbox.url, offer["link"]))
    dunst.expect(QUESTION)
    client.fails(9, "declined", "open", "--notify", "--expire-after", "2s", sandbox.login()["link"])
    dunst.press("Approve")
    assert connection.verdict() == {"ok": True} and sandbox.state(offer) == "approved"


def test_distrust_outlasts_a_removal_and_another_machines_change(client, sandbox, ann, tmp_path):
    other, folder = Client(tmp_path / "other"), tmp_path / "folder"
    folder.mkdir()
    client.ok("browser", "trust", "ann", STRANGER)
    restore = back_up(client)
    for machine in (client, other):
        machine.ok("sync", folder, *sync_passphrase(machine))
    folder.rename(tmp_path / "unplugged")
    client.ok("browser", "distrust", "ann", STRANGER)
    newer = back_up(client, "newer")
    other.ok("browser", "trust", "ann", PORTAL)
    assert other.ok(*newer) and shown(other)["origins"] == [sandbox.url, PORTAL]
    (tmp_path / "unplugged").rename(folder)
    assert other.ok("sync") and shown(client)["origins"] == [sandbox.url, PORTAL]
    client.ok("remove", "ann", "--yes")
    assert client.ok(*restore) and shown(client)["origins"] == [sandbox.url, PORTAL]


def test_trust_and_distrust(client, sandbox, ann, dunst, host):
    assert shown(client)["origins"] == [sandbox.url]
    client.ok("browser", "trust", "ann", " HTTPS://Portal.Example.org:443/")
    assert client.ok("browser", "trust", "ann", PORTAL)["identity"]["origins"] == [sandbox.url, PORTAL]
    log_in(host(), dunst, sandbox, origin=PORTAL)
    for wrong in [
        "null",
        "portal.example.org",
        "https://*.example.org",
        PORTAL + "/login",
        "https://a@b.example",
        "file:///",
    ]:
        client.fails(2, "usage", "browser", "trust", "ann", wrong)
    client.fails(7, "insecure_url", "browser", "trust", "ann", "http://portal.example.org")
    client.fails(5, "unknown_identity", "browser", "trust", "nobody", PORTAL)
    for wrong in [sandbox.url, STRANGER]:
        client.fails(2, "usage", "browser", "distrust", "ann", wrong)
    client.ok("browser", "distrust", "ann", PORTAL)
    assert host().error(report(PORTAL, sandbox.login()["link"]))["code"] == "wrong_origin"


def test_eduid_has_one_companion(client):
    service = {"authenticationUrl": "https://login.eduid.nl/tiqr", "ocraSuite": "OCRA-1:HOTP-SHA1-6:QH10-S"}
    client.ok(
        "import",
        "-",
        input=str({"eduid.nl": service | {"identities": {"ann": {"secret": "00" * 32}}}}).replace("'", '"'),
    )
    assert shown(client)["origins"] == ["https://login.eduid.nl", "https://mijn.eduid.nl"]
    assert client.ok("browser", "distrust", "ann", "https://mijn.eduid.nl")["identity"]["origins"] == [
        "https://login.eduid.nl"
    ]


def test_origins_belong_to_the_account(client, sandbox, ann, tmp_path):
    """They reach a new secret and another machine, and an old backup does not bring one back."""
    other, folder = Client(tmp_path / "other"), tmp_path / "folder"
    folder.mkdir()
    client.ok("browser", "trust", "ann", PORTAL)
    backup = back_up(client)
    for machine in (client, other):
        machine.ok("sync", folder, *sync_passphrase(machine))
    sandbox.enrol(other, "ann", "--replace")
    assert shown(other)["origins"] == [sandbox.url, PORTAL]
    client.ok("browser", "distrust", "ann", PORTAL)
    assert sandbox.approves(other) and shown(other)["origins"] == [sandbox.url]
    client.ok(*backup, "--replace")
    assert shown(client)["origins"] == [sandbox.url]


def test_locked_keystore_and_pin_are_asked_by_pinentry(client, sandbox, dunst, host):
    client.use_passphrase()
    sandbox.enrol(client, "ann", *client.passphrase, *pin_file(client))
    dunst.use_pinentry()
    install(client)
    offer = sandbox.login()
    connection = host().send(report(STRANGER, offer["link"]))
    dunst.type_into_pinentry("correct horse")
    assert connection.error()["code"] == "wrong_origin"
    dunst.forget()
    connection.send(report(sandbox.url, offer["link"]))
    dunst.type_into_pinentry("correct horse").expect(QUESTION)
    dunst.press("Approve")
    dunst.type_into_pinentry("1234")
    assert connection.verdict() == {"ok": True} and sandbox.state(offer) == "approved"


def test_offline_response_goes_to_the_person_and_not_to_the_extension(client, sandbox, ann, dunst, host):
    link = sandbox.login()["link"]
    response = client.ok("auth", "--offline", link)["response"]
    sandbox.process.kill()
    connection = host().send(report(sandbox.url, link))
    dunst.expect(QUESTION)
    dunst.press("Approve")
    error = connection.error()
    assert error["code"] == "unreachable" and response not in error["message"] and dunst.expect(response)


def test_codes_in_a_loop_get_one_question_and_the_end_withdraws_it(client, sandbox, ann, dunst, host):
    connection, offers = host(), [sandbox.login() for _ in range(300)]
    writer = threading.Thread(target=lambda: [connection.send(report(sandbox.url, each["link"])) for each in offers])
    writer.start()
    assert {connection.error()["code"] for _ in offers[1:]} == {"declined"}
    wait_for(lambda: dunst.displayed == 1)
    assert len(dunst.notifications) <= 2
    connection.process.stdin.close()
    assert connection.error()["code"] == "declined" and connection.process.wait(10) == 0
    wait_for(lambda: not dunst.displayed)
    assert {sandbox.state(offer) for offer in offers} == {"pending"}


def test_locking_the_screen_withdraws_a_pages_question(client, sandbox, ann, dunst, host, start):
    logind, offer = start(Logind(client)), sandbox.login()
    connection = host().send(report(sandbox.url, offer["link"]))
    wait_for(lambda: dunst.displayed and logind.delays_sleep())
    logind.lock()
    assert connection.verdict()["ok"] is False and sandbox.state(offer) == "pending"
    assert wait_for(lambda: dunst.displayed == 0)


def test_bad_messages_get_an_error_and_the_next_is_still_read(client, sandbox, ann, host):
    connection, link = host(), sandbox.login()["link"]
    good = report(sandbox.url, link)
    shot = client.file("shot.png", encoded(picture(link)))
    malformed = [b"", b"\xff\xfe", b"[" * 100_000, b"null", {}, good | {"topFrame": "true"}, good | {"code": 1}]
    malformed += [good | {"origin": "x" * 1000}, {name: good[name] for name in ("origin", "code")}]
    for message, code in [
        *((message, "invalid_message") for message in malformed),
        (b" " * ((8 << 20) + 1), "too_large"),
        (good | {"code": "tiqrauth://" + "a" * (7 << 20)}, "too_large"),
        *((good | {"code": path}, "invalid_link") for path in (str(shot), f"file://{shot}", "-", "")),
        (good | {"code": "data:text/plain," + link}, "unreadable_source"),
        (good | {"code": as_picture(link, sandbox.login()["link"])}, "ambiguous_source"),
        (good | {"code": link.replace("ann@", "bob@")}, "unknown_identity"),
    ]:
        assert connection.error(message)["code"] == code, str(message)[:100]
    connection.process.stdin.write(struct.pack("=I", 0xFFFFFFFF))
    assert connection.error()["code"] == "too_large"
    cut = host()
    cut.process.stdin.write(framed(good)[:-1])
    cut.process.stdin.close()
    assert cut.error()["code"] == "invalid_message" and cut.process.wait(10) == 0


def test_chromiums_stand_in_for_a_bus_address_is_ignored(client, sandbox, ann, dunst, host):
    runtime = client.home / "runtime"
    runtime.mkdir(mode=0o700)
    (runtime / "bus").symlink_to(client.env["DBUS_SESSION_BUS_ADDRESS"].removeprefix("unix:path=").split(",")[0])
    log_in(host(DBUS_SESSION_BUS_ADDRESS="disabled:", XDG_RUNTIME_DIR=str(runtime)), dunst, sandbox)


def handed_over(client, terminal_log):
    [line] = wait_for(lambda: terminal_log.exists() and terminal_log.read_text().splitlines())
    assert "://" not in line
    return client.terminal(*line.split()[2:])


def test_enrolment_goes_on_in_one_terminal_at_a_time(client, sandbox, terminal_log, dunst, host):
    connection, offer = host(), sandbox.enrollment()
    assert connection.error(report(STRANGER, offer["link"], topFrame=False))["code"] == "wrong_origin"
    assert connection.send(report(STRANGER, offer["link"])).verdict() == {"ok": True}
    assert connection.error(report(STRANGER, sandbox.enrollment()["link"]))["code"] == "declined"
    terminal = handed_over(client, terminal_log).expect("Contact this server")
    assert connection.error(report(STRANGER, sandbox.enrollment()["link"]))["code"] == "declined"
    terminal.send("y\r")
    assert terminal.expect("Enrol?", "y").expect("Press Enter", "").finish() == 0
    assert shown(client)["origins"] == [sandbox.url] and sandbox.approves(client)


def test_without_notifications_a_terminal_asks_and_the_page_stays_verified(client, sandbox, ann, terminal_log, host):
    client.ok("browser", "only", "ann", "on")
    offer = sandbox.login()
    assert host().send(report(sandbox.url, offer["link"])).verdict() == {"ok": True}
    terminal = handed_over(client, terminal_log).expect("verified as").expect("Approve this login?", "y")
    assert terminal.expect("Press Enter", "").finish() == 0 and sandbox.state(offer) == "approved"
    client.fails(2, "usage", "open", "--from-browser")
