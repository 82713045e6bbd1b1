"""Asking hosts that strangers choose, AT Protocol identities, and listening on a port."""
