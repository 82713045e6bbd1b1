"""Reads the input of some days once for all the tables that need it, and accounts for its rows."""
