"""A report for a person to read: as a web page, or as text in a terminal."""
