"""From the jobs of a sweep to its tables."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from numerosity.analysis.choices.bisection import fit_psychometric
from numerosity.analysis.choices.transfer import GROUP, INVERTED, transfer_tables
from numerosity.analysis.confounds import cue_trends
from numerosity.analysis.tukey import tukey_hsd
from numerosity.results.cues import MAIN_CUES
from numerosity.results.run import Run
from numerosity.results.tables import Tables, labelled, stacked, where
from numerosity.runs.work import Job
from numerosity.tasks.training.job import Lessons
from numerosity.tasks.training.trials import WORDS
from numerosity.tasks.training.verdicts import judge, network_verdict

Done = tuple[dict[str, Any], Job, Run]
_STRONG = 0.5  # Spearman's rho from which a cue counts as going with number


def choose(done: Sequence[Done]) -> tuple[list[Done], pd.DataFrame]:
    """For each model, start and training set, the grid point that does best on the validation images."""
    networks = pd.concat([run.tables["networks"].assign(**labels) for labels, _, run in done], ignore_index=True)
    grid = networks.groupby([*GROUP, "tried"], sort=False, as_index=False).agg(
        networks=("instance", "size"),
        validation_error=("validation_error", "mean"),
        validation_loss=("validation_loss", "mean"),
    )
    # A point with failed seeds must not win on those that are left.
    ranked = grid.sort_values(
        ["networks", "validation_error", "validation_loss"], ascending=[False, True, True], kind="stable"
    )
    grid["chosen"] = grid.index.isin(ranked.drop_duplicates(GROUP).index)
    is_chosen = networks.merge(grid[[*GROUP, "tried", "chosen"]], how="left")["chosen"]
    return [entry for entry, chosen in zip(done, is_chosen, strict=True) if chosen], grid


def training_tables(done: Sequence[Done], seed: int) -> tuple[Tables, dict[str, np.ndarray]]:
    """The tables, and some of the test images."""
    tables = stacked(labelled(run.tables, **labels) for labels, _, run in done)
    task, seen = done[0][1].settings["teaching"]["task"], _Seen(done)
    each = [seen.trials(*entry) for entry in done]
    trials = pd.concat(each, ignore_index=True)
    tables |= transfer_tables(trials, [*GROUP, "tested_on", "seen"], seed)
    keys = [*GROUP, "tested_on"]
    converged = tables["networks"].groupby(GROUP, as_index=False)["converged"].sum()
    order = tables.pop("order").groupby(keys, as_index=False)["order"].mean()
    tables["transfer"] = tables["transfer"].merge(converged).merge(order)
    tables["verdicts"] = pd.DataFrame(
        {name: labels[name] for name in ("subject", *GROUP)}
        | network_verdict(own, Lessons(job.settings, job.attachments))
        for (labels, job, _), own in zip(done, each, strict=True)
    )
    if task == "bisection":
        tables["transfer"] = tables["transfer"].merge(pd.DataFrame(_bisection_points(trials, keys)))
        tables["cue_trends"] = seen.trends()
        tables |= stacked(_tukey(where(trials, seen=True), keys))
        tables |= stacked(_inversions(trials, tables["transfer"], tables["cue_trends"]))
    words = np.array([WORDS[task][0], "", WORDS[task][1]], dtype=object)
    answers = {"answer": words[trials["side"] + 1], "choice": words[2 * trials["response"].to_numpy(dtype=int)]}
    trials = trials.drop(columns=["response", "side", "level", "split", "instance", "seen"]).assign(**answers)
    first = ["subject", "model", "start", "trained_on", "tested_on", "choice", "answer"]
    del tables["responses"]
    tables["trials"] = trials[[*first, *trials.columns.drop(first)]]
    tables["samples"], pictures = seen.samples()
    return {name: table.drop(columns="tried", errors="ignore") for name, table in tables.items()}, pictures


class _Seen:
    """The test images, measured once for all of the jobs that saw them."""

    def __init__(self, done: Sequence[Done]) -> None:
        by_size = {job.settings["network"]["size"]: Lessons(job.settings, job.attachments) for _, job, _ in done}
        self._first = next(iter(by_size.values()))
        self._tables = {
            (size, name): _rounded(lessons.test(name).table())
            for size, lessons in by_size.items()
            for name in lessons.settings["test"]
        }

    def trials(self, labels: dict[str, Any], job: Job, run: Run) -> pd.DataFrame:
        settings, teaching = job.settings, job.settings["teaching"]
        table = pd.concat(
            [self._tables[settings["network"]["size"], name] for name in settings["test"]], ignore_index=True
        )
        if teaching["task"] == "bisection":
            level = table["count"].astype(float)
            side = table["count"].isin(teaching["many"]).astype(int) - table["count"].isin(teaching["few"])
        else:
            # Bands of half a doubling, and a blank counts as half an item.
            ratio = np.log2(table["count_b"].clip(lower=0.5) / table["count_a"].clip(lower=0.5))
            side = np.sign(ratio).astype(int)
            level = side * (np.ceil(2 * ratio.abs()).clip(upper=5) / 2 - 0.25)
        responses = run.tables["responses"]
        own = {name: value for name, value in labels.items() if name != "tried"}
        taught = [_look(keys) for keys in settings["on"].values()]
        seen = responses["tested_on"].isin([name for name, keys in settings["test"].items() if _look(keys) in taught])
        return table.assign(**own, **responses, seen=seen, level=level, side=side)

    def trends(self) -> pd.DataFrame:
        size = self._first.settings["network"]["size"]
        parts = (
            {"": cue_trends(self._tables[size, name], MAIN_CUES).assign(set=name)}
            for name in self._first.settings["test"]
        )
        return stacked(parts)[""][["set", "cue", "low", "high", "rho"]]

    def samples(self) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
        rows, pictures = [], {}
        for row, name in enumerate(list(self._first.settings["test"])[:12]):
            stimuli = self._first.test(name).stimuli
            shown = np.unique(stimuli.counts, return_index=True)[1][:8]
            for count, image in zip(stimuli.counts[shown], stimuli.render(shown), strict=True):
                pictures[f"{row}-{count}"] = image
                rows.append((row, name, str(count), f"{row}-{count}"))
        return pd.DataFrame(rows, columns=["row", "set", "title", "picture"]), pictures


def _look(design: dict[str, Any]) -> dict[str, Any]:
    """Other numbers or another seed do not make a set new."""
    return {key: value for key, value in design.items() if key not in ("numerosities", "per_numerosity", "seed")}


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    """Five digits are more than the pixels hold, and every network's trials repeat them."""
    return table.assign(
        **{name: [float(f"{value:.5g}") for value in table[name]] for name in table.select_dtypes(float)}
    )


