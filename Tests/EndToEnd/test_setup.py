"""From nothing to one key and one click. `Tests/Tools/try-desktop` does the same on a whole GNOME or KDE."""

import os
import shlex
import subprocess
import time

import pytest
from buses import Logind, SessionBus
from desktops import X11
from harness import BIN, Terminal, copy_client, wait_for
from notifications import Dunst
from steps import LIST, users

MEDIA_KEYS = "org.gnome.settings-daemon.plugins.media-keys"
STORE = "org.freedesktop.impl.portal.PermissionStore"
STEPS = ["unlock", "recovery", "backup", "links", "key", "screenshots", "browser", "practice"]


def done(client):
    steps = client.ok("setup")["steps"]
    assert [step["name"] for step in steps] == STEPS and all(step["detail"] for step in steps)
    return [step["name"] for step in steps if step["done"]]


def tool(client, *command):
    return subprocess.check_output(command, env=client.env, text=True).strip()


def skip_to_the_key(client):
    terminal = client.terminal("setup").expect("Make a recovery code?", "n").expect("Enter to skip", "")
    return terminal.expect("Open Tiqr links", "")


@pytest.fixture
def newcomer(client):
    del client.env["TIQR_KEY_FILE"]
    return client


@pytest.fixture
def gnome(client, enrolled, start):
    """Its real settings and store of permissions, but no shell."""
    client.env |= {"XDG_CURRENT_DESKTOP": "ubuntu:GNOME", "WAYLAND_DISPLAY": "none", "GSETTINGS_BACKEND": "keyfile"}
    client.env["TERMINAL"] = "xterm"
    bus = start(SessionBus(client))
    bus.launch("/usr/libexec/xdg-permission-store")
    bus.wait_for_service(STORE)
    return bus


def test_asking_what_is_done_changes_nothing(newcomer):
    assert done(newcomer) == [] and newcomer.run("setup").status == 2 and not list(newcomer.home.iterdir())


def test_without_a_desktop_the_rest_is_done_once_and_undone(newcomer, mock):
    terminal = newcomer.terminal("setup").expect("(recommended)").expect("[1-3]", "")
    terminal.expect("New passphrase", "correct horse").expect("Repeat", "correct horse")
    terminal.expect("Make a recovery code?", "").expect("written it down?", "y").expect("Enter to skip", "~/my copies")
    terminal.expect("passphrase", "the folder's words").expect("Repeat", "the folder's words")
    assert terminal.expect("no desktop here").finish() == 0 and done(newcomer) == STEPS[:3]
    newcomer.ok("enroll", mock.enrollment(), "--yes")
    assert len(list(newcomer.home.glob("my copies/*.backup"))) == 1
    again = newcomer.terminal("setup")
    assert again.finish() == 0 and "?" not in again.plain
    assert str(newcomer.keystore) in newcomer.ok("setup", "--undo")["staying"]
    assert done(newcomer) == ["recovery", "backup"]
    newcomer.fails(4, "locked", "list")


def test_browser_step_is_offered_where_there_is_one_and_undone(client, gnome):
    (client.home / ".config/chromium").mkdir(parents=True)
    assert "browser" not in done(client)
    terminal = skip_to_the_key(client).expect("Bind a key", "n").expect("take screenshots", "n")
    terminal.expect("browser extension?", "").expect("Start it again").expect("practice login", "n")
    assert terminal.finish() == 0 and "browser" in done(client)
    client.ok("browser", "only", "ann", "on")
    assert "browser" in client.ok("setup", "--undo")["undone"] and not list(
        (client.home / ".config/chromium").iterdir()
    )
    assert client.ok("show", "ann")["identity"]["browserOnly"] is False


def test_asking_every_time_is_a_choice_and_a_lock_ends_the_proof(newcomer, start):
    logind = start(Logind(newcomer))
    terminal = newcomer.terminal("setup").expect("[1-3]", "2")
    terminal.expect("New passphrase", "correct horse").expect("Repeat", "correct horse").expect("Make a recovery code?")
    assert done(newcomer) == ["unlock"]
    logind.lock()
    time.sleep(0.5)  # nothing shows that the lock has been heard
    terminal.send("y\r")
    terminal.expect("Keystore passphrase").send("\x03")
    terminal.finish()


