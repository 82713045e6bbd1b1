"""Headless browsers, and the programs from npm that the browser tests use."""

import hashlib
import os
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import filelock
import httpx

from tests.processes import wait_for
from tests.scripted import scripted

NODE_FOLDER = Path(__file__).with_name("node")
_ONLY_LOOPBACK = "MAP *localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@contextmanager
def chromium():
    """With its back/forward cache on, as people have it. It can reach loopback and nothing else."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-background-networking", "--no-proxy-server", f"--host-resolver-rules={_ONLY_LOOPBACK}"],
            ignore_default_args=["--disable-back-forward-cache"],
        )


@contextmanager
def firefox():
    """As people have it, through WebDriver BiDi. All but loopback goes to a proxy that passes nothing on."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "these tests need Firefox"
    with sync_playwright() as playwright, scripted() as dead_end:
        port = dead_end.server_port
        proxy = {"type": 1, "http": "127.0.0.1", "http_port": port, "ssl": "127.0.0.1", "ssl_port": port}
        proxy |= {"failover_direct": False, "allow_bypass": False}
        preferences = {f"network.proxy.{name}": value for name, value in proxy.items()}
        yield playwright.firefox.launch(channel="moz-firefox", executable_path=program, firefox_user_prefs=preferences)


def node_packages():
    """The folder in which those of package.json are installed, once for each version of that file."""
    wanted = (NODE_FOLDER / "package.json").read_bytes()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "uth-tests"
    folder = cache / f"web-{hashlib.sha256(wanted).hexdigest()[:12]}"
    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder / "lock"):
        if not (folder / "installed").exists():
            (folder / "package.json").write_bytes(wanted)
            subprocess.run(["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=folder, check=True)
            (folder / "installed").touch()
    return folder


def _is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@contextmanager
def node_server(script, port, *arguments):
    command = ["node", NODE_FOLDER / script, str(port), *map(str, arguments)]
    with subprocess.Popen(command, cwd=node_packages()) as server:
        try:
            wait_for(lambda: server.poll() is not None or _is_listening(port), 60)
            assert server.poll() is None, f"{script} ended"
            yield
        finally:
            server.terminate()


@contextmanager
def static_server(folder):
    """Stands for another site. Gives its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def forwarding(prefix, address):
    """A route for `scripted`, which makes it a proxy."""

    def forward(asked):
        parts = {"params": asked.query, "headers": asked.headers.items(), "content": asked.body}
        reply = httpx.request(
            asked.method, address + asked.path.removeprefix(prefix), trust_env=False, timeout=60, **parts
        )
        yield b"HTTP/1.0 %d Forwarded\r\n" % reply.status_code
        yield from (b"%s: %s\r\n" % header for header in reply.headers.raw)
        yield b"\r\n" + reply.content

    return forward


def accessibility_faults(page):
    """By all of axe-core's rules for WCAG 2.2 AA, and its best practices."""
    page.evaluate((node_packages() / "node_modules" / "axe-core" / "axe.min.js").read_text())
    found = page.evaluate("axe.run({resultTypes: ['violations'], rules: {'target-size': {enabled: true}}})")
    return [(fault["id"], fault["nodes"][0]["html"]) for fault in found["violations"]]


def headline(page):
    return page.get_by_role("heading", level=1).inner_text()


def press(page, name):
    """A link or a button, and waits for the page that it leads to."""
    with page.expect_navigation():
        page.get_by_role("link", name=name).or_(page.get_by_role("button", name=name)).click()


def _evaluator(page):
    """In Chromium, Playwright itself loses sight of a page that comes out of the cache."""
    if page.context.browser.browser_type.name != "chromium":
        return page.evaluate
    tools = page.context.new_cdp_session(page)
    return lambda expression: tools.send("Runtime.evaluate", {"expression": expression})["result"].get("value")


def go_back(page):
    """Gives the text that is then shown."""
    evaluate = _evaluator(page)

    def shown():
        with suppress(Exception):  # there is no page to ask while one replaces the other
            return evaluate("document.readyState == 'complete' && !window.wasLeft && document.body.innerText")

    evaluate("window.wasLeft = true")
    with suppress(Exception):  # the page may be gone before it answers. If it stays, the wait fails
        evaluate("history.back()")
    return wait_for(shown, 20)
