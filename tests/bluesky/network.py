"""Bluesky's reference servers on loopback, and accounts that use them as an app would."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import httpx

from tests.importers.records import iso
from tests.processes import free_port
from tests.scripted import certificate_for
from tests.servers import CACHE

HERE = Path(__file__).parent
LABELER, PASSWORD = "mod-authority.test", "hunter2"
"""The labeler that the servers start with. Every account has its password."""

SITE_NAME = "reports.as-localhost"
"""The servers and the browser find it on loopback. The PDS would refuse a client under .test or .localhost."""

SHORT_SILENCE = 0.1
"""A fetch need not sit out its usual one, since Ozone tells where its stream ends."""
_SET_SILENCE = f"import uth_importers.atproto.fetch.label_stream as stream; stream.SHORT_SILENCE = {SHORT_SILENCE}"
QUICK_UTH = [sys.executable, "-c", f"{_SET_SILENCE}; import uth_cli.__main__"]


def node_environment():
    """In which the packages of package.json can be required. They are installed once for each text of that file."""
    manifest = (HERE / "package.json").read_bytes()
    folder = CACHE / f"bluesky-{hashlib.sha256(manifest).hexdigest()[:12]}"
    if not (folder / "installed").exists():
        assert shutil.which("npm"), "these tests need Node.js 20 and npm"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "package.json").write_bytes(manifest)
        quick_build = {"npm_config_build_from_source": "true", "CFLAGS": "-O0", "CXXFLAGS": "-O0"}  # of SQLite
        subprocess.run(["npm", "install", "--no-package-lock"], cwd=folder, env=os.environ | quick_build, check=True)
        (folder / "installed").touch()
    return os.environ | {"NODE_PATH": str(folder / "node_modules")}


@contextmanager
def _redis():
    assert shutil.which("redis-server"), "these tests need redis-server"
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            yield f"127.0.0.1:{port}"
        finally:
            server.kill()


class Network:
    def __init__(self, process, start_ms, certificate):
        self._process, self.now_ms, self.certificate = process, start_ms, certificate
        line = process.stdout.readline()
        assert line, "the reference servers did not start"
        self.plc, self.pds = json.loads(line).values()
        self.http = httpx.Client(base_url=f"{self.pds}/xrpc/", trust_env=False, timeout=60)
        self.labeler = self.sign_in(LABELER)

    def command(self, *words):
        """One of those in network.cjs."""
        print(json.dumps(words), file=self._process.stdin, flush=True)
        assert self._process.stdout.readline() == "done\n"

    def set_clock(self, ms):
        self.now_ms = ms
        self.command("setClock", ms)

    def call(self, method, body, headers=None):
        reply = self.http.post(method, json=body, headers=headers)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def sign_in(self, handle):
        return Account(
            self, self.call("com.atproto.server.createSession", {"identifier": handle, "password": PASSWORD})
        )

    def account(self, name):
        new = {"handle": f"{name}.test", "email": f"{name}@example.com", "password": PASSWORD}
        return Account(self, self.call("com.atproto.server.createAccount", new))

    def moderator(self, name):
        account = self.account(name)
        self.command("addModerator", account.did)
        return account

    def settings(self):
        """The lines of `[atproto]` that lead to these servers, and to no others."""
        return f'[atproto]\nplc_url = "{self.plc}"\nhandle_resolver = "{self.pds}"\nallow_loopback = true\n'


class Account:
    def __init__(self, network, session):
        self.network, self.did, self.handle = network, session["did"], session["handle"]
        self._token, self._signed_in_ms = session["accessJwt"], network.now_ms
        self.subject = {"$type": "com.atproto.admin.defs#repoRef", "did": self.did}

    def call(self, method, body, **headers):
        if self._signed_in_ms != self.network.now_ms:  # the clock was set, so the token has expired
            self._token, self._signed_in_ms = self.network.sign_in(self.handle)._token, self.network.now_ms
        return self.network.call(method, body, {"Authorization": f"Bearer {self._token}"} | headers)

    def call_labeler(self, method, body):
        return self.call(method, body, **{"atproto-proxy": f"{self.network.labeler.did}#atproto_labeler"})

    def post(self, count=1):
        """Gives the posts, as subjects."""
        record = {"$type": "app.bsky.feed.post", "text": "secret words", "createdAt": iso(self.network.now_ms)}
        write = {"$type": "com.atproto.repo.applyWrites#create", "collection": record["$type"], "value": record}
        made = self.call("com.atproto.repo.applyWrites", {"repo": self.did, "writes": [write] * count})["results"]
        return [{"$type": "com.atproto.repo.strongRef", "uri": post["uri"], "cid": post["cid"]} for post in made]

    def put(self, collection, key, **record):
        """Gives the record, as a subject."""
        record |= {"$type": collection, "createdAt": iso(self.network.now_ms)}
        body = {"repo": self.did, "collection": collection, "rkey": key, "record": record}
        made = self.call("com.atproto.repo.putRecord", body)
        return {"$type": "com.atproto.repo.strongRef", "uri": made["uri"], "cid": made["cid"]}

    def delete(self, subject):
        collection, key = subject["uri"].split("/")[-2:]
        self.call("com.atproto.repo.deleteRecord", {"repo": self.did, "collection": collection, "rkey": key})

    def emit(self, subject, kind, tool=None, **event):
        event |= {"$type": f"tools.ozone.moderation.defs#modEvent{kind}", "comment": "secret comment"}
        body = {"event": event, "subject": subject, "createdBy": self.did} | (
            {"modTool": {"name": tool}} if tool else {}
        )
        self.call_labeler("tools.ozone.moderation.emitEvent", body)

    def label(self, subject, *names, retract=(), **more):
        self.emit(subject, "Label", createLabelVals=names, negateLabelVals=retract, **more)

    def appeal(self, subject):
        report = {"reasonType": "com.atproto.moderation.defs#reasonAppeal", "subject": subject}
        self.call_labeler("com.atproto.moderation.createReport", report)

    def app_password(self, name):
        return self.call("com.atproto.server.createAppPassword", {"name": name})["password"]


@contextmanager
def reference_network(postgres_url, folder, start_ms):
    """`postgres_url` is that of an empty database. The servers' clock starts at `start_ms`."""
    certificate = certificate_for(SITE_NAME, folder / "certificate.pem")
    environment = node_environment() | {"DB_POSTGRES_URL": postgres_url, "TMPDIR": str(folder)}
    environment |= {"SITE_NAME": SITE_NAME, "NODE_EXTRA_CA_CERTS": str(certificate)}
    command, pipes = (
        ["node", "--no-deprecation", HERE / "network.cjs", str(start_ms)],
        {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE},
    )
    with (
        _redis() as redis,
        subprocess.Popen(command, env=environment | {"REDIS_HOST": redis}, text=True, **pipes) as node,
    ):
        try:
            network = Network(node, start_ms, certificate)
            with closing(network.http):
                yield network
        finally:
            node.kill()
