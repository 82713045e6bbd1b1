"""The yearly transparency report of the Digital Services Act. See docs/transparency.md."""
