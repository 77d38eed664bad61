"""The terminal app, driven in tmux."""

import base64
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from codes import encoded, picture
from desktops import X11
from harness import Sandbox, decrypt, wait_for
from PIL import Image

LIST, APPROVAL = "Identities", "Approve this login?"


def process_id(tmux):
    shell = tmux.command("display", "-p", "#{pane_pid}").strip()
    return int(subprocess.check_output(["pgrep", "-s", shell, "-x", "tiqr-client"]))


def is_restored(tmux):
    tmux.keys("Enter").type("clear; stty -a | grep -o ' icanon\\| echo '; echo checked-$?").expect(
        "checked-0", "icanon", "echo"
    )
    return tmux.command("display", "-p", "#{alternate_on}#{cursor_flag}").strip() == "01"


def enrol(tmux, link):
    return (
        tmux.paste(link)
        .expect("Contact this server")
        .keys("y")
        .expect("Enrol?")
        .keys("y")
        .expect("finish in the browser", LIST)
    )


def test_first_run_to_login_and_back_in(client, sandbox, app):
    del client.env["TIQR_KEY_FILE"]
    tmux = app(ready="Welcome").type("the first try").expect("Repeat").type("two").expect("differ")
    tmux.type("my pässword").expect("Repeat").type("my pässword").expect("The keystore is made")
    offer = sandbox.enrollment(displayName="Ann")
    tmux.paste(offer["link"]).expect("Contact this server", sandbox.url)
    assert sandbox.state(offer) == "pending"
    tmux.keys("y").expect("Enrol?", "Ann (ann)").keys("y").expect("Enrolled ann", "Tiqr Sandbox", "▀")
    offer = sandbox.login()
    tmux.paste(offer["link"]).expect(APPROVAL, sandbox.url, "(unverified)", "▀").keys("y").expect(
        "Logged in", "login ok"
    )
    assert sandbox.state(offer) == "approved"
    tmux.keys("L").expect("Passphrase", absent="Ann").type("wrong").expect("Wrong passphrase").type(
        "my pässword"
    ).expect("Ann")
    assert is_restored(tmux.keys("q").expect("status=0"))


@pytest.mark.timeout(900)
def test_privacyidea(client, privacyidea, app):
    shot = client.home / "Screenshot from today.png"
    privacyidea.enrollment("zoë", "--png", shot)
    tmux = enrol(app(), f"'{shot}' ")
    _, transaction = privacyidea.login("zoë", "--png", shot)
    tmux.paste(str(shot).replace(" ", "\\ ")).expect(APPROVAL, "zoë_test").keys("y").expect("Logged in")
    assert privacyidea.approved(transaction)
    tmux.paste(shot.as_uri()).expect(APPROVAL).keys("y").expect("expired")


def test_only_a_fresh_y_approves(mock, enrolled, app):
    tmux = app()
    for key in ["n", "Enter", "Escape", "N", "Space"]:
        tmux.paste(mock.link()).expect(APPROVAL).keys(key).expect("Declined", LIST)
    # A paste's later lines, a paste that ends itself early, keys typed ahead, and a paste with no brackets.
    for send in [
        lambda: tmux.paste(mock.link() + "\ny\ny"),
        lambda: tmux.paste(mock.link() + "\x1b[201~yyy"),
        lambda: tmux.keys("-l", f"\x1b[200~{mock.link()}\x1b[201~y"),
        lambda: tmux.keys("-l", mock.link() + "\ry"),
    ]:
        send().expect(APPROVAL)
        for keys in ["\x1b[200~y\x1b[201~", "\x1b[200~x\x1b[201~y\x1b[201~", "yes please"]:
            tmux.keys("-l", keys)
            time.sleep(0.2)  # without a pause, the app would take all three for one paste
        tmux.expect(APPROVAL).keys("n").expect("Declined")
    assert len(mock.posts) == 1


