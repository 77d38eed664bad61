import contextlib
import os
import signal
import socket
import tempfile
from pathlib import Path

import pytest
from harness import Client, PrivacyIDEA, Sandbox, Tmux, copy_client
from mock_server import MockServer


def pytest_collection_modifyitems(items):
    """The longest files start first, so that no worker is left alone with one at the end."""
    longest = ("test_check.py", "test_durability.py", "test_model.py", "test_packaging.py", "test_pictures.py")
    items.sort(key=lambda item: item.path.name not in longest)


@pytest.fixture(scope="session", autouse=True)
def signals_reach_programs():
    """`nohup` and `&` ignore these, and a child inherits that. It does not inherit a handler."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture
def client(tmp_path):
    yield Client(tmp_path / "home")
    # An agent ends when its socket is gone.
    for path in list(tmp_path.rglob("tiqr-client/socket")):
        path.unlink(missing_ok=True)


@pytest.fixture
def unprivileged():
    """A client that is not root, even when the tests are."""
    with tempfile.TemporaryDirectory() as folder:
        client = Client(Path(folder))
        if os.getuid() == 0:
            client.program = copy_client(client.home, "tiqr-scan", "tiqr-tpm")
            client.process_options = {"user": 65534, "group": 65534, "extra_groups": []}
            os.chown(folder, 65534, 65534)
        yield client


@pytest.fixture
def start():
    """Takes a server, and stops it after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda server: stack.callback(server.stop) and server


@pytest.fixture
def sandbox(start):
    return start(Sandbox())


@pytest.fixture
def mock(start):
    return start(MockServer())


@pytest.fixture
def app(client, start):
    """Starts the terminal app in tmux."""

    def launch(prefix="", arguments="", ready="Identities", size=(80, 24)):
        return start(Tmux(client, *size)).type(f"{prefix} tiqr-client {arguments}; echo status=$?").expect(ready)

    return launch


@pytest.fixture
def enrolled(client, mock):
    return client.ok("enroll", mock.enrollment())["identity"]


@pytest.fixture
def closed_port():
    """A port of ours that refuses connections."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture(scope="session")
def privacyidea(tmp_path_factory):
    server = PrivacyIDEA(tmp_path_factory.mktemp("privacyidea"))
    yield server
    server.command("stop")
