"""From a frozen verdict to the words of a reply."""