def test_question_that_does_not_fit_cannot_be_answered(mock, enrolled, app):
    tmux = app().paste(mock.link()).expect(APPROVAL)
    for columns, rows in [(1, 1), (200, 50), (31, 9), (3, 40), (60, 5)]:
        tmux.command("resize-window", "-x", columns, "-y", rows)
        time.sleep(0.1)  # so that the app draws each size; in the smallest there is no text to wait for
    tmux.expect("too small").keys("y")
    time.sleep(0.2)  # the y has to be read while the window is small, and an ignored key shows nothing
    tmux.command("resize-window", "-x", 80, "-y", 24)
    tmux.expect(APPROVAL)
    assert len(mock.posts) == 1
    tmux.keys("y").expect("Logged in")


def test_pin_attempts_and_block(client, start, app):
    server = start(Sandbox("--dialect", "stepup", "--attempts", 2))
    tmux = app().paste(server.enrollment()["link"]).expect("Contact").keys("y").expect("Enrol?").keys("p")
    tmux.expect("New PIN").type("1234").expect("Repeat").type("1234").expect("Enrol?").keys("y").expect("with a PIN")
    offer = server.login()
    tmux.paste(offer["link"]).expect(APPROVAL).keys("y").expect("PIN:").type("1235").expect("1 attempt left")
    tmux.keys("Enter").expect("PIN:").type("1234").expect("Logged in")
    assert server.state(offer) == "approved"
    tmux.paste(server.login()["link"]).expect(APPROVAL).keys("y").expect("PIN:").type("1").expect("1 attempt left")
    tmux.keys("Enter").expect("PIN:").type("2").expect("blocked", LIST)


def test_choices_and_the_offline_response(client, mock, enrolled, app):
    client.ok("enroll", mock.enrollment("bob"))
    two = client.file("two.png", encoded(picture(mock.link("bob"), mock.link(None))))
    mock.routes["/login"] = None
    tmux = (
        app().paste(str(two)).expect("Which code?").keys("j", "Enter").expect("Log in as which?").keys("Down", "Enter")
    )
    response = client.ok("auth", "--offline", mock.link("ann"))["response"]
    tmux.expect(APPROVAL, "ann").keys("y").expect("No reply from", response, "██████").keys("Escape").expect(LIST)
    tmux.paste(mock.link("ann")).expect(APPROVAL).keys("o").expect(response)
    assert len(mock.posts) == 3


def test_escape_cancels_and_loses_no_secret(client, mock, app):
    tmux = app()
    mock.routes["/metadata"] = mock.hang
    tmux.paste(mock.enrollment()).expect("Contact this").keys("y").expect("Contacting").keys("Escape").expect(
        "Cancelled"
    )
    mock.routes["/metadata"] = mock.metadata
    mock.enroll_then(mock.hang)
    tmux.paste(mock.enrollment()).expect("Contact this").keys("y").expect("Enrol?").keys("y").expect("Enrolling")
    wait_for(lambda: mock.secrets)
    tmux.keys("Escape").expect("unconfirmed: ann", "Cancelled.").paste(mock.link()).expect(APPROVAL).keys("y").expect(
        "Logged in", "active"
    )


def test_managing_identities(client, mock, enrolled, app):
    client.ok("enroll", mock.enrollment("bob"))
    tmux = app().keys("?").expect("Rename the identity").keys("Escape").expect(LIST)
    tmux.keys("/", "B", "o").expect("1 of 2", absent="ann").keys("Enter", "r").expect("New name").keys("C-u").type(
        "wörk"
    ).expect("Renamed")
    tmux.keys("Enter").expect("OCRA-1").keys("Escape").expect(LIST).keys("b").expect("New file").keys("C-u").type(
        "~/copy"
    )
    tmux.expect("New backup").type("several words").expect("Repeat").type("several words").expect("Backed up 2")
    tmux.keys("d").expect("server is not told").keys("y").expect("Removed wörk")
    assert [each["user"] for each in client.identities()] == ["ann"]
    tmux.keys("R").expect("Backup file").type("copy").expect("Backup passphrase").type("several words").expect(
        "1 added"
    )
    tmux.expect("What the backup changed", "added again").keys("Enter").expect(absent="added again")
    tmux.keys("p").expect("New passphrase").type("a new passphrase").expect("Repeat").type("a new passphrase").expect(
        "is set"
    )
    assert len(client.identities("--passphrase-file", client.file("p", "a new passphrase"))) == 2


