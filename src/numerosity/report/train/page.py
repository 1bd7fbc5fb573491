"""The report of `train` and of `replicate kajic2023`."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from numerosity.report.notices import claims_section
from numerosity.report.page import Chart, Page, Section, listing, titled
from numerosity.report.stimuli import figures as stimulus_figures
from numerosity.report.train import figures as training_figures
from numerosity.report.train.findings import findings, methods
from numerosity.results.run import Run
from numerosity.results.tables import Tables, where

_MOST_ROWS = 80


def page(run: Run) -> Page:
    settings, tables = run.settings, {name: _named(table) for name, table in run.tables.items() if name != "trials"}
    study, arms = settings.get("study"), settings["arms"]
    sizes = listing([*dict.fromkeys(str(arm["network"]["size"]) for arm in arms)])
    facts = [
        *([study["reference"]] if study else []),
        f"{settings['scale']} scale, {sizes} px",
        f"seed {settings['seed']}",
    ]
    models, task = listing([*dict.fromkeys(arm["model"] for arm in arms)]), settings["teaching"]["task"]
    return Page(
        title=f"Replication of {study['name']}" if study else f"Teaching {models} numerical {task}",
        subtitle=" · ".join(facts),
        answer=list(findings(run, tables)),
        sections=list(_sections(run, tables, task)),
    )


def _named(table: pd.DataFrame) -> pd.DataFrame:
    if "start" not in table:
        return table
    return table.assign(network=table["model"] + " " + table["start"].replace("scratch", "from scratch"))


def _sections(run: Run, tables: Tables, task: str) -> Iterator[Section]:
    if run.summary["failures"]:
        yield Section("Failed jobs", _shown(pd.DataFrame(run.summary["failures"])))
    if "claims" in tables:
        yield claims_section(run)
    sheet = partial(stimulus_figures.contact_sheet, tables["samples"], run.pictures)
    parts: list[str | Chart | pd.DataFrame] = [Chart("stimuli", "Test images, as the networks saw them.", sheet)]
    if "cue_trends" in tables:
        rho = tables["cue_trends"].pivot_table("rho", "set", "cue", sort=False).round(2)
        parts += ["Spearman's rho of each cue with number. A dash marks a cue that is held.", titled(rho.reset_index())]
    yield Section("Stimuli", parts)
    yield from _learning(tables, task)
    yield from _transfer(tables, task)
    yield _verdicts(tables)
    if "embeddings" in tables:
        points = tables["embeddings"]
        points = where(points, split=points["split"].iloc[0])
        caption = (
            f"t-SNE maps of the last layer's principal components, for {points['tested_on'].iloc[0]} images and the "
            "first seed. Columns are training sets. Order is Spearman's rho between two images' distance, before "
            "t-SNE, and the difference of their numbers, averaged over the seeds."
        )
        draw = partial(training_figures.embeddings, points, tables["transfer"])
        yield Section("Embeddings", [Chart("embeddings", caption, draw)])
    if "tukey" in tables and len(tables["tukey"]):
        caption = "Pairs whose shares of many do not differ by Tukey's HSD over seeds, on the trained set (p ≥ .05)."
        yield Section(
            "Telling numbers apart", [Chart("tukey", caption, partial(training_figures.alike_pairs, tables["tukey"]))]
        )
    yield _training(run, tables)
    yield Section("Methods", methods(run))


def _learning(tables: Tables, task: str) -> Iterator[Section]:
    curves, transfer = (where(tables[name], seen=True) for name in ("curves", "transfer"))
    if curves.empty:
        return
    split = curves["split"].iloc[0]
    curves = where(curves, split=split)
    curves = curves[curves["trained_on"].isin(curves.groupby("tested_on")["trained_on"].first())]
    caption = "New images of the sets that were trained on, with 95% intervals."
    chart = Chart("curves", caption, partial(training_figures.curves, curves, None, "tested_on", "network", task))
    columns = ["network", "trained_on", "tested_on", "networks", "converged", "error", "shape", "bisection_point"]
    table = tables.get("table_1", where(transfer, split=split).filter(columns))
    yield Section("What was learnt", [chart, "Per cent errors on the anchors.", *_shown(table.round(1))])


def _transfer(tables: Tables, task: str) -> Iterator[Section]:
    curves, transfer = tables["curves"], tables["transfer"]
    if transfer["seen"].all():
        return
    letters = listing([f"{letter} is {shape}" for shape, letter in training_figures.LETTERS.items()])
    caption = f"Per cent error on the anchors, where 50 is chance, and the curve's shape: {letters}."
    parts: list[str | Chart | pd.DataFrame] = [Chart("transfer", caption, partial(training_figures.matrix, transfer))]
    if len(single := where(curves, split="each")):
        caption = "Columns are training sets, and colours test sets. The trained set is dashed."
        draw = partial(training_figures.curves, single, "network", "trained_on", "tested_on", task)
        parts.append(Chart("transfer_curves", caption, draw))
    for split, words in (("leave-one-out", "all of the other sets"), ("together", "all training sets together")):
        if len(own := where(curves, split=split, seen=False)):
            own = own[own["trained_on"].isin(own.groupby("tested_on")["trained_on"].first())]
            draw = partial(training_figures.curves, own, None, "tested_on", "network", task)
            parts.append(Chart(split.replace("-", "_"), f"Each new set, after training on {words}.", draw))
    yield Section("Transfer", parts)


def _verdicts(tables: Tables) -> Section:
    def tally(verdicts: pd.Series) -> str:
        return ", ".join(name + (f" ({count})" if count > 1 else "") for name, count in verdicts.value_counts().items())

    verdicts = tables["verdicts"]
    said = verdicts["verdict"].str.replace("_", " ")
    said = said.where((verdicts["direction"] != "less") | (verdicts["verdict"] != verdicts["best"]), "less " + said)
    table = said.groupby([verdicts["trained_on"], verdicts["network"]], sort=False).agg(tally).unstack(sort=False)
    parts: list[str | Chart | pd.DataFrame] = [
        "What best predicts each network's answers on the sets that it was not trained on. Number means that number "
        "beats every cue that was measured, alone and together, and that the network beats a readout of those cues. "
        "“Less area” means that less area is taken for more.",
        table.fillna("").rename_axis("Trained on").reset_index().head(_MOST_ROWS),
    ]
    if "inversions" in tables:
        parts.append(
            "An inverted curve needs a cue whose trend with number is reversed between the training set and the test "
            "set. Best is the best single predictor of the trials of those two sets."
        )
        parts += _shown(
            tables["inversions"][["network", "trained_on", "tested_on", "reversed_cues", "best", "direction", "rivals"]]
        )
    return Section("Number or a cue?", parts)


def _training(run: Run, tables: Tables) -> Section:
    columns = ["model", "start", "optimizer", "learning_rate", "l2", "batch_size", "steps", "stop_early", "seeds"]
    arms = pd.DataFrame(run.settings["arms"])[columns].astype(object)
    arms["seeds"] = [", ".join(f"{count} {split}" for split, count in seeds.items()) for seeds in arms["seeds"]]
    arms.loc[arms["start"] == "frozen", columns[2:-1]] = "–"
    arms[arms.columns.intersection([*run.settings["grid"]])] = "see the grid"
    parts = _shown(arms)
    if "history" in tables:
        caption = "One line for each training. The dotted line is guessing."
        parts.append(Chart("losses", caption, partial(training_figures.losses, tables["history"])))
    if len(failing := where(tables["networks"], converged=False)):
        parts += [
            "These did not converge.",
            *_shown(failing[["subject", "steps", "training_error", "validation_error"]]),
        ]
    if "grid" in tables:
        parts += ["The grid, on validation images. Only the chosen points are in the other tables."]
        parts += _shown(tables["grid"].drop(columns=["model", "start", "split"]).set_index("network").reset_index())
    return Section("Training", parts)


def _shown(table: pd.DataFrame) -> list[str | Chart | pd.DataFrame]:
    rest = [f"The run's files have all {len(table):,} rows."] if len(table) > _MOST_ROWS else []
    return [titled(table.head(_MOST_ROWS)), *rest]
