"""The Spark jobs: readers, pure transforms, and a thin driver for each job."""
