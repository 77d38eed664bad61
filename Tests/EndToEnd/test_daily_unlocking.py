"""Settings, the passphrase command, a remembered key, locking with the screen, and the ways back in."""

import json
import unicodedata

import pytest
from buses import Logind, SessionBus
from codes import encoded, picture
from harness import Client, is_running, wait_for
from steps import APPROVAL, LIST, back_up, users


@pytest.fixture
def person(client, mock):
    client.use_passphrase()
    client.ok("enroll", mock.enrollment(), *client.passphrase)
    yield client
    client.run("lock")


@pytest.fixture
def cached(person):
    person.ok("unlock", *person.passphrase)
    return person


def settings_file(client):
    path = client.home / ".config/tiqr-client/settings.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def test_settings_keep_what_they_do_not_know(client):
    settings_file(client).write_text('{"colour": {"a": [1]}, "watch": "true",\r\n"lock-after": 5}', encoding="utf-16")
    result = client.run("config", "set", "remember-for", "8h")
    assert result.status == 0 and '"colour" is unknown' in result.err and "lock-after is ignored" in result.err
    client.ok("config", "unset", "lock-after")
    expected = {"colour": {"a": [1]}, "watch": "true", "remember-for": "8h"}
    assert client.ok("config", "list")["settings"] == json.loads(settings_file(client).read_text()) == expected
    for name, value in [("watch", "yes"), ("remember-for", "8"), ("lock-after", "0s")]:
        assert name in client.fails(2, "usage", "config", "set", name, value)["error"]["message"]


def test_broken_settings_are_kept_and_stop_no_login(client, mock, enrolled):
    settings_file(client).write_text("{watch: true}")
    client.fails(2, "usage", "config", "set", "watch", "true")
    result = client.run("auth", mock.link())
    assert result.status == 0 and "settings.json" in result.err and "line 1" in result.err
    assert settings_file(client).read_text() == "{watch: true}"


def test_simultaneous_settings_are_all_kept(client):
    processes = [client.start("config", "set", f"name{number}", "x") for number in range(8)]
    assert [process.wait() for process in processes] == [0] * 8
    assert len(client.ok("config", "list")["settings"]) == 8


def test_flag_beats_variable_beats_setting(person):
    right, wrong = "cat passphrase; echo a note", "echo wrong"
    person.ok("config", "set", "passphrase-command", right)
    person.ok("list")
    person.fails(4, "wrong_credential", "list", env={"TIQR_PASSPHRASE_COMMAND": wrong})
    person.ok("list", "--passphrase-command", right, env={"TIQR_PASSPHRASE_COMMAND": wrong})
    person.fails(4, "locked", "list", "--passphrase-command", "")
    person.ok("list", "--passphrase-command", "false", *person.passphrase)


@pytest.mark.parametrize(
    "command, cause",
    [
        ("cat passphrase; exit 3", "status 3"),
        ("true", "no passphrase"),
        ("yes", "more than"),
        ("sleep 600; true", "did not end"),
    ],
)
def test_failing_command(person, command, cause):
    error = person.fails(4, "locked", "list", "--passphrase-command", command, "--timeout", "2")["error"]
    assert cause in error["message"] and "correct horse" not in str(error)


def test_command_may_ask_leave_a_daemon_and_never_takes_stdin(person, mock):
    asking = person.terminal("list", "--passphrase-command", 'printf "Master: " >&2; read x; echo "$x horse"')
    assert asking.expect("Master: ", "correct").finish() == 0
    person.ok("list", "--passphrase-command", "cat passphrase; sleep 5 2>&- &", "--timeout", "3")
    person.ok("auth", "--batch", "--yes", "--passphrase-command", "cat - passphrase", input=mock.link())


def test_passwd_warns_that_the_command_has_the_old_passphrase(person):
    change = ["passwd", "--new-passphrase-file", person.file("new", "battery staple")]
    result = person.run(*change, "--passphrase-command", "cat passphrase")
    assert result.status == 0 and "old passphrase" in result.err.partition("passphrase command")[2]
    result = person.run(*change, "--passphrase-file", "new")
    assert result.status == 0 and "command" not in result.err