def test_a_failing_step_is_explained_and_the_users_own_things_stay(client, start):
    client.use_passphrase()
    client.ok("config", "set", "remember-for", "12h")
    start(X11(client))
    theirs = client.home / ".local/share/applications/tiqr-client.desktop"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("[Desktop Entry]\nName=My shortcut\nExec=tiqr-client open --notify --screen\n")
    terminal = client.terminal("setup").expect("Make a recovery code?", "n").expect("Enter to skip", "/no/such/folder")
    terminal.expect("passphrase", "correct horse").expect("/no/such/folder").expect("Open Tiqr links", "")
    assert terminal.expect("made by something else").expect("Try a practice login?", "n").finish() == 0
    assert client.ok("setup", "--undo")["undone"] == [] and "My shortcut" in theirs.read_text()
    assert client.ok("config", "list")["settings"]["remember-for"] == "12h"


def test_gnome_gets_a_free_key_and_the_permission(client, gnome):
    theirs = "/org/gnome/settings-daemon/plugins/media-keys/custom-keybindings/custom0/"
    tool(client, "gsettings", "set", MEDIA_KEYS, "custom-keybindings", f"['{theirs}']")
    tool(client, "gsettings", "set", f"{MEDIA_KEYS}.custom-keybinding:{theirs}", "binding", "<Mod4>T")
    tool(client, "gsettings", "set", "org.gnome.desktop.wm.keybindings", "close", "['<Super>j']")
    terminal = skip_to_the_key(client).expect("Bind a key", "").expect("Super+Y").expect("take screenshots", "n")
    assert terminal.expect("Try a practice login?", "n").finish() == 0
    ours = f"{MEDIA_KEYS}.custom-keybinding:{theirs.replace('custom0', 'tiqr-client')}"
    assert "open --notify --screen" in tool(client, "gsettings", "get", ours, "command")
    assert "setup" in client.fails(1, "helper_missing", "doctor")["error"]["hint"]

    terminal = client.terminal("setup").expect("Make a recovery code?", "n").expect("Enter to skip", "")
    assert terminal.expect("take screenshots", "").expect("Try a practice login?", "n").finish() == 0
    lookup = [STORE, "/" + STORE.replace(".", "/"), f"{STORE}.Lookup", "screenshot", "screenshot"]
    assert "{'tiqr-client': ['yes']}" in gnome.call(*lookup) and client.ok("doctor")

    assert client.ok("setup", "--undo")["undone"] == ["key", "screenshots", "links"]
    assert done(client) == ["unlock", "browser"]
    assert tool(client, "gsettings", "get", MEDIA_KEYS, "custom-keybindings") == f"['{theirs}']"
    assert "tiqr-client" not in gnome.call(*lookup) and not (client.home / ".config/mimeapps.list").exists()


def test_a_key_whose_program_is_gone_fails_the_checkup_and_is_offered_again(client, gnome, tmp_path):
    moved = copy_client(tmp_path, "tiqr-scan")
    terminal = Terminal([moved, "setup"], client.env, client.home).expect("recovery code?", "n").expect("skip", "")
    terminal.expect("Tiqr links", "n").expect("Bind a key", "").expect("take screenshots", "")
    assert terminal.expect("practice login?", "n").finish() == 0 and "key" in done(client)
    os.unlink(moved)
    assert "is gone" in client.fails(1, "helper_missing", "doctor")["error"]["message"] and "key" not in done(client)


