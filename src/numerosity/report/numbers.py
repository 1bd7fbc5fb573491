"""Estimates, intervals and tallies, as a report writes them."""

import math

import pandas as pd

from numerosity.report.page import cue_words


def with_interval(estimate: float, low: float, high: float, unit: str = "") -> str:
    """An estimate with its interval, as in `0.21 (0.18 to 0.25)`, all to the same place."""
    places = _decimal_places(estimate, low, high)
    value, low_text, high_text = (_number(float(number), places) for number in (estimate, low, high))
    if not math.isnan(estimate):
        value += unit
    if math.isnan(low) or math.isnan(high):
        return value
    return f"{value} ({low_text} to {high_text})"


def p_value(p: float) -> str:
    if math.isnan(p):
        return "–"
    return "< 0.001" if p < 0.001 else f"= {p:.3f}"


def verdict_tally(verdicts: pd.Series) -> str:
    return ", ".join(f"{cue_words([name])} {count:,}" for name, count in verdicts.value_counts().items())


def _decimal_places(estimate: float, low: float, high: float) -> int:
    """Enough for two digits of the interval's width."""
    if not any(math.isfinite(number) and number % 1 > 0 for number in (estimate, low, high)):
        return 0
    width = high - low
    scales = [scale for scale in (width, abs(estimate) / 10) if 0 < scale < math.inf]
    scale = min(scales or [scale for scale in (abs(high), abs(low), 10) if 0 < scale < math.inf])
    most = 4
    if width > 1:
        most = 2
    elif width > 0.01:
        most = 3
    return min(max(1 - math.floor(math.log10(scale)), 0), most)


def _number(number: float, places: int) -> str:
    text = f"{number:z,.{places}f}" if abs(number) < 1e5 else f"{number:.0e}"
    return text.replace("-", "−").replace("inf", "∞").replace("nan", "–")


def overturn_text(row: pd.Series, interval: bool = True) -> str:
    """From a row with `overturn`, `overturn_low` and `overturn_high`. Far above 10, the exact figure means nothing."""
    ratio = row["overturn"]
    if math.isnan(ratio):
        return "–"
    if ratio > 100:
        return "over 100"
    places = 2 if ratio < 10 else 0
    if not interval:
        return _number(ratio, places)
    low, high = (_number(end, places) if end < 1000 else "∞" for end in row[["overturn_low", "overturn_high"]])
    return f"{_number(ratio, places)} ({low} to {high})"
