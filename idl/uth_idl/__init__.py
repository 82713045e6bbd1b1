"""What every other package shares: the Thrift IDL, source tokens, the calendar and the settings."""
