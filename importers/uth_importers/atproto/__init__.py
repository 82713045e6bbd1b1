"""AT Protocol: label dumps, Ozone events, Jetstream captures and label definitions."""
