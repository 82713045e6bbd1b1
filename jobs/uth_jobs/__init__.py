"""The Spark jobs. The modules here read, call transforms and write. docs/library.md says what is public."""

from uth_jobs.moved import keep_old_paths_working

keep_old_paths_working()
