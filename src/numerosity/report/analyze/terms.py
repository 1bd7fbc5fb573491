"""The estimates that a finding states, and their tables."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

import pandas as pd

from numerosity.report.numbers import with_interval
from numerosity.report.page import Chart, titled
from numerosity.results.tables import Tables, where

MOST_LISTED = 150
Part: TypeAlias = str | Chart | pd.DataFrame
Glossary = Mapping[str, tuple[str, str]]
"""For each term, its name in words and its definition."""


def pooled(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["subject"] == "all"]


class Terms:
    """One condition's estimates: the population's where there are several subjects, and otherwise the pool's."""

    def __init__(self, tables: Tables, **condition: str) -> None:
        self.pool = where(pooled(tables["coefficients"]), **condition).drop_duplicates("term").set_index("term")
        self.group = where(tables["group"], **condition).set_index("term").rename(columns={"mean": "estimate"})

    def has(self, term: str) -> bool:
        return (term in self.group.index or term in self.pool.index) and bool(pd.notna(self.row(term)["estimate"]))

    def row(self, term: str) -> pd.Series:
        return self.group.loc[term] if term in self.group.index else self.pool.loc[term]

    def stated(self, term: str, unit: str = "") -> str:
        return _stated(self.row(term), unit)

    def excludes(self, term: str, value: float) -> bool:
        """Whether the term's interval lies wholly on one side of the value."""
        return self.has(term) and bool(self.row(term)["low"] > value or self.row(term)["high"] < value)

    def note(self, term: str) -> str:
        return self.pool.loc[term, "note"] if term in self.pool.index else ""

    def whose(self, term: str, unit: str = "") -> str:
        """A sentence on what the stated estimate is of."""
        if term not in self.group.index:
            return "That is of all trials, with its 95% interval."
        subjects = self.group.loc[term, "subjects"]
        of_pool = f" All trials pooled give {_stated(self.pool.loc[term], unit)}." if term in self.pool.index else ""
        return f"That is the mean of {subjects:,} subjects, with a 95% interval for their population.{of_pool}"


def _stated(row: pd.Series, unit: str) -> str:
    return with_interval(row["estimate"], row["low"], row["high"], unit)


def interval_cells(table: pd.DataFrame, value: str = "estimate") -> list[str]:
    """Each row's estimate and interval, with spaces that do not break."""
    return [with_interval(*row).replace(" ", "\xa0") for row in table[[value, "low", "high"]].itertuples(index=False)]


def key_columns(table: pd.DataFrame, *names: str) -> list[str]:
    return [name for name in ("condition", *names) if name in table]


def first_rows(table: pd.DataFrame, file: str) -> list[Part]:
    parts: list[Part] = [titled(table[:MOST_LISTED])]
    if len(table) > MOST_LISTED:
        parts.append(f"These are the first {MOST_LISTED} of {len(table):,} rows. {file}.csv has them all.")
    return parts


def side_by_side(coefficients: pd.DataFrame, keys: list[str], names: Mapping[str, str]) -> list[Part]:
    """A row for each value of the keys, and a column for each of these terms."""
    estimates = coefficients[coefficients["term"].isin(names)]
    if estimates.empty:
        return []
    rows = estimates[keys].drop_duplicates()
    listed = estimates.merge(rows[:MOST_LISTED], on=keys)
    wide = listed.assign(text=interval_cells(listed)).pivot(index=keys, columns="term", values="text")
    wide = wide[[term for term in names if term in wide]].rename(columns=names).reset_index()
    return first_rows(rows.merge(wide, how="left", on=keys).fillna("–"), "coefficients")


def best_estimates(tables: Tables) -> pd.DataFrame:
    """The pool's rows of `coefficients`, with the population's estimate in place of each that has one."""
    pool, group = pooled(tables["coefficients"]), tables["group"].rename(columns={"mean": "estimate"})
    keys = key_columns(pool, "term")
    merged = pool.merge(
        group[[*keys, "estimate", "low", "high"]], "left", keys, suffixes=("", "_group"), indicator=True
    )
    for name in ("estimate", "low", "high"):
        merged[name] = merged[name].mask(merged["_merge"] == "both", merged[f"{name}_group"])
    return merged[pool.columns]


def estimates_table(tables: Tables, glossary: Glossary, key_terms: Mapping[str, str]) -> Iterator[Part]:
    pool = pooled(tables["coefficients"])
    if "condition" in pool:
        shown = {term: name for term, name in key_terms.items() if term in glossary and term in set(pool["term"])}
        yield from side_by_side(best_estimates(tables), ["condition"], shown)
        yield " ".join(f"{name}: {glossary[term][1]}." for term, name in shown.items())
        yield (
            "With 95% intervals. Where a condition has several subjects these are their mean, from group.csv. "
            "coefficients.csv has more terms, each subject, and the pool of all trials."
        )
        return
    pool = pool.drop_duplicates("term").set_index("term")
    terms = [term for term in glossary if term in pool.index]
    means = dict(zip(tables["group"]["term"], interval_cells(tables["group"], "mean"), strict=True))
    table = pd.DataFrame(
        {
            "term": [glossary[term][0] for term in terms],
            "mean_of_subjects": [means.get(term, "") for term in terms],
            "all_trials": interval_cells(pool.loc[terms]),
            "definition": [glossary[term][1] for term in terms],
            "note": pool.loc[terms, "note"].to_numpy(),
        }
    )
    yield from first_rows(table, "coefficients")
    if means:
        yield (
            "Intervals are 95%. One for the mean of subjects describes the population that they came from. One for "
            "all trials describes only these subjects."
        )
