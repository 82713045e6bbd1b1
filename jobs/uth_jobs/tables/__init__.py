"""A module for each daily table, with its recipe: when it is on, what it needs, how far back, and how it is built."""
