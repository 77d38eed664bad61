"""What a daily user trips over, in the app and on a terminal."""

import subprocess
import time

import pytest
from codes import encoded, picture
from harness import Tmux
from steps import APPROVAL, LIST, back_up, pin_file

UUID = "0b9f6c1e-3a52-4c0d-9d57-2f1e8a6b7c44"


def click(tmux, text, button=0):
    [(row, line)] = [(row, line) for row, line in enumerate(tmux.screen.splitlines(), 1) if text in line][:1]
    place = f"{button};{line.index(text) + 1};{row}"
    return tmux.keys("-l", f"\x1b[<{place}M\x1b[<{place}m")


@pytest.mark.parametrize("form", ["sentence", "drawn", "file", "unbracketed"])
def test_code_pasted_on_the_lock_screen_is_kept(client, mock, app, form):
    client.use_passphrase("pass://phrase")
    client.ok("enroll", mock.enrollment(), *client.passphrase)
    tmux = app(ready="Passphrase")
    if form == "unbracketed":
        tmux.keys("-l", mock.link() + "\r")
    elif form == "drawn":
        tmux.paste(subprocess.check_output(["qrencode", "-t", "UTF8", mock.link()], text=True))
    elif form == "file":
        tmux.paste(str(client.file("shot.png", encoded(picture(mock.link())))))
    else:
        tmux.paste(f"Open {mock.link()} now.")
    tmux.expect("The code is kept", absent="*").paste("pass://phrase").expect("*").keys("Enter")
    tmux.expect(APPROVAL).keys("y").expect("Logged in")


def test_display_name_stands_for_a_uuid(client, sandbox, app):
    client.ok("enroll", sandbox.enrollment(UUID, displayName="Zoë de Wit")["link"], "--name", "Work")
    client.ok("enroll", sandbox.enrollment("bob")["link"], "--name", "work")
    assert client.ok("show", "ZOË DE WIT")["identity"]["user"] == UUID
    assert client.ok("show", "work")["identity"]["user"] == "bob"
    client.fails(5, "ambiguous_identity", "show", "WORK")
    client.ok("auth", sandbox.login(None)["link"], "--identity", "zoë de wit")
    assert UUID in client.run("list").out and UUID in client.run("history").out
    assert client.terminal("history").expect("Zoë de Wit").finish() == 0
    tmux = app().expect("│   Zoë de Wit", "User id").keys("/", "w", "i", "t").expect("1 of 2").keys("Escape")
    tmux.expect("Identities (2)").paste(sandbox.login(UUID)["link"]).expect(APPROVAL, "Name       Work")
    tmux.keys("y").expect("Logged in as Zoë de Wit")


def test_info_url_is_stored_and_shown(client, mock):
    mock.service = {"infoUrl": "https://help.example.org/tiqr"}
    assert client.ok("enroll", mock.enrollment())["identity"]["infoUrl"] == "https://help.example.org/tiqr"
    assert "https://help.example.org/tiqr" in client.run("show", "ann").out


def test_stray_key_does_not_throw_an_enrolment_away(client, mock, app):
    tmux = app().paste(mock.enrollment()).expect("Step 1 of 2").keys("y").expect("Enrol?", "Step 2 of 2")
    for key in ("Enter", "Down", "Space", "q"):
        tmux.keys(key)
        time.sleep(0.1)  # keys that arrive together count as a paste
    tmux.expect("Enrol?").keys("n").expect("Declined", "code is used up", "get a new code")
    assert client.identities() == []


def test_fields_edit_as_a_shell_line_does(client, enrolled, app):
    tmux = app().keys("r").expect("New name")
    for keys in [["C-w"], ["-l", "twé"], ["Left", "Left", "DC"], ["Home"], ["-l", "my "], ["End", "BSpace"]]:
        tmux.keys(*keys)
    tmux.type("o").expect("Renamed")
    assert client.identities()[0]["name"] == "my Example to"


@pytest.mark.parametrize("keys", [["Enter"], ["w", "Tab", "Enter"]])
def test_restore_offers_backups_and_completes_paths(client, enrolled, app, keys):
    back_up(client, "weekly")
    client.ok("remove", "ann", "--yes")
    tmux = app().keys("R").expect("> weekly", "Browse the folders", absent="backup-passphrase")
    tmux.keys(*keys).expect("Backup passphrase").type("several words").expect("1 added")


