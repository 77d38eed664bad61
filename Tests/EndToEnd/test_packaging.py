"""Installing, the generated files, and the libraries."""

import json
import os
import re
import shutil
import subprocess
import zipfile

import pytest
from browsers import install
from codes import LOGIN, encoded, picture, texts
from harness import BIN, ROOT, Tmux


def make(*arguments):
    subprocess.run(["make", "-C", ROOT, "--assume-old=build", *arguments], check=True)


def test_generated_files_match_the_command_table(tmp_path):
    subprocess.run([ROOT / "scripts" / "update-generated", tmp_path], check=True)
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert len(files) == 5
    for file in files:
        assert file.read_text() == (ROOT / file.relative_to(tmp_path)).read_text(), "run scripts/update-generated"


def test_man_pages():
    subprocess.run(["mandoc", "-Tlint", "-Wwarning", *(ROOT / "man").iterdir()], check=True)


@pytest.mark.parametrize(
    "shell, setup",
    [
        ("bash --norc", "source {}/tiqr-client.bash"),
        ("zsh -f", "fpath=({} $fpath); autoload compinit; compinit -u"),
        ("fish --no-config", "set fish_autosuggestion_enabled 0; source {}/tiqr-client.fish"),
    ],
)
def test_completions_in_a_real_shell(client, start, shell, setup):
    client.file("screenshot.png", "")
    tmux = (
        start(Tmux(client, 200)).type(shell).type(setup.format(ROOT / "Resources" / "completions") + "; echo set''up")
    )
    tmux.expect("setup")
    for typed, completed in [
        ("--keystore list enr", "enroll"),
        ("auth --wrong", "--wrong-response"),
        ("key-file rem", "remove"),
        ("scan scree", "screenshot.png"),
    ]:
        tmux.keys("-l", f"tiqr-client {typed}").keys("Tab").expect(f"{typed.rpartition(' ')[0]} {completed}").keys(
            "C-u"
        )


def test_install_and_uninstall(client, tmp_path):
    stage = tmp_path / "stage"
    make("install", f"DESTDIR={stage}", "PREFIX=/opt/a b")
    client.program = stage / "opt/a b/bin/tiqr-client"
    assert texts(client, "-", input=encoded(picture(LOGIN))) == [LOGIN]
    assert str(stage) in install(client, ".config/vivaldi")["browsers"][0]["left"]
    libraries = subprocess.check_output(["ldd", client.program], text=True)
    assert "libcurl" in libraries and not re.search("swift|zbar|libpng|microhttpd", libraries)
    assert b".symtab" not in subprocess.check_output(["readelf", "-S", client.program])
    make("uninstall", f"DESTDIR={stage}", "PREFIX=/opt/a b")
    assert not [file for file in stage.rglob("*") if file.is_file()]


def test_files_for_the_stores(tmp_path):
    subprocess.run([ROOT / "scripts" / "pack-extension", tmp_path], check=True)
    chrome, firefox = (json.loads(zipfile.ZipFile(path).read("manifest.json")) for path in sorted(tmp_path.iterdir()))
    assert list(chrome["background"]) == ["service_worker"] and list(firefox["background"]) == ["scripts"]
    assert "key" not in chrome | firefox and "browser_specific_settings" in firefox.keys() - chrome.keys()


def test_version_lists_the_bundled_libraries(client):
    """Only the portable build has a list."""
    file = BIN.parent / "share" / "doc" / "tiqr-client" / "libraries.txt"
    expected = file.read_text().splitlines() if file.exists() else []
    assert [f"{each['name']} {each['version']}" for each in client.ok("--version")["bundledLibraries"]] == expected


def test_debian_package_has_true_needs_and_no_lintian_error():
    env = os.environ | {"DEBFULLNAME": "Package Test", "DEBEMAIL": "test@example.org", "DPKG_DEB_COMPRESSOR_LEVEL": "0"}
    output = subprocess.check_output([ROOT / "scripts" / "build-deb"], env=env, text=True)
    [package] = re.findall(r"'(\.build/.*\.deb)'", output)
    try:
        subprocess.run(["lintian", "--fail-on", "error", ROOT / package], check=True)
        depends = subprocess.check_output(["dpkg-deb", "--field", ROOT / package, "Depends"], text=True)
        least = dict(re.findall(r"(\S+?)(?:t64)? \(>= (\S+)\)", depends))
        for name, version in [("libc6", "2.36"), ("libcurl4", "7.88"), ("libsqlite3-0", "3.31")]:
            subprocess.run(["dpkg", "--compare-versions", least[name], "ge", version], check=True)
    finally:
        (ROOT / package).unlink()


@pytest.mark.timeout(900)
def test_libraries_work_from_a_git_url(tmp_path):
    origin, scratch = tmp_path / "tiqr-client", tmp_path / "scratch"
    for folder in ("Plugins", "Resources", "Sources", "Tests"):
        shutil.copytree(ROOT / folder, origin / folder)
    shutil.copy(ROOT / "Package.swift", origin)
    for step in ["init -q", "add .", "-c user.name=test -c user.email=test@example.org commit -qm test", "tag 1.0.0"]:
        subprocess.run(["git", *step.split()], cwd=origin, check=True)
    (scratch / "Sources").mkdir(parents=True)
    example = re.findall(r"```swift\n(.*?)```", (ROOT / "docs" / "libraries.md").read_text(), re.DOTALL)[0]
    (scratch / "Sources" / "main.swift").write_text(example)
    products = ", ".join(
        f'.product(name: "{name}", package: "tiqr-client")' for name in re.findall(r"import (\w+)", example)
    )
    (scratch / "Package.swift").write_text(f"""// swift-tools-version: 6.0
        import PackageDescription
        let package = Package(
            name: "scratch", dependencies: [.package(url: "{origin.as_uri()}", from: "1.0.0")],
            targets: [.executableTarget(name: "scratch", dependencies: [{products}])])
    """)
    assert subprocess.check_output(["swift", "run", "--quiet"], cwd=scratch, text=True).split() == re.findall(
        r"  // (\w+)", example
    )


@pytest.mark.parametrize("name", ["demo", "demo-uaf", "demo-webauthn", "demo-sealed"])
def test_demo_needs_no_input(client, name):
    result = subprocess.run(
        [ROOT / "scripts" / name], env=client.env, stdin=subprocess.DEVNULL, capture_output=True, check=True
    )
    assert b"$ tiqr-client" in result.stdout and not client.keystore.exists()
