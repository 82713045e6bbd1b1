"""The service under load from wrk, on loopback."""

import http.client
import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import jwt

from bench.cold import with_month_built
from bench.processes import uth
from bench.scenarios import ALL_DAYS, MONTH, Bench
from tests.processes import SECRET, UTH, serving

_USERS = 50_000
_SECONDS = 15
_SCRIPT = """
local requests, place = {}, 0
function init(args)
  for token in io.lines(args[1]) do
    requests[#requests + 1] = wrk.format(nil, nil, {Host = "127.0.0.1", Authorization = "Bearer " .. token})
  end
end
function request()
  place = place % #requests + 1
  return requests[place]
end
function done(summary, latency)
  local e = summary.errors
  local failed = e.connect + e.read + e.write + e.status + e.timeout
  io.write(string.format("\\n%.0f requests a second, p99 %.1f ms, %d failed of %d",
    summary.requests / summary.duration * 1e6, latency:percentile(99) / 1000, failed, summary.requests))
end
"""


def _wrk(work: Path, url: str, seconds: int) -> subprocess.Popen[str]:
    options = ["-t1", "-c16", f"-d{seconds}s", "--timeout", "10s", "-s", str(work / "load.lua")]
    return subprocess.Popen(["wrk", *options, url, "--", str(work / "tokens")], stdout=subprocess.PIPE, text=True)


def _result(wrk: subprocess.Popen[str]) -> str:
    return wrk.communicate()[0].splitlines()[-1]


def _versions_seen(address: str, tokens: list[str], publisher: subprocess.Popen[bytes]) -> list[tuple[str, int]]:
    """The `generatedAt` of one client's answers, as runs of equal values."""
    connection, seen, ends = http.client.HTTPConnection(urlsplit(address).netloc), [], None
    for token in itertools.cycle(tokens):
        connection.request("GET", "/v1/me/report", headers={"Authorization": f"Bearer {token}"})
        if report := json.load(connection.getresponse())["reportJson"]:
            seen.append(json.loads(report)["generatedAt"])
        ends = ends or (publisher.poll() is not None and time.monotonic() + 2)
        if ends and time.monotonic() > ends:
            break
    return [(version, len(list(run))) for version, run in itertools.groupby(seen)]


def serve(bench: Bench) -> None:
    """The API on a published month, and while Spark publishes it again."""
    if not shutil.which("wrk"):
        sys.exit("this needs wrk on PATH")
    house, chance = with_month_built(bench, "served"), random.Random(1)
    uth("sail", "publish", "--warehouse", house, "--month", MONTH, "--input", bench.input())
    users = [chance.randrange(1, bench.posts_a_day * 2 // 5) for _ in range(_USERS)]
    tokens = [jwt.encode({"sub": str(user), "exp": time.time() + 7200}, SECRET) for user in users]
    (bench.work / "tokens").write_text("\n".join(tokens))
    (bench.work / "load.lua").write_text(_SCRIPT)
    later = ALL_DAYS.last + timedelta(1)  # for a new generatedAt
    uth("sail", "monthly", "--warehouse", house, "--month", MONTH, "--as-of", later)
    with serving("--warehouse", house, "--now", "2026-08-15", "--workers", os.cpu_count()) as address:
        _result(_wrk(bench.work, f"{address}v1/me/report", _SECONDS))  # the workers start, and the store is cached
        for path in ("healthz", "v1/me/report"):
            print(f"  /{path}: {_result(_wrk(bench.work, address + path, _SECONDS))}")
        wrk = _wrk(bench.work, f"{address}v1/me/report", 3600)
        with subprocess.Popen([*UTH, "publish", "-q", "--warehouse", house, "--month", str(MONTH)]) as publisher:
            runs = _versions_seen(address, tokens, publisher)
        wrk.send_signal(signal.SIGINT)
        print(f"  during a publish: {_result(wrk)}")
        print(
            f"  one client's reports, in order: {', then '.join(f'{count:,} of {version}' for version, count in runs)}"
        )
        if publisher.returncode or len(runs) != 2:
            sys.exit("the publish failed, or the answers did not switch exactly once")
