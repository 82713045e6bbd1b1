"""The bot, which checks a post when an enrolled account mentions it in a reply."""
