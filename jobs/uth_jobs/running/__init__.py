"""Carries the steps of a plan out, and records them. Only this package changes the manifest."""
