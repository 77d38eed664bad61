"""Folders and clipboards as desktops really treat them."""

import shutil
import time

import pytest
from buses import SessionBus
from codes import LOGIN, encoded, picture, texts
from desktops import X11, Sway
from harness import SESSION_KEY, Terminal, copy_client, is_running, wait_for
from steps import APPROVAL, pin_file


def stand_in(client, name, script):
    """Puts a shell script first on the PATH."""
    (client.home / "bin").mkdir(exist_ok=True)
    client.file(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    client.env["PATH"] = f"{client.home}/bin:{client.env['PATH']}"


@pytest.mark.parametrize("take_away", [lambda folder: folder.rename(folder.with_name("old")), shutil.rmtree])
def test_folder_that_is_made_again(client, mock, enrolled, take_away):
    folder = client.home / "shots"
    folder.mkdir()
    terminal = client.terminal("watch", "shots").expect("Watching")
    take_away(folder)
    (folder / "Bildschirmfotos").mkdir(parents=True)
    client.file("shots/Bildschirmfotos/a.png", encoded(picture(mock.link())))
    terminal.expect("\a").expect("[y/N]", "y").expect("Logged in").send("\x03")
    terminal.finish()
    assert "\x1b]2;A Tiqr code is waiting" in terminal.text


def test_newer_code_replaces_the_question_and_takes_no_key_of_the_old(client, mock, enrolled):
    (client.home / "shots").mkdir()
    terminal = client.terminal("watch", "shots").expect("Watching")
    client.file("shots/old.png", encoded(picture(mock.link().replace(SESSION_KEY, "ab" * 16))))
    terminal.expect("[y/N]").send("y")
    client.file("shots/new.png", encoded(picture(mock.link())))
    terminal.expect("A newer code").send("\r")
    terminal.expect("[y/N]")
    assert len(mock.posts) == 1
    terminal.send("y\r")
    terminal.expect("Logged in").send("\x03")
    terminal.finish()
    assert [post.form["sessionKey"] for post in mock.posts[1:]] == [SESSION_KEY]


def test_newer_code_lets_a_pin_be_finished_and_sends_nothing(client, mock):
    client.ok("enroll", mock.enrollment(), "--pin", *pin_file(client))
    (client.home / "shots").mkdir()
    terminal = client.terminal("watch", "shots").expect("Watching")
    client.file("shots/old.png", encoded(picture(mock.link())))
    terminal.expect("[y/N]", "y").expect("PIN").send("12")
    client.file("shots/new.png", encoded(picture(mock.link().replace(SESSION_KEY, "ab" * 16))))
    time.sleep(1)  # nothing shows that a code is waiting
    terminal.send("34\r")
    terminal.expect("A newer code").expect("[y/N]").send("\x03")
    terminal.finish()
    assert "34" not in terminal.plain.replace(mock.url, "") and len(mock.posts) == 1


def test_app_replaces_a_waiting_question_and_sets_the_title(client, mock, enrolled, app):
    (client.home / "Pictures").mkdir()
    tmux = app(arguments="--watch", ready="watching")
    old = mock.link().replace(SESSION_KEY, "ab" * 16).rsplit("/", 2)[0] + "/Older/2"
    client.file("Pictures/old.png", encoded(picture(old)))
    tmux.expect(APPROVAL, "Older")
    assert "A Tiqr code is waiting" in tmux.command("display", "-p", "#{pane_title}")
    client.file("Pictures/new.png", encoded(picture(mock.link())))
    tmux.expect(APPROVAL, absent="Older").keys("y").expect("Logged in")
    assert [post.form["sessionKey"] for post in mock.posts[1:]] == [SESSION_KEY]


def test_wayland_clipboard_is_watched_by_events(unprivileged, mock, start):
    client, sway = unprivileged, start(Sway(unprivileged))
    client.ok("enroll", mock.enrollment())
    log = client.home / "calls"
    stand_in(client, "wl-paste", f'echo "$$ $*" >>{log}; exec {shutil.which("wl-paste")} "$@"')
    user = client.process_options.get("user")
    as_user = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"] if user else []
    terminal = Terminal([*as_user, client.program, "watch", "--clipboard"], client.env, client.home).expect("Watching")

    def is_quiet():
        before = log.read_text()
        time.sleep(1.5)
        return log.read_text() == before and "--watch" in before

    wait_for(is_quiet)
    sway.copy(mock.link(), "text/plain")
    terminal.expect("[y/N]", "y").expect("Logged in").process.kill()
    terminal.finish()
    [announcer] = [line.split()[0] for line in log.read_text().splitlines() if "--watch" in line]
    wait_for(lambda: not is_running(announcer))


def test_gnome_is_never_polled_with_wl_paste(client, mock, enrolled, start):
    desktop = start(X11(client))
    stand_in(client, "wl-paste", f"touch {client.home}/called")
    client.env |= {"WAYLAND_DISPLAY": "wayland-0", "XDG_CURRENT_DESKTOP": "ubuntu:GNOME"}
    terminal = client.terminal("watch", "--clipboard").expect("Watching")
    desktop.copy(mock.link(), "UTF8_STRING")
    terminal.expect("[y/N]").send("\x03")
    terminal.finish()
    terminal = client.terminal("watch", "--clipboard", env={"DISPLAY": ""}).expect("xclip")
    assert terminal.finish() == 1 and not (client.home / "called").exists()


def test_clipboard_without_events_is_polled(client, mock, enrolled, start, tmp_path):
    desktop = start(X11(client))
    alone = copy_client(tmp_path)
    terminal = Terminal([alone, "watch", "--clipboard"], client.env, client.home).expect("Watching")
    desktop.copy(mock.link(), "UTF8_STRING")
    terminal.expect("[y/N]").send("\x03")
    terminal.finish()


def test_failing_clipboard_tool_is_not_an_empty_clipboard(client, start):
    stale = {"WAYLAND_DISPLAY": "gone", "XDG_RUNTIME_DIR": str(client.home)}
    error = client.fails(3, "unreadable_source", "scan", "--clipboard", env=stale)["error"]
    assert "wl-paste failed" in error["message"] and "WAYLAND_DISPLAY" in error["hint"]
    [check] = [each for each in client.ok("doctor", env=stale)["checks"] if each["name"] == "Clipboard"]
    assert check["status"] == "warning" and "wl-paste failed" in check["detail"]
    desktop = start(X11(client))
    assert "holds no" in client.fails(3, "unreadable_source", "scan", "--clipboard")["error"]["message"]
    desktop.copy(LOGIN, "UTF8_STRING")
    assert texts(client, "--clipboard", env=stale) == [LOGIN]


def test_delay_comes_before_the_screenshot(client):
    shot = client.home / "screen.png"
    stand_in(client, "maim", f"cat {shot}")
    with client.start("scan", "--screen", "--delay", "3", env={"DISPLAY": ":none"}) as process:
        time.sleep(0.5)
        shot.write_bytes(encoded(picture(LOGIN)))
        assert process.stdout.read().decode().strip() == LOGIN


def test_refused_screenshot_permission_is_named(client, start):
    """Debian 12's wlroots portal never asks for permission, so a mock gives GNOME's answer."""
    bus, portal, path = start(SessionBus(client)), "org.freedesktop.portal", "/org/freedesktop/portal/desktop"
    bus.launch("/usr/bin/python3", "-m", "dbusmock", f"{portal}.Desktop", path, f"{portal}.Screenshot")
    bus.wait_for_service(f"{portal}.Desktop")
    code = f"self.EmitSignal('{portal}.Request', 'Response', 'ua{{sv}}', [2, {{}}]); ret = '{path}'"
    method = [f"{portal}.Screenshot", "Screenshot", "'sa{sv}'", "o", f'"{code}"']
    bus.call(f"{portal}.Desktop", path, "org.freedesktop.DBus.Mock.AddMethod", *method)
    # A dialog that has timed out gives the same answer, so only a stored one makes it a refusal.
    assert "remembers" not in client.fails(9, "declined", "scan", "--screen")["error"]["message"]
    store = "org.freedesktop.impl.portal.PermissionStore"
    bus.launch("/usr/libexec/xdg-permission-store")
    bus.wait_for_service(store)
    refusal = ["screenshot", "true", "screenshot", "''", "['no']"]
    bus.call(store, "/" + store.replace(".", "/"), f"{store}.SetPermission", *refusal)
    error = client.fails(9, "declined", "scan", "--screen")["error"]
    assert "permission" in error["message"] and "permission-remove" in error["hint"]


def test_doctor_finds_a_stored_refusal(unprivileged, start):
    client, sway = unprivileged, start(Sway(unprivileged))
    sway.start_portal()
    sway.permit_screenshots("no")
    [check] = [each for each in client.ok("doctor", env={"PATH": "/nonexistent"})["checks"] if each["name"] == "Screen"]
    assert check["status"] == "warning" and "refused" in check["detail"]
