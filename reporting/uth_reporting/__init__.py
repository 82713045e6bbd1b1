"""From a stored month to the report that a person reads. Nothing here needs Spark."""
