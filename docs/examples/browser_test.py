"""Enrols and logs in through a web page, as a user with a phone would. Usage: browser_test.py SANDBOX_URL"""

import subprocess
import sys
import tempfile

from playwright.sync_api import Page, expect, sync_playwright


def scan(page: Page, command: str, folder: str) -> None:
    """Hands the QR code on the page to tiqr-client."""
    expect(page.locator("#status")).to_have_text("Waiting for the app")
    page.wait_for_function("document.querySelector('#qr').naturalWidth > 0")
    keystore = ["--keystore", f"{folder}/keystore.db", "--key-file", f"{folder}/key"]
    subprocess.run(["tiqr-client", command, "-", *keystore], input=page.locator("#qr").screenshot(), check=True)


with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
    page = playwright.chromium.launch(executable_path="/usr/bin/chromium").new_page()
    page.goto(sys.argv[1])
    page.get_by_label("User").fill("ann")

    page.get_by_role("button", name="Enrol").click()
    scan(page, "enroll", folder)
    expect(page.locator("#status")).to_have_text("Enrolled ann")

    page.get_by_role("button", name="Log in").click()
    scan(page, "auth", folder)
    expect(page.locator("#status")).to_have_text("Logged in as ann")
    print("passed")