def test_prompt_allows_three_tries(person):
    terminal = person.terminal("list").expect("passphrase: ", "a").expect("Try again").expect("passphrase: ", "b")
    assert terminal.expect("passphrase: ", "correct horse").finish() == 0
    terminal = person.terminal("list")
    for _ in range(3):
        terminal.expect("Keystore passphrase: ", "wrong")
    assert terminal.finish() == 4 and "--start-over" in terminal.plain


@pytest.mark.parametrize("stored, given", [("NFC", "NFD"), ("NFD", "NFC")])
def test_other_normal_form_is_named_only_when_it_is_the_cause(client, stored, given):
    def hint(text):
        path = client.file("given", unicodedata.normalize(given, text))
        return client.fails(4, "wrong_credential", "list", "--passphrase-file", path)["error"]["hint"]

    client.use_passphrase(unicodedata.normalize(stored, "crème brûlée"))
    assert "normal form" in hint("crème brûlée") and "normal form" not in hint("crème fraîche")


def test_only_a_typed_passphrase_is_remembered(cached, mock):
    client = cached
    client.ok("lock")
    assert client.terminal("list").expect("passphrase: ", "correct horse").finish() == 0
    client.ok("config", "set", "remember-for", "1h")
    client.ok("list", *client.passphrase)
    assert client.ok("status")["locked"]
    assert client.terminal("list").expect("passphrase: ", "correct horse").finish() == 0
    assert client.ok("status")["cachedUntil"]
    client.fails(2, "input_required", "auth", mock.link())


def test_idle_app_with_a_remembered_key_is_hidden_and_not_locked(cached, app):
    cached.ok("config", "set", "lock-after", "1s")
    tmux = app(ready="Hidden").expect("stays open until", absent="ocked")
    assert not cached.ok("status")["locked"]
    tmux.keys("L").expect("Passphrase")
    assert cached.ok("status")["locked"]


def test_lock_command_locks_an_open_app(cached, app):
    tmux = app()
    cached.ok("lock")
    tmux.expect("Passphrase", absent=LIST)


def test_app_honours_the_cache_until_l(cached, app):
    tmux = app().keys("L").expect("Passphrase")
    assert cached.ok("status")["locked"]
    cached.ok("unlock", *cached.passphrase)
    tmux.keys("Enter").expect(LIST)


@pytest.mark.parametrize("event", ["sleep", "lock", "set_locked_hint", "screensaver"])
def test_app_locks_with_the_screen(cached, mock, app, start, event):
    logind, session = start(Logind(cached)), start(SessionBus(cached))
    cached.ok("unlock", *cached.passphrase)
    tmux = app()
    wait_for(logind.delays_sleep)
    tmux.paste(mock.link()).expect(APPROVAL)
    getattr(session if event == "screensaver" else logind, event)()
    tmux.expect("Passphrase").keys("y")
    assert cached.ok("status")["locked"] and not any(request.path == "/login" for request in mock.posts)


SLOW_COMMAND = "echo $$ >pid; until [ -e go ]; do sleep 0.05; done; cat passphrase"


def lock_during_the_command(client, logind):
    wait_for(lambda: (client.home / "pid").exists() and logind.delays_sleep())
    logind.sleep()
    wait_for(lambda: not logind.delays_sleep())
    client.file("go", "")


def test_lock_while_the_app_unlocks_is_not_lost(person, app, start):
    logind = start(Logind(person))
    person.ok("config", "set", "passphrase-command", SLOW_COMMAND)
    tmux = app(ready="passphrase command")
    lock_during_the_command(person, logind)
    tmux.expect("Locked", absent=LIST).keys("Enter").expect(LIST)


def test_lock_while_the_watcher_unlocks_is_not_lost(person, mock, start):
    logind = start(Logind(person))
    (person.home / "shots").mkdir()
    terminal = person.terminal("watch", "shots", "--passphrase-command", SLOW_COMMAND).expect("Watching")
    person.file("shots/a.png", encoded(picture(mock.link())))
    lock_during_the_command(person, logind)
    terminal.expect("screen was locked").send("\x03")
    terminal.finish()
    assert "[y/N]" not in terminal.text


def test_lock_drops_a_half_typed_passphrase(person, app, start):
    logind = start(Logind(person))
    tmux = app(ready="Passphrase").keys("-l", "correct").expect("*******")
    wait_for(logind.delays_sleep)
    logind.lock()
    tmux.expect("Passphrase", absent="*")


