"""Questions on a real pseudo-terminal, and what happens where there is none."""

import signal

import pytest


def test_first_run_creates_the_keystore_and_asks(client, sandbox):
    del client.env["TIQR_KEY_FILE"]
    offer = sandbox.enrollment(displayName="Ann Lee")
    terminal = client.terminal("enroll", offer["link"])
    terminal.expect("New passphrase: ", "my pässwordd\x7f").expect("Repeat the passphrase: ")
    assert sandbox.state(offer) == "pending"
    terminal.send("my pässword\r")
    terminal.expect("Tiqr Sandbox").expect("Ann Lee (ann)").expect(sandbox.url).expect("[y/n]", "y")
    assert terminal.finish() == 0 and terminal.echoes
    assert "my pässword" not in terminal.text and "browser" in terminal.text and "back up" in terminal.text

    offer = sandbox.login()
    terminal = client.terminal("auth", offer["link"]).expect("passphrase: ", "my pässword").expect("[y/N]", "YES")
    assert terminal.finish() == 0 and sandbox.state(offer) == "approved"
    assert client.terminal("list").expect("passphrase: ", "password\r" * 2 + "password").finish() == 4
    assert client.identities("--passphrase-file", client.file("p", "\ufeffmy pässword\r\nsecond line"))


def test_differing_passphrases_create_nothing(client):
    del client.env["TIQR_KEY_FILE"]
    terminal = client.terminal("init")
    for _ in range(3):
        terminal.expect("New", "the first try").expect("Repeat", "two")
    assert terminal.finish() == 2
    assert not client.keystore.exists()


@pytest.mark.parametrize("keys", ["\r", "n\r", "yy\r", "\x04"])
def test_anything_but_yes_declines_even_after_type_ahead(client, mock, keys):
    client.ok("enroll", mock.enrollment())
    terminal = (
        client.terminal("auth", mock.link(), "--ask", typed_ahead="y\ny\n").expect("(unverified)").expect("[y/N]")
    )
    terminal.send(keys)
    assert terminal.finish() == 9 and len(mock.posts) == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupted_prompt_restores_the_terminal(client, number):
    client.use_passphrase()
    terminal = client.terminal("list").expect("passphrase: ")
    terminal.process.send_signal(number)
    assert terminal.finish() == -number and terminal.echoes


def test_without_a_terminal_the_flag_is_named_and_no_link_is_spent(client, mock):
    client.fails(2, "input_required", "enroll", mock.enrollment(), "--ask")
    client.fails(2, "input_required", "open", mock.enrollment(), "--yes")
    client.fails(2, "input_required", "enroll")
    del client.env["TIQR_KEY_FILE"]
    assert "--key-file" in client.fails(4, "locked", "enroll", mock.enrollment())["error"]["hint"]
    assert not mock.requests


def test_no_input_does_not_use_the_terminal(client):
    client.use_passphrase()
    assert client.terminal("list", "--no-input").expect("--passphrase-file").finish() == 4


def test_open_asks_before_the_fetch_and_ignores_yes(client, mock):
    assert client.terminal("open", mock.enrollment(), "--yes").expect("[y/N]", "n").finish() == 9
    assert not mock.requests
    assert (
        client.terminal("open", mock.enrollment()).expect("[y/N]", "y").expect("Enrol?").expect("[y/n]", "y").finish()
        == 0
    )
    assert client.terminal("open", mock.link(), "--yes").expect("[y/N]", "y").finish() == 0


def test_picture_on_stdin_and_question_on_the_terminal(client, sandbox):
    sandbox.enrol(client)
    offer = sandbox.login()
    with client.file("shot", sandbox.fetch(offer["qr"])).open() as picture:
        assert client.terminal("auth", "-", "--ask", stdin=picture).expect("[y/N]", "y").finish() == 0
    assert sandbox.state(offer) == "approved"


def test_source_is_asked_for_and_may_be_long(client, mock):
    client.ok("enroll", mock.enrollment())
    terminal = client.terminal("auth").expect("Paste a link")
    for piece in [mock.link(), "?", *["x" * 1000] * 6, "\ry\r"]:
        terminal.send(piece)
        terminal.read()
    terminal.expect("[y/N]")
    assert len(mock.posts) == 1
    terminal.send("y\r")
    assert terminal.finish() == 0


def test_replacing_and_choosing_are_questions(client, mock):
    old = client.ok("enroll", mock.enrollment())["identity"]
    assert client.terminal("enroll", mock.enrollment()).expect("Replace").expect("[y/n]", "n").finish() == 9
    assert client.identities() == [old]
    assert client.terminal("enroll", mock.enrollment()).expect("[y/n]", "y").finish() == 0
    client.ok("enroll", mock.enrollment("bob"))
    assert client.terminal("auth", mock.link(None)).expect("2  ann").expect("[1-2]", "2").finish() == 0
    assert mock.posts[-1].form["userId"] == "ann"


def test_remove_asks(client, mock):
    client.ok("enroll", mock.enrollment())
    client.fails(2, "input_required", "remove", "ann")
    assert client.terminal("remove", "ann").expect("server is not told").expect("[y/N]", "n").finish() == 9
    assert client.identities()
    assert "server is not told" in client.run("remove", "ann", "--yes").err
    assert not client.identities()


def test_colour_and_progress_only_on_a_terminal(client, mock):
    client.ok("enroll", mock.enrollment())
    coloured, plain = client.terminal("list"), client.terminal("list", env={"NO_COLOR": "1"})
    assert coloured.finish() == plain.finish() == 0
    assert "\x1b[" in coloured.text and "\x1b" not in plain.text + client.run("list").out
    mock.routes["/login"] = mock.hang
    assert client.terminal("auth", mock.link(), "--timeout", "1").expect("Logging in").finish() == 7
