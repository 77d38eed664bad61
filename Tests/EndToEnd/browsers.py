"""Debian's Chromium and Firefox ESR with the extension, and the native host as a browser starts it."""

import json
import select
import shutil
import socket
import struct
import subprocess
import urllib.request

from desktops import QUIET_BROWSER, Desktop
from harness import ROOT, wait_for
from playwright.sync_api import sync_playwright

EXTENSION = ROOT / "Resources" / "extension"
CHROMIUM_FOLDER, FIREFOX_FOLDER = ".config/chromium", ".mozilla"


def install(client, *folders):
    for folder in folders or [CHROMIUM_FOLDER]:
        (client.home / folder).mkdir(parents=True, exist_ok=True)
    return client.ok("browser", "install")


def granted_copy(client, *patterns):
    """The extension as it is once the user has granted these sites. It takes the place of the package."""
    for pointer in (client.home / CHROMIUM_FOLDER).glob("External Extensions/*"):
        pointer.unlink()
    copy = shutil.copytree(EXTENSION, client.home / "extension")
    manifest = json.loads((copy / "manifest.json").read_text())
    (copy / "manifest.json").write_text(json.dumps(manifest | {"host_permissions": patterns}))
    return copy


def framed(body):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return struct.pack("=I", len(body)) + body


def report(origin, code, **others):
    return {"origin": origin, "topFrame": True, "contentType": "text/html", "code": code} | others


class Host:
    def __init__(self, client, **env):
        manifest = json.loads((client.home / CHROMIUM_FOLDER / "NativeMessagingHosts/tiqr_client.json").read_text())
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        command = [manifest["path"], manifest["allowed_origins"][0]]
        self.process = subprocess.Popen(command, env=client.env | env, start_new_session=True, **pipes)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def send(self, message):
        unsent = memoryview(framed(message))
        while unsent:
            unsent = unsent[self.process.stdin.write(unsent) :]
        return self

    def verdict(self):
        assert select.select([self.process.stdout], [], [], 30)[0], "no verdict"
        [length] = struct.unpack("=I", self.process.stdout.read(4))
        return json.loads(self.process.stdout.read(length))

    def error(self, message=None):
        verdict = (self if message is None else self.send(message)).verdict()
        assert (
            verdict["ok"] is False and set(verdict) == {"ok", "error"} and set(verdict["error"]) == {"code", "message"}
        )
        return verdict["error"]


class Browser(Desktop):
    """The client needs an `X11` desktop first."""

    def keys(self, *names):
        assert self.launch("xdotool", "mousemove", "600", "600", "key", "--delay", "100", *names).wait() == 0

    def press_button(self):
        """Returns the heading of the extension's popup, once it is more than a request to wait."""
        self.keys("alt+shift+l")
        return wait_for(
            lambda: (title := self.popup_title()) not in ("tiqr-client", "Waiting for tiqr-client") and title
        )


class Chromium(Browser):
    def __init__(self, client, extension=None):
        super().__init__(client)
        self.profile = client.home / CHROMIUM_FOLDER
        (self.profile / "DevToolsActivePort").unlink(missing_ok=True)
        options = ["--no-sandbox", "--disable-gpu", "--remote-debugging-port=0", f"--user-data-dir={self.profile}"]
        options += ["--window-position=0,0", "--window-size=1280,900", "--password-store=basic", *QUIET_BROWSER]
        options += [f"--load-extension={extension}"] if extension else []
        self.launch("chromium", *options, "about:blank", stderr=subprocess.DEVNULL)
        port = wait_for(lambda: list(self.profile.glob("DevToolsActivePort")), seconds=60)[0]
        self.debugger = "http://127.0.0.1:" + wait_for(lambda: port.read_text().split())[0]
        wait_for(lambda: self.targets("/background.js"), seconds=60)
        self.playwright = sync_playwright().start()
        self.page = self.playwright.chromium.connect_over_cdp(self.debugger).contexts[0].pages[0]

    def stop(self):
        self.playwright.stop()
        super().stop()

    def targets(self, ending):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.debugger + "/json/list") as reply:
            return [target for target in json.load(reply) if target["url"].endswith(ending)]

    def open(self, url):
        self.page.goto(url)

    def run(self, expression):
        return self.page.evaluate(expression)

    def grant_site(self):
        """Presses the popup's button, and then Allow in the browser's own prompt, which ignores early keys."""
        self.keys("Tab", "Return", "sleep", "2", "key", "Tab", "space")

    def popup_title(self):
        titles = [target["title"] for target in self.targets("/popup.html")]
        return next((title for title in titles if "popup.html" not in title), None)


class Firefox(Browser):
    """It is driven by Marionette, whose messages are a length, a colon and JSON."""

    def __init__(self, client, extension):
        super().__init__(client)
        profile = client.home / "firefox"
        profile.mkdir(exist_ok=True)
        # It would look for updates and the like. This proxy is a port of ours that refuses them all.
        self.nowhere = socket.socket()
        self.nowhere.bind(("127.0.0.1", 0))
        settings = {"marionette.port": 0, "network.proxy.type": 1, "network.proxy.failover_direct": False}
        settings |= {"network.trr.mode": 5, "network.proxy.allow_bypass": False, "network.dns.disabled": True}
        for scheme in ("http", "ssl"):
            settings[f"network.proxy.{scheme}"], settings[f"network.proxy.{scheme}_port"] = self.nowhere.getsockname()
        (profile / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in settings.items()))
        options = ["--marionette", "--remote-allow-system-access", "--profile", profile, "--no-remote"]
        self.launch("firefox-esr", *options, "--width", "1280", "--height", "900", stderr=subprocess.DEVNULL)
        port = wait_for(lambda: list(profile.glob("MarionetteActivePort")), seconds=90)[0]
        self.stream = socket.create_connection(("127.0.0.1", int(wait_for(port.read_text))), timeout=90).makefile("rwb")
        self.receive()
        self.call("WebDriver:NewSession")
        self.call("Addon:Install", path=str(extension), temporary=True)

    def stop(self):
        super().stop()
        self.nowhere.close()

    def receive(self):
        return json.loads(self.stream.read(int(b"".join(iter(lambda: self.stream.read(1) or b":", b":")))))

    def call(self, command, **parameters):
        message = json.dumps([0, 0, command, parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result

    def open(self, url):
        self.call("WebDriver:Navigate", url=url)

    def run(self, expression):
        return self.call("WebDriver:ExecuteScript", script=f"return {expression}", args=[])["value"]

    def popup_title(self):
        self.call("Marionette:SetContext", value="chrome")
        title = self.run('document.querySelector("panel browser.webextension-popup-browser")?.contentTitle')
        self.call("Marionette:SetContext", value="content")
        return title
