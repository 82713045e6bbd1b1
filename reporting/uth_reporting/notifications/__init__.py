"""Notifications: what a person should hear of, for the platform to deliver."""
