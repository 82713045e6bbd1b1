"""Files at any location that Spark can read, through Hadoop's FileSystem."""

from contextlib import closing
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession

from uth_idl.errors import UthError
from uth_jobs.engine.failures import damaged
from uth_jobs.engine.files import Entry, Files, Stat

_ATOMIC_CREATE = "fs.option.create.conditional.overwrite"


class HadoopFiles(Files):
    def __init__(self, spark: SparkSession) -> None:
        jvm: Any = spark._jvm
        self._path = jvm.org.apache.hadoop.fs.Path
        self._streams = jvm.org.apache.spark.sql.execution.datasources.CodecStreams  # it has zstd, and Hadoop may not
        self._conf = spark._jsparkSession.sessionState().newHadoopConf()

    def _resolve(self, location: str) -> tuple[Any, Any]:
        path = self._path(location)
        return path.getFileSystem(self._conf), path

    def find(self, location: str) -> Entry | None:
        system, path = self._resolve(location)
        return _entry(system.getFileStatus(path)) if system.exists(path) else None

    def children(self, location: str) -> list[Entry]:
        system, path = self._resolve(location)
        return sorted(map(_entry, system.listStatus(path))) if system.exists(path) else []

    def _walk_remote(self, location: str) -> list[Stat]:
        system, path = self._resolve(location)
        root, files, found = system.makeQualified(path).toString(), system.listFiles(path, True), []
        while files.hasNext():
            file = files.next()
            found.append(Stat(file.getPath().toString().removeprefix(root), file.getLen(), file.getModificationTime()))
        return found

    def head(self, location: str, limit: int) -> bytes:
        """The first bytes of a file, unpacked if its name says that it is compressed."""
        try:
            with closing(self._streams.createInputStream(self._conf, self._path(location))) as stream:
                return bytes(stream.readNBytes(limit))
        except Py4JJavaError as error:
            raise damaged(location) from error

    def tail(self, location: str, limit: int) -> bytes:
        system, path = self._resolve(location)
        with closing(system.open(path)) as stream:
            stream.seek(max(0, system.getFileStatus(path).getLen() - limit))
            return bytes(stream.readNBytes(limit))

    def create(self, location: str, data: bytes = b"", *, overwrite: bool) -> None:
        system, path = self._resolve(location)
        builder = system.createFile(path).overwrite(overwrite).recursive()
        if not overwrite:  # S3 would otherwise look first and write after
            builder = builder.opt(_ATOMIC_CREATE, "true")
        try:
            with closing(builder.build()) as stream:
                stream.write(data)
        except Py4JJavaError as error:
            if not overwrite and system.exists(path):
                raise FileExistsError(location) from error
            raise

    def rename(self, location: str, target: str) -> None:
        system, path = self._resolve(location)
        if not system.rename(path, self._path(target)):
            raise UthError(f"cannot rename {location} to {target}")

    def delete(self, location: str) -> None:
        system, path = self._resolve(location)
        system.delete(path, True)


def _entry(status: Any) -> Entry:
    return Entry(status.getPath().toString(), status.isDirectory())
