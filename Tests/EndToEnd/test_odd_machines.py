"""Links, mounts, owners, upgrades and settings, as real machines have them."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import Sandbox, copy_client, preloadable, wait_for
from steps import users

SETTINGS = ".config/tiqr-client/settings.json"
HANDLER = ".local/share/applications/tiqr-client.desktop"
AUTOSTART = ".config/autostart/tiqr-client-watch.desktop"


@pytest.fixture(scope="module")
def lacking(tmp_path_factory):
    """Gives the variables for a file system without a feature."""
    library = preloadable("odd_file_system", tmp_path_factory.mktemp("odd"))
    return lambda feature: {"LD_PRELOAD": library, "LACKS": feature}


@pytest.fixture
def usual(client):
    """A client whose keystore is in the usual place."""
    del client.env["TIQR_KEYSTORE"]
    client.keystore = client.home / ".local/share/tiqr-client/keystore.db"
    return client


def backup_passphrase(client):
    return ["--backup-passphrase-file", client.file("word", "a long enough phrase")]


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
    return path


def files_under(folder):
    return sorted(folder.rglob("*"))


def exec_of(client, entry):
    [line] = [line for line in (client.home / entry).read_text().splitlines() if line.startswith("Exec=")]
    return line.removeprefix("Exec=")


def desktop_check(client):
    [check] = [check for check in client.ok("doctor")["checks"] if check["name"] == "Desktop"]
    return check


@pytest.mark.parametrize("content", [b"milk\neggs\n", b"\x89PNG\r\n\x1a\nbroken", b"tiqrauth://cut", b""])
def test_a_source_without_a_link_is_not_deleted(client, content):
    source = client.file("source", content)
    assert client.run("open", "--delete-source", source).status == 3
    assert source.read_bytes() == content


def test_only_the_file_that_was_read_is_deleted(client, mock, enrolled):
    bystander = client.file("-", "mine")
    client.fails(2, "input_required", "open", "--delete-source", "-", input=mock.link())
    assert bystander.exists()
    for name in (str, Path.as_uri):
        source = client.file("source", mock.link())
        client.fails(2, "input_required", "open", "--delete-source", name(source))
        assert not source.exists()


@pytest.mark.parametrize(
    ("name", "command"),
    [
        (SETTINGS, "config set watch true"),
        *((name, "desktop install --autostart") for name in (HANDLER, AUTOSTART, ".config/mimeapps.list")),
    ],
)
def test_a_link_to_a_missing_file_stays_a_link(client, name, command):
    target = client.home / "dotfiles/target"
    path = link(client.home / name, link(client.home / "between", "dotfiles/target"))
    result = client.run(*command.split())
    assert result.status != 0 and "is a link to" in result.err and not target.parent.exists()
    target.parent.mkdir()
    client.ok(*command.split())
    assert path.is_symlink() and target.read_text() and files_under(target.parent) == [target]


def test_files_are_created_without_hard_links_or_a_careful_rename(client, mock, lacking):
    client.env |= lacking("links")
    client.ok("enroll", mock.enrollment())
    client.ok("auth", mock.link())
    client.ok("backup", "copy", *backup_passphrase(client))
    client.ok("restore", "copy", "--keystore", "second.db", *backup_passphrase(client))
    assert users(client, "--keystore", "second.db") == ["ann"]
    assert {path.stat().st_mode & 0o777 for path in (client.key, client.keystore, client.home / "copy")} == {0o600}
    client.fails(2, "file_exists", "backup", "raced", *backup_passphrase(client), env={"RIVAL": "theirs"})
    assert (client.home / "raced").read_text() == "theirs"
    assert not list(client.home.rglob(".tiqr-client-*"))


def test_a_file_system_without_locks_is_named(client, enrolled, lacking):
    error = client.fails(8, "keystore_unwritable", "list", env=lacking("locks"))["error"]
    assert "has no locks" in error["message"]


@pytest.mark.parametrize("linked", [".local", ".local/share/tiqr-client", ".local/share/tiqr-client/keystore.db"])
def test_a_drive_that_is_not_mounted_is_no_first_run(usual, mock, linked):
    usual.ok("enroll", mock.enrollment())
    usual.ok("backup", "copy", *backup_passphrase(usual))
    drive = usual.home / "drive"
    drive.mkdir()
    link(usual.home / linked, (usual.home / linked).rename(drive / "data"))
    away = drive.rename(usual.home / "away")
    before, requests = files_under(usual.home), len(mock.requests)
    commands = [
        *(["list"], ["status"], ["doctor"], ["init"], ["history"], ["slot", "list"]),
        ["auth", mock.link()],
        ["enroll", mock.enrollment("bob"), "--key-file", "new-key"],
        ["restore", "copy", *backup_passphrase(usual)],
    ]
    for command in commands:
        error = usual.fails(8, "keystore_unwritable", *command)["error"]
        assert f"{drive}/data" in error["message"] and "mount" in error["hint"], command
    assert files_under(usual.home) == before and len(mock.requests) == requests
    away.rename(drive)
    usual.ok("auth", mock.link())


def test_the_app_waits_for_the_drive(client, enrolled, app):
    away = client.keystore.parent.rename(client.home / "away")
    link(client.keystore.parent, client.home / "drive")
    tmux = app(ready="did not open", size=(200, 24)).expect("is a link to", "mount the drive", absent="start over")
    away.rename(client.home / "drive")
    tmux.keys("Enter").expect("Identities", "ann")


def test_a_backup_to_a_drive_that_is_not_mounted_names_it(client, enrolled):
    link(client.home / "usb", client.home / "drive")
    error = client.fails(8, "keystore_unwritable", "backup", "usb/copy", *backup_passphrase(client))["error"]
    assert f"{client.home}/drive" in error["message"]


@pytest.mark.skipif(os.getuid() != 0, reason="it takes root")
def test_what_root_makes_in_a_users_home_is_the_users(unprivileged, mock, tmp_path):
    client, before = unprivileged, files_under(unprivileged.home)
    as_user, client.process_options = client.process_options, {}
    client.ok("config", "set", "watch", "true")
    client.ok("desktop", "install", "--autostart")
    client.ok("enroll", mock.enrollment())
    client.ok("desktop", "remove")
    assert {path.stat().st_uid for path in files_under(client.home) if path not in before} == {as_user["user"]}
    client.ok("backup", tmp_path / "copy", *backup_passphrase(client))
    assert (tmp_path / "copy").stat().st_uid == 0
    client.process_options = as_user
    client.ok("config", "set", "watch", "false")
    client.ok("auth", mock.link())


@pytest.mark.parametrize("is_on_path", [True, False])
def test_entries_outlive_an_upgrade(client, is_on_path):
    old, new = (Path(copy_client(client.home / version)) for version in ("old", "new"))
    lasting = link(client.home / "bin/tiqr-client", old)
    client.program = old if is_on_path else lasting
    if is_on_path:
        client.env["PATH"] = f"{old.parent}:{lasting.parent}:{client.env['PATH']}"
    bound = client.ok("desktop", "install", "--autostart")["command"]
    commands = (bound, exec_of(client, HANDLER), exec_of(client, AUTOSTART))
    assert {command.split()[0] for command in commands} == {str(lasting)}
    shutil.rmtree(client.home / "old")
    client.program = new
    assert desktop_check(client)["status"] == "warning" and str(lasting) in desktop_check(client)["detail"]
    lasting.unlink()
    lasting.symlink_to(new)
    assert desktop_check(client)["status"] == "ok"


@pytest.mark.parametrize("folder", ["plain", "a b", 'a\\n"$`%\tb'])
def test_installing_again_mends_both_entries(client, folder):
    current, client.program = client.program, copy_client(client.home / folder)
    client.ok("desktop", "install", "--autostart")
    subprocess.run(["desktop-file-validate", client.home / HANDLER], check=True)
    assert desktop_check(client)["status"] == "ok"
    shutil.rmtree(client.home / folder)
    client.program = current
    assert desktop_check(client)["status"] == "warning"
    client.ok("desktop", "install")
    assert desktop_check(client)["status"] == "ok"


def arguments_from(client, opener, program):
    """Puts a script in the program's place, and gives what a click on a link passes to it."""
    log = client.home / "arguments"
    Path(program).write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" >{log}.new && mv {log}.new {log}\n')
    # xdg-open looks for a handler only in a graphical session. Nothing connects to this display.
    subprocess.run([*opener, "tiqrauth://link"], env=client.env | {"WAYLAND_DISPLAY": "none"}, check=True, timeout=60)
    wait_for(log.exists)
    return log.read_text().splitlines()


