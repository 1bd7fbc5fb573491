"""Pairs of images in which an observer takes the smaller number for the larger, ready to show to people or animals."""

import io

import numpy as np
import pandas as pd
from PIL import Image

from numerosity.results.tables import Tables
from numerosity.runs.work import Conclusion
from numerosity.tasks.challenge.samples import fresh_sample

FOLDER = "counterexamples"
MOST_PAIRS = 20
_COLUMNS = ["file_a", "file_b", "count_a", "count_b", "correct_side", "chosen_by_observer"]


def counterexamples(tables: Tables, seed: int) -> Conclusion:
    """From one observer's tables: the table `counterexamples`, its files, and the report's opening pictures."""
    summary, estimates = tables["challenge"].iloc[0], tables["challenge_estimates"].reset_index(drop=True)
    high, low = (tables["challenge_looks"][name].to_numpy() for name in ("high_look", "low_look"))
    sample = fresh_sample(high, low, len(estimates), estimates["count"].to_numpy()[::2], seed)
    pairs = _reversed_pairs(estimates, summary["overturn_low"])
    rows, files = [], {}
    for number, (fewer, more) in enumerate(pairs):
        shown = [fewer, more] if number % 2 == 0 else [more, fewer]  # the sides take turns
        names = [f"pair{number:02}_{side}.png" for side in "ab"]
        for name, image in zip(names, sample.render(np.array(shown), summary["size"]), strict=True):
            files[f"{FOLDER}/{name}"] = _png(image)
        rows.append((*names, *sample.counts[shown], "ab"[shown.index(more)], "ab"[shown.index(fewer)]))
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"count_a": int, "count_b": int})
    files[f"{FOLDER}/pairs.csv"] = table.to_csv(index=False, lineterminator="\n").encode()
    # Without a counterexample, the report shows the two looks that the search came up with, at one count.
    opening = sample.render(np.array(pairs[0] if pairs else (0, 1)), summary["size"])
    pictures = {"challenge-high": opening[0], "challenge-low": opening[1]}
    return Conclusion({FOLDER: table}, {}, pictures=pictures, files=dict(files))


def _reversed_pairs(estimates: pd.DataFrame, sure_ratio: float) -> list[tuple[int, int]]:
    """The rows of an image with fewer items and of one with more, where the first has the higher estimate.

    The two counts must be reversed on average, and be no further apart than the overturn ratio's lower limit, so that
    the pairs are typical and no luck of the noise. The widest ratios come first.
    """
    means = estimates.groupby(["look", "count"])["estimate"].mean()
    counts = sorted(set(estimates["count"]))
    reversed_counts = [
        (fewer, more)
        for fewer in counts
        for more in counts
        if 1 < more / fewer <= sure_ratio and means["high", fewer] > means["low", more]
    ]
    unused, pairs = estimates.dropna(), []
    for fewer, more in sorted(reversed_counts, key=lambda counts: counts[0] / counts[1]):
        high, low = (
            unused.loc[(unused["look"] == look) & (unused["count"] == count), "estimate"]
            for look, count in (("high", fewer), ("low", more))
        )
        matched = [(a, b) for a, b in zip(high.index, low.index, strict=False) if high[a] > low[b]]
        pairs += matched
        unused = unused.drop([row for pair in matched for row in pair])
    return pairs[:MOST_PAIRS]


def _png(image: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "png")
    return buffer.getvalue()
