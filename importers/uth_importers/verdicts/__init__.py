"""Frozen fact-check verdicts: those of `uth factcheck`, and of behavioral-data/derad-agent, whose format it is."""