@pytest.mark.parametrize(("opener", "folder"), [("xdg-open", "zoë+1,@x"), ("gio open", "a b'$\\")])
def test_a_link_reaches_the_program_with_its_files(client, opener, folder):
    client.program = copy_client(client.home / folder)
    client.env["TIQR_KEYSTORE"] = f"{folder}/k.db"
    result = client.run("--json", "desktop", "install", "--autostart", "--ca-file", "./ca.pem")
    kept = [f"--keystore={client.home}/{folder}/k.db", f"--key-file={client.key}", f"--ca-file={client.home}/ca.pem"]
    assert shlex.split(result.json["command"]) == [client.program, "open", "--notify", "--screen", *kept]
    assert exec_of(client, AUTOSTART).endswith(kept[-1])
    assert ("xdg-open cannot" in result.err) == (opener != "xdg-open")
    *arguments, clicked = arguments_from(client, opener.split(), client.program)
    assert arguments == ["open", "--notify", *kept] and clicked.startswith("tiqrauth://link")


def test_install_names_what_it_does_not_keep(client):
    result = client.run("desktop", "install", "--allow-http", env={"TIQR_PIN_FILE": "pin"})
    assert "--allow-http is not kept" in result.err and "TIQR_PIN_FILE is not kept" in result.err


