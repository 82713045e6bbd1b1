"""Asking hosts that strangers choose, AT Protocol identities, and listening on a port."""

USER_AGENT = "uth"
"""Some hosts answer the default names of Python's libraries with 403."""
