"""`uth init`: from a folder of a platform's tables to a first settings file and catalog."""