def test_the_ca_file_setting_comes_after_flag_and_variable(client, start):
    server = start(Sandbox(certificate=client.home / "ca.pem"))
    other = start(Sandbox(certificate=client.home / "other.pem")).certificate
    assert client.ok("config", "set", "ca-file", "ca.pem")["settings"] == {"ca-file": str(server.certificate)}
    server.enrol(client)
    assert server.approves(client) and not server.approves(client, "ann", "--ca-file", other)
    client.env["SSL_CERT_FILE"] = str(other)
    assert not server.approves(client)


def test_the_keystore_setting_comes_after_flag_and_variable(usual, mock):
    chosen = usual.home / "drive/k.db"
    assert usual.ok("config", "set", "keystore", "drive/k.db")["settings"] == {"keystore": str(chosen)}
    usual.ok("enroll", mock.enrollment())
    assert users(usual) == ["ann"] and chosen.exists() and not usual.keystore.exists()
    assert users(usual, "--keystore", "other.db") == []
    assert usual.ok("list", env={"TIQR_KEYSTORE": "other.db"})["identities"] == []
    for value in ("", "drive"):
        usual.fails(2, "usage", "config", "set", "keystore", value)
    chosen.parent.rename(usual.home / "away")
    assert "mount" in usual.fails(8, "keystore_unwritable", "enroll", mock.enrollment())["error"]["hint"]


@pytest.mark.parametrize("content", ['{"keystore": "/k.db"', json.dumps({"keystore": "k.db"}), '{"keystore": 1}', None])
def test_flawed_settings_lead_to_no_other_keystore(usual, mock, content):
    path = link(usual.home / SETTINGS, usual.home / "target")
    if content:
        path.write_text(content)
    for command in (["list"], ["enroll", mock.enrollment()]):
        assert "which keystore" in usual.fails(2, "usage", *command)["error"]["message"]
    assert not usual.keystore.exists() and not mock.requests
    usual.ok("scan", mock.link())
    usual.ok("list", "--keystore", "named.db")
