"""The error that means "fix your input", and the checks of arguments that every layer shares."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy; the command line exits with status 2."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence offering the closest choices (with a leading space), or nothing if none is close."""
    close = get_close_matches(str(word).lower(), list(choices), n=3)
    return f" Did you mean {' or '.join(map(repr, close))}?" if close else ""


def require_choice(kind: str, word: str, choices: Iterable[str]) -> None:
    """Refuse a word that is not one of a short list."""
    choices = list(choices)
    if word not in choices:
        raise InputError(f"Unknown {kind} {word!r}.{suggestion(word, choices)} Choose from: {', '.join(choices)}.")


def first_line(error: BaseException) -> str:
    """Another library's exception, short enough to quote in a message of ours."""
    lines = str(error).strip().splitlines()
    return f"{type(error).__name__}: {lines[0][:300].rstrip('.')}" if lines else type(error).__name__


def require_seed(seed: int) -> int:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"The seed must be a whole number from 0 upwards, not {seed!r}.")
    return int(seed)


def names_in(given: str | Iterable[str]) -> list[str]:
    """Names from a list, from text with commas, or from a list of such texts."""
    parts = (given if isinstance(given, str) else ",".join(given)).split(",")
    return [*dict.fromkeys(part.strip() for part in parts if part.strip())]
