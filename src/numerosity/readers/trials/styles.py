"""Find a style of display that lies now on one side and now on the other, as connected dots do in an illusion.

A bias toward such a style flattens the psychometric curve, and would pass for worse precision.
"""

from collections.abc import Iterator

import pandas as pd

from numerosity.errors import InputError
from numerosity.readers.columns import role_ranks, words_in
from numerosity.readers.trials.choices import side_code
from numerosity.readers.trials.paired_columns import column_pairs
from numerosity.readers.trials.rows import Rows
from numerosity.readers.trials.words import decode, words_of

_MOST_LEVELS = 4
# What the subject did, or what followed from it, predicts the choice without being a property of the display.
_BEHAVIOUR = (
    "look", "gaze", "fix", "sacc", "click", "press", "touch", "peck", "lick", "visit", "approach", "land", "mouse",
    "cho", "select", "pick", "resp", "answer", "key", "button", "correct", "reward", "feedback", "score", "rating",
    "first", "pref", "turn", "paw", "hand",
)  # fmt: skip


def style_contrasts(rows: Rows) -> dict[str, pd.Series]:
    """For each style that the table marks: 1 where b has it and a has not, −1 for the reverse, and otherwise 0."""
    given = rows.options.column
    if "style_a" not in given and "style_b" not in given:
        return dict(_unnamed_styles(rows))
    if not given.get("style_a") and not given.get("style_b"):
        return {}
    names = rows.need("style_a"), rows.need("style_b")
    style = _from_pair(rows, "", *names)
    if style is None:
        raise InputError(f"{names[0]} and {names[1]} must hold two labels between them, or up to four numbers.")
    return {style[0].strip(" =") or "style": style[1]}


def _unnamed_styles(rows: Rows) -> Iterator[tuple[str, pd.Series]]:
    for pair in column_pairs(rows):
        if not _is_behaviour(pair.stem):
            style = _from_pair(rows, pair.stem, pair.a, pair.b)
            if style:
                yield style
    for name in rows.unused_columns():
        words = words_in(name)
        is_side_of_something = len(words) > 1 and "side" in words and not role_ranks(name)
        if is_side_of_something and not _is_behaviour(name) and rows.has_few_values(name, _MOST_LEVELS):
            side_words = words_of(rows, name)
            code = side_code(rows, side_words)
            if code:
                yield " ".join(word for word in words if word != "side"), (2 * decode(side_words, code) - 1).fillna(0)


def _is_behaviour(name: str) -> bool:
    return any(word.startswith(_BEHAVIOUR) for word in words_in(name))


def _from_pair(rows: Rows, stem: str, a_name: str, b_name: str) -> tuple[str, pd.Series] | None:
    if not (rows.has_few_values(a_name, _MOST_LEVELS) and rows.has_few_values(b_name, _MOST_LEVELS)):
        return None
    a, b = (words_of(rows, name).astype(object) for name in (a_name, b_name))
    levels = sorted({*a.dropna(), *b.dropna()})
    if len(levels) >= 2 and all(level.isdecimal() for level in levels):
        numbers = [int(level) for level in levels]
        return stem, ((b.astype(float) - a.astype(float)) / (max(numbers) - min(numbers))).fillna(0)
    if len(levels) == 2:
        marked = levels[1] if levels[0] in ("false", "no") else levels[0]
        return f"{stem} = {marked}", (b == marked).astype(float) - (a == marked)
    return None
