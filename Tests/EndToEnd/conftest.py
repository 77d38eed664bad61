import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import CLIENT, Client, PrivacyIDEA, Sandbox
from mock_server import MockServer


@pytest.fixture
def client(tmp_path):
    return Client(tmp_path / "home")


@pytest.fixture
def unprivileged():
    """A client that is not root, even when the tests are."""
    with tempfile.TemporaryDirectory() as folder:
        client = Client(Path(folder))
        if os.getuid() == 0:
            client.program = shutil.copy(CLIENT, folder)
            shutil.copy(CLIENT.with_name("tiqr-scan"), folder)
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


@pytest.fixture(scope="session")
def privacyidea(tmp_path_factory):
    server = PrivacyIDEA(tmp_path_factory.mktemp("privacyidea"))
    yield server
    server.command("stop")
