"""Batches, imports, the calculator, traces and the testing guide."""

import csv
import json
import re
import socket
import subprocess
import sys
import threading
import time

import pytest
from harness import BIN, FIXTURES, KEY, ROOT, SESSION_KEY, Sandbox
from mock_server import CHALLENGE, SUITE, ocra

EXAMPLES = ROOT / "docs" / "examples"


def on_path(client):
    return client.env | {"PATH": f"{BIN}:{client.env['PATH']}"}


def lines(result):
    return [json.loads(line) for line in result.out.splitlines()]


def service(mock, **users):
    identities = {user: {"secret": secret} for user, secret in users.items()}
    return json.dumps(
        {"idp.example.org": {"authenticationUrl": f"{mock.url}/login", "ocraSuite": SUITE, "identities": identities}}
    )


@pytest.fixture
def imported(client, mock):
    mock.secrets["ann"] = KEY
    client.ok("import", "-", input=service(mock, ann=KEY.hex()))
    return client


@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_bad_line_fails_alone(imported, mock, jobs, encoding):
    links = [mock.link(), "", mock.link("bob"), "  ", "key", "x" * 100_000, mock.enrollment(), mock.link()]
    result = imported.run("auth", "--batch", "--jobs", jobs, input="\r\n".join(links).encode(encoding))
    assert (result.status, result.err) == (5, "")
    assert [(each["line"], each.get("error", {}).get("code")) for each in lines(result)] == [
        (1, None),
        (3, "unknown_identity"),
        (5, "invalid_link"),
        (6, "too_large"),
        (7, "wrong_link_kind"),
        (8, None),
    ]
    assert all(each["elapsedMs"] >= 0 for each in lines(result)) and len(imported.ok("history")["history"]) == 2


@pytest.mark.parametrize("jobs", [1, 4])
def test_batch_answers_each_line_as_it_comes(imported, mock, jobs):
    with imported.start("auth", "--batch", "--offline", "--jobs", jobs, bufsize=0) as process:
        for _ in range(3):
            process.stdin.write(mock.link().encode() + b"\n")
            assert json.loads(process.stdout.readline())["response"] == "061803"
        imported.ok("rename", "ann", "the keystore is not held")
    assert process.returncode == 0


def test_jobs_overlap_and_keep_their_order(client, mock):
    together = threading.Barrier(4, timeout=20)
    mock.enroll_then(lambda request: time.sleep(together.wait() / 20) or (200, "OK"))
    users = [f"user{number}" for number in range(12)]
    result = client.run("enroll", "--batch", "--jobs", 4, input="\n".join(map(mock.enrollment, users)))
    assert [each["identity"]["user"] for each in lines(result)] == users and len(client.identities()) == 12


def test_a_post_is_not_resent_on_a_connection_that_dies(imported, mock):
    mock.routes["/login"] = lambda request: (200, "OK") if len(mock.posts) == 1 else None
    assert imported.run("auth", "--batch", input=f"{mock.link()}\n" * 2).status == 7 and len(mock.posts) == 2


def test_a_wrong_pin_is_tried_once(client, mock):
    client.ok("enroll", mock.enrollment(), "--pin", "--pin-file", client.file("right", "1234"))
    client.ok("enroll", mock.enrollment("bob"))
    links = "\n".join([mock.link()] * 5 + [mock.link("bob")])
    result = client.run("auth", "--batch", "--jobs", 4, "--pin-file", "/dev/stdin", input="1235\n" + links)
    assert [each["ok"] for each in lines(result)] == [False] * 5 + [True] and len(mock.posts) == 4
    assert client.run("auth", "--batch", "--jobs", 4, "--pin-file", "right", input=links).status == 0


@pytest.mark.parametrize("jobs", [1, 4])
def test_closed_pipe_ends_quietly(imported, mock, jobs):
    with subprocess.Popen(["yes", mock.link()], stdout=subprocess.PIPE) as links:
        with imported.start("auth", "--batch", "--offline", "--jobs", jobs, stdin=links.stdout) as process:
            process.stdout.readline()
            process.stdout.close()
            assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_batch_that_cannot_start(client):
    client.fails(2, "usage", "auth", "--jobs", 2, "link")
    client.fails(2, "usage", "auth", "--batch", "--jobs", 0)
    client.use_passphrase()
    client.fails(4, "locked", "auth", "--batch")
    with open("/dev/zero") as endless:
        client.fails(3, "too_large", "auth", "--batch", *client.passphrase, stdin=endless)


def test_import_only_adds(imported, mock):
    changed = imported.file("more.json", service(mock, ann="ff" * 20, bob="AB" * 32).encode("utf-16"))
    result = imported.ok("import", changed)
    assert [(each["change"], each["user"]) for each in result.pop("changes")] == [("added", "bob")]
    assert result == {"ok": True, "added": 1, "unchanged": 0, "conflicts": 1}
    imported.ok("auth", mock.link())
    imported.fails(5, "already_enrolled", "enroll", mock.enrollment())
    result = imported.ok("import", changed, "--replace")
    assert [each["user"] for each in result.pop("changes")] == ["ann"]
    assert result == {"ok": True, "added": 1, "unchanged": 1, "conflicts": 0}
    assert imported.ok("auth", "--offline", mock.link())["response"] == ocra(b"\xff" * 20)


@pytest.mark.parametrize(
    "old, new, named",
    [
        ("abcd", "abcx", "cat"),
        ("abcd", "", "cat"),
        ('"cat"', '"bob"', "bob"),
        ("QH10-S", "C-QH10", "idp"),
        ("http:", "ftp:", "idp"),
        ("}}}}", "}", "jq empty"),
    ],
)
def test_bad_import_names_the_entry_and_changes_nothing(imported, mock, old, new, named):
    before = imported.keystore.read_bytes()
    error = imported.fails(
        3, "invalid_message", "import", "-", input=service(mock, bob="00", cat="abcd").replace(old, new)
    )["error"]
    assert named in error["message"] and "abcx" not in str(error) and imported.keystore.read_bytes() == before


def test_calculator_gives_every_known_answer(client):
    rows = [
        row
        for row in csv.DictReader((FIXTURES / "ocra-vectors.tsv").open(), delimiter="\t")
        if row["source"] != "libphp-qn-as-hex"
    ]
    assert len(rows) == 84
    names = {
        "suite": "suite",
        "question": "question",
        "counter": "counter",
        "pin-hash": "pin_sha1_hex",
        "session": "session_hex",
        "timestep": "timestep_hex",
    }
    for row in rows:
        options = [f"--{option}={row[column]}" for option, column in names.items()]
        assert (
            client.run("ocra", *options, "--secret-file", "/dev/stdin", input=row["key_hex"]).out
            == row["response"] + "\n"
        )
    client.fails(
        2, "usage", "ocra", "--suite", SUITE, "--question", "ab", "--secret-file", client.file("key.hex", "00")
    )


def test_misbehaving_on_purpose(client, start):
    server = start(Sandbox("--dialect", "stepup", "--attempts", 2))
    short = ["--secret-file", client.file("short", "abcd\n")]
    assert client.fails(6, "refused", "enroll", server.enrollment()["link"], *short)["reply"] == {
        "status": 403,
        "body": "Invalid secret",
    }
    assert (
        "operator"
        in client.fails(6, "refused", "enroll", server.enrollment()["link"], "--user-agent", "")["error"]["message"]
    )
    server.enrol(client)
    link = server.login()["link"]
    assert client.fails(6, "unexpected_reply", "auth", link, "--omit-field", "operation")["reply"]["status"] == 400
    assert client.fails(6, "invalid_response", "auth", link, "--wrong-response")["error"]["attemptsLeft"] == 1
    client.fails(6, "account_blocked", "auth", link, "--wrong-response")
    assert client.fails(6, "account_blocked", "auth", link)["reply"]["status"] == 403


def test_an_offline_response_can_be_wrong_on_purpose(imported, mock):
    assert imported.ok("auth", mock.link(), "--offline", "--wrong-response")["response"] == "061800"


@pytest.mark.parametrize("option", ["--trace", "--trace-secrets"])
def test_trace(client, mock, option):
    mock.routes["/start"] = (302, "", {"Location": "/metadata?user=ann&key=one-time"})
    trace = client.run(
        "enroll", f"tiqrenroll://{mock.url}/start", "--secret-file", client.file("secret", KEY.hex()), option
    ).err
    trace += client.run("auth", mock.link(), option).err
    message = SUITE.encode().hex() + "00" + CHALLENGE.ljust(256, "0") + SESSION_KEY.rjust(128, "0")
    assert message in trace and f"> POST {mock.url}/login" in trace and "< OK" in trace
    assert {secret in trace for secret in (KEY.hex(), "061803", "one-time")} == {option == "--trace-secrets"}


@pytest.mark.parametrize(
    "name, output", [("smoke-test.sh", "passed"), ("browser_test.py", "passed"), ("load-test.sh", '"logins":500')]
)
def test_guide_example(client, sandbox, name, output):
    command = [sys.executable if name.endswith(".py") else "sh", EXAMPLES / name, sandbox.url]
    assert output in subprocess.check_output(command, env=on_path(client), text=True)


@pytest.mark.parametrize("fault", ["enroll", "login", "gone"])
def test_load_test_fails_when_requests_do(client, start, closed_port, fault):
    url = f"http://127.0.0.1:{closed_port}" if fault == "gone" else start(Sandbox("--flaw", fault)).url
    assert subprocess.run(["sh", EXAMPLES / "load-test.sh", url], env=on_path(client), capture_output=True).returncode


@pytest.mark.parametrize("flaws", [[], ["--flaw", "login", "--flaw", "lockout"]])
def test_locust_with_a_master_and_two_workers(client, start, flaws):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    locust = [sys.executable, "-B", "-m", "locust", "-f", EXAMPLES / "locustfile.py", "--only-summary"]
    master = ["--master", "--master-bind-host", "127.0.0.1", "--master-bind-port", port, "--expect-workers", "2"]
    master += ["--headless", "--host", start(Sandbox(*flaws)).url, "-u", "4", "-r", "4", "-t", "6s", "--csv", "load"]
    options = {"env": on_path(client), "cwd": client.home}
    worker = ["--worker", "--master-host", "127.0.0.1", "--master-port", port]
    workers = [subprocess.Popen(locust + worker, **options) for _ in range(2)]
    try:
        result = subprocess.run([*locust, *master, "--json-file", "load"], timeout=90, **options)
        assert [each.wait(30) for each in workers] == [0, 0] and result.returncode == bool(flaws)
    finally:
        for each in workers:
            each.kill()
    counts = {row["name"]: row for row in json.loads((client.home / "load.json").read_text())}
    assert counts["enroll"]["num_requests"] == 4 and counts["auth"]["num_requests"] > 4
    assert counts["auth"]["num_failures"] == (counts["auth"]["num_requests"] if flaws else 0)
    assert ("invalid_response" in (client.home / "load_failures.csv").read_text()) == bool(flaws)


def test_guide_ci_job(client, start):
    [job] = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / "testing-servers.md").read_text(), re.DOTALL)
    [command] = re.findall(r"tiqr-client check.*?(?=\n *- )", job, re.DOTALL)
    environment = on_path(client) | {"SERVER": start(Sandbox("--dialect", "stepup")).url}
    subprocess.run(["sh", "-c", " ".join(command.split())], env=environment, cwd=client.home, check=True)
    assert 'failures="0"' in (client.home / "tiqr.xml").read_text()


def test_guide_import_example(client):
    [example] = re.findall(r"```json\n(.*?)```", (ROOT / "docs" / "testing-servers.md").read_text(), re.DOTALL)
    assert client.ok("import", "-", input=example)["added"] == 1
