"""A key that is held or tapped twice answers one question, and not the next as well."""

import time

import pytest
from codes import encoded, picture
from harness import wait_for
from steps import APPROVAL, pin_file

# The pauses before each repeat, in seconds.
TAPPED_TWICE, HELD = [0.2], [0.4] + [0.03] * 25


@pytest.fixture(params=[TAPPED_TWICE, HELD], ids=["tapped twice", "held"])
def pauses(request):
    return request.param


def press_y(tmux, pauses):
    """The repeats are one tmux command, so that a busy machine stretches the pauses as little as possible."""
    repeats = [word for pause in pauses for word in ("run-shell", "-d", pause, ";", "send-keys", "y", ";")]
    # An app that was kept waiting would take two keys at once for a paste.
    question = tmux.screen
    tmux.keys("y")
    wait_for(lambda: tmux.screen != question)
    tmux.command(*repeats[:-1])
    return tmux


def answer_yes(terminal, pauses):
    for pause in [0, *pauses]:
        time.sleep(pause)  # the rhythm of a held key
        terminal.send("y\r")
    return terminal


def test_app_replaces_no_identity(mock, enrolled, app, pauses):
    tmux = app().paste(mock.enrollment()).expect("Contact this server")
    press_y(tmux, pauses).expect("Replace the stored identity?").keys("n").expect("Declined")
    assert len(mock.posts) == 1


def test_app_approves_no_queued_login(client, mock, enrolled, app, pauses):
    client.ok("enroll", mock.enrollment("bob"))
    (client.home / "Pictures").mkdir()
    tmux = app().keys("w").expect("watching")
    client.file("Pictures/ann.png", encoded(picture(mock.link("ann"))))
    tmux.expect(APPROVAL)
    client.file("Pictures/bob.png", encoded(picture(mock.link("bob"))))
    time.sleep(0.5)  # for the app to queue the second code, which it does not show
    press_y(tmux, pauses).expect(APPROVAL).keys("n").expect("Declined")
    assert [request.form["userId"] for request in mock.posts[2:]] == ["ann"]


def test_app_takes_no_repeat_into_the_pin(client, mock, app, pauses):
    client.ok("enroll", mock.enrollment(), "--pin", *pin_file(client))
    tmux = app().paste(mock.link()).expect(APPROVAL)
    press_y(tmux, pauses).expect("PIN:").type("1234").expect("Logged in")
    assert len(mock.posts) == 2


def test_command_replaces_no_identity(client, mock, enrolled, pauses):
    terminal = client.terminal("open", mock.enrollment()).expect("Contact this server").expect("[y/N]")
    assert answer_yes(terminal, pauses).expect("Replace").expect("[y/n]", "n").finish() == 9
    assert len(mock.posts) == 1


@pytest.mark.parametrize("server_seconds", [0, 1])
def test_command_approves_no_queued_login(client, mock, enrolled, pauses, server_seconds):
    mock.routes["/login"] = lambda request: time.sleep(server_seconds) or mock.login(request)
    client.ok("enroll", mock.enrollment("bob"))
    (client.home / "shots").mkdir()
    terminal = client.terminal("watch", "shots").expect("Watching")
    client.file("shots/ann.png", encoded(picture(mock.link("ann"))))
    terminal.expect("[y/N]")
    client.file("shots/bob.png", encoded(picture(mock.link("bob"))))
    answer_yes(terminal, pauses).expect("bob").expect("[y/N]", "n").expect("Watching").send("\x03")
    terminal.finish()
    assert [request.form["userId"] for request in mock.posts[2:]] == ["ann"]


def test_command_takes_no_repeat_as_the_pin(client, mock, pauses):
    client.ok("enroll", mock.enrollment(), "--pin", *pin_file(client))
    terminal = client.terminal("auth", mock.link(), "--ask").expect("[y/N]")
    assert answer_yes(terminal, pauses).expect("PIN", "1234").finish() == 0
    assert len(mock.posts) == 2


def test_command_drops_no_pin(client, mock, pauses):
    client.ok("enroll", mock.enrollment(), "--pin", *pin_file(client))
    terminal = client.terminal("enroll", mock.enrollment()).expect("Replace").expect("[y/n]")
    answer_yes(terminal, pauses).expect("without a PIN").expect("[y/n]", "n")
    assert terminal.expect("New PIN", "1234").expect("Repeat", "1234").finish() == 0
    assert [each["hasPin"] for each in client.identities()] == [True]
