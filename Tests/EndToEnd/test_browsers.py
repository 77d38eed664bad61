"""The extension in real browsers. Each is started once, so its tests share a desktop and a keystore."""

import base64
import contextlib
import json
import time
from types import SimpleNamespace

import pytest
from browsers import CHROMIUM_FOLDER, FIREFOX_FOLDER, Chromium, Firefox, granted_copy, install
from desktops import X11
from harness import Client, Sandbox, wait_for
from mock_server import MockServer
from notifications import Dunst

QUESTION = "Log in at"
NO_CODE, REFUSED = "This page has no unused code of its own", "Refused: this may be phishing"


@contextlib.contextmanager
def desktop_with(kind, folder):
    """127.0.0.1 is granted, on every port. `localhost` is another site, which is not."""
    client = Client(folder / "home")
    with contextlib.ExitStack() as stack:

        def start(server):
            stack.callback(server.stop)
            return server

        start(X11(client))
        world = SimpleNamespace(client=client, dunst=start(Dunst(client)), sandbox=start(Sandbox()), start=start)
        world.sandbox.enrol(client)
        install(client, CHROMIUM_FOLDER, FIREFOX_FOLDER)
        if kind:
            world.browser = start(kind(client, granted_copy(client, "http://127.0.0.1/*")))
        yield world


@pytest.fixture(scope="module", params=[Chromium, Firefox])
def shared(request, tmp_path_factory):
    with desktop_with(request.param, tmp_path_factory.mktemp("browser")) as world:
        yield world


@pytest.fixture
def world(shared):
    shared.browser.keys("Escape")
    shared.browser.open(shared.sandbox.url)
    shared.dunst.forget()
    return shared


@pytest.fixture
def stranger(start):
    """A site on another port."""
    return start(MockServer())


def serve(site, html, **headers):
    site.routes["/page"] = (200, html, {"Content-Type": "text/html"} | headers)
    return site.url + "/page"


def inline(sandbox, offer):
    return f'<img src="data:image/png;base64,{base64.b64encode(sandbox.fetch(offer["qr"])).decode()}">'


def approve(world):
    question = world.dunst.expect(QUESTION)
    world.dunst.press("Approve")
    world.dunst.expect("Logged in")
    return question


def history(client):
    return client.ok("history")["history"]


def questions(world):
    return [each for each in world.dunst.notifications if QUESTION in each["summary"]]


@pytest.mark.parametrize("style", ["link", "hidden", "picture", "inline", "late"])
def test_one_click_logs_in_however_the_page_shows_its_code(world, style):
    before = len(history(world.client))
    world.browser.open(f"{world.sandbox.url}/start-authenticate?user_id=ann&show={style}")
    assert f"Page: verified as {world.sandbox.url}" in approve(world)["body"]
    events = history(world.client)
    assert (len(events), events[0]["action"], events[0]["outcome"]) == (before + 1, "login", "ok")
    assert world.browser.run("performance.getEntriesByType('resource').filter(e => /qr/.test(e.name)).length") <= 1


def test_the_page_sees_the_login_and_its_code_is_not_offered_again(world):
    world.browser.open(f"{world.sandbox.url}/?user=ann&action=login")
    approve(world)
    wait_for(lambda: "Logged in" in world.browser.run("document.title"))
    assert world.browser.press_button() == NO_CODE and len(questions(world)) == 1


def test_leaving_the_page_withdraws_the_question(world):
    world.browser.open(f"{world.sandbox.url}/start-authenticate?user_id=ann")
    world.dunst.expect(QUESTION)
    wait_for(lambda: world.dunst.displayed)
    world.browser.open(world.sandbox.url)
    wait_for(lambda: not world.dunst.displayed)


def test_a_thousand_codes_are_one_question(world):
    links = [world.sandbox.login()["link"] for _ in range(1000)]
    world.browser.run(
        f"(document.body.innerHTML = {json.dumps(''.join(f'<a href={link}>x</a>' for link in links))}, 0)"
    )
    world.dunst.expect(QUESTION)
    world.dunst.press("Deny")
    world.browser.run("(document.body.append('a change'), 0)")
    time.sleep(2)
    assert len(questions(world)) == 1 and not world.dunst.displayed


def test_relay_on_another_host_is_silent_until_the_button_unmasks_it(world):
    before = history(world.client)
    world.browser.open(world.sandbox.url.replace("127.0.0.1", "localhost") + "/relay?user=ann")
    time.sleep(1)
    assert history(world.client) == before and not world.dunst.notifications
    assert world.browser.press_button() == REFUSED
    body = world.dunst.expect("Not logged in")["body"]
    assert world.sandbox.url in body and "http://localhost:" in body and not questions(world)
    assert history(world.client)[0]["outcome"] == "wrong_origin"


@pytest.mark.parametrize("relay", ["another port", "CSP sandbox", "bare picture", "frame", "foreign picture"])
def test_relay_sends_nothing_to_the_server(world, stranger, relay):
    client, sandbox, offer = world.client, world.sandbox, world.sandbox.login()
    if relay == "CSP sandbox":
        client.ok("browser", "trust", "ann", stranger.url)
    policy = {"Content-Security-Policy": "sandbox allow-scripts"} if relay == "CSP sandbox" else {}
    html = {
        "frame": f'<iframe src="{sandbox.url}/start-authenticate?user_id=ann" width=600 height=600></iframe>',
        "foreign picture": f'<img src="{offer["qr"]}">',
    }.get(relay, inline(sandbox, offer))
    world.browser.open(offer["qr"] if relay == "bare picture" else serve(stranger, html, **policy))
    assert world.browser.press_button() == (NO_CODE if relay in ("frame", "foreign picture") else REFUSED)
    assert sandbox.state(offer) == "pending" and not questions(world)
    if relay == "CSP sandbox":
        client.ok("browser", "distrust", "ann", stranger.url)


def test_trusted_origin_shows_the_code_among_other_pictures(world, stranger):
    offer = world.sandbox.login()
    world.client.ok("browser", "trust", "ann", stranger.url)
    logo = inline(world.sandbox, {"qr": world.sandbox.url + "/logo.png"})
    world.browser.open(serve(stranger, logo + inline(world.sandbox, offer)))
    assert stranger.url in approve(world)["body"] and world.sandbox.state(offer) == "approved"
    world.client.ok("browser", "distrust", "ann", stranger.url)


def test_privacyideas_own_login_page(world, privacyidea):
    world.client.ok("enroll", privacyidea.enrollment("alice"), "--replace")
    world.browser.open(privacyidea.url)
    wait_for(lambda: world.browser.run("document.activeElement.id") == "username", seconds=60)
    world.browser.keys(*"alice", "Tab", *"1234", "Return")
    assert privacyidea.url in approve(world)["body"]
    wait_for(lambda: "#!/token" in world.browser.run("location.href"), seconds=60)


def test_chromium_as_a_newcomer_meets_it(tmp_path):
    """It installs our package by itself. The shortcut logs in, and its offer makes the next login one click."""
    with desktop_with(None, tmp_path) as world:
        browser = world.start(Chromium(world.client))
        page = f"{world.sandbox.url}/start-authenticate?user_id=ann&show=picture"
        browser.open(page)
        time.sleep(1)
        assert not world.dunst.notifications
        browser.keys("alt+shift+l")
        world.dunst.expect(QUESTION)
        browser.grant_site()
        approve(world)
        world.dunst.forget()
        browser.open(page)
        approve(world)
