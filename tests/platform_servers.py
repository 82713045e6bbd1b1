"""Small servers that sign people in as Mastodon, Discourse and Lemmy do, written from each one's source.

Each takes `people`, the id in the platform's database for each name, and gives a `Platform`. Its login page has one
field, for the name, and the button "Log in".
"""

import base64
import hashlib
import hmac
import secrets
import time
from contextlib import contextmanager
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt

from tests.browser import forwarding
from tests.scripted import Reply, scripted

CLIENT_ID, CLIENT_SECRET, DISCOURSE_SECRET = "the-client-key", "the-client-secret", "a secret shared with the forum"
ENVIRONMENT = {"UTH_OAUTH_CLIENT_SECRET": CLIENT_SECRET, "UTH_DISCOURSE_SECRET": DISCOURSE_SECRET}
"""What `uth serve` needs for these servers."""


def _page(title, body=""):
    html = f"<!doctype html><title>{title}</title><h1>{title}</h1>{body}"
    return Reply(html.encode(), headers={"Content-Type": "text/html", "Cache-Control": "no-store"})


def _redirect(url, cookie=None):
    headers = {"Set-Cookie": f"{cookie}; Path=/; SameSite=Lax"} if cookie else {}
    return Reply(status=302, headers={"Location": url} | headers)


def _form(asked):
    return dict(parse_qsl(asked.body.decode()))


def _bearer(asked):
    return asked.headers.get("authorization", "").removeprefix("Bearer ")


class Platform:
    cookie: str
    login_path = "/login"

    def __init__(self, server, people):
        self.server, self.url, self.people = server, server.url, people
        self.logins, self.suspended = {}, set()
        self._after_login = "/"
        server.routes |= {"/": self._home, self.login_path: self._login, "/logout": self._logout}

    def suspend(self, name):
        self.suspended.add(name)
        self.logins = {token: person for token, person in self.logins.items() if person != name}

    def _login_token(self, asked):
        found = SimpleCookie(asked.headers.get("cookie", "")).get(self.cookie)
        return found and found.value

    def _person(self, asked):
        return self.logins.get(self._login_token(asked))

    def _new_login_token(self, name):
        return secrets.token_hex()

    def _may_log_in(self, name):
        return name in self.people and name not in self.suspended

    def _home(self, asked):
        return _page(f"Logged in as {self._person(asked)}", "<a href='/logout'>Log out</a>")

    def _login(self, asked):
        if not self._may_log_in(name := _form(asked).get("name")):
            return _page("Log in", "<form method=post><input name=name><button>Log in</button></form>")
        token = self._new_login_token(name)
        self.logins[token] = name
        return _redirect(self._after_login, f"{self.cookie}={token}")

    def _logout(self, asked, then=None):
        self.logins.pop(self._login_token(asked), None)
        return _redirect(then or self.login_path, f"{self.cookie}=; Max-Age=0")


class Mastodon(Platform):
    """After Doorkeeper, with Mastodon's authorizations_controller.rb and credentials_controller.rb."""

    cookie, login_path = "_mastodon_session", "/auth/sign_in"

    def __init__(self, server, people, public_url):
        super().__init__(server, people)
        self._callback, self._grants = f"{public_url.rstrip('/')}/sign-in/mastodon/callback", {}
        self.tokens = {}
        """Those that are not revoked."""
        server.routes |= {
            "/oauth/authorize": self._authorize,
            "/oauth/token": self._token,
            "/oauth/revoke": self._revoke,
            "/api/v1/accounts/verify_credentials": self._credentials,
            "/auth/edit": _page("Account settings"),
        }

    def suspend(self, name):
        """They stay logged in, and may log in again, but reach only their settings."""
        self.suspended.add(name)

    def _may_log_in(self, name):
        return name in self.people

    def _authorize(self, asked):
        query, name = asked.query, self._person(asked)
        self._after_login = f"{asked.path}?{urlencode(query)}"
        if not name:
            return _redirect(self.login_path)
        if name in self.suspended:
            return _redirect("/auth/edit")
        registered = {"client_id": CLIENT_ID, "redirect_uri": self._callback, "scope": "profile"}
        if not (registered | {"response_type": "code", "code_challenge_method": "S256"}).items() <= query.items():
            return Reply(b"The client, the redirect URI, the scope or the challenge is not valid.", 400)
        is_approved = name in self.tokens.values() and query.get("force_login") != "true"
        if asked.method == "GET" and not is_approved:
            buttons = "<form method=post><button>Authorize</button><button name=deny value=1>Deny</button></form>"
            return _page("Authorization required", f"Signed in as @{name} <a href='/logout'>Log out</a>{buttons}")
        answer = {"error": "access_denied"} if "deny" in _form(asked) else {"code": secrets.token_urlsafe()}
        if "code" in answer:
            self._grants[answer["code"]] = name, query["code_challenge"]
        return _redirect(f"{self._callback}?{urlencode(answer | {'state': query['state']})}")

    @staticmethod
    def _is_client(form):
        return (form.get("client_id"), form.get("client_secret")) == (CLIENT_ID, CLIENT_SECRET)

    def _token(self, asked):
        form = _form(asked)
        if not self._is_client(form):
            return Reply({"error": "invalid_client", "error_description": "Client authentication failed."}, 401)
        name, challenge = self._grants.pop(form["code"], (None, None))
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        if (proof.decode(), form["redirect_uri"]) != (challenge, self._callback):
            return Reply({"error": "invalid_grant", "error_description": "The grant is invalid."}, 400)
        self.tokens[token := secrets.token_urlsafe()] = name
        return {"access_token": token, "token_type": "Bearer", "scope": "profile", "created_at": int(time.time())}

    def _revoke(self, asked):
        if not self._is_client(form := _form(asked)):
            return Reply({"error": "unauthorized_client"}, 403)
        self.tokens.pop(form["token"], None)
        return {}

    def _credentials(self, asked):
        if not (name := self.tokens.get(_bearer(asked))):
            return Reply({"error": "The access token is invalid"}, 401)
        if name in self.suspended:
            return Reply({"error": "Your login is currently disabled"}, 403)
        return {"id": str(self.people[name]), "username": name, "acct": name}


