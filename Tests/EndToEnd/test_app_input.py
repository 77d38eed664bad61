"""What terminals send besides plain keys, and what the filter finds."""

import time

import pytest
from harness import wait_for
from steps import APPROVAL, LIST

REPORTS = [
    "\x1b[O",  # the focus
    "\x1b[I",
    "\x1b[12;40R",  # the cursor
    "\x1b[?2004;1$y",  # a mode
    "\x1b]11;rgb:0000/0000/0000\x07",  # a colour
    "\x1bP>|yterm 1\x1b\\",  # the terminal's name
    "\x1b[121;1:3u",  # kitty: y is let go
    "\x1b[57441;2u",  # kitty: Shift
]


@pytest.mark.parametrize("key", ["Y", "\x1b[121u", "\x1b[121:89;2u"])
def test_every_y_approves(mock, enrolled, app, key):
    app().paste(mock.link()).expect(APPROVAL).keys("-l", key).expect("Logged in")


def test_a_report_is_no_answer(mock, enrolled, app):
    tmux = app().paste(mock.link()).expect(APPROVAL)
    # The last one arrives in two pieces, of which the second is a y.
    for piece in [*REPORTS, "\x1b[?2004;1$", "y"]:
        tmux.keys("-H", *(f"{byte:02x}" for byte in piece.encode()))
        time.sleep(0.2)  # each piece has to arrive by itself, or the app would take them for a paste
    tmux.expect(APPROVAL).keys("-l", "\x1b[110u").expect("Declined")
    assert len(mock.posts) == 1


def test_a_report_is_no_part_of_a_passphrase(client, app):
    client.use_passphrase("correct horse")
    app(ready="Passphrase").type("correct" + "".join(REPORTS) + " hors\x1b[101u").expect("No identities yet")


def test_reports_do_not_keep_the_app_unlocked(enrolled, app):
    tmux = app(arguments="--lock-after 2s")
    wait_for(lambda: "Locked" in tmux.keys("-l", "\x1b[I").screen)


def test_the_filter_ignores_case_and_accents(client, mock, app):
    names = {"izmir": "İzmir", "evora": "Évora", "DIYARBAKIR": "Diyarbakır", "giessen": "Gießen", "zürich": "Zurich"}
    for number, name in enumerate(names.values()):
        client.ok("enroll", mock.enrollment(f"user{number}"), "--name", name)
    tmux = app()
    for typed, name in names.items():
        tmux.keys("/").keys("-l", typed).expect(typed, name, absent="İzmir" if name == "Évora" else "Évora")
        tmux.keys("Escape").expect(LIST, *names.values())
