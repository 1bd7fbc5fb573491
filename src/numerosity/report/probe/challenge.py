"""The challenge's part of a probe's report: the counterexample, the overturn ratio and the verdict."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from numerosity.report.numbers import overturn_text
from numerosity.report.page import Chart, Finding, Part, Section, cue_words, listing, sentence
from numerosity.report.probe.stimuli import examples_chart
from numerosity.report.style import BLUE, RED, legend_above, log_axis, panels
from numerosity.results.run import Run
from numerosity.results.tables import Tables, where

ORDER = 0
_NOTABLE_SHARE = 0.1
_MOST_CHANGES = 4
_OTHERS = {"untrained": "its untrained twin", "cues": "a readout of whole-image cues"}
_SUBJECTS = {"model": "Model", "untrained": "Untrained twin", "cues": "Joint cues"}


def opening(run: Run) -> Chart:
    """The picture that the report opens with."""
    images = [run.pictures[f"challenge-{look}"] for look in ("high", "low")]
    pairs, changes = run.tables["counterexamples"], _changes(run.tables)
    if pairs.empty:
        count = where(run.tables["challenge_estimates"], subject="model")["count"].iloc[0]
        titles = [f"{count} items", f"{count} items"]
        caption = "The two looks that came nearest to misleading it. No pair of counts was reliably reversed."
    else:
        fewer, more = sorted(pairs.iloc[0][["count_a", "count_b"]])
        titles = [f"It takes these {fewer} for more", f"than these {more}"]
        caption = f"Left: {listing(changes['seems_more'])}. Right: {listing(changes['seems_fewer'])}."
    return Chart("counterexample", caption, partial(_pair_figure, images, titles))


def findings(run: Run) -> Iterator[Finding]:
    scores = run.tables["challenge"].set_index("subject")
    model = scores.loc["model"]
    verdict = f"Verdict: {cue_words([model['verdict']])}."
    details = [f"{sentence(model['reason'])}."]
    if math.isnan(model["overturn"]):
        headline = f"It has no overturn ratio. {verdict}"
    else:
        headline = f"Overturn ratio {overturn_text(model)}. {verdict}"
        details.insert(0, "That is the largest ratio of counts that a change of appearance reverses; a counter has 1.")
    pairs = run.tables["counterexamples"]
    if len(pairs):
        fewer, more = sorted(pairs.iloc[0][["count_a", "count_b"]])
        changes = listing(_changes(run.tables)["seems_more"])
        details.append(f"It takes {fewer} items for more than {more}, if the {fewer} have {changes}.")
    baselines = [
        f"{overturn_text(scores.loc[subject], interval=False)} for {words}"
        for subject, words in _OTHERS.items()
        if subject in scores.index
    ]
    details.append(f"The ratio is {listing(baselines)}.")
    if model["unread"]:
        details.append(f"{model['unread']:.1f}% of its answers could not be read, and are left out.")
    yield headline, " ".join(details)


def sections(run: Run) -> Iterator[Section]:
    tables = run.tables
    scores = tables["challenge"]
    table = pd.DataFrame(
        {
            "": scores["subject"].map(_SUBJECTS),
            "Overturn ratio": [overturn_text(row) for _, row in scores.iterrows()],
            "Verdict": [cue_words([verdict]) for verdict in scores["verdict"]],
            "Layer that answers": scores["layer"].replace("", "–"),
        }
    )
    parts: list[Part] = [table]
    estimates = where(tables["challenge_estimates"], subject="model").dropna(subset="estimate")
    if len(estimates):
        caption = "The model's estimates of fresh images of the two looks, with 95% intervals. A counter's coincide."
        parts.append(Chart("looks", caption, partial(_estimates_figure, estimates)))
    if len(tables["counterexamples"]):
        changes = _changes(tables)
        columns = {"Seems more with": changes["seems_more"], "Seems fewer with": changes["seems_fewer"]}
        parts.append(pd.DataFrame(columns | {"Share of the difference (%)": (100 * changes["share"]).round()}))
        parts.append(
            f"The folder counterexamples has {len(tables['counterexamples'])} such pairs, and their pairs.csv."
        )
    layers = where(tables["challenge_layers"], subject="model")
    if len(layers) > 1:
        parts.append(
            "Each layer's readout, on the two looks that were found for the answering layer. A search of its own "
            "could only raise another layer's ratio."
        )
        ratios = [overturn_text(row) for _, row in layers.iterrows()]
        parts.append(
            pd.DataFrame(
                {
                    "Layer": layers["layer"],
                    "Error on random looks (%)": 100 * layers["log_error"],
                    "Overturn ratio": ratios,
                    "Answers": layers["answers"],
                }
            )
        )
    yield Section("Challenge", parts)


def stimulus_charts(run: Run) -> Iterator[Chart]:
    yield examples_chart(run, "challenge", "Random looks from the space that the challenge searches.")


def methods(run: Run) -> list[str]:
    task = run.settings["tasks"]["challenge"]
    budget = task["budget"]
    estimate = {
        "recordable": "a ridge regression of log count on one layer, summed over its places, with the layer and the "
        "penalty chosen by leave-one-out validation",
        "trainable": "the share of 24 reference images that an image was judged to exceed, after teaching on pairs",
        "askable": "the log of the number that the observer named",
    }[task["kind"]]
    if task["count_layer"]:
        estimate = f"the log of the count that the layer {task['count_layer']} gave"
    return [
        f"The challenge began with {budget['random']:,} images of 4 to 24 items in random looks. The estimate was "
        f"{estimate}.",
        f"A search of {budget['rounds'] * budget['per_round']:,} images found the looks with the highest and lowest "
        f"estimates at equal counts, which were measured again on {budget['fresh']:,} fresh images. The overturn ratio "
        "is the exponential of their difference over the estimate's slope on log count, with Fieller's 95% interval. "
        "The verdict was number only if the estimates followed the count and that interval lay under 1.2.",
    ]


def _changes(tables: Tables) -> pd.DataFrame:
    """The features that account for most of the difference between the model's two looks."""
    looks = where(tables["challenge_looks"], subject="model").nlargest(_MOST_CHANGES, "share")
    return looks[looks["share"] >= min(_NOTABLE_SHARE, looks["share"].max())]


def _pair_figure(images: list[np.ndarray], titles: list[str]) -> Figure:
    figure = Figure(figsize=(5.2, 2.85), layout="constrained")
    for axes, image, title in zip(figure.subplots(1, 2), images, titles, strict=True):
        axes.imshow(image, cmap="gray", vmin=0, vmax=255)
        axes.set(xticks=[], yticks=[])
        axes.set_title(title, fontsize=11)
        axes.spines[:].set_visible(True)
    return figure


def _estimates_figure(estimates: pd.DataFrame) -> Figure:
    figure, ((axes,),) = panels(1, 1, height=2.4)
    figure.set_figwidth(5.5)
    for look, colour, label in (("high", RED, "The look that seems most"), ("low", BLUE, "The look that seems fewest")):
        by_count = where(estimates, look=look).groupby("count")["estimate"]
        means = by_count.mean()
        axes.errorbar(means.index, means, 1.96 * by_count.sem().fillna(0), color=colour, marker="o", label=label)
    log_axis(axes, sorted(set(estimates["count"])))
    axes.set(xlabel="Number of items", ylabel="Estimate (log scale)")
    legend_above(figure, 2)
    return figure