def discourse_signature(payload, secret=DISCOURSE_SECRET):
    return hmac.new(secret.encode(), payload.encode(), "sha256").hexdigest()


class Discourse(Platform):
    """After session_controller.rb, discourse_connect_provider.rb and discourse_connect_base.rb."""

    cookie = "_t"

    def __init__(self, server, people, public_url):
        super().__init__(server, people)
        self._host = urlsplit(public_url).hostname
        server.routes["/session/sso_provider"] = self._provide

    def _provide(self, asked):
        fields, name = dict(parse_qsl(base64.b64decode(asked.query["sso"]).decode())), self._person(asked)
        back = fields["return_sso_url"]
        if urlsplit(back).hostname != self._host or fields.get("prompt", "none") != "none":
            return Reply(b"No secret is set for that host, or a parameter is not valid.", 400)
        if asked.query["sig"] != discourse_signature(asked.query["sso"]):
            return Reply(b"Login error", 422)
        if fields.get("logout") == "true":
            return self._logout(asked, back)
        if not name:
            self._after_login = f"{asked.path}?{urlencode(asked.query)}"
            return _redirect(self.login_path)
        fields |= {"external_id": self.people[name], "username": name, "email": f"{name}@forum.example"}
        payload = base64.b64encode(urlencode(fields | {"admin": "false", "groups": "trust_level_0"}).encode()).decode()
        return _redirect(f"{back}?{urlencode({'sso': payload, 'sig': discourse_signature(payload)})}")


class Lemmy(Platform):
    """After its session middleware and get_site, and the cookie that lemmy-ui sets. It is also the proxy in front."""

    cookie = "jwt"

    def __init__(self, server, people):
        super().__init__(server, people)
        server.routes["/api/v3/site"] = self._site

    def put_in_front_of(self, address, prefix="/labels"):
        """Serves that `uth serve` under Lemmy's own host. Gives the page's address."""
        self.server.routes["*"] = forwarding(prefix, address.rstrip("/"))
        return f"{self.url}{prefix}/"

    def _local_user_id(self, name):
        return self.people[name] + 1

    def _new_login_token(self, name):
        claims = {"sub": str(self._local_user_id(name)), "iss": "127.0.0.1", "iat": int(time.time())}
        return jwt.encode(claims, secrets.token_hex(32))

    def _site(self, asked):
        """A token that is no good is ignored, and not refused."""
        site = {"version": "0.19.20", "site_view": {}, "admins": []}
        if not (name := self.logins.get(_bearer(asked) or self._login_token(asked))):
            return site
        local_user = {"id": self._local_user_id(name), "person_id": self.people[name]}
        person = {"id": self.people[name], "name": name, "local": True}
        return site | {"my_user": {"local_user_view": {"local_user": local_user, "person": person}}}


@contextmanager
def mastodon_server(people, public_url):
    """It has an application with CLIENT_ID and CLIENT_SECRET for the page at `public_url`."""
    with scripted() as server:
        yield Mastodon(server, people, public_url)


@contextmanager
def discourse_server(people, public_url):
    """It has DISCOURSE_SECRET for the host of `public_url`."""
    with scripted() as server:
        yield Discourse(server, people, public_url)


@contextmanager
def lemmy_server(people):
    with scripted() as server:
        yield Lemmy(server, people)


def log_in(page, name):
    """In a browser that shows a platform's login page."""
    page.get_by_role("textbox").fill(name)
    with page.expect_navigation():
        page.get_by_role("button", name="Log in").click()
