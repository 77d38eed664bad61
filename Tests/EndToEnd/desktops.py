"""Real display servers, without a screen."""

import os
import signal
import subprocess

from harness import wait_for


class Desktop:
    def __init__(self, client):
        self.client, self.processes = client, []

    def launch(self, *command, env=None, **options):
        options = {"stdout": subprocess.DEVNULL, "start_new_session": True} | self.client.process_options | options
        self.processes.append(
            subprocess.Popen(command, env=self.client.env | (env or {}), cwd=self.client.home, **options)
        )
        return self.processes[-1]

    def stop(self):
        for process in reversed(self.processes):
            try:
                os.killpg(process.pid, signal.SIGKILL)
            except ProcessLookupError:
                pass
            process.wait()

    def copy(self, content, kind):
        content = content.encode() if isinstance(content, str) else content
        self.launch(*self.copier, kind, stdin=subprocess.PIPE).communicate(content)
        wait_for(lambda: self.launch(*self.paster, kind, stdout=subprocess.PIPE).communicate()[0] == content)


class X11(Desktop):
    copier, paster = ["xclip", "-selection", "clipboard", "-t"], ["xclip", "-selection", "clipboard", "-o", "-t"]

    def __init__(self, client, size="1280x900"):
        super().__init__(client)
        server = self.launch(
            "Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-noreset", stdout=subprocess.PIPE
        )
        client.env["DISPLAY"] = ":" + server.stdout.readline().decode().strip()

    def show(self, path):
        self.launch(
            "chromium", "--no-sandbox", "--disable-gpu", *QUIET_BROWSER, f"--user-data-dir={path}.profile", path
        )


class Sway(Desktop):
    """It refuses to run as root, so the client has to be an unprivileged one."""

    copier, paster = ["wl-copy", "--type"], ["wl-paste", "--no-newline", "--type"]

    def __init__(self, client):
        super().__init__(client)
        client.env["XDG_RUNTIME_DIR"] = str(client.home)
        headless = {"WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman", "WLR_LIBINPUT_NO_DEVICES": "1"}
        self.launch("sway", "--config", client.file("sway.conf", "xwayland disable\n"), env=headless)
        client.env["WAYLAND_DISPLAY"] = wait_for(lambda: list(client.home.glob("wayland-?")))[0].name

    def show(self, path):
        self.launch("swaybg", "--image", path, "--mode", "center")

    def start_portal(self):
        """xdg-desktop-portal on a bus of its own."""
        self.client.env |= {
            "XDG_CURRENT_DESKTOP": "sway",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={self.client.home}/bus",
        }
        # The portal would start the document portal, whose FUSE mount outlasts the test. Screenshots do not need it.
        documents = "org.freedesktop.portal.Documents"
        services = self.client.home / "dbus-1/services"  # in XDG_RUNTIME_DIR, which the bus searches first
        assert self.launch("mkdir", "-p", services).wait() == 0  # as the client's user
        (services / f"{documents}.service").write_text(f"[D-BUS Service]\nName={documents}\nExec=/bin/false\n")
        self.launch("pipewire")
        self.launch("dbus-daemon", "--session", "--address", self.client.env["DBUS_SESSION_BUS_ADDRESS"])
        wait_for(lambda: (self.client.home / "bus").exists() and (self.client.home / "pipewire-0").exists())
        # The back end can leave a call unanswered that comes while it starts, and the portal would wait for that one.
        back_end = ["--dest=org.freedesktop.impl.portal.desktop.wlr", "/", "org.freedesktop.DBus.Peer.Ping"]
        wait_for(lambda: self.launch("dbus-send", "--print-reply", "--reply-timeout=500", *back_end).wait() == 0)

    def permit_screenshots(self, answer="yes"):
        """As the portal's own dialog would."""
        store = "org.freedesktop.impl.portal.PermissionStore"
        call = [f"--dest={store}", "/" + store.replace(".", "/"), f"{store}.SetPermission"]
        values = ["string:screenshot", "boolean:true", "string:screenshot", "string:", f"array:string:{answer}"]
        assert self.launch("dbus-send", "--print-reply", *call, *values).wait() == 0


# Chromium would otherwise look for updates and the like. With these it resolves no name but this machine's.
QUIET_BROWSER = [
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