def test_xfce_gets_a_key_that_does_the_practice_login(client, mock, enrolled, start):
    screen = start(X11(client))
    dunst = start(Dunst(client))
    client.env["XDG_CURRENT_DESKTOP"] = "XFCE"
    dunst.launch("sh", "-c", "exec /usr/lib/*/xfce4/xfconf/xfconfd")
    dunst.wait_for_service("org.xfce.Xfconf")
    query = ["xfconf-query", "-c", "xfce4-keyboard-shortcuts"]
    tool(client, *query, "-p", "/xfwm4/custom/<Super>t", "-n", "-t", "string", "-s", "tile_up_key")
    before = client.keystore.read_bytes()
    terminal = skip_to_the_key(client).expect("Bind a key", "").expect("Try a practice login?", "")
    terminal.expect("Press Super+J")
    drawing = terminal.text[terminal.text.rindex("[Y/n]") :].partition("\n")[2]
    screen.launch(
        "xterm",
        "-fa",
        "DejaVu Sans Mono",
        "-fs",
        "9",
        "-geometry",
        "80x26+500+300",
        "-hold",
        "-e",
        "cat",
        client.file("drawing", drawing),
    )
    wait_for(lambda: client.run("scan", "--screen").status == 0)
    dunst.launch(*shlex.split(tool(client, *query, "-p", "/commands/custom/<Super>j")))
    assert "Practice" in dunst.expect("Log in at")["body"]
    dunst.press("Approve")
    assert terminal.expect("You logged in").finish() == 0 and {"key", "practice"} <= set(done(client))
    assert client.keystore.read_bytes() == before and not list(client.home.rglob("*practice*"))
    client.ok("setup", "--undo")
    assert tool(client, *query, "-l") == "/xfwm4/custom/<Super>t"


@pytest.mark.parametrize("desktop, line", [("sway", "bindsym"), ("i3", "bindsym"), ("Hyprland", "bind = SUPER")])
def test_other_desktops_are_shown_their_lines(client, enrolled, start, desktop, line):
    start(X11(client))
    client.env |= {"XDG_CURRENT_DESKTOP": desktop, "TMUX": "any", "TMUX_PANE": "%0"}
    terminal = skip_to_the_key(client).expect(line).expect("open --notify --screen").expect("tiqr-client lock")
    assert terminal.expect("Try a practice login?", "n").expect("display-popup").finish() == 0


def test_the_apps_first_run_leads_to_it_and_later_runs_name_what_is_left(newcomer, app):
    tmux = app(ready="Welcome").type("correct horse").expect("Repeat").type("correct horse")
    tmux.expect("The keystore is made").keys("Enter").expect("Unlock once").type("y")
    tmux.expect("Make a recovery code?").type("y").expect("written it down?").type("y")
    tmux.expect("Enter to skip").type("").expect("status=0")
    tmux.type("tiqr-client").expect("Not set up yet: Backup.").keys("S").expect("Enter to skip")


def test_the_app_shows_what_other_programs_change(client, mock, enrolled, app):
    tmux = app()
    client.ok("enroll", mock.enrollment("bob"))
    tmux.expect("Identities (2)", "bob")
    client.ok("remove", "ann", "--yes")
    tmux.expect(LIST, "(1)", absent="ann")
    assert users(client) == ["bob"]


def test_x11_needs_no_other_program(client, mock, start):
    screen = start(X11(client))
    screen.launch("xterm", "-geometry", "100x50+500+100", "-hold", "-e", "qrencode", "-t", "ANSI", mock.link())
    assert wait_for(lambda: client.run("scan", "--screen", env={"PATH": "/nowhere"}).out) == mock.link() + "\n"


def test_a_tmux_popup_finds_the_code_in_another_window_and_takes_one_key(client, mock, enrolled, app):
    tmux = app(arguments=f"qr {mock.link()}", ready="status=0", size=(100, 40))
    tmux.command("new-window")
    viewer = Terminal([*map(str, tmux.prefix), "attach"], tmux.env, client.home).expect("bash")
    popup = ["display-popup", "-E", "-w", "80", "-h", "16", f"{BIN}/tiqr-client open --tmux --pause"]
    with subprocess.Popen([*tmux.prefix, *popup], env=tmux.env) as shown:
        try:
            viewer.expect("[y/N]").send("y")
            assert wait_for(lambda: viewer.read() or shown.poll() is not None) and len(mock.posts) == 2
        finally:
            viewer.process.kill()
            shown.kill()


def test_help_begins_with_what_a_person_needs(client):
    first = client.run("--help").out
    assert len(first.splitlines()) <= 30
    assert all(f"\n  {name} " in first for name in ("setup", "backup", "recover", "sync", "doctor"))
    usual, _, testers = client.run("auth", "--help").out.partition("For testers:")
    assert "--clipboard" in usual and "--wrong-response" not in usual and "--wrong-response" in testers


def test_results_use_the_given_name(client, mock, enrolled):
    client.ok("rename", "ann", "work")
    assert client.run("auth", mock.link()).out == "Logged in as ann at work.\n"
