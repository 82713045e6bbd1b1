"""The `uth` command: parses, calls, prints. Spark is imported only inside the commands that need it."""
