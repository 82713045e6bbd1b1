"""The Spark jobs, and the plan of what they must do. docs/library.md says what is public."""

import uth_idl  # noqa: F401  (it keeps the import paths of earlier releases working)
