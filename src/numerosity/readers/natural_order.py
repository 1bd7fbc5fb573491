"""Sort names as a person does: session 2 before session 10, and January before April."""

import re

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR_AND_MONTH = re.compile(rf"(\d{{4}}[-_ ])({'|'.join(_MONTHS)})[a-z]*")  # as older PsychoPy writes: 2024_Jan_05


def natural_key(name: str) -> tuple[str | int, ...]:
    """Text and numbers in turn, starting with text."""
    name = _YEAR_AND_MONTH.sub(lambda match: f"{match[1]}{_MONTHS.index(match[2]) + 1}", name.casefold())
    parts = re.split(r"([0-9]{1,18})", name)
    return tuple(int(part) if place % 2 else part for place, part in enumerate(parts))
