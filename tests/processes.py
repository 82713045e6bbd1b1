"""Real processes."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

from tests.command import Result, command_line

UTH = [sys.executable, "-m", "uth_cli"]
# A test's JVM lives too briefly for the optimising compiler to pay. Without it, the code cache would shrink too far.
# Verifying Spark's classes as they load takes an eighth of a short run.
QUICK_JVM = (
    "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=512m"
    " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
)
QUICK_SPARK = {"spark.driver.extraJavaOptions": QUICK_JVM, "spark.sql.shuffle.partitions": "2"}
SECRET = "a secret for tests, of more than 32 bytes"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {condition}"
        time.sleep(0.02)
    return found


def in_process_of_its_own(*words, program=UTH, env=None, cwd=None, **options):
    done = subprocess.run(
        [*program, *command_line(*words, **options)], env=env, cwd=cwd, capture_output=True, text=True
    )
    return Result(done.returncode, done.stdout, done.stderr)


@contextmanager
def serving(*arguments, log=None, secret=SECRET, program=UTH):
    """`uth serve` on a free port, where it could find no Java. Gives its address."""
    env = os.environ | {"UTH_JWT_SECRET": secret, "JAVA_HOME": os.devnull}
    command = [*program, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=log, text=True) as server:
        try:
            yield server.stdout.readline().split()[1]
        finally:
            server.terminate()
