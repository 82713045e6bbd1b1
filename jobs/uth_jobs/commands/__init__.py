"""One thin driver for each command."""
