"""Two real Syncthing programs carry the sync folder between them, on loopback only."""

import socket
import subprocess

from harness import Client, wait_for
from steps import logins, sync_passphrase, users

CONFIGURATION = """<configuration version="36">
  <folder id="tiqr" path="{folder}" type="sendreceive" rescanIntervalS="1" fsWatcherEnabled="false">
    <device id="{own}"/><device id="{other}"/>
  </folder>
  <device id="{other}"><address>tcp://127.0.0.1:{other_port}</address></device>
  <gui enabled="false"/>
  <options>
    <listenAddress>tcp://127.0.0.1:{own_port}</listenAddress>
    <globalAnnounceEnabled>false</globalAnnounceEnabled><localAnnounceEnabled>false</localAnnounceEnabled>
    <relaysEnabled>false</relaysEnabled><natEnabled>false</natEnabled><stunKeepaliveStartS>0</stunKeepaliveStartS>
    <urAccepted>-1</urAccepted><crashReportingEnabled>false</crashReportingEnabled>
    <autoUpgradeIntervalH>0</autoUpgradeIntervalH><reconnectionIntervalS>5</reconnectionIntervalS>
  </options>
</configuration>"""


class Syncthing:
    def __init__(self, client):
        self.folder, self.state = client.home / "Sync", client.home / "syncthing"
        self.options = {"env": client.env, "stdout": subprocess.DEVNULL}
        (self.folder / ".stfolder").mkdir(parents=True)
        generate = ["syncthing", "generate", "--home", self.state, "--no-default-folder", "--skip-port-probing"]
        subprocess.run(generate, check=True, **self.options)
        ask = ["syncthing", "serve", "--home", self.state, "--device-id"]
        self.id = subprocess.check_output(ask, env=client.env, text=True).strip()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def share_with(self, other):
        values = {"own": self.id, "own_port": self.port, "other": other.id, "other_port": other.port}
        (self.state / "config.xml").write_text(CONFIGURATION.format(folder=self.folder, **values))
        command = ["syncthing", "serve", "--home", self.state, "--no-browser", "--no-restart", "--no-upgrade"]
        self.process = subprocess.Popen(command, **self.options)
        return self

    def files(self):
        return {file.name: file.read_bytes() for file in self.folder.glob("*.backup")}

    def stop(self):
        self.process.terminate()
        self.process.wait()


def test_changes_on_both_sides_arrive_without_a_conflict(client, mock, enrolled, start, tmp_path):
    laptop = Client(tmp_path / "laptop")
    here, there = Syncthing(client), Syncthing(laptop)
    start(here.share_with(there))
    start(there.share_with(here))

    def settle():
        wait_for(lambda: here.files() == there.files(), seconds=90)

    for machine, carrier in [(client, here), (laptop, there)]:
        machine.ok("sync", carrier.folder, *sync_passphrase(machine))
        settle()
    client.ok("enroll", mock.enrollment(), "--replace")
    laptop.ok("enroll", mock.enrollment("bob"))
    settle()
    assert logins(laptop, mock, 1) == [True] and users(client) == ["ann", "bob"]
    settle()
    assert len(here.files()) == 2
