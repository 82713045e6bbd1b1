"""The units: as systemd-analyze judges them, and their commands in an imitation of their sandbox."""

import os
import shlex
import shutil
import stat
import subprocess
import sys
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import httpx
import psutil
import pytest
from psycopg.conninfo import conninfo_to_dict

from tests.live import LivePlatform
from tests.postgres import postgres_server
from tests.processes import SECRET, UTH, free_port, wait_for
from tests.site import token
from uth_idl.days import today

pytestmark = pytest.mark.systemd

UNITS = Path(__file__).parents[2] / "conf" / "systemd"
PROGRAM = "/opt/uth/bin/uth"


@pytest.fixture
def installed(tmp_path):
    """systemd-analyze wants the program to be there."""
    folder = shutil.copytree(UNITS, tmp_path / "units")
    for unit in folder.glob("*.service"):
        unit.write_text(unit.read_text().replace(PROGRAM, sys.executable))
    return folder


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


def test_systemd_finds_no_fault_in_the_units(installed):
    done = analyze("verify", *installed.glob("*.service"), *installed.glob("*.socket"))
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


@pytest.mark.parametrize(("name", "most_exposure"), [("refresh", 15), ("serve", 20), ("postgres", 20)])
def test_systemd_rates_each_service_as_little_exposed(installed, name, most_exposure):
    """On its scale to 100, where a service with no sandbox has over 90."""
    done = analyze("security", "--offline=true", f"--threshold={most_exposure}", installed / f"uth-{name}.service")
    assert done.returncode == 0, done.stdout + done.stderr


def values(unit, key):
    lines = [
        line for file in (unit, "uth-.service.d/10-sandbox.conf") for line in (UNITS / file).read_text().splitlines()
    ]
    return [word for line in lines if line.startswith(f"{key}=") for word in line.partition("=")[2].split()]


def sandboxed(unit, state, command):
    """PrivateUsers, PrivateNetwork, PrivateIPC, ProtectSystem, StateDirectory, UMask, and no privileges."""
    has_own_network, folder = values(unit, "PrivateNetwork") == ["yes"], shlex.quote(str(state))
    steps = [
        *["ip link set lo up"] * has_own_network,
        f"mount --bind {folder} {folder}",
        "mount -o remount,bind,ro /",
        f"umask {values(unit, 'UMask')[0]}",
        'exec setpriv --no-new-privs --bounding-set=-all --inh-caps=-all "$@"',
    ]
    namespaces = ["--map-root-user", "--mount", "--ipc", *["--net"] * has_own_network]
    return ["unshare", *namespaces, "sh", "-ec", "\n".join(steps), "sh", *command]


@contextmanager
def started(unit, state, config, options):
    places = {PROGRAM: UTH, "/etc/uth/uth.toml": [config], "/var/lib/uth/warehouse": [state / "warehouse"]}
    places |= dict.fromkeys(("$UTH_REFRESH_OPTIONS", "$UTH_SERVE_OPTIONS"), options)
    command = [str(part) for word in values(unit, "ExecStart") for part in places.get(word, [word])]
    env = {"PATH": os.environ["PATH"], "UTH_JWT_SECRET": SECRET} | dict(
        pair.split("=") for pair in values(unit, "Environment")
    )
    env |= {"TMPDIR": str(state / "tmp"), "HOME": str(state)}
    env = {name: value for name, value in env.items() if name not in values(unit, "UnsetEnvironment")}
    with subprocess.Popen(sandboxed(unit, state, command), env=env, cwd="/") as process:
        try:
            yield process
        finally:
            process.terminate()
    assert process.returncode in (0, *map(int, values(unit, "SuccessExitStatus")))


def listening_ports(process):
    """All those of its network."""
    lines = [
        line for kind in ("tcp", "tcp6") for line in Path(f"/proc/{process.pid}/net/{kind}").read_text().splitlines()
    ]
    return [int(cells[1].rpartition(":")[2], 16) for cells in map(str.split, lines) if cells[3] == "0A"]


def network_of(pid):
    return Path(f"/proc/{pid}/ns/net").readlink()


def test_in_their_sandboxes_the_refresh_fills_a_warehouse_in_private_and_the_service_signs_someone_in(tmp_path):
    platform, state, port = LivePlatform(tmp_path), tmp_path / "state", free_port()
    for name in ("warehouse", "tmp"):
        (state / name).mkdir(mode=0o700, parents=True)
    config = platform.house["config"]
    options = ["--from", today() - timedelta(2), "--input", platform.world.write(tmp_path / "input")]
    with (
        started("uth-serve.service", state, config, ["--port", port]) as service,
        started("uth-refresh.service", state, config, options) as refresh,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client,
    ):
        wait_for(lambda: port in listening_ports(service))
        wait_for(lambda: network_of(refresh.pid) != network_of(os.getpid()) and listening_ports(refresh))
        rounds = psutil.Process(refresh.pid).children()
        assert {network_of(child.pid) for child in rounds} == {network_of(refresh.pid)}
        assert client.post("/sign-in", data={"token": token(1)}).status_code == 303
        wait_for(lambda: client.get("/v1/me/standing").is_success)
        assert "account 1" in client.get("/").text
    files = list((state / "warehouse").rglob("*"))
    assert state / "warehouse" / "serving.sessions.sqlite" in files
    assert [file for file in files if file.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)] == []


def test_the_refresh_reaches_postgresql_through_the_socket_and_not_by_tcp(tmp_path):
    unix_socket = tmp_path / Path(*values("uth-postgres.socket", "ListenStream")).name
    proxy = values("uth-postgres.service", "ExecStart")[0]

    def ask(url):
        code = "import psycopg, sys; print(psycopg.connect(sys.argv[1]).execute('SELECT 42').fetchone()[0])"
        command = sandboxed("uth-refresh.service", tmp_path, [sys.executable, "-c", code, url])
        return subprocess.run(command, capture_output=True, text=True)

    with postgres_server() as url:
        address = f"127.0.0.1:{conninfo_to_dict(url)['port']}"
        with subprocess.Popen(["systemd-socket-activate", "--listen", unix_socket, proxy, address]) as activator:
            try:
                wait_for(unix_socket.exists)
                assert ask(f"postgresql://uth@/postgres?host={tmp_path}").stdout == "42\n"
                assert "Connection refused" in ask(url).stderr
            finally:
                activator.terminate()
