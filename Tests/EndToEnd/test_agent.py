"""The agent: when it runs, what ends its key, and who may talk to it."""

import contextlib
import os
import signal
import socket

import pytest
from buses import Logind, SessionBus
from harness import CLIENT, copy_client, is_running, preloadable, wait_for

FRAME = 1024


@pytest.fixture
def person(client, mock):
    client.use_passphrase()
    client.ok("enroll", mock.enrollment(), *client.passphrase)
    return client


def unlock(client, **options):
    """Gives the agent's process."""
    client.ok("unlock", *client.passphrase, **options)
    return client.ok("status")["agent"]["pid"]


def folder(client):
    return client.home / ".cache" / "tiqr-client"


def connect(client):
    connection = socket.socket(socket.AF_UNIX)
    with contextlib.chdir(folder(client)):
        connection.connect("socket")
    return connection


def test_script_starts_no_agent(client, mock, enrolled):
    client.ok("config", "set", "remember-for", "8h")
    client.ok("auth", mock.link())
    assert client.ok("status")["agent"] is None and not folder(client).exists()


def test_agent_ends_when_it_holds_nothing(person):
    agent = unlock(person)
    assert os.getsid(agent) == agent and os.readlink(f"/proc/{agent}/fd/1") == "/dev/null"
    assert [person.ok("lock")["wasCached"] for _ in range(2)] == [True, False]
    wait_for(lambda: not is_running(agent))
    assert person.ok("status")["agent"] is None


def test_simultaneous_unlocks_share_one_agent(person):
    processes = [person.start("unlock", *person.passphrase) for _ in range(4)]
    assert [process.wait() for process in processes] == [0] * 4
    assert person.ok("lock")["wasCached"]
    person.fails(4, "locked", "list")


@pytest.mark.parametrize("event", ["sleep", "lock", "set_locked_hint", *SessionBus.SCREENSAVERS, "bus ends"])
def test_key_goes_with_no_other_program_running(person, mock, start, event):
    logind, session = start(Logind(person)), start(SessionBus(person))
    agent = unlock(person)
    moved = person.keystore.rename(person.home / "moved.db")
    if event == "bus ends":
        session.daemon.kill()
    elif event in SessionBus.SCREENSAVERS:
        session.screensaver(interface=event)
    else:
        getattr(logind, event)()
    wait_for(lambda: not is_running(agent))
    moved.rename(person.keystore)
    person.fails(4, "locked", "auth", mock.link(), "--yes")


@pytest.mark.parametrize("told_by", ["logind", "org.gnome.ScreenSaver", "org.mate.ScreenSaver"])
def test_no_key_is_kept_while_the_screen_is_locked(person, start, told_by):
    if told_by == "logind":
        start(Logind(person)).set_locked_hint()
    else:
        start(SessionBus(person)).start_active_screensaver(told_by)
    assert "screen is locked" in person.fails(4, "locked", "unlock", *person.passphrase)["error"]["message"]
    person.fails(4, "locked", "list")


def test_key_does_not_reach_a_new_desktop_session(person, start):
    unlock(person)
    start(SessionBus(person))
    person.fails(4, "locked", "list")


def test_sleep_locks_without_any_bus(person, tmp_path):
    unlock(person, env={"LD_PRELOAD": preloadable("slept", tmp_path), "SLEPT_MARK": str(tmp_path / "slept")})
    person.ok("list")
    (tmp_path / "slept").touch()
    person.fails(4, "locked", "list")


def test_killed_agent_leaves_no_key_and_a_stale_socket_does_no_harm(person):
    agent = unlock(person)
    os.kill(agent, signal.SIGKILL)
    wait_for(lambda: not is_running(agent))
    person.fails(4, "locked", "list")
    assert unlock(person) != agent
    person.ok("list")


def test_lock_ends_an_agent_that_hangs(person):
    agent = unlock(person)
    os.kill(agent, signal.SIGSTOP)
    assert person.ok("lock")["wasCached"]
    wait_for(lambda: not is_running(agent))


def test_old_agent_gives_way_to_a_newer_program(person):
    agent = unlock(person)
    person.program = copy_client(person.home)
    assert unlock(person) != agent and not is_running(agent)
    person.program = CLIENT
    person.ok("list")


def test_bad_messages_harm_nobody(person):
    agent = unlock(person)
    with contextlib.ExitStack() as stack:
        for message in (b"", b"{", b"x" * FRAME, b" " * 32 + b'{"action":{"key":7}}'.ljust(FRAME - 32), b"\0" * 99_999):
            connection = stack.enter_context(connect(person))
            with contextlib.suppress(ConnectionError):
                connection.sendall(message)
            person.ok("list")
            connection.settimeout(20)
            with contextlib.suppress(ConnectionResetError):
                assert connection.recv(1) == b""
    assert person.ok("status")["agent"]["pid"] == agent


@pytest.mark.skipif(os.getuid() != 0, reason="it takes a second user")
def test_another_user_gets_no_answer(unprivileged):
    unprivileged.use_passphrase()
    unlock(unprivileged)
    assert folder(unprivileged).stat().st_mode & 0o777 == 0o700
    # Root gets past the folder's permissions, so only the agent's own check stands in the way.
    with connect(unprivileged) as connection, contextlib.suppress(ConnectionError):
        connection.sendall(b" " * 32 + b'{"action":{"lock":{}},"caller":{}}'.ljust(FRAME - 32))
        assert connection.recv(1) == b""
    assert unprivileged.ok("lock")["wasCached"]


@pytest.mark.parametrize("flaw", ["open to others", "a link", "a file"])
def test_without_a_private_folder_the_passphrase_is_asked_as_ever(person, flaw):
    folder(person).parent.mkdir()
    if flaw == "a link":
        (person.home / "elsewhere").mkdir(mode=0o700)
        folder(person).symlink_to(person.home / "elsewhere")
    elif flaw == "a file":
        folder(person).touch()
    else:
        folder(person).mkdir()
        folder(person).chmod(0o777)
    person.fails(1, "cache_unavailable", "unlock", *person.passphrase)
    person.ok("config", "set", "remember-for", "8h")
    for _ in range(2):
        assert person.terminal("list").expect("passphrase: ", "correct horse").finish() == 0


def test_impostor_at_the_socket_gets_no_key(person):
    folder(person).mkdir(parents=True, mode=0o700)
    with socket.socket(socket.AF_UNIX) as impostor:
        with contextlib.chdir(folder(person)):
            impostor.bind("socket")
        impostor.listen()
        assert unlock(person) != os.getpid()
        assert impostor.accept()[0].recv(FRAME)[:32] == b" " * 32
