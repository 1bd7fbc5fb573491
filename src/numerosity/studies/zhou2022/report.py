"""The report of `replicate zhou2022`."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from numerosity.report.notices import claims_section, notices
from numerosity.report.page import Chart, Finding, Page, Section, listing, percent, sentence, titled
from numerosity.report.stimuli.figures import contact_sheet
from numerosity.results.run import Run
from numerosity.results.tables import Tables, where
from numerosity.studies.zhou2022 import figures
from numerosity.studies.zhou2022.conditions import AFTER_STDP, EQUAL_INK, FIXED, MAIN, RASTER_MS, SHUFFLED

_SHARES = {
    "active_share": "Fire",
    "selective_share": "Selective",
    "same_preference": "Same preference",
    "chance_preference": "By chance",
}


def page(run: Run) -> Page:
    settings = run.settings
    kinds = {
        kind: {name: where(table, stimuli=kind) for name, table in run.tables.items() if "stimuli" in table}
        for kind in run.tables["reliability"]["stimuli"].unique()
    }
    facts = [
        settings["study"]["reference"],
        f"{settings['scale']} scale, {settings['runs']} runs, {run.summary['images']:,} images shown",
        f"seed {settings['seed']}",
    ]
    sections = [_claims(run), _survival(run.tables)]
    answer = [*notices(run), *_changes_to_network(run)]
    for kind, tables in kinds.items():
        answer += _findings(kind, tables)
        sections += [_as_published(run, kind, tables), _controls(kind, tables, settings["network"]["size"])]
    return Page(
        title="Replication of zhou2022",
        subtitle=" · ".join(facts),
        answer=answer,
        sections=[*sections, Section("Methods", [_methods(run)])],
    )


def _changes_to_network(run: Run) -> Iterator[Finding]:
    changes = [f"{name} = {run.settings['network'][name]}" for name in run.settings["changed"]]
    if changes:
        yield "This is not the paper's network.", f"It has {listing(changes)}."


def _means(tables: Tables) -> pd.DataFrame:
    """A row for each condition."""
    both = tables["reliability"].merge(tables["decoding"]).merge(where(tables["effects"], images="held-out"))
    return both.groupby("condition", sort=False).mean(numeric_only=True)


def _findings(kind: str, tables: Tables) -> Iterator[Finding]:
    means, outcomes = _means(tables), tables["survival"]
    main, equal, fixed = (means.loc[condition] for condition in (MAIN, EQUAL_INK, FIXED))
    if not main["active_share"]:
        yield f"No output neuron fired for the {kind}.", "Raise duration or weight_mean, or lower threshold."
        return
    survivors = [_without_unit(claim).partition(": ")[2] for claim in where(outcomes, survives="yes")["claim"]]
    tested = (outcomes["survives"] != "not run").sum()
    held = outcomes["survives"].isin(["yes", "no"]).sum()
    verb = "survive" if len(survivors) > 1 else "survives"
    yield (
        f"{sentence(kind)}: {held} of {tested} claims hold by the paper's method, and "
        f"{len(survivors) or 'none'} of those {verb} the controls.",
        f"Surviving: {'; '.join(survivors)}." if survivors else "“Which claims survive” gives the reasons.",
    )
    peaks = where(tables["controls"], condition=MAIN, images="held-out")["status"].iloc[0]
    yield (
        f"The peaks of the tuning to {kind} {'come' if peaks == 'holds' else 'do not come'} back on fresh images.",
        f"There, {percent(main['peaks'])} of the numbers have a mean curve that peaks at that number. Neurons keep "
        f"their preference in {_kept(main)}; at equal ink in {_kept(equal)}; with fixed weights in {_kept(fixed)}.",
    )
    yield (
        f"A readout of the neurons gets {percent(main['from_units'])} of fresh {kind[:-1]} images right, and a readout "
        f"of ink alone {percent(main['from_ink'])}.",
        f"Chance is {percent(main['chance'])}. The layer's total rate gets {percent(main['from_total'])}, and follows "
        f"ink with rho = {main['rho_ink']:.2f}. With fixed weights the neurons get {percent(fixed['from_units'])}.",
    )
    if AFTER_STDP in means.index:
        after = means.loc[AFTER_STDP]
        yield (
            f"STDP on {kind} takes the readout from {percent(fixed['from_units'])} to {percent(after['from_units'])}.",
            f"The share of neurons that fire goes from {percent(fixed['active_share'])} to "
            f"{percent(after['active_share'])}. Those keep their preference in {_kept(after)}.",
        )


def _kept(row: pd.Series) -> str:
    return f"{percent(row['same_preference'])} of cases (chance {percent(row['chance_preference'])})"


def _without_unit(claim: str) -> str:
    return claim.rpartition(" (")[0]


def _claims(run: Run) -> Section:
    method = (
        "The paper's claims are judged as it judged them: on the images that chose the preferences. Those that it did "
        "not test are our controls."
    )
    return Section("Claims", [method, *claims_section(run).parts])


def _survival(tables: Tables) -> Section:
    held = tables["survival"][tables["survival"]["survives"].isin(["yes", "no"])].set_index("claim")
    controls = tables["controls"].replace({"status": {"not run": "–"}}).set_index("claim")
    fresh = where(controls, images="held-out").pivot(columns="condition", values="status")
    statuses = fresh[controls["condition"].unique()].reindex(held.index)
    statuses.insert(0, "same images, shuffled", where(controls, condition=SHUFFLED, images="same")["status"])
    verdicts = titled(held[["survives", "reason"]].rename(index=_without_unit).reset_index())
    statuses = titled(statuses.rename(index=_without_unit).reset_index())
    return Section(
        "Which claims survive",
        [
            "These claims hold by the paper's method. One survives if it also holds on fresh images and at equal ink, "
            "and fails with shuffled labels. A claim about the shape of the curves also needs them to peak at their "
            "preferences on fresh images: one rising curve that all neurons share would pass for a distance effect, "
            "a size effect and a log scale.",
            verdicts,
            "The same claims in each condition. All columns but the first use fresh images. A dash marks what cannot "
            "be computed, as when all neurons share one preference. controls.csv has the figures for every claim.",
            statuses,
        ],
    )


def _as_published(run: Run, kind: str, tables: Tables) -> Section:
    settings, network = run.settings, run.settings["network"]
    if kind == "dots":
        figure, fit_panels, curves_name = 2, "2D and E", "tuning_curves"
        source = "The paper's dots, and the control with the same total area at every number."
    else:
        figure, fit_panels, curves_name = 3, "3D, and the widths", "tuning_curves_digits"
        source = f"Images from {settings['digits']['source']}, as the network saw them."
    charts = [
        (f"stimuli_{kind}", source, partial(contact_sheet, tables["samples"], run.pictures)),
        (
            curves_name,
            f"The paper's figure {figure}A and B: mean curves of the neurons with each preference, on the images that "
            "chose those preferences. Any noise gives such curves a peak, so compare them with the controls below.",
            partial(figures.curves, tables),
        ),
        (
            f"preferences_{kind}",
            f"Left: the paper's figure {figure}C, with the SD over runs. Right: the same shares against ink.",
            partial(figures.preferences, tables, settings["study"]["shares"][kind]),
        ),
        (
            f"fits_{kind}",
            f"The paper's figure {fit_panels}: Gaussian fits to the curves on four scales. Each dot is a run.",
            partial(figures.fits, tables),
        ),
        (
            f"distance_and_size_{kind}",
            "A distance effect is a fall on the left that goes on beyond distance 1. A size effect is a rise on the "
            "right. 0 and 1 are each curve's lowest and highest response on the images that chose the preferences.",
            partial(figures.distance_and_size, tables),
        ),
        (
            f"rasters_{kind}",
            "Spikes of both layers in the first run, for three of the images above.",
            partial(figures.rasters, tables, network["size"] ** 2, min(network["duration"], RASTER_MS)),
        ),
    ]
    return Section(f"{sentence(kind)}, by the paper's method", [Chart(*chart) for chart in charts])


def _controls(kind: str, tables: Tables, size: int) -> Section:
    means = _means(tables)
    table = pd.DataFrame({"Rate (Hz)": means["rate"]})
    for column, title in _SHARES.items():
        table[title] = means[column].map(percent)
    for column, title in (("split_half", "Split-half r"), ("own_split_half", "Own part's r")):
        table[title] = means[column].map("{:.2f}".format).replace("nan", "–")
    table["Readout"] = means["from_units"].map(percent)
    table["From total rate"] = means["from_total"].map(percent)
    if kind == "dots":
        ink = "Equal ink shows dots with the same total area, whose edge length and spread still grow with number."
    else:
        ink = "Equal ink takes from each neuron's response what the image's ink predicts within a label."
    parts: list[str | Chart | pd.DataFrame] = [
        Chart(
            f"control_curves_{kind}",
            "Mean curves in each condition. Both rows are scaled by the range of the top row, so a peak that was only "
            f"noise is gone from the bottom row. {ink}",
            partial(figures.control_curves, tables),
        ),
        table.reset_index(names="Condition"),
        "Selective neurons have an effect of number at p < .01. Split-half r is the mean correlation between a "
        "neuron's curves on the two samples, and its own part is what is left without the curve that the whole layer "
        "shares. The readout is a logistic regression, fitted on one sample and tested on the other.",
        Chart(
            f"maps_{kind}",
            "The output layer in the first run. Neurons near the edges have fewer neighbours to inhibit them. White "
            "neurons never fired.",
            partial(figures.maps, tables, size),
        ),
    ]
    if "sweep" in tables:
        caption = "The strength of inhibition, and its range as a multiple of the main condition's, in both layers."
        parts.append(Chart(f"sweep_{kind}", caption, partial(figures.sweep, tables)))
    if AFTER_STDP in means.index:
        caption = "Fixed weights before and after STDP. The curves are from fresh images, which it did not learn from."
        parts.append(Chart(f"stdp_{kind}", caption, partial(figures.learning, tables)))
    return Section(f"{sentence(kind)}: controls", parts)


def _methods(run: Run) -> str:
    settings, digits = run.settings, run.settings["digits"]
    text = (
        "Two layers of {size}×{size} current-based leaky integrate-and-fire neurons (threshold {threshold:g} mV, rest "
        "{rest:g} mV, reset {reset:g} mV, refractory time {refractory} ms, time constants {voltage_tau:g} ms for "
        "voltage and {current_tau:g} ms for current) were simulated in steps of 1 ms. Each image was shown for "
        "{duration:,} ms, as Bernoulli impulses with a probability of {impulse_probability:g} times the pixel's value. "
        "Weights between the layers were Gaussian, with mean {weight_mean:g} and variance {weight_variance:g}, and "
        "were {connections} from image to image. Lateral inhibition had a strength of {inhibition:g} and an SD of "
        "{input_range:g} neurons in the input layer and {output_range:g} in the output layer. "
    ).format(**settings["network"])
    text += (
        f"Each of {settings['runs']} runs showed two separate samples, with {settings['per_numerosity']} dot images of "
        "each numerosity"
    )
    if digits:
        text += (
            f" and {digits['per_number']} images of each label, drawn from {digits['images']:,} in {digits['source']}"
        )
    text += ". The first sample decided each output neuron's preference."
    if settings["stdp"]:
        text += (
            " Pair-based STDP (depression {depression:g}, potentiation {potentiation:g}, traces of {trace_tau:g} ms) "
            "learnt from {count:,} showings of the first sample, with each neuron's mean weight held constant."
        ).format(count=settings["stdp_images"], **settings["network"])
    return text
