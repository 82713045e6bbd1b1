"""What every other package shares: the Thrift IDL, source tokens, the calendar and the settings."""

from uth_idl.moved import keep_old_paths_working

keep_old_paths_working()