def test_file_picker_starts_with_the_newest_screenshot(client, mock, enrolled, app):
    (client.home / "Pictures/Screenshots").mkdir(parents=True)
    os.utime(client.file("Pictures/Screenshots/a-old.png", encoded(picture())), (0, 0))
    client.file("Pictures/Screenshots/new.png", encoded(picture(mock.link())))
    tmux = app().keys("o").expect("> new.png").keys("Enter").expect(APPROVAL).keys("n").expect(LIST)
    tmux.keys("o").expect("Browse").keys("G", "k", "Enter").expect("Pictures/").keys("j", "Enter").expect(
        "Screenshots/"
    )
    tmux.keys("j", "Enter").expect("a-old.png").keys("G", "Enter").expect("No QR code")


def test_clipboard_and_screen_keys_and_watching_the_clipboard(client, mock, enrolled, start, app):
    desktop = start(X11(client))
    desktop.copy(mock.link(), "UTF8_STRING")
    tmux = app().keys("c").expect(APPROVAL).keys("y").expect("Logged in").keys("s").expect("No QR code")
    tmux.keys("w").expect("watching", "the clipboard")
    time.sleep(1.2)  # time in which the link that was already on the clipboard must not be offered
    tmux.expect(LIST)
    desktop.copy(encoded(picture(mock.link().replace("/0da1", "/1da1"))), "image/png")
    mock.routes["/login"] = (200, "OK")
    tmux.expect(APPROVAL).keys("y").expect("Logged in").keys("q").expect("status=0")
    tmux.type("tiqr-client watch --clipboard").expect("Watching the clipboard")
    desktop.copy(mock.link().replace("/0da1", "/2da1"), "UTF8_STRING")
    tmux.expect("[y/N]").type("y").expect("Logged in")


def test_watching_screenshots(client, mock, enrolled, app):
    (client.home / "Bilder").mkdir()
    (client.home / ".config").mkdir()
    client.file(".config/user-dirs.dirs", 'XDG_PICTURES_DIR="$HOME/Bilder"\n')
    tmux = app().keys("w").expect("watching")
    client.file("Bilder/holiday.png", encoded(picture("https://example.org")))
    client.file("Bilder/enrol.png", encoded(picture(mock.enrollment("bob"))))
    tmux.expect("Contact this server").keys("n").expect("Declined").keys("w").expect("Stopped")
    assert len(mock.requests) == 2


def test_watch_command(client, mock, enrolled):
    (client.home / "shots").mkdir()
    client.fails(2, "input_required", "watch", "shots", "--yes")
    terminal = client.terminal("watch", "shots", "--yes").expect("Watching")
    client.file("shots/none.png", encoded(picture()))
    client.file("shots/broken.png", encoded(picture(mock.link()))[:200])
    client.file("shots/enrol.png", encoded(picture(mock.enrollment("bob"))))
    terminal.expect("Contact this server").expect("[y/N]", "n").expect("Watching")
    client.file("elsewhere", encoded(picture(mock.link()))).rename(client.home / "shots/login.png")
    terminal.expect("[y/N]", "y").expect("Logged in").expect("Watching")
    terminal.send("\x03")
    assert terminal.finish() == -signal.SIGINT and terminal.plain.count("error:") == 1 and len(mock.requests) == 3


def test_idle_lock(mock, enrolled, app):
    tmux = app(arguments="--lock-after 4s").paste(mock.link()).expect(APPROVAL).expect("Locked", absent="ann").keys("y")
    tmux.keys("Enter").expect(LIST, "ann")
    assert len(mock.posts) == 1


