"""Columns that come in twos, one for each side of a comparison."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from numerosity.readers.columns import SIDES, bare_key, without_brackets, words_in
from numerosity.readers.trials.rows import Rows


@dataclass(frozen=True)
class ColumnPair:
    stem: str  # their name without its side, as in `dot_area`
    a: str
    b: str


def column_pairs(rows: Rows) -> list[ColumnPair]:
    """The unused columns whose names differ only in their side."""
    unused = rows.unused_columns()
    by_key = {bare_key(name): name for name in reversed(unused)}
    side_marks = _side_marks(rows)
    pairs = []
    paired_names: set[str] = set()
    for name in unused:
        for stem, other_key in _other_sides(name, side_marks):
            other = by_key.get(other_key)
            if stem and other and other != name and not {name, other} & paired_names:
                pairs.append(ColumnPair(stem, name, other))
                paired_names |= {name, other}
    return pairs


def snake_case(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name).strip("_").lower()


def _side_marks(rows: Rows) -> list[tuple[str, str]]:
    """The counts may be marked in a way of their own, as in n_blue and n_yellow, or with the right side as `a`."""
    a_words, b_words = (words_in(rows.used.get(f"count_{side}", "")) for side in "ab")
    marks = [(a, b) for a, b in zip(a_words, b_words, strict=False) if a != b][:1]
    a_key, b_key = "".join(a_words), "".join(b_words)
    for first, second in SIDES:
        is_crossed = a_key != b_key and b_key == a_key.replace(second, first)
        marks.append((second, first) if is_crossed else (first, second))
    return marks


def _other_sides(name: str, side_marks: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """For each way to read the name as side a: its stem, and the key that side b would have."""
    plain, key = snake_case(without_brackets(name)), bare_key(name)
    words = words_in(without_brackets(name))
    for a, b in side_marks:
        if plain.endswith(a):
            yield plain.removesuffix(a).strip("_"), key.removesuffix(a) + b
        if plain.startswith(a):
            yield plain.removeprefix(a).strip("_"), b + key.removeprefix(a)
        if a in words[1:-1]:
            yield "_".join(word for word in words if word != a), "".join(b if word == a else word for word in words)
