"""An identity loses its PIN only if the user says so, and a PIN is what the user meant by it."""

import shutil

import pytest
from harness import FIXTURES, Client
from steps import back_up, importable, pin_file, records


@pytest.fixture
def guarded(client, mock):
    client.ok("enroll", mock.enrollment(), *pin_file(client), "--name", "bank")
    assert client.identities()[0]["hasPin"]


@pytest.fixture(params=["enroll", "import", "restore --replace", "restore --newer"])
def dropping(request, client, mock, guarded):
    """A command that would leave ann without her PIN."""
    if request.param == "enroll":
        return ["enroll", mock.enrollment(), "--replace"]
    if request.param == "import":
        return ["import", client.file("plain.json", importable(mock)), "--replace"]
    laptop = Client(client.home / "laptop")
    laptop.ok("enroll", mock.enrollment())
    return [*back_up(laptop), request.param.split()[1]]


def test_script_has_to_say_no_pin(client, mock, dropping):
    before, posts = records(client), len(mock.posts)
    for options in ([], ["--yes"]):
        assert "--no-pin" in client.fails(2, "input_required", *dropping, *options)["error"]["hint"]
    assert records(client) == before and len(mock.posts) == posts
    client.ok(*dropping, "--no-pin")
    assert [(each["name"], each["hasPin"]) for each in client.identities()] == [("bank", False)]


def test_person_is_asked(client, dropping):
    assert client.terminal(*dropping).expect("PIN").expect("[y/", "y").finish() == 0
    assert [each["hasPin"] for each in client.identities()] == [False]


def test_batch_drops_no_pin(client, mock, guarded):
    result = client.run("enroll", "--batch", "--replace", input=mock.enrollment())
    assert (result.status, result.json["error"]["code"]) == (2, "input_required")


def test_only_a_clear_answer_counts_once_the_link_is_spent(client, mock, guarded):
    terminal = client.terminal("enroll", mock.enrollment(), "--replace", "--ask")
    terminal.expect("Replace the stored identity?").expect("[y/n]", "").expect("[y/n]", "y")
    terminal.expect("without a PIN?").expect("[y/n]", "x").expect("[y/n]", "n")
    for _ in range(4):
        terminal.expect("New PIN", "")
    assert terminal.expect("New PIN", "4321").expect("Repeat", "4321").finish() == 0
    client.ok("auth", mock.link(), *pin_file(client, "4321"))


def test_stray_keys_in_the_app_decline_nothing(client, mock, guarded, app):
    tmux = app().paste(mock.enrollment()).expect("Contact this").keys("y").expect("Replace the stored").keys("y")
    tmux.expect("Go on without a PIN?")
    for key in ("Enter", "x", "Space", "q", "N"):
        tmux.keys(key)
    tmux.expect("New PIN").type("4321").expect("Repeat").type("4321").expect("Enrolled ann")
    client.ok("auth", mock.link(), *pin_file(client, "4321"))


def test_variable_alone_sets_no_pin(client, mock):
    result = client.run("enroll", mock.enrollment(), env={"TIQR_PIN_FILE": str(pin_file(client)[1])})
    assert result.status == 0 and "no PIN" in result.err and not client.identities()[0]["hasPin"]


def test_space_after_a_pin_does_not_make_it_another(client, mock):
    spaced = FIXTURES / "field-inputs" / "pin-trailing-space.txt"
    clean = pin_file(client, spaced.read_text().strip())
    for user, chosen, given in [("ann", ["--pin-file", spaced], clean), ("bob", clean, ["--pin-file", spaced])]:
        client.ok("enroll", mock.enrollment(user), *chosen)
        client.ok("auth", mock.link(user), *given)


def test_space_is_named_where_it_may_be_part_of_an_older_pin(client, mock):
    client.keystore.parent.mkdir()
    shutil.copy(FIXTURES / "format-1" / "keystore.db", client.keystore)
    shutil.copy(FIXTURES / "format-1" / "key", client.key)
    [identity] = [each for each in client.identities() if each["hasPin"]]
    command = ["auth", "--offline", mock.link(identity["user"], identity["service"])]
    clean, spaced = (client.run(*command, *pin_file(client, pin)) for pin in ("1234", "1234 "))
    assert "space" in spaced.err and "space" not in clean.err
    assert clean.status == spaced.status == 0 and clean.out != spaced.out
