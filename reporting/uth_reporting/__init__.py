"""From a stored month to the report that a person reads. Nothing here needs Spark."""

import uth_idl  # noqa: F401  (it keeps the import paths of earlier releases working)
