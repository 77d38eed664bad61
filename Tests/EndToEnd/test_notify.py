"""Approving by a desktop notification."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from buses import Logind, SessionBus
from codes import encoded, picture
from desktops import QUIET_BROWSER, X11
from harness import SESSION_KEY, copy_client, wait_for
from notifications import Dunst
from steps import pin_file

QUESTION = "Log in at"


@pytest.fixture
def desktop(client, start):
    return start(X11(client))


@pytest.fixture
def dunst(client, desktop, start):
    return start(Dunst(client))


@pytest.fixture
def terminal_log(client):
    """A terminal program that notes its arguments, one on a line."""
    log = client.home / "terminal.log"
    script = client.file("terminal", f'#!/bin/sh\nprintf "%s\\n" "$@" >{log}.new && mv {log}.new {log}\n')
    script.chmod(0o755)
    client.env["TERMINAL"] = str(script)
    return log


@pytest.fixture
def running(client, request):
    def begin(*arguments):
        process = client.start(*arguments)
        request.addfinalizer(process.kill)
        return process

    return begin


def logins(mock):
    return [request for request in mock.posts if request.path == "/login"]


def test_one_key_and_one_click_log_the_browser_in(client, sandbox, desktop, dunst, running):
    sandbox.enrol(client)
    page = f"{sandbox.url}/?user=ann&action=login"
    profile = f"--user-data-dir={client.home}/profile"
    browser = ["--no-sandbox", "--disable-gpu", "--remote-debugging-port=0", "--window-size=1280,900", profile]
    desktop.launch("chromium", *browser, *QUIET_BROWSER, f"--app={page}", stderr=subprocess.DEVNULL)
    wait_for(lambda: client.run("scan", "--screen").status == 0, seconds=60)
    bound = client.ok("desktop", "install")["command"].split()[1:]
    process = running(*bound)
    question = dunst.expect(QUESTION)
    assert sandbox.url.removeprefix("http://") in question["summary"]
    assert "Tiqr Sandbox" in question["body"] and "ann" in question["body"]
    dunst.press("Approve")
    assert process.wait(20) == 0 and dunst.expect("Logged in")
    port = (client.home / "profile/DevToolsActivePort").read_text().split()[0]
    wait_for(lambda: b"Logged in" in sandbox.fetch(f"http://127.0.0.1:{port}/json/list"))


@pytest.mark.parametrize("ending", ["deny", "dismissal", "left click", "expiry", "daemon dies", "bus dies"])
def test_only_approve_approves(client, mock, enrolled, dunst, running, ending):
    process = running("open", "--notify", "--yes", mock.link(), "--expire-after", "5s" if ending == "expiry" else "3m")
    dunst.expect(QUESTION)
    wait_for(lambda: ending == "expiry" or dunst.displayed)
    {
        "deny": lambda: dunst.press("Deny"),
        "dismissal": lambda: dunst.control("close"),
        "left click": lambda: dunst.click(1),
        "expiry": lambda: None,
        "daemon dies": dunst.dunst.kill,
        "bus dies": dunst.daemon.kill,
    }[ending]()
    assert process.wait(20) == 9 and logins(mock) == []
    assert "dies" in ending or wait_for(lambda: dunst.displayed == 0)


def test_middle_click_opens_the_full_question(client, mock, enrolled, dunst, running, terminal_log):
    process = running("open", "--notify", mock.link())
    dunst.expect(QUESTION)
    dunst.click(2)
    assert process.wait(20) == 0 and logins(mock) == [] and wait_for(terminal_log.exists)
    assert terminal_log.read_text().split()[2:] == ["open", "--pause", "--", mock.link()]


def test_questions_come_one_at_a_time(client, mock, enrolled, dunst, running):
    client.ok("enroll", mock.enrollment("bob"))
    first = running("open", "--notify", mock.link("ann"))
    dunst.expect(QUESTION)
    second = running("open", "--notify", mock.link("bob"))
    client.fails(9, "declined", "open", "--notify", mock.link("ann"))
    assert len(dunst.notifications) == 1
    dunst.press("Deny")
    assert first.wait(20) == 9 and "bob" in dunst.expect(QUESTION, 2)["body"]
    dunst.press("Approve")
    assert second.wait(20) == 0 and [login.form["userId"] for login in logins(mock)] == ["bob"]


def test_key_after_a_reload_replaces_the_question(client, mock, enrolled, dunst, running):
    old = running("open", "--notify", mock.link().replace(SESSION_KEY, "ab" * 16))
    dunst.expect(QUESTION)
    new = running("open", "--notify", mock.link())
    assert old.wait(20) == 9 and dunst.expect(QUESTION, 2) and dunst.displayed == 1
    dunst.press("Approve")
    assert new.wait(20) == 0 and [login.form["sessionKey"] for login in logins(mock)] == [SESSION_KEY]


def test_twenty_presses_ask_once(client, mock, desktop, dunst, running):
    client.use_passphrase()
    client.ok("enroll", mock.enrollment(), *client.passphrase)
    dunst.use_pinentry()
    presses = [running("open", "--notify", mock.link()) for _ in range(20)]
    wait_for(lambda: sum(press.poll() is None for press in presses) == 1)
    dunst.type_into_pinentry("correct horse").press("Approve")
    assert sorted(press.wait(20) for press in presses) == [0] + [9] * 19
    assert len(logins(mock)) == 1 and sum(QUESTION in each["summary"] for each in dunst.notifications) == 1


def test_answered_code_is_passed_over_where_it_is_found(client, mock, enrolled, desktop, dunst, running):
    client.ok("auth", mock.link())
    desktop.copy(mock.link(), "UTF8_STRING")
    for command in (["auth", "--yes"], ["open", "--notify"]):
        assert "used already" in client.fails(3, "no_qr_code", *command, "--clipboard")["error"]["message"]
    desktop.copy(f"{mock.link()}\n\n{mock.link().replace(SESSION_KEY, 'ab' * 16)}\n", "UTF8_STRING")
    process = running("open", "--notify", "--clipboard")
    dunst.expect(QUESTION)
    mock.routes["/login"] = (200, "OK")
    dunst.press("Approve")
    assert process.wait(20) == 0
    client.ok("auth", mock.link())
    assert [login.form["sessionKey"] for login in logins(mock)] == [SESSION_KEY, "ab" * 16, SESSION_KEY]


def test_result_does_not_name_the_app_that_gnome_would_end_it_with(client, mock, enrolled, dunst, running):
    process = running("open", "--notify", mock.link())
    dunst.press("Approve")
    assert process.wait(20) == 0 and dunst.expect("Logged in")
    question, result = dunst.log.read_text().split("appname:")[1:]
    assert "tiqr-client" in question and "tiqr-client" not in result


def test_question_goes_when_the_agent_is_killed(client, mock, enrolled, dunst, running):
    process = running("open", "--notify", mock.link())
    wait_for(lambda: dunst.displayed)
    os.kill(client.ok("status")["agent"]["pid"], signal.SIGKILL)
    assert process.wait(20) == 9 and wait_for(lambda: dunst.displayed == 0)


def test_without_an_agent_the_question_is_still_asked(client, mock, enrolled, dunst, running):
    (client.home / ".cache").mkdir(exist_ok=True)
    client.file(".cache/tiqr-client", "in the way")
    process = running("open", "--notify", mock.link())
    dunst.press("Approve")
    assert process.wait(20) == 0


def test_forged_signal_is_ignored(client, mock, enrolled, dunst, running):
    process = running("open", "--notify", mock.link())
    dunst.forge(f"uint32:{dunst.expect(QUESTION)['id']}", "string:approve")
    dunst.press("Deny")
    assert process.wait(20) == 9 and logins(mock) == []


def test_terminated_program_leaves_no_button(client, mock, enrolled, dunst, running):
    process = running("open", "--notify", mock.link())
    wait_for(lambda: dunst.displayed)
    process.terminate()
    assert process.wait(20) in (9, -signal.SIGTERM) and wait_for(lambda: dunst.displayed == 0)


def test_locking_the_screen_withdraws_the_question(client, mock, enrolled, dunst, running, start):
    logind = start(Logind(client))
    process = running("open", "--notify", mock.link())
    wait_for(lambda: dunst.displayed and logind.delays_sleep())
    logind.lock()
    assert process.wait(20) == 9 and wait_for(lambda: dunst.displayed == 0)


def test_server_text_stays_text(client, mock, dunst, running):
    user = '<a href="x">ann</a> & <b>'
    client.ok("enroll", mock.enrollment(user))
    running("open", "--notify", mock.link(user))
    assert '&lt;a href="x"&gt;ann&lt;/a&gt; &amp; &lt;b&gt;' in dunst.expect(QUESTION)["body"]


def test_unreachable_server_gives_the_offline_response(client, mock, enrolled, dunst, running):
    response = client.ok("auth", mock.link(), "--offline")["response"]
    mock.stop()
    process = running("open", "--notify", "--json", mock.link())
    dunst.press("Approve")
    assert process.wait(20) == 7 and json.load(process.stdout)["response"] == response
    assert dunst.expect(f"Offline response: {response}")


def test_errors_are_shown(client, desktop, dunst):
    client.fails(3, "no_qr_code", "open", "--notify")
    assert "No QR code" in dunst.expect("Not logged in")["body"]


def test_pinentry_asks_for_the_passphrase_before_and_the_pin_after(client, mock, dunst, running):
    client.use_passphrase("100% correct horse")
    client.ok("enroll", mock.enrollment(), "--pin", *pin_file(client), *client.passphrase)
    dunst.use_pinentry()
    process = running("open", "--notify", mock.link())
    dunst.type_into_pinentry("100% correct horse").expect(QUESTION)
    assert not dunst.pinentry_window()
    dunst.press("Approve")
    dunst.type_into_pinentry("1234")
    assert process.wait(20) == 0 and len(logins(mock)) == 1

    process = running("open", "--notify", mock.link(), *client.passphrase)
    dunst.expect(QUESTION, number=2)
    dunst.press("Approve")
    dunst.type_into_pinentry(None)
    assert process.wait(20) == 9 and len(logins(mock)) == 1


@pytest.mark.parametrize("has_bus", [False, True])
def test_without_a_daemon_a_terminal_opens(client, mock, enrolled, terminal_log, start, has_bus):
    if has_bus:
        start(SessionBus(client))
    client.ok("open", "--notify", mock.link(), "--timeout", "9")
    wait_for(terminal_log.exists)
    assert terminal_log.read_text().split()[2:] == ["open", "--pause", "--timeout=9", "--", mock.link()]
    client.fails(1, "helper_missing", "open", "--notify", mock.link(), env={"TERMINAL": "", "PATH": "/nonexistent"})
    assert logins(mock) == []


def test_enrolment_goes_on_in_a_real_terminal_and_not_by_argument(client, mock, desktop, dunst):
    client.env["TERMINAL"] = "xterm -T enrolling"
    client.ok("open", "--notify", client.file("code.png", encoded(picture(mock.enrollment()))))
    search = ["xdotool", "search", "--sync", "--name", "enrolling", "getwindowpid"]
    pid = desktop.launch(*search, stdout=subprocess.PIPE, text=True).communicate(timeout=20)[0].strip()
    assert "one-time" not in Path(f"/proc/{pid}/cmdline").read_text()
    wait_for(lambda: not list(client.home.glob(".cache/tiqr-client-link-*")))
    desktop.launch("xdotool", "mousemove", "50", "50").wait()
    while not mock.posts:
        time.sleep(1.2)  # longer than a key takes to repeat
        desktop.launch("xdotool", "type", "y\n").wait()
    assert wait_for(client.identities)[0]["user"] == "ann"


def watching(running, *arguments):
    process = running("watch", "--notify", *arguments)
    assert b"Watching" in process.stderr.readline()
    return process


def test_watcher_offers_a_screenshot_once(client, mock, enrolled, desktop, dunst, running):
    (client.home / ".config").mkdir()
    (client.home / "Afbeeldingen").mkdir()
    client.file(".config/user-dirs.dirs", 'XDG_PICTURES_DIR="$HOME/Afbeeldingen"\n')
    process = watching(running)
    assert client.ok("watch", "--notify")["alreadyRunning"]
    shot = encoded(picture(mock.link()))
    (client.home / "Afbeeldingen/Schermafdrukken").mkdir()
    client.file("Afbeeldingen/Schermafdrukken/a.png", shot)
    desktop.copy(shot, "image/png")
    dunst.press("Approve")
    dunst.expect("Logged in")
    other = mock.link().replace(SESSION_KEY, "ab" * 16)
    desktop.copy(other, "UTF8_STRING")
    dunst.expect(QUESTION, number=2)
    dunst.press("Approve")
    assert [login.form["sessionKey"] for login in wait_for(lambda: logins(mock)[1:] and logins(mock))] == [
        SESSION_KEY,
        "ab" * 16,
    ]
    dunst.daemon.kill()
    assert process.wait(20) == 0


def test_watcher_does_not_offer_a_link_that_comes_back(client, mock, enrolled, desktop, dunst, running):
    watching(running, "--clipboard")
    desktop.copy(mock.link(), "UTF8_STRING")
    dunst.press("Approve")
    dunst.expect("Logged in")
    client.ok("enroll", mock.enrollment("bob"))
    for text in ("something else", mock.link(), mock.link("bob")):
        desktop.copy(text, "UTF8_STRING")
    assert "bob" in dunst.expect(QUESTION, 2)["body"]


def test_watcher_goes_on_as_the_new_program_after_an_upgrade(client, mock, enrolled, dunst, running):
    def install(version):
        link.unlink(missing_ok=True)
        link.symlink_to(copy_client(client.home / version, "tiqr-scan"))

    link = client.program = client.home / "tiqr-client"
    (client.home / "shots").mkdir()
    install("old")
    process = watching(running, "shots")
    install("new")
    shutil.rmtree(client.home / "old")
    client.file("shots/code.png", encoded(picture(mock.link())))
    dunst.press("Approve")
    assert dunst.expect("Logged in") and "/new/" in os.readlink(f"/proc/{process.pid}/exe")

    install("newest")
    successor = watching(running, "shots")
    assert process.wait(20) == 0 and successor.poll() is None


def test_newer_code_replaces_the_notification(client, mock, enrolled, dunst, running):
    (client.home / "shots").mkdir()
    watching(running, "shots")
    client.file("shots/old.png", encoded(picture(mock.link().replace(SESSION_KEY, "ab" * 16))))
    old = dunst.expect(QUESTION)
    client.file("shots/new.png", encoded(picture(mock.link())))
    assert dunst.expect(QUESTION, number=2)["id"] != old["id"] and dunst.displayed == 1
    dunst.press("Approve")
    dunst.expect("Logged in")
    assert [login.form["sessionKey"] for login in logins(mock)] == [SESSION_KEY]


def test_newer_code_leaves_a_half_typed_passphrase_alone(client, mock, desktop, dunst, running):
    client.use_passphrase()
    client.ok("enroll", mock.enrollment(), *client.passphrase)
    (client.home / "shots").mkdir()
    dunst.use_pinentry()
    watching(running, "shots")
    client.file("shots/old.png", encoded(picture(mock.link().replace(SESSION_KEY, "ab" * 16))))
    dunst.type_into_pinentry("correct", ending=None)
    client.file("shots/new.png", encoded(picture(mock.link())))
    time.sleep(1.5)  # nothing shows that a code is waiting
    dunst.type_into_pinentry(" horse").press("Approve")
    dunst.expect("Logged in")
    assert [login.form["sessionKey"] for login in logins(mock)] == [SESSION_KEY]


def test_code_that_is_replaced_during_its_pin_is_not_sent(client, mock, desktop, dunst, running):
    client.ok("enroll", mock.enrollment(), "--pin", *pin_file(client))
    (client.home / "shots").mkdir()
    dunst.use_pinentry()
    watching(running, "shots")
    client.file("shots/old.png", encoded(picture(mock.link().replace(SESSION_KEY, "ab" * 16))))
    dunst.press("Approve")
    wait_for(dunst.pinentry_window)
    client.file("shots/new.png", encoded(picture(mock.link())))
    time.sleep(1.5)  # nothing shows that a code is waiting
    dunst.type_into_pinentry("1234")
    assert dunst.expect(QUESTION, 2) and logins(mock) == []


def test_idle_watcher_does_not_wake(client, enrolled, desktop, dunst, running):
    process = watching(running)

    def switches():
        tasks = Path(f"/proc/{process.pid}/task").glob("*/status")
        return sorted(line for task in tasks for line in task.read_text().splitlines() if "ctxt_switches" in line)

    def is_asleep():
        before = switches()
        time.sleep(2)
        return switches() == before

    assert wait_for(is_asleep)


def test_install_and_remove(client, dunst, running):
    result = client.run("desktop", "install", "--autostart")
    assert all(word in result.out for word in ("tiqr-client setup", "open --notify --screen"))
    assert "eduID" not in result.out
    entry = client.home / ".config/autostart/tiqr-client-watch.desktop"
    subprocess.run(["desktop-file-validate", entry], check=True)
    defaults = client.home / ".config/mimeapps.list"
    assert "tiqrauth=tiqr-client.desktop" in defaults.read_text().partition("[Added Associations]")[2]
    [command] = [line.split()[1:] for line in entry.read_text().splitlines() if line.startswith("Exec=")]
    process = watching(running, *command[2:])
    client.ok("desktop", "remove")
    assert process.wait(20) == 0 and not entry.exists() and "tiqr" not in defaults.read_text()


def test_doctor_names_a_missing_libdbus(client):
    client.file("libdbus-1.so.3", "")
    env = {"LD_LIBRARY_PATH": str(client.home), "DBUS_SESSION_BUS_ADDRESS": f"unix:path={client.home}/bus"}
    checks = client.ok("doctor", env=env)["checks"]
    assert "libdbus" in next(each["detail"] for each in checks if each["name"] == "Notifications")
