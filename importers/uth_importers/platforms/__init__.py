"""Presets: the settings and the catalog with which uth reads a known platform's own database."""