def test_quitting_the_app_ends_its_command(person, app):
    person.ok("config", "set", "passphrase-command", SLOW_COMMAND)
    tmux = app(ready="passphrase command")
    pid = wait_for(lambda: (person.home / "pid").exists() and (person.home / "pid").read_text().strip())
    tmux.keys("C-c").expect("status=0")
    assert not is_running(pid)


def test_watcher_drops_its_question_when_the_screen_locks(cached, mock, start):
    logind = start(Logind(cached))
    cached.ok("unlock", *cached.passphrase)
    (cached.home / "shots").mkdir()
    terminal = cached.terminal("watch", "shots").expect("Watching")
    wait_for(logind.delays_sleep)
    cached.file("shots/a.png", encoded(picture(mock.link())))
    terminal.expect("[y/N]")
    logind.lock()
    terminal.expect("screen was locked").send("y\r")
    wait_for(lambda: cached.ok("status")["locked"])
    terminal.send("\x03")
    terminal.finish()
    assert not any(request.path == "/login" for request in mock.posts)


def test_watch_setting_starts_the_app_watching(client, app):
    client.ok("config", "set", "watch", "true")
    app().expect("watching").keys("L").expect("Locked").keys("Enter").expect(LIST, "watching")


def backed_up(person):
    person.ok("backup", "backup", "--backup-passphrase-file", person.file("word", "several words"), *person.passphrase)
    return person.keystore.read_bytes()


def test_starting_over_keeps_the_old_file(person):
    before, new = backed_up(person), ["--passphrase-file", person.file("new", "a new passphrase")]
    command = ["restore", "backup", "--start-over", *new, "--backup-passphrase-file"]
    person.fails(4, "wrong_credential", *command, "new", "--yes")
    person.fails(2, "input_required", *command, "word")
    assert person.keystore.read_bytes() == before
    old = person.ok(*command, "word", "--yes")["oldKeystore"]
    assert users(person, *new) == users(person, "--keystore", old, *person.passphrase) == ["ann"]


def test_app_leads_from_a_forgotten_passphrase_to_the_backup(person, app):
    backed_up(person)
    tmux = app(ready="Passphrase")
    for guess in ("a", "bb"):
        tmux.keys(guess).expect("*" * len(guess)).keys("Enter").expect("Wrong passphrase", "Passphrase:", absent="*")
    tmux.type("c").expect("R start over from a backup", "passphrase or recovery code", absent="third try")
    tmux.keys("R").expect("Restore").paste(str(person.home / "backup"))
    tmux.keys("Enter").expect("Backup passphrase").type("several words").expect("Start over from this backup?").keys(
        "y"
    )
    tmux.expect("New passphrase").type("a new passphrase").expect("Repeat").type("a new passphrase")
    tmux.expect(LIST, "1 added")
    assert len(list(person.keystore.parent.glob("keystore.db.locked-*"))) == 1


@pytest.fixture
def two_machines(client, mock, tmp_path):
    """The other machine enrolled ann last, and this one bob. Gives the command that restores the other's backup."""
    other = Client(tmp_path / "other")
    for machine, user in [(client, "ann"), (other, "bob"), (other, "ann"), (client, "bob")]:
        machine.ok("enroll", mock.enrollment(user))
    return back_up(other)


def test_restore_newer(client, mock, two_machines):
    def used(result):
        assert all(each["keystoreEnrolledAt"] and each["backupEnrolledAt"] for each in result["conflicting"])
        return {each["user"]: each["used"] for each in result["conflicting"]}

    assert used(client.ok(*two_machines)) == {"ann": "keystore", "bob": "keystore"}
    assert used(client.ok(*two_machines, "--newer")) == {"ann": "backup", "bob": "keystore"}
    assert users(client) == ["ann", "bob"]
    for user in ("ann", "bob"):
        client.ok("auth", mock.link(user))


def test_app_settles_conflicts_one_by_one(client, mock, two_machines, app):
    tmux = app().keys("R").expect("Restore").paste(str(two_machines[1])).keys("Enter")
    tmux.expect("Backup passphrase").type("several words")
    for last in (False, True):
        tmux.expect("Use the backup's secret?", "In the backup", "Here", absent="1 more" if last else None)
        tmux.keys("y" if "(ann)" in tmux.screen else "n")
    tmux.expect("1 added, 0 unchanged, 1 conflict")
    for user in ("ann", "bob"):
        client.ok("auth", mock.link(user))
