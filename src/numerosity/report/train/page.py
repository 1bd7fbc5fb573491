"""The report of `train` and of `replicate kajic2023`."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from numerosity.report.notices import claims_section
from numerosity.report.numbers import overturn_text
from numerosity.report.page import Chart, Page, Part, Section, listing, titled
from numerosity.report.stimuli.figures import contact_sheet
from numerosity.report.train import figures
from numerosity.report.train.findings import findings, methods
from numerosity.results.run import Run
from numerosity.results.tables import Tables, where

_MOST_ROWS = 80
_OPTIMIZER_COLUMNS = ["optimizer", "learning_rate", "l2", "batch_size", "steps", "stop_early"]


def page(run: Run) -> Page:
    settings = run.settings
    tables = {name: _with_network(table) for name, table in run.tables.items() if name != "trials"}
    task = settings["teaching"]["task"]
    models = listing(list(dict.fromkeys(arm["model"] for arm in settings["arms"])))
    sizes = listing(list(dict.fromkeys(str(arm["network"]["size"]) for arm in settings["arms"])))
    title = f"Teaching {models} numerical {task}"
    facts = [f"{settings['scale']} scale, {sizes} px", f"seed {settings['seed']}"]
    if "study" in settings:
        title = f"Replication of {settings['study']['name']}"
        facts.insert(0, settings["study"]["reference"])
    return Page(
        title=title,
        subtitle=" · ".join(facts),
        answer=list(findings(run, tables)),
        sections=list(_sections(run, tables, task)),
    )


def _with_network(table: pd.DataFrame) -> pd.DataFrame:
    """The column `network` names a model with its start."""
    if "start" not in table:
        return table
    return table.assign(network=table["model"] + " " + table["start"].replace("scratch", "from scratch"))


def _sections(run: Run, tables: Tables, task: str) -> Iterator[Section]:
    if run.summary["failures"]:
        yield Section("Failed jobs", _first_rows(pd.DataFrame(run.summary["failures"])))
    if "claims" in tables:
        yield claims_section(run)
    yield _stimuli(run, tables)
    if tables["transfer"]["seen"].any():
        yield _learning(tables, task)
    if not tables["transfer"]["seen"].all():
        yield _transfer(tables, task)
    yield _verdicts(tables)
    if "embeddings" in tables:
        yield _embeddings(tables)
    if "tukey" in tables and len(tables["tukey"]):
        caption = "Pairs whose shares of many do not differ by Tukey's HSD over seeds, on the trained set (p ≥ .05)."
        yield Section("Telling numbers apart", [Chart("tukey", caption, partial(figures.alike_pairs, tables["tukey"]))])
    yield _training(run, tables)
    yield Section("Methods", methods(run))


def _stimuli(run: Run, tables: Tables) -> Section:
    draw = partial(contact_sheet, tables["samples"], run.pictures)
    parts: list[Part] = [Chart("stimuli", "Test images, as the observers saw them.", draw)]
    if "cue_trends" in tables:
        rho = tables["cue_trends"].pivot_table("rho", "set", "cue", sort=False).round(2)
        parts += ["Spearman's rho of each cue with number. A dash marks a cue that is held.", titled(rho.reset_index())]
    return Section("Stimuli", parts)


def _learning(tables: Tables, task: str) -> Section:
    curves = where(tables["curves"], seen=True)
    split = curves["split"].iloc[0]
    curves = _one_training_for_each_test(where(curves, split=split))
    caption = "New images of the sets that were trained on, with 95% intervals."
    chart = Chart("curves", caption, partial(figures.curves, curves, None, "tested_on", "network", task))
    columns = ["network", "trained_on", "tested_on", "networks", "converged", "error", "shape", "bisection_point"]
    errors = tables.get("table_1", where(tables["transfer"], seen=True, split=split).filter(columns))
    return Section("What was learnt", [chart, "Per cent errors on the anchors.", *_first_rows(errors.round(1))])


def _transfer(tables: Tables, task: str) -> Section:
    letters = listing([f"{letter} is {shape}" for shape, letter in figures.LETTERS.items()])
    caption = f"Per cent error on the anchors, where 50 is chance, and the curve's shape: {letters}."
    parts = [Chart("transfer", caption, partial(figures.matrix, tables["transfer"]))]
    after_one_set = where(tables["curves"], split="each")
    if len(after_one_set):
        caption = "Columns are training sets, and colours test sets. The trained set is dashed."
        draw = partial(figures.curves, after_one_set, "network", "trained_on", "tested_on", task)
        parts.append(Chart("transfer_curves", caption, draw))
    for split, training_sets in (
        ("leave-one-out", "all of the other sets"),
        ("together", "all training sets together"),
    ):
        held_out = where(tables["curves"], split=split, seen=False)
        if len(held_out):
            draw = partial(figures.curves, _one_training_for_each_test(held_out), None, "tested_on", "network", task)
            parts.append(Chart(split.replace("-", "_"), f"Each new set, after training on {training_sets}.", draw))
    return Section("Transfer", parts)


def _one_training_for_each_test(curves: pd.DataFrame) -> pd.DataFrame:
    """A panel for each test set has room for only one training, so the first is kept."""
    return curves[curves["trained_on"].isin(curves.groupby("tested_on")["trained_on"].first())]


def _verdicts(tables: Tables) -> Section:
    verdicts = tables["verdicts"]
    words = verdicts["verdict"].str.replace("_", " ")
    takes_less_for_more = (verdicts["direction"] == "less") & (verdicts["verdict"] == verdicts["best"])
    words = words.mask(takes_less_for_more, "less " + words)
    keys = [verdicts["trained_on"], verdicts["network"]]
    cells = words.groupby(keys, sort=False).agg(_tally)
    if "overturn" in verdicts:  # runs of 0.2.0 have none
        medians = verdicts[["overturn"]].groupby(keys, sort=False).median()
        cells = medians.apply(overturn_text, axis=1, interval=False) + ": " + cells
    table = cells.unstack(sort=False)
    parts: list[Part] = [
        "Each observer's overturn ratio, the largest ratio of counts that a change of appearance reversed in a search "
        "through its answers, and its verdict. Number needs an upper limit under 1.2. With several seeds, the ratio is "
        "their median. “Less area” means that less area is taken for more.",
        table.fillna("").rename_axis("Trained on").reset_index().head(_MOST_ROWS),
    ]
    if "inversions" in tables:
        parts.append(
            "An inverted curve needs a cue whose trend with number is reversed between the training set and the test "
            "set. Best is the best single predictor of the trials of those two sets."
        )
        columns = ["network", "trained_on", "tested_on", "reversed_cues", "best", "direction", "rivals"]
        parts += _first_rows(tables["inversions"][columns])
    return Section("Number or a cue?", parts)


def _tally(verdicts: pd.Series) -> str:
    """For one cell of a table, where a single seed needs no count."""
    counts = verdicts.value_counts()
    return ", ".join(f"{verdict} ({count})" if count > 1 else str(verdict) for verdict, count in counts.items())


def _embeddings(tables: Tables) -> Section:
    points = tables["embeddings"]
    points = where(points, split=points["split"].iloc[0])
    caption = (
        f"t-SNE maps of the last layer's principal components, for {points['tested_on'].iloc[0]} images and the "
        "first seed. Columns are training sets. Order is Spearman's rho between two images' distance, before "
        "t-SNE, and the difference of their numbers, averaged over the seeds."
    )
    return Section(
        "Embeddings", [Chart("embeddings", caption, partial(figures.embeddings, points, tables["transfer"]))]
    )


def _training(run: Run, tables: Tables) -> Section:
    parts = _first_rows(_arms_table(run))
    if "history" in tables:
        caption = "One line for each training. The dotted line is guessing."
        parts.append(Chart("losses", caption, partial(figures.losses, tables["history"])))
    unconverged = where(tables["networks"], converged=False)
    if len(unconverged):
        parts.append("These did not converge.")
        parts += _first_rows(unconverged[["subject", "steps", "training_error", "validation_error"]])
    if "grid" in tables:
        parts.append("The grid, on validation images. Only the chosen points are in the other tables.")
        grid = tables["grid"].drop(columns=["model", "start", "split"])
        parts += _first_rows(grid[["network", *grid.columns.drop("network")]])
    return Section("Training", parts)


def _arms_table(run: Run) -> pd.DataFrame:
    """A row for each model and start. Only a network whose layers are trained has an optimizer."""
    rows = []
    for arm in run.settings["arms"]:
        optimizer = dict.fromkeys(_OPTIMIZER_COLUMNS, "–")
        if "optimizer" in arm and arm["start"] != "frozen":
            for name in _OPTIMIZER_COLUMNS:
                optimizer[name] = "see the grid" if name in run.settings["grid"] else arm[name]
        seeds = ", ".join(f"{count} {split}" for split, count in arm["seeds"].items())
        rows.append({"model": arm["model"], "start": arm["start"], **optimizer, "seeds": seeds})
    return pd.DataFrame(rows, dtype=object)


def _first_rows(table: pd.DataFrame) -> list[Part]:
    parts: list[Part] = [titled(table.head(_MOST_ROWS))]
    if len(table) > _MOST_ROWS:
        parts.append(f"The run's files have all {len(table):,} rows.")
    return parts