def test_pin_is_changed_during_a_login(client, mock, app):
    client.ok("enroll", mock.enrollment(), "--pin", *pin_file(client))
    tmux = app().paste(mock.link()).expect(APPROVAL).keys("P").expect("and change the PIN?").keys("y")
    tmux.expect("PIN:").type("1234").expect("New PIN").type("9999").expect("Repeat").type("9999")
    tmux.expect("Logged in", "new PIN is set")
    client.ok("auth", mock.link(), *pin_file(client, "9999"))


def test_mouse_selects_and_never_approves(client, mock, enrolled, app):
    client.ok("enroll", mock.enrollment("bob"), "--name", "Second")
    tmux = click(app(size=(120, 24)), "Second").expect("> Second")
    assert tmux.command("display", "-p", "#{mouse_any_flag}").strip() == "1"
    click(tmux, "Second", button=64).expect("> Example IdP").paste(mock.link()).expect(APPROVAL, "Second")
    click(tmux, "Press y")
    # The oldest form of a report, in column 89, which is a "y".
    tmux.keys("-l", "\x1b[M y!")
    time.sleep(0.3)  # the n has to arrive by itself, and an ignored report shows nothing
    tmux.expect(APPROVAL).keys("n").expect("Declined").keys("q").expect("status=0")
    assert len(mock.posts) == 2 and tmux.command("display", "-p", "#{mouse_any_flag}").strip() == "0"


@pytest.mark.parametrize("size", [(80, 8), (40, 12)])
def test_split_pane_can_approve(client, mock, app, size):
    client.ok("enroll", mock.enrollment(), "--name", "Work", "--pin", *pin_file(client))
    tmux = app(size=size).paste(mock.link()).expect(APPROVAL, mock.url, "ann", "y approve")
    assert tmux.screen.index("Host") < tmux.screen.index("Service")
    tmux.keys("y").expect("PIN:").type("1234").expect("Logged in")


def test_low_pane_can_enrol(mock, app):
    tmux = app(size=(80, 8)).paste(mock.enrollment()).expect("Contact this server").keys("y")
    tmux.expect("Enrol?", f"Secret goes to: {mock.url}").keys("y").expect("finish in the browser")


@pytest.mark.parametrize("language", ["en", "nl"])
@pytest.mark.parametrize("command", ["--help", "help scan", "doctor"])
def test_help_and_doctor_break_no_word(client, start, language, command):
    tmux = start(Tmux(client, 50, 200)).type(f"clear; LANG={language} tiqr-client {command}; echo end-$?")
    lines = tmux.expect("end-0").command("capture-pane", "-pJ").splitlines()
    prose = [line.rstrip() for line in lines if " " in line.strip() and not line.startswith("  tiqr-client")]
    assert len(prose) > 5 and max(map(len, prose)) <= 50


def test_wide_window_shows_the_history_of_all(client, mock, enrolled, app):
    client.ok("enroll", mock.enrollment("bob"))
    client.run("auth", mock.link("bob"), "--wrong-response")
    app(size=(190, 50)).expect("Last used", "Backed up", "History of all identities", "login: wrong response", "bob")


def test_link_or_picture_alone_is_opened(client, mock, enrolled):
    for source in (mock.link(), client.file("shot.png", encoded(picture(mock.link()))).name):
        assert client.terminal(source).expect("[y/N]", "y").finish() == 0
    client.fails(3, "unreadable_source", "missing.png")
    client.fails(2, "usage", "lsit")


def test_unknown_terminal_type_falls_back(enrolled, app):
    app("TERM=xterm-not-installed").expect(LIST, "ann")


@pytest.mark.parametrize("columns", [80, 50])
def test_tables_and_prose_fit_the_terminal(client, mock, start, columns):
    mock.service = {"displayName": "The University of Somewhere With a Very Long Name"}
    client.ok("enroll", mock.enrollment(UUID))
    tmux = start(Tmux(client, columns, 40)).type("clear; tiqr-client list; tiqr-client history; tiqr-client auth a:b//")
    lines = tmux.expect("hint:", "enrolment ok").command("capture-pane", "-pJ").splitlines()
    assert max(len(line.rstrip()) for line in lines) <= columns
