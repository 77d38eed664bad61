"""Private message buses, with real gnome-keyring and a mock of logind."""

import os
import re
import signal
import subprocess

from desktops import Desktop
from harness import wait_for

# With no service folders, nothing is started behind a test's back.
CONFIGURATION = """<busconfig>
  <listen>{address}</listen>
  <auth>EXTERNAL</auth>
  <policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
</busconfig>
"""


class Bus(Desktop):
    """A bus that the client finds through `variable`."""

    def __init__(self, client, variable, name):
        super().__init__(client)
        self.address = client.env[variable] = f"unix:path={client.home / name}"
        configuration = client.file(f"{name}.conf", CONFIGURATION.format(address=self.address))
        self.daemon = self.launch(
            "dbus-daemon", f"--config-file={configuration}", "--print-address", stdout=subprocess.PIPE
        )
        assert self.daemon.stdout.readline()

    def call(self, service, path, method, *arguments):
        """Arguments and reply are in GVariant's text form."""
        target = ["--address", self.address, "--dest", service, "--object-path", path, "--method", method]
        process = self.launch("gdbus", "call", *target, *map(str, arguments), stdout=subprocess.PIPE, text=True)
        reply = process.communicate()[0]
        assert process.returncode == 0
        return reply.strip()

    def emit(self, path, member, *arguments):
        """A signal from a connection that owns no name. Arguments are in dbus-send's form."""
        assert self.launch("dbus-send", f"--bus={self.address}", "--type=signal", path, member, *arguments).wait() == 0

    def wait_for_service(self, name):
        bus = "org.freedesktop.DBus"
        wait_for(lambda: "true" in self.call(bus, "/org/freedesktop/DBus", f"{bus}.NameHasOwner", name))

    def hang_bus(self):
        self.daemon.send_signal(signal.SIGSTOP)


class SessionBus(Bus):
    """It has no keyring."""

    SCREENSAVERS = [f"org.{name}.ScreenSaver" for name in ("freedesktop", "gnome", "xfce", "cinnamon", "mate")]

    def __init__(self, client):
        super().__init__(client, "DBUS_SESSION_BUS_ADDRESS", "session-bus")

    def screensaver(self, active=True, interface=SCREENSAVERS[0]):
        self.emit("/" + interface.replace(".", "/"), f"{interface}.ActiveChanged", f"boolean:{str(active).lower()}")

    def start_active_screensaver(self, name):
        path = "/" + name.replace(".", "/")
        self.launch("/usr/bin/python3", "-m", "dbusmock", name, path, name)
        self.wait_for_service(name)
        self.call(name, path, "org.freedesktop.DBus.Mock.AddMethod", name, "GetActive", "''", "b", "'ret = True'")


