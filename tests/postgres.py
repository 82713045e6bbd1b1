"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict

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


@contextmanager
def pgbouncer(url, port):
    """In transaction mode, with fewer server connections than its clients have. Gives the URL through it."""
    target = conninfo_to_dict(url)
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "these tests need pgbouncer"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={target['port']} user=uth\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
        )
        user = "nobody" if os.geteuid() == 0 else None
        with subprocess.Popen([program, "-q", "pgbouncer.ini"], cwd=folder, user=user) as pooler:
            try:
                through = url.replace(f":{target['port']}/", f":{port}/")
                wait_for(lambda: _answers(through))
                yield through
            finally:
                pooler.kill()
