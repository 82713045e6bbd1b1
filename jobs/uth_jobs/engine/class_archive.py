"""The classes that a small run loads, ready parsed, in the user's cache. A JVM passes over one that does not fit it."""

import hashlib
import logging
import shlex
import subprocess
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import platformdirs
import pyspark
from py4j.protocol import Py4JError
from pyspark import SparkContext

log = logging.getLogger(__name__)

_RECORDING = "-XX:+RecordDynamicDumpInfo"
_UNUSED_SECONDS = 30 * 86_400


class ClassArchive:
    """Writing it takes seconds, so that waits until a second run finds the first one's mark: many a container has a new
    cache each time. Whatever fails here costs only time.
    """

    def __init__(self, java: str, memory: str) -> None:
        self._java, self._memory, self._is_recording = java, memory, False
        programs = Path(java).resolve(), Path(pyspark.__file__)
        made_for = [(str(file), file.stat().st_mtime) for file in programs], version("delta-spark"), memory
        name = hashlib.sha256(repr(made_for).encode()).hexdigest()[:16]
        self.file = platformdirs.user_cache_path("uth") / f"classes-{name}.jsa"
        self._mark, self._tried = self.file.with_suffix(".wanted"), self.file.with_suffix(".tried")

    def java_options(self) -> str:
        with suppress(OSError):
            if self.file.exists():
                self.file.touch()
                return f"{shlex.quote(f'-XX:SharedArchiveFile={self.file}')} -Xlog:cds*=off"
            if self._mark.exists():  # a JVM that cannot record would not start
                trial = [self._java, _RECORDING, f"-Xmx{self._memory}", "-Xshare:on", "-version"]
                self._is_recording = not subprocess.run(trial, capture_output=True, check=False).returncode
        return _RECORDING * self._is_recording

    def _delete_unused(self) -> None:
        """Those of an earlier Java or Spark. Another installation's may still be in use."""
        for file in self.file.parent.glob("classes-*"):
            if file.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                file.unlink()

    def save(self) -> None:
        """Once Spark has stopped after a whole run, which has loaded all that another will."""
        with suppress(OSError, Py4JError):
            if self._is_recording:
                self._mark.rename(self._tried)  # so that one of several runs goes on, and none after a failure
                log.info("saving Spark's classes in %s, so that small runs start sooner", self.file.parent)
                self._delete_unused()
                _diagnostic_command("vmCds", "dynamic_dump", f'"{self.file.with_suffix(".part")}"')
                self.file.with_suffix(".part").replace(self.file)
                self._tried.unlink()
            elif not (self.file.exists() or self._tried.exists()):
                self.file.parent.mkdir(0o700, parents=True, exist_ok=True)
                self._mark.touch()


def _diagnostic_command(name: str, *arguments: str) -> None:
    """As `jcmd` would, which only a JDK has."""
    gateway: Any = SparkContext._gateway
    java, lang = gateway.jvm, gateway.jvm.java.lang

    def array(kind: Any, *items: Any) -> Any:
        found = gateway.new_array(kind, len(items))
        for place, item in enumerate(items):
            found[place] = item
        return found

    commands = java.javax.management.ObjectName("com.sun.management:type=DiagnosticCommand")
    values, kinds = array(lang.Object, array(lang.String, *arguments)), array(lang.String, "[Ljava.lang.String;")
    # Py4J cannot see the methods of the server's own class, which its module hides.
    methods = java.javax.management.MBeanServer._java_lang_class.getMethods()
    (invoke,) = (method for method in methods if method.getName() == "invoke")
    server = lang.management.ManagementFactory.getPlatformMBeanServer()
    invoke.invoke(server, array(lang.Object, commands, name, values, kinds))
