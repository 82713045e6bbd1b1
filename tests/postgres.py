"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.processes import free_port, wait_for


def _answers(url):
    try:
        psycopg.connect(url).close()
    except psycopg.OperationalError:
        return False
    return True


@contextmanager
def postgres_server():
    """Gives the URL of its first database."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    assert initdb, "these tests need PostgreSQL's initdb"
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL does not run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        quiet = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(
            [initdb, "-D", "data", "-U", "uth", "-A", "trust", "-E", "UTF8", "--no-sync"], check=True, **quiet
        )
        port = free_port()
        command = [
            Path(initdb).resolve().with_name("postgres"),
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(port),
            "-k",
            "",
        ]
        with subprocess.Popen(command, **quiet) as server:
            try:
                url = f"postgresql://uth:hunter2@127.0.0.1:{port}/postgres"
                wait_for(lambda: _answers(url))
                yield url
            finally:
                server.send_signal(signal.SIGINT)
