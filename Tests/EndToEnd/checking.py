"""What the tests of `check` share."""

import secrets
import threading
import urllib.parse
from http.cookies import SimpleCookie

from mock_server import SUITE, ocra

FAILS = ["enroll", "login", "metadata-once", "enrollment-secret-differs", "enrollment-once", "enrollment-keys"]
FAILS += ["refused-secret", "secret-owner", "old-secret", "no-secret", "wrong-response", "missing-response"]
FAILS += ["other-session", "replay", "parallel-replay", "other-user", "other-browser", "browser-user", "expiry"]
FAILS += ["random-challenge", "random-session-key", "random-enrollment-key"]
WARNS = [
    "numeric-response",
    "short-secret",
    "malformed-secret",
    "wrong-user-id",
    "login-by-get",
    "lockout",
    "error-pages",
]
NEED_OPTIONS = {"expiry", "other-browser", "browser-user"}


def browser(sandbox):
    return ["--session-url", sandbox.url + "/session", "--session-text", "Logged in as {user}."]


def pages(server):
    return [
        *("--enroll-url", server.url + "/start-enrollment?user_id={user}"),
        *("--login-url", server.url + "/start-authenticate?user_id={user}"),
    ]


def having(result, *statuses):
    return {check["name"] for check in result["checks"] if check["status"] in statuses}


def skipped(result, kind):
    return {check["name"] for check in result["checks"] if check.get("skipped") == kind}


def detail(result, name):
    [check] = [check for check in result["checks"] if check["name"] == name]
    return check["detail"]


class Site:
    """A strict server that knows its user by a cookie, and blocks for good at the third wrong response in a row."""

    def __init__(self, mock):
        self.mock, self.url = mock, mock.url
        self.links, self.posts, self.logins, self.failures = {}, {}, {}, {}
        self.enrols_twice, self.forgives, self.lock = True, True, threading.Lock()
        self.logged_in = {}
        mock.routes = {
            "/start-enrollment": self.start,
            "/page": self.page,
            "/start-authenticate": self.challenge,
            "/metadata": self.metadata,
            "/enroll": self.enroll,
            "/login": self.login,
            "/who": lambda request: (200, f"[{self.logged_in.get(request.query['key'])}]"),
        }

    @property
    def browser(self):
        return ["--session-url", self.url + "/who?key={session}", "--session-text", "[{user}]"]

    def start(self, request):
        return 302, "", {"Location": "/page", "Set-Cookie": "user=" + urllib.parse.quote(request.query["user_id"])}

    def user(self, request):
        return urllib.parse.unquote(SimpleCookie(request.headers["Cookie"])["user"].value)

    def page(self, request):
        if self.user(request) in self.mock.secrets and not self.enrols_twice:
            return 409, "already enrolled"
        self.links[key := secrets.token_hex()] = self.user(request)
        return 200, f'<a href="tiqrenroll://{self.url}/metadata?serial=TOKEN-0001&amp;key={key}">Enrol</a>'

    def metadata(self, request):
        if not (user := self.links.pop(request.query["key"], None)):
            return 404, "gone"
        self.posts[key := secrets.token_hex()] = user
        urls = {
            "authenticationUrl": f"{self.url}/login",
            "enrollmentUrl": f"{self.url}/enroll?serial=TOKEN-0001&k={key}",
        }
        return 200, {"service": {"identifier": "idp", "ocraSuite": SUITE} | urls, "identity": {"identifier": user}}

    def enroll(self, request):
        secret, user = request.form["secret"], self.posts.pop(request.query["k"], None)
        if not user or len(secret) != 64 or secret.strip("0123456789abcdef"):
            return 403, "Enrollment failed"
        self.mock.secrets[user] = bytes.fromhex(secret)
        return 200, "OK"

    def challenge(self, request):
        user, key, challenge = self.user(request), secrets.token_hex(16), secrets.token_hex(5)
        self.logins[key] = user, challenge
        return 200, {"link": f"tiqrauth://{urllib.parse.quote_plus(user)}@idp/{key}/{challenge}/idp/2"}

    def login(self, request):
        form = request.form
        claimed, key = form.get("userId"), form.get("sessionKey")
        with self.lock:
            if self.failures.get(claimed, 0) >= 3:
                return 200, "ACCOUNT_BLOCKED"
            user, challenge = self.logins.pop(key, (None, None))
            if user and user == claimed and form.get("response") == ocra(self.mock.secrets[user], challenge, key):
                self.logged_in[key] = user
                self.failures[user] = 0 if self.forgives else self.failures.get(user, 0)
                return 200, "OK"
            self.failures[claimed] = self.failures.get(claimed, 0) + 1
            return 200, "INVALID_RESPONSE"
