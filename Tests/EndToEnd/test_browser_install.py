"""`browser install`, `browser remove`, and what `doctor` says of them."""

import json
import re
import zipfile

from browsers import CHROMIUM_FOLDER, EXTENSION, FIREFOX_FOLDER, Host, install
from harness import ROOT, copy_client

OTHERS = [".config/google-chrome", ".config/BraveSoftware/Brave-Browser", ".config/microsoft-edge", ".config/vivaldi"]
MANIFEST = json.loads((EXTENSION / "manifest.json").read_text())


def files(client):
    return {path for path in client.home.rglob("*") if path.is_file()}


def findings(client, name="Browser"):
    return [(check["status"], check["detail"]) for check in client.ok("doctor")["checks"] if check["name"] == name]


def test_extension_asks_for_no_site_and_speaks_both_languages(client):
    assert MANIFEST["version"] == client.ok("--version")["version"]
    assert sorted(MANIFEST["permissions"]) == ["activeTab", "nativeMessaging", "scripting"]
    assert not {"host_permissions", "content_scripts", "externally_connectable", "web_accessible_resources"} & set(
        MANIFEST
    )
    english, dutch = (
        json.loads((EXTENSION / "_locales" / name / "messages.json").read_text()) for name in ("en", "nl")
    )
    assert english.keys() == dutch.keys() >= set(re.findall(r'say\("(\w+)"', (EXTENSION / "popup.js").read_text()))


def test_install_serves_each_browser_that_is_there_and_remove_leaves_nothing(client):
    client.fails(1, "helper_missing", "browser", "install")
    assert not list(client.home.iterdir())
    result = install(client, CHROMIUM_FOLDER, FIREFOX_FOLDER, *OTHERS)
    left = {browser["name"]: browser["left"] for browser in result["browsers"]}
    assert list(left) == ["Chromium", "Chrome", "Brave", "Edge", "Vivaldi", "Firefox"]
    assert "Start it again" in left["Chromium"] and "Load unpacked" in left["Edge"] and "not signed" in left["Firefox"]
    manifests = [json.loads(path.read_text()) for path in client.home.rglob("tiqr_client.json")]
    assert [manifest["path"] for manifest in manifests] == [result["host"]] * 6
    [package] = client.home.rglob("*.xpi")
    with zipfile.ZipFile(package) as archive:
        assert archive.testzip() is None and archive.read("page.js") == (EXTENSION / "page.js").read_bytes()
    installed = files(client)
    assert install(client) and files(client) == installed, "the extension's id has changed"
    assert [status for status, _ in findings(client)] == ["ok"] * 6
    stranger = client.file(f"{CHROMIUM_FOLDER}/External Extensions/other.json", "{}")
    assert client.ok("browser", "remove") and client.ok("browser", "remove") and files(client) == {stranger}


def test_host_keeps_the_keystore_whatever_its_path(client, start, mock):
    client.env["TIQR_KEYSTORE"] = str(client.home / "it's $(a) vault" / "keystore.db")
    client.ok("enroll", mock.enrollment())
    install(client)
    message = {"origin": "https://a.example", "topFrame": True, "contentType": "text/html", "code": mock.link()}
    assert start(Host(client, TIQR_KEYSTORE="", TIQR_KEY_FILE="")).error(message)["code"] == "wrong_origin"


def test_doctor_finds_a_broken_host_and_gives_the_ways_out(client, enrolled, tmp_path):
    (client.home / CHROMIUM_FOLDER).mkdir(parents=True)
    assert "browser install" in findings(client)[0][1] and not findings(client, "Browser-only")
    ours, client.program = client.program, copy_client(tmp_path)
    assert "extension's files" in client.fails(1, "helper_missing", "browser", "install")["error"]["message"]
    (tmp_path / "programs/share/tiqr-client").mkdir(parents=True)
    (tmp_path / "programs/share/tiqr-client/extension").symlink_to(ROOT / "Resources/extension")
    install(client)
    client.ok("browser", "only", "ann", "on")
    (tmp_path / "programs/bin/tiqr-client").unlink()
    client.program = ours
    [(status, detail)] = findings(client)
    assert status == "warning" and "does not answer" in detail
    [(status, detail)] = findings(client, "Browser-only")
    assert status == "warning" and "--any-page" in detail and "browser only ID off" in detail


def test_snap_and_flatpak_are_named_as_the_cause(client):
    left = install(client, "snap/chromium", ".var/app/com.google.Chrome", "snap/firefox")["browsers"]
    assert ["confined" in browser["left"] for browser in left] == [True, True, False]
    assert [(status, detail.split(" is ")[0]) for status, detail in findings(client)] == [
        ("warning", name) for name in ("Chromium (Snap)", "Chrome (Flatpak)", "Firefox (Snap)")
    ]
