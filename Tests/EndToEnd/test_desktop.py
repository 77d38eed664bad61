"""The clipboard, the screen and a real browser."""

import glob
import subprocess

import pytest
from codes import LOGIN, OTHER_LOGIN, encoded, picture, texts
from desktops import QUIET_BROWSER, X11, Sway
from harness import wait_for
from PIL import Image


@pytest.fixture(params=[X11, Sway])
def desktop(request, unprivileged, start):
    return start(request.param(unprivileged))


def test_clipboard(desktop):
    client = desktop.client
    client.fails(3, "unreadable_source", "scan", "--clipboard")
    file = client.file("a shot.png", encoded(picture(OTHER_LOGIN)))
    for content, kind, expected in [
        (encoded(picture(LOGIN)), "image/png", LOGIN),
        (file.as_uri() + "\r\n", "text/uri-list", OTHER_LOGIN),
        (LOGIN + "\n", "UTF8_STRING", LOGIN),
    ]:
        desktop.copy(content, kind)
        assert texts(client, "--clipboard") == [expected]
    desktop.copy("hunter2", "UTF8_STRING")
    assert "hunter2" not in str(client.fails(3, "invalid_link", "scan", "--clipboard"))


def test_screen_asks_before_logging_in(desktop, mock):
    client = desktop.client
    client.ok("enroll", mock.enrollment())
    client.fails(3, "no_qr_code", "scan", "--screen")
    desktop.show(client.file("code.png", encoded(picture(mock.link()))))
    wait_for(lambda: client.run("scan", "--screen").status == 0, 90)
    client.fails(2, "input_required", "auth", "--screen")
    client.ok("auth", "--screen", "--yes")


def test_real_portal_leaves_no_file(unprivileged, start):
    client, sway = unprivileged, start(Sway(unprivileged))
    sway.start_portal()
    sway.show(client.file("code.png", encoded(picture(LOGIN))))
    wait_for(lambda: client.run("scan", "--screen").status == 0)
    without_tools, before = {"PATH": "/nonexistent"}, glob.glob("/tmp/*.png")
    sway.permit_screenshots()
    assert texts(client, "--screen", env=without_tools) == [LOGIN]
    assert glob.glob("/tmp/*.png") == before and [each.name for each in client.home.rglob("*.png")] == ["code.png"]


@pytest.mark.parametrize(
    "source, display, name",
    [
        ("--clipboard", "WAYLAND_DISPLAY", "wl-clipboard"),
        ("--clipboard", "DISPLAY", "xclip"),
        ("--screen", "WAYLAND_DISPLAY", "grim"),
        ("--screen", "DISPLAY", "maim"),
    ],
)
def test_missing_helper_is_named(client, source, display, name):
    assert (
        name
        in client.fails(1, "helper_missing", "scan", source, env={display: "none", "PATH": "/nonexistent"})["error"][
            "hint"
        ]
    )


@pytest.mark.parametrize("dark", [False, True])
def test_chromium_screenshot_of_the_sandbox_page(client, sandbox, dark):
    shot = client.home / "shot.png"
    for action, command in [("enroll", "enroll"), ("login", "auth")]:
        options = [f"--screenshot={shot}", "--window-size=1280,900", "--virtual-time-budget=2000", *QUIET_BROWSER]
        options += [f"--blink-settings=preferredColorScheme={int(not dark)}"]
        page = f"{sandbox.url}/?user=ann&action={action}"
        subprocess.run(
            ["chromium", "--headless", "--no-sandbox", *options, page], env=client.env, capture_output=True, check=True
        )
        assert (Image.open(shot).convert("L").getpixel((5, 5)) < 128) == dark
        client.ok(command, shot)
