"""An observer that is asked in words, and is never asked the same thing twice."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from PIL import Image

from numerosity.errors import InputError, first_line
from numerosity.observers.language.replies import is_failure

# Part of every key. Raise it when what is stored changes, so that no older answer is reused.
_CACHE_FORMAT = 2


class CachedAsker:
    """`identity` tells this observer's answers from others' in the SQLite file `cache`."""

    def __init__(self, ask: Callable[[Image.Image, str], Any], size: int, identity: str, cache: Path | None) -> None:
        self._ask, self.size, self._identity, self.cache = ask, size, identity, cache

    def ask(self, image: Image.Image, prompt: str) -> str:
        """The whole reply, with any reasoning."""
        question = f"{_CACHE_FORMAT}\0{self._identity}\0{prompt}\0{image.size}"
        key = hashlib.sha256(question.encode() + image.tobytes()).hexdigest()
        cached = self._query("SELECT answer FROM answers WHERE key = ?", key)
        if cached:
            return cached[0][0]
        try:
            said = self._ask(image, prompt)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"The model failed to answer ({first_line(error)}). It is given a PIL image and a prompt. "
                "Fix that, and run the same command again. For a function in a file, add --resume."
            ) from error
        answer = _as_text(said)
        # An outage would otherwise stay in every later run.
        if answer and not is_failure(answer):
            self._query("INSERT OR REPLACE INTO answers VALUES (?, ?)", key, answer)
        return answer

    def _query(self, statement: str, *values: str) -> list[Any]:
        if not self.cache:
            return []
        try:
            self.cache.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.cache, timeout=60)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, answer TEXT)")
                return database.execute(statement, values).fetchall()
        except (sqlite3.Error, OSError) as error:
            raise InputError(
                f"Cannot keep answers in {self.cache} ({first_line(error)}). Name another file with --set cache=FILE."
            ) from error


def _as_text(said: Any) -> str:
    if said is None:
        return ""
    if isinstance(said, BaseException):
        return f"Error: {first_line(said)}"
    if isinstance(said, Mapping):
        return json.dumps(dict(said), default=str)
    # Neither SQLite nor a CSV file can hold half of a character or a NUL, which a broken stream may leave.
    return str(said).encode(errors="replace").decode().replace("\0", "")
