"""The `uth` command: parses, calls, prints. Spark is imported only inside the commands that need it."""

import uth_idl  # noqa: F401  (it keeps the import paths of earlier releases working)
