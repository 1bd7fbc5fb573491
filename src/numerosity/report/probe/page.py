"""The report of `probe` and of `replicate`, with a section for each task that was run."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from numerosity.report.notices import claims_section
from numerosity.report.page import Chart, Page, Section, percent
from numerosity.report.probe import connectedness_figures, tuning_figures
from numerosity.report.probe import scorecard as scorecard_page
from numerosity.report.probe.findings import findings
from numerosity.report.probe.methods import is_network, methods, model_notes, normalisation_phrase, weights_phrase
from numerosity.report.stimuli import figures as stimulus_figures
from numerosity.results.run import Run
from numerosity.results.tables import Tables, where


def page(run: Run) -> Page:
    settings, model = run.settings, run.settings["model"]
    study = settings.get("study")
    facts = []
    if study:
        facts += [study["reference"], model["name"]]
    if is_network(model):
        facts.append(weights_phrase(model))
    facts.append(f"{settings['scale']} scale, {run.summary['images']:,} images of {model['size']} px")
    if is_network(model):
        facts.append(f"input {normalisation_phrase(model)}")
    facts.append(f"seed {settings['seed']}")
    answer = list(findings(run))
    if notes := model_notes(model):
        answer.append(("How the model was read.", " ".join(notes)))
    return Page(
        title=f"Replication of {study['name']}" if study else f"Number sense in {model['name']}",
        subtitle=" · ".join(facts),
        answer=answer,
        sections=list(_sections(run)),
    )


def _sections(run: Run) -> Iterator[Section]:
    tables = run.tables
    if "claims" in tables:
        yield claims_section(run)
    if "scorecard" in tables:
        yield from scorecard_page.sections(tables)
    yield _stimuli(run)
    if "tuning" in tables:
        yield from _tuning(tables)
    if "choices" in run.settings["tasks"] and len(tables["trials"]):
        caption = (
            "Accuracy on new images. The grey line is chance. In matching, the pairs at difference 0 are the matches."
        )
        yield Section("Choices", [Chart("choices", caption, partial(tuning_figures.choices, tables["trials"]))])
    if "connectedness" in tables:
        yield _connectedness(tables)
    yield Section("Methods", [methods(run)])


def _stimuli(run: Run) -> Section:
    captions = {
        "scorecard": "The scorecard's families. Each is tested by a readout that was fitted on the others.",
        "tuning": "The three sets of the tuning task, with each image's numerosity above it.",
        "connectedness": "The three test sets of the connectedness task. They share dots and line lengths.",
    }
    parts = []
    for task, samples in run.tables["samples"].groupby("task", sort=False):
        parts.append(
            Chart(
                f"stimuli_{task}",
                captions[task],
                partial(stimulus_figures.contact_sheet, samples, run.pictures),
            )
        )
        if task == "tuning":
            cues = where(run.tables["stimulus_cues"], task=task)
            draw = partial(
                stimulus_figures.cues_against_number,
                cues,
                ("area", "edge_length", "convex_hull", "spatial_frequency"),
            )
            parts.append(
                Chart(
                    "cues",
                    "Cues measured from the pixels. A flat line is a cue that this set controls.",
                    draw,
                )
            )
    return Section("Stimuli", parts)


def _tuning(tables: Tables) -> Iterator[Section]:
    layers = tables["layers"]
    shares = {
        "selective_share": "Selective",
        "held_out_share": "On fresh images",
        "confirmed_share": "On both",
        "untrained_share": "Untrained twin",
        "shuffled_share": "Shuffled labels",
        "silent_share": "Silent",
    }
    table = pd.DataFrame(
        {"Layer": layers["layer"], "Units": layers["units"]}
        | {title: layers[column].map(percent) for column, title in shares.items() if column in layers}
        | {"Partial η²": layers["held_out_eta_squared"]}
    )
    yield Section(
        "Selective units",
        [
            Chart(
                "shares",
                "Pale bars: units with an effect of number, and none of set or interaction. Solid bars: those that "
                "pass again on fresh images.",
                partial(tuning_figures.shares, tables),
            ),
            table,
            "Partial η² is the median effect of number in the selective units, on fresh images. Silent units never "
            "vary.",
            Chart(
                "sample_size",
                "The test asks for two effects to be non-significant, so the share depends on how many images are "
                "shown. Compare shares only at the same sample size.",
                partial(tuning_figures.sample_size, tables),
            ),
        ],
    )
    yield Section(
        "Tuning",
        [
            Chart(
                "tuning_curves",
                "Mean responses of the units with each preference, on fresh images. 0 and 1 are the lowest and highest "
                "response on the images that chose the units, so tuning that was only noise comes out flat.",
                partial(tuning_figures.curves, tables),
            ),
            Chart(
                "preferences",
                "Which numerosities the selective units prefer.",
                partial(tuning_figures.preferences, tables),
            ),
            Chart(
                "widths",
                "Gaussian fits to the curves on fresh images. By Weber's law, σ grows in the top row, is constant in "
                "the middle row, and compressed scales fit best. Lines leave the frame where a curve is almost flat.",
                partial(tuning_figures.widths, tables),
            ),
        ],
    )


def _connectedness(tables: Tables) -> Section:
    shifts = where(tables["connectedness"], network="model", passes=True)
    parts: list[str | Chart | pd.DataFrame] = [
        Chart(
            "estimated_preferences",
            "Top: tuning to new plain dots, from preference 5 (purple) to 18 (yellow). Middle: the preferences found "
            "on the discovery set. Bottom: those estimated again on each test set. A shift is read only where the "
            "dark blue line follows the diagonal.",
            partial(connectedness_figures.estimates, tables),
        ),
        Chart(
            "shifts",
            "Shift in preferred numerosity, with 95% intervals over displays. If joined dots count as fewer, the "
            "first two are positive and the reverse test is negative. Hollow marks are layers whose preferences do "
            "not hold: do not read them.",
            partial(connectedness_figures.shifts, tables),
        ),
    ]
    if len(shifts):
        names = {
            "layer": "Layer",
            "contrast": "Contrast",
            "shift": "Shift (dots)",
            "low": "95% from",
            "high": "to",
            "cohens_d": "Cohen's d",
            "p": "p",
        }
        rounded = {column: shifts[column].map("{:.2f}".format) for column in ("shift", "low", "high", "cohens_d")}
        # The layer with the most groups of a size worth averaging, and of those the deepest.
        groups = where(tables["connectedness_preferences"], network="model", chosen_on="zero-connected", set="pins")
        layer = max(shifts["layer"][::-1], key=lambda name: (where(groups, layer=name)["units"] >= 10).sum())
        parts += [
            shifts.assign(**rounded)[list(names)].rename(columns=names),
            "Cohen's d and p come from a paired t test over the groups of units with each preference.",
            Chart(
                "shifted_curves",
                f"Each group of {layer} by its discovered preference, with its number of units. A red curve that lies "
                "to the right needs more dots for the same response.",
                partial(connectedness_figures.shifted_curves, tables, layer),
            ),
        ]
    return Section("Connectedness", parts)
