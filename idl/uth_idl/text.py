"""Small things about text that is shown to people."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def printable(text: str) -> str:
    """Control characters become escapes, so that they can neither move the cursor nor start a line."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
