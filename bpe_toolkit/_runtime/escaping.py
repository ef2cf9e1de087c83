"""Showing users' text so that it stays text."""


def printable(text: str, keep: str = "") -> str:
    r"""The text with an escape for each character that a terminal or a browser would obey or hide, but those to keep.

    >>> print(printable("é\x1b[2J\n"))
    é\x1b[2J\n
    """
    return "".join(char if char.isprintable() or char in keep else ascii(char)[1:-1] for char in text)
