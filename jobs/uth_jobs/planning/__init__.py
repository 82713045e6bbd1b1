"""What a warehouse holds, and what a run must do about it. Nothing here has an effect, or needs Spark."""
