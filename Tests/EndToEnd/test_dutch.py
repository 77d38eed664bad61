"""Dutch for people, and the released English for scripts."""

import json
import subprocess
import sys

import pytest
from harness import ROOT

DUTCH = {"LANG": "nl_NL.UTF-8"}


def test_no_message_is_missing_or_stale():
    subprocess.run([sys.executable, ROOT / "scripts/update-translations", "--check"], check=True)


@pytest.mark.parametrize("catalog", sorted((ROOT / "Resources/po").glob("*.po")), ids=lambda path: path.stem)
def test_gettext_accepts_the_catalog(catalog):
    subprocess.run(["msgfmt", "--check", "-o", "/dev/null", catalog], check=True)


@pytest.mark.parametrize(
    "env, is_dutch",
    [
        (DUTCH, True),
        ({"LANG": "nl_BE"}, True),
        ({"LC_MESSAGES": "nl_NL.UTF-8"}, True),
        ({"LANGUAGE": "fy:nl:en"}, True),
        (DUTCH | {"LANGUAGE": "en:nl"}, False),
        (DUTCH | {"LC_ALL": "C", "LANGUAGE": "nl"}, False),
        ({"LANG": "de_DE.UTF-8"}, False),
    ],
)
def test_usual_variables_choose_the_language(client, env, is_dutch):
    error = client.run("scan", "absent.png", env=env).err
    assert ("fout: kan absent.png niet lezen: bestand of map bestaat niet" in error) == is_dutch
    assert ("Gebruik:" in client.run("--help", env=env).out) == is_dutch


def test_scripts_get_the_same_in_every_locale(client, mock, enrolled):
    client.ok("auth", mock.link())
    commands = [["list"], ["show", "ann"], ["history"], ["status"], ["doctor"], ["slot", "list"], ["config", "list"]]
    commands += [["rename", "ann", "work"], ["completions", "zsh"], ["help", "roff"], ["show", "nobody"]]
    for command in commands:
        for mode in ([], ["--json"]):
            assert client.run(*command, *mode, env=DUTCH).out == client.run(*command, *mode).out
    assert client.run("auth", mock.link(), env=DUTCH).out == "Logged in as ann at work.\n"
    assert client.run("help", "--json", env=DUTCH).out == client.run("help", "--json").out
    line = json.loads(client.run("auth", "--batch", input="tiqrauth://x", env=DUTCH).out)
    assert line["error"]["message"].startswith("the link is incomplete")


@pytest.mark.parametrize("yes", ["y", "j", "Ja"])
def test_prompt_takes_yes_in_both_languages(client, mock, enrolled, yes):
    terminal = client.terminal("auth", mock.link(), "--ask", env=DUTCH).expect("Deze login goedkeuren?", yes)
    assert terminal.expect("Ingelogd als ann").finish() == 0
    assert client.terminal("auth", mock.link(), "--ask").expect("[y/N]", "j").finish() == 9


def test_server_text_is_never_translated_or_filled_in(client, mock):
    mock.service = {"displayName": "never"}
    client.ok("enroll", mock.enrollment("{1}"))
    assert client.terminal("auth", mock.link("{1}"), env=DUTCH).expect("Ingelogd als {1} bij never.").finish() == 0


@pytest.mark.parametrize("size", [(80, 24), (40, 12)])
def test_app_shows_a_longer_question_whole(mock, app, size):
    tmux = app("LANG=nl_NL.UTF-8", ready="Identiteiten", size=size).paste(mock.enrollment())
    text = " ".join(tmux.expect("Contact opnemen").screen.split())
    assert "Contact opnemen met deze server om te registreren?" in text and "y contact opnemen" in text


def test_long_names_can_be_approved_in_a_small_pane(client, sandbox, app):
    user = "3f2b8c1e-9a47-4d6b-b0c5-7e1d2a9f4c38"
    offer = sandbox.enrollment(user, displayName="Anneke van der Meer-Janssen (UvA)")
    client.ok("enroll", offer["link"], "--name", "eduID werk")
    link = sandbox.login(user)["link"].rsplit("/", 2)[0] + "/engine.surfconext.example.nl%20Studielink/2"
    tmux = app("LANG=nl_NL.UTF-8", ready="eduID werk", size=(40, 12)).paste(link)
    tmux.expect("goedkeuren?", sandbox.url, "Studielink").keys("y").expect("Ingelogd")
