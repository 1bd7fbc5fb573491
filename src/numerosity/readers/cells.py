"""Turn a column's cells into labels or numbers. Each different cell is looked at once, however long the column is."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

MISSING = frozenset({
    "", "na", "nan", "n/a", "#n/a", "<na>", "null", "none", "undefined", "missing", "-", "--", "–", "—", ".", "?", "[]",
})  # fmt: skip
_NUMBER = re.compile(r"[+-]?[.,]?\d(?:[\d.,]|[ '’](?=\d{3}(?!\d)))*([eE][+-]?\d+)?")
_WITH_THOUSANDS = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_OTHER_MARK = {".": ",", ",": "."}
_LONGEST_NUMBER = 60


class BadCell(ValueError):
    def __init__(self, position: int, problem: str) -> None:
        super().__init__(problem)
        self.position = position


def distinct(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's place in a list of tidied texts, in which an empty cell is ''. The list may repeat itself."""
    codes, cells = pd.factorize(values, use_na_sentinel=False)
    cells = np.asarray(cells, dtype=object)
    return codes, ["" if is_empty else tidy(cell) for cell, is_empty in zip(cells, pd.isna(cells), strict=True)]


def tidy(cell: object) -> str:
    """The cell as text, without the spaces and invisible characters that a person would not notice."""
    text = str(cell)
    if text.startswith("{"):
        # jsPsych saves a typed answer as {"Q0":"12"}.
        typed_answer = re.fullmatch(r"""\{["']\w+["']: ?["']?([^"']*)["']?\}""", text)
        if typed_answer:
            text = typed_answer[1]
    if not text.isascii():
        text = re.sub("[\u200b-\u200d\ufeff]", "", unicodedata.normalize("NFKC", text)).replace("−", "-")
    return text.strip()


def labels(values: pd.Series, ignore_case: bool = True) -> pd.Series:
    """Categories in the order of first appearance, with '' for an empty cell. `3.0` is `3`.

    With `ignore_case`, texts that differ only in letter case or a final full stop are one, in its first spelling.
    """
    codes, texts = distinct(values)
    texts = [re.sub(r"^(-?\d+)[.,]0+$", r"\1", text) for text in texts]
    if ignore_case:
        first_spelling: dict[str, str] = {}
        texts = [first_spelling.setdefault(text.casefold().rstrip("."), text) for text in texts]
    places, names = pd.factorize(np.array(texts, dtype=object))
    return pd.Series(pd.Categorical.from_codes(places[codes], names), index=values.index)


def is_filled(values: pd.Series) -> np.ndarray:
    """False for an empty cell, and for each way to write that a value is missing."""
    if values.dtype.kind in "biuf":
        return values.notna().to_numpy()
    codes, texts = distinct(values)
    return np.array([text.lower() not in MISSING for text in texts], dtype=bool)[codes]


def is_number(text: str) -> bool:
    return len(text) <= _LONGEST_NUMBER and bool(_NUMBER.fullmatch(_with_minus_sign(text)))


def holds_numbers(values: pd.Series) -> np.ndarray:
    """For each cell, whether it is written as a number."""
    if values.dtype.kind in "iuf":
        return values.notna().to_numpy()
    codes, texts = distinct(values)
    return np.array([is_number(text) for text in texts], dtype=bool)[codes]


def is_numeric(values: pd.Series) -> bool:
    """Whether most of the filled cells are numbers."""
    if values.dtype.kind in "iuf":
        return bool(values.notna().any())
    codes, texts = distinct(values)
    cells_per_text = np.bincount(codes, minlength=len(texts))
    filled = cells_per_text[[text.lower() not in MISSING for text in texts]].sum()
    return bool(cells_per_text[[is_number(text) for text in texts]].sum() > filled / 2)


def numbers(values: pd.Series, decimal: str | None = None) -> np.ndarray:
    """Floats, with NaN for an empty cell. Raises BadCell for text, and for 1.234 where nothing tells what it means."""
    if values.dtype.kind in "biuf":
        parsed = values.to_numpy(dtype=float, na_value=np.nan)
    else:
        parsed = _numbers_from_text(values, decimal)
    if np.isinf(parsed).any():
        raise BadCell(int(np.argmax(np.isinf(parsed))), "holds an infinite value. Correct or empty that cell")
    return parsed


def _numbers_from_text(values: pd.Series, decimal: str | None) -> np.ndarray:
    codes, texts = distinct(values)
    texts = [_plain_digits(text) for text in texts]
    unclear = [text for text in texts if _WITH_THOUSANDS["."].fullmatch(text) or _WITH_THOUSANDS[","].fullmatch(text)]
    if unclear and not decimal:
        decimal = _decimal_mark(texts, unclear)
        if not decimal:
            problem = f"holds {unclear[0]!r}, which may be a decimal or have thousands. Give --decimal . or --decimal ,"
            raise BadCell(int(np.argmax(codes == texts.index(unclear[0]))), problem)
    parsed = np.array([_parse(text, decimal) for text in texts], dtype=float)
    unreadable = [place for place in np.flatnonzero(np.isnan(parsed)) if texts[place]]
    if unreadable:
        problem = f"holds {texts[unreadable[0]]!r:.60}, which is not a number. Correct or empty that cell"
        raise BadCell(int(np.argmax(codes == unreadable[0])), problem)
    return parsed[codes]


def _with_minus_sign(text: str) -> str:
    """Spreadsheets may show −3 as (3) or 3-."""
    if text.endswith((")", "-")):
        return re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", text)
    return text


def _plain_digits(text: str) -> str:
    """Without the spaces or apostrophes between thousands. A missing value becomes ''."""
    if text.lower() in MISSING:
        return ""
    return re.sub(r"(?<=\d)[ '’](?=\d{3})", "", _with_minus_sign(text))


def _decimal_mark(texts: Sequence[str], unclear: Sequence[str]) -> str | None:
    """What the rest of a column says about its cells such as 1.234 and 1,234."""
    clear = set(texts) - set(unclear)
    marks = {max(".,", key=text.rfind) for text in clear if "." in text or "," in text}
    marks |= {_OTHER_MARK[mark] for text in unclear for mark in ".," if text.count(mark) > 1}
    if len(marks) == 1:
        return marks.pop()
    if marks or any("," in text for text in unclear):
        return None
    # 950 beside 1.200 is suspect. A program that writes 1.200 would have written 950.000.
    whole_numbers = [int(text) for text in clear if text.isdecimal() and is_number(text)]
    if whole_numbers and (max(whole_numbers) >= 100 or any(text.endswith("0") for text in unclear)):
        return None
    return "."


def _parse(text: str, decimal: str | None) -> float:
    if not is_number(text):
        return np.nan
    if "." in text and "," in text:
        decimal = max(".,", key=text.rfind)
    if decimal:
        thousands = _OTHER_MARK[decimal]
        if _WITH_THOUSANDS[thousands].fullmatch(text.partition(decimal)[0]):
            text = text.replace(thousands, "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan
