"""One pytest case for each check. Usage: TIQR_SERVER=URL pytest test_tiqr.py, at tiqr-sandbox --dialect stepup."""

import json
import os
import subprocess
from typing import Any

import pytest

SERVER = os.environ["TIQR_SERVER"]
CHECK = [
    *("tiqr-client", "check", "--json", "--strict"),
    *("--enroll-url", SERVER + "/start-enrollment?user_id={user}"),
    *("--login-url", SERVER + "/start-authenticate?user_id={user}"),
    *("--session-url", SERVER + "/session", "--session-text", "Logged in as {user}."),
]
REPORT = json.loads(subprocess.run(CHECK, stdout=subprocess.PIPE, check=False).stdout)


@pytest.mark.parametrize("check", REPORT.get("checks", []), ids=lambda check: check["name"])
def test_check(check: dict[str, Any]) -> None:
    assert not check["failsRun"], check["detail"]
    if check["status"] == "skip":
        pytest.skip(check["detail"])


def test_the_whole_run() -> None:
    assert REPORT["ok"], REPORT["error"]["message"]
