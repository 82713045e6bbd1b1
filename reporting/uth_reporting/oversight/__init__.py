"""For the operator: which detector has drifted, and how often each is really wrong. See docs/oversight.md."""
