"""A real notification daemon and a real pinentry, on a private X11 desktop and bus."""

import re
import subprocess

from buses import SessionBus
from harness import wait_for

SERVICE, PATH = "org.freedesktop.Notifications", "/org/freedesktop/Notifications"


class Dunst(SessionBus):
    """The client needs an `X11` desktop first."""

    def __init__(self, client):
        super().__init__(client)
        # dunst has no buttons. It hands its actions to a menu program, which prints the one chosen.
        menu = client.file("menu", f'#!/bin/sh\ngrep "^#$(cat {client.home}/choice) " | head -n 1\n')
        menu.chmod(0o755)
        settings = f"[global]\ndmenu={menu}\nmarkup=full\norigin=top-left\noffset=0x0\n"
        self.log = client.home / "dunst.log"
        with self.log.open("w") as log:
            self.dunst = self.launch("dunst", "-print", "-config", client.file("dunstrc", settings), stdout=log)
        self.wait_for_service(SERVICE)
        self.forgotten = 0

    @property
    def notifications(self):
        """All that were shown since `forget`."""
        pattern = r"summary: '(?P<summary>.*?)'\n\tbody: '(?P<body>.*?)'\n.*?\n\tid: (?P<id>\d+)\n(?P<rest>.*?)\n}"
        return [match.groupdict() for match in re.finditer(pattern, self.log.read_text(), re.DOTALL)][self.forgotten :]

    def forget(self):
        self.control("close-all")
        self.forgotten += len(self.notifications)

    def expect(self, summary, number=1):
        def matching():
            return [each for each in self.notifications if summary in each["summary"]][number - 1 :]

        return wait_for(matching)[0]

    def control(self, *arguments):
        return self.launch("dunstctl", *arguments, stdout=subprocess.PIPE, text=True).communicate()[0].strip()

    @property
    def displayed(self):
        return int(self.control("count", "displayed"))

    def press(self, label):
        wait_for(lambda: self.displayed)
        self.client.file("choice", label)
        self.control("context")

    def click(self, button):
        wait_for(lambda: self.displayed)
        assert self.launch("xdotool", "mousemove", "30", "20", "sleep", "0.3", "click", str(button)).wait() == 0

    def forge(self, *arguments):
        """Sends a signal from a stranger, to everyone and to each connection by name."""
        names = self.call("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus.ListNames")
        for target in [[], *([f"--dest={name}"] for name in re.findall(r"'(:[\d.]+)'", names))]:
            self.launch("dbus-send", "--type=signal", *target, PATH, f"{SERVICE}.ActionInvoked", *arguments).wait()

    def use_pinentry(self):
        """Whichever the machine prefers, the client finds the one for plain X11."""
        folder = self.client.home / "bin"
        folder.mkdir(exist_ok=True)
        (folder / "pinentry").symlink_to("/usr/bin/pinentry-gtk-2")
        self.client.env["PATH"] = f"{folder}:{self.client.env['PATH']}"

    def pinentry_window(self):
        search = ["xdotool", "search", "--onlyvisible", "--class", "pinentry"]
        return self.launch(*search, stdout=subprocess.PIPE, text=True).communicate()[0].split()

    def type_into_pinentry(self, text, ending="Return"):
        """With None it presses Escape."""
        window = wait_for(self.pinentry_window)[0]
        steps = [["key", "Escape"]] if text is None else [["type", text], *([["key", ending]] if ending else [])]
        for step in [["windowfocus", "--sync", window, "sleep", "0.3"], *steps]:
            self.launch("xdotool", *step).wait()
        return self
