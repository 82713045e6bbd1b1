"""Frozen fact-check verdicts in the format of behavioral-data/derad-agent."""
