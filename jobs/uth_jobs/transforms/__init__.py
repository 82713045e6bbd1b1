"""The counting rules. Each takes DataFrames and gives one, and touches no session, file or table."""
