"""Where a run is to be written. Importing this is instant, since the public functions' signatures need it."""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class FirstFree:
    """The first of `stem`, `stem-2`, `stem-3` and so on that holds no other work."""

    stem: Path


Out = str | Path | FirstFree


def file_name(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text)[:150]