class GnomeKeyring(SessionBus):
    """It starts unlocked. Until `start_prompter`, each prompt counts as dismissed."""

    PASSWORD = "keyring password"
    SERVICE, ROOT = "org.freedesktop.secrets", "/org/freedesktop/secrets"

    def __init__(self, client, has_default=True):
        super().__init__(client)
        command = ["gnome-keyring-daemon", "--foreground", "--components=secrets", *["--unlock"] * has_default]
        self.keyring = self.launch(*command, env={"XDG_RUNTIME_DIR": str(client.home)}, stdin=subprocess.PIPE)
        self.keyring.stdin.write(self.PASSWORD.encode() * has_default)
        self.keyring.stdin.close()
        self.wait_for_service(self.SERVICE)
        wait_for(lambda: not has_default or "login" in self.ask("ReadAlias", "default"))

    def ask(self, method, *arguments):
        return self.call(self.SERVICE, self.ROOT, f"org.freedesktop.Secret.Service.{method}", *arguments)

    def items(self):
        """The paths of the client's items."""
        return re.findall(r"'(/[^']+)'", self.ask("SearchItems", "{'application': 'tiqr-client'}"))

    def remove(self, item):
        self.call(self.SERVICE, item, "org.freedesktop.Secret.Item.Delete")

    def overwrite(self, item_id, text):
        """As a user might in a keyring manager."""
        command = ["secret-tool", "store", "--label=changed", "application", "tiqr-client", "id", item_id]
        process = self.launch(*command, stdin=subprocess.PIPE)
        process.communicate(text.encode())
        assert process.returncode == 0

    def lock(self):
        self.ask("Lock", f"['{self.ROOT}/collection/login']")

    def hang(self):
        self.keyring.send_signal(signal.SIGSTOP)

    def resume(self):
        self.keyring.send_signal(signal.SIGCONT)

    def start_prompter(self):
        """The real unlock dialog. The client needs an `X11` desktop first."""
        self.launch("/usr/libexec/gcr-prompter", env={"GCR_PERSIST": "1", "NO_AT_BRIDGE": "1"})
        self.wait_for_service("org.gnome.keyring.SystemPrompter")

    def prompt_window(self):
        search = ["xdotool", "search", "--onlyvisible", "--class", "gcr-prompter"]
        return self.launch(*search, stdout=subprocess.PIPE, text=True).communicate()[0].strip()

    def answer_prompt(self, password=PASSWORD):
        """With None it presses Escape."""
        steps = [["key", "Escape"]] if password is None else [["type", password], ["key", "Return"]]
        for step in [["windowfocus", "--sync", wait_for(self.prompt_window)], *steps]:
            assert self.launch("xdotool", *step).wait() == 0


class Logind(Bus):
    """python3-dbusmock's logind. The client is in session OWN."""

    OWN, SAME_USER, OTHER_USER = "own", "second", "stranger"
    SERVICE, ROOT = "org.freedesktop.login1", "/org/freedesktop/login1"
    MANAGER, SESSION, MOCK = f"{SERVICE}.Manager", f"{SERVICE}.Session", "org.freedesktop.DBus.Mock"

    def __init__(self, client):
        super().__init__(client, "DBUS_SYSTEM_BUS_ADDRESS", "system-bus")
        # Debian's Python, since the tests' own does not see its packages.
        self.logind = self.launch("/usr/bin/python3", "-m", "dbusmock", "--system", "--template", "logind")
        self.wait_for_service(self.SERVICE)
        user = client.process_options.get("user", os.getuid())
        for session, uid in [(self.OWN, user), (self.SAME_USER, user), (self.OTHER_USER, user + 1)]:
            self.mock("AddSession", session, "seat0", uid, f"user{uid}", "true")
        # The template does not know "auto".
        code = f"ret = '{self.ROOT}/session/' + ('{self.OWN}' if args[0] == 'auto' else args[0])"
        self.mock("AddMethod", self.MANAGER, "GetSession", "s", "o", f'"{code}"')

    def mock(self, method, *arguments):
        self.call(self.SERVICE, self.ROOT, f"{self.MOCK}.{method}", *arguments)

    def delays_sleep(self):
        """The client takes its inhibitor last, so this also tells that it is listening."""
        inhibitors = self.call(self.SERVICE, self.ROOT, f"{self.MANAGER}.ListInhibitors")
        return re.search(r"'sleep', 'tiqr-client', .*'delay'", inhibitors) is not None

    def sleep(self):
        self.mock("EmitSignal", self.MANAGER, "PrepareForSleep", "b", "[<true>]")

    def wake(self):
        self.mock("EmitSignal", self.MANAGER, "PrepareForSleep", "b", "[<false>]")

    def lock(self, session=OWN):
        self.call(self.SERVICE, f"{self.ROOT}/session/{session}", f"{self.SESSION}.Lock")

    def set_locked_hint(self, locked=True, session=OWN):
        path = f"{self.ROOT}/session/{session}"
        self.call(self.SERVICE, path, f"{self.SESSION}.SetLockedHint", str(locked).lower())