def _bisection_points(trials: pd.DataFrame, keys: list[str]) -> Iterator[dict[str, Any]]:
    for values, own in trials.groupby(keys, sort=False):
        fit = fit_psychometric(own["count"], own["response"], lapse=0)
        point = fit.bisection_point if fit.sigma >= 0 else np.nan
        yield dict(zip(keys, values, strict=True)) | {"bisection_point": point, "weber_ratio": fit.weber_ratio}


def _tukey(trials: pd.DataFrame, keys: list[str]) -> Iterator[Tables]:
    """Seeds are the replicates. Two anchors with the same answer are meant to be alike, so they are left out."""
    for values, own in where(trials, split="each").groupby(keys, sort=False):
        shares = own.groupby(["subject", "count"], as_index=False).agg(share=("response", "mean"))
        if len(pairs := tukey_hsd(shares)):
            sides = own.groupby("count")["side"].first()
            is_meant = pairs.iloc[:, 0].map(sides) * pairs.iloc[:, 1].map(sides) > 0
            yield labelled({"tukey": pairs[~is_meant]}, **dict(zip(keys, values, strict=True)))


def _inversions(trials: pd.DataFrame, transfer: pd.DataFrame, trends: pd.DataFrame) -> Iterator[Tables]:
    """For each inverted curve: the cues whose trend is reversed from training, and the best predictor of both sets."""
    rho = trends.pivot(index="cue", columns="set", values="rho").reindex(MAIN_CUES)
    signs = np.sign(rho).where(rho.abs() >= _STRONG, 0)
    for row in where(transfer, shape=INVERTED, split="each").to_dict("records"):
        if row["trained_on"] in signs:
            labels = {name: row[name] for name in (*GROUP, "tested_on")}
            own = where(trials, **{name: row[name] for name in GROUP})
            found = asdict(judge(own[own["tested_on"].isin([row["trained_on"], row["tested_on"]])]))
            reversed_cues = signs.index[signs[row["trained_on"]] * signs[row["tested_on"]] < 0]
            facts = {"reversed_cues": ", ".join(reversed_cues)} | {
                name: found[name] for name in ("best", "direction", "rivals")
            }
            yield {"inversions": pd.DataFrame([labels | facts])}
