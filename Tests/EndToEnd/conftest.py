import contextlib

import pytest
from harness import Client, PrivacyIDEA, Sandbox
from mock_server import MockServer


@pytest.fixture
def client(tmp_path):
    return Client(tmp_path / "home")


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
