"""Lists of names, short enough for a message."""

from collections.abc import Iterable


def some(items: Iterable[object], most: int = 8) -> str:
    """The first few, and how many more there are."""
    texts = [f"{item!s:.60}" for item in items]
    shown = ", ".join(texts[:most])
    return f"{shown} and {len(texts) - most:,} more" if len(texts) > most else shown