def test_idle_app_does_not_wake(enrolled, app):
    status = Path(f"/proc/{process_id(app())}/status")
    time.sleep(0.3)  # the app may still be busy just after it has drawn the list
    before = [line for line in status.read_text().splitlines() if "ctxt" in line]
    time.sleep(1)  # the idle time that is measured
    assert [line for line in status.read_text().splitlines() if "ctxt" in line] == before


def test_terminal_is_restored(enrolled, app):
    tmux = app()
    assert is_restored(tmux.keys("C-z").expect("Stopped"))
    assert is_restored(tmux.type("clear; fg; echo ended=$?").expect(LIST).keys("C-c").expect("ended=0"))
    os.kill(process_id(tmux.type("clear; tiqr-client; echo status=$?").expect(LIST)), signal.SIGTERM)
    assert is_restored(tmux.expect("status=143"))
    assert is_restored(tmux.type("TERM=dumb tiqr-client; echo status=$?").expect("status=2", "cannot show"))
    tmux.type("clear; tiqr-client --keystore key").expect("no keystore").keys("q")
    assert is_restored(tmux.expect("ready$"))


@pytest.mark.parametrize("setting", ["NO_COLOR=1", "TERM=linux", "LANG=C", "TERM=vt100"])
def test_plain_terminals_and_awkward_names(client, mock, app, setting):
    mock.service = {"displayName": "大学🎓\x1b[2J" + "long " * 100}
    tmux = enrol(app(setting), mock.enrollment()).paste(mock.link()).expect(APPROVAL, mock.url)
    assert tmux.screen.isascii() == (setting == "LANG=C")
    tmux.keys("y").expect("Logged in")
    assert ("\x1b[32m" in tmux.command("capture-pane", "-pe")) == (setting in ("TERM=linux", "LANG=C"))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF", "BMP"])
def test_logo_is_fetched_only_when_someone_is_there(client, mock, kind):
    mock.service = {"logoUrl": f"{mock.url}/logo"}
    mock.routes["/logo"] = (200, encoded(Image.new("RGB", (64, 32), (200, 100, 0)), kind))
    client.ok("enroll", mock.enrollment("unattended"))
    assert client.terminal("enroll", mock.enrollment(), "--ask").expect("[y/n]", "y").finish() == 0
    [logo] = [
        base64.b64decode(each["logo"])
        for each in decrypt(client.keystore, "--key-file", client.key).values()
        if "logo" in each
    ]
    assert logo[3] == 0 and list(logo[544:548]) == pytest.approx([200, 100, 0, 255], abs=4)
    mock.routes["/logo"] = (200, b"\x89PNG broken")
    assert client.terminal("enroll", mock.enrollment("bob"), "--ask").expect("[y/n]", "y").finish() == 0
    assert [request.path for request in mock.requests].count("/logo") == 2


def test_link_handler(client, mock, enrolled):
    (client.home / ".config").mkdir()
    theirs = "[Default Applications]\nx-scheme-handler/tiqrauth=other.desktop\n"
    theirs += "text/plain=vim.desktop\n[Added Associations]\n"
    defaults = client.file(".config/mimeapps.list", theirs)
    entry = Path(client.ok("desktop", "install")["file"])
    subprocess.run(["desktop-file-validate", entry], check=True)
    query = ["xdg-mime", "query", "default", "x-scheme-handler/eduidenroll"]
    assert subprocess.check_output(query, env=client.env) == b"tiqr-client.desktop\n"
    [command] = [line[5:].split() for line in entry.read_text().splitlines() if line.startswith("Exec=")]
    terminal = (
        client.terminal(*command[1:-1], mock.link()).expect("[y/N]", "y").expect("Logged in").expect("Press Enter")
    )
    assert terminal.process.poll() is None
    terminal.send("\r")
    assert terminal.finish() == 0
    client.ok("desktop", "remove")
    assert not entry.exists() and defaults.read_text() == theirs
