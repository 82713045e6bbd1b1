"""The fact-checker: an LLM label source that shows its evidence. docs/factcheck.md describes it."""
