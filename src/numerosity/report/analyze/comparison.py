"""Which has more? Weber fractions, biases, DeWind's weights and congruency."""

from collections.abc import Iterator
from functools import partial

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from numerosity.report.analyze import scores
from numerosity.report.analyze.figures import dotted_line, draw_subjects, pooled_curves, term_figure, wide_figure
from numerosity.report.analyze.terms import Part, Terms, estimates_table, pooled
from numerosity.report.numbers import with_interval
from numerosity.report.page import Chart, Finding, Section, cue_words, listing, sentence
from numerosity.report.style import legend_above
from numerosity.results.run import Run
from numerosity.results.tables import Tables

GLOSSARY = {
    "accuracy": ("Correct (%)", "Of the trials with unequal numbers"),
    "weber_linear": ("Weber fraction, linear", "P(b) = Φ((b − a) / (w·√(a² + b²)) + bias)"),
    "weber_log": ("Weber fraction, log", "P(b) = Φ(ln(b/a) / (√2·w) + bias)"),
    "weber_threshold": ("Weber fraction, threshold", "Larger/smaller − 1 where the log curve reaches 75%"),
    "weber_dewind": ("Weber fraction, DeWind", "1 / (√2·number weight), in log₂ units"),
    "pse": ("Point of subjective equality", "The ratio b/a at which both sides are chosen equally often"),
    "lapse_linear": ("Lapse rate, linear", "The share of trials that are guesses"),
    "ratio_effect": ("Ratio effect", "Points of accuracy for each 0.1 of smaller/larger"),
    "distance_effect": ("Distance effect", "Points for each item of difference, the smaller number held"),
    "size_effect": ("Size effect", "Points for each item in the smaller number, the difference held"),
}
KEY_TERMS = {term: GLOSSARY[term][0] for term in ("accuracy", "weber_linear", "pse")}
SUBJECT_TERMS = KEY_TERMS | {term: f"{sentence(term)} weight" for term in ("number", "size", "spacing")}
_NOTABLE_GUESSING = 0.08  # above the share that is expected before any data are seen


def findings(terms: Terms, run: Run) -> Iterator[Finding]:
    yield from _weber_fraction(terms)
    yield from bias_findings(terms)
    names = {"ratio_effect": "each 0.1 of smaller/larger", "distance_effect": "each item of difference"}
    effects = [f"{terms.stated(term)} for {name}" for term, name in names.items() if terms.has(term)]
    for headline, detail in scores.findings(terms, run):
        yield headline, f"{detail} Points of accuracy: {listing(effects)}." if effects else detail
    if terms.has("size") or terms.has("spacing"):
        weights = [f"{term} {terms.stated(term)}" for term in ("number", "size", "spacing") if terms.has(term)]
        yield f"DeWind's weights are {listing(weights)}.", "In probits for each doubling of b over a."


def _weber_fraction(terms: Terms) -> Iterator[Finding]:
    note = terms.note("weber_linear")
    if not terms.has("weber_linear"):
        if note:
            advice = " If that was the task, give --rule less." if "smaller" in note else ""
            yield "There is no Weber fraction.", f"{sentence(note)}.{advice}"
        return
    details = [f"{sentence(note)}."] if note else []
    details.append(terms.whose("weber_linear"))
    names = {"weber_log": "log model", "weber_dewind": "DeWind's", "weber_threshold": "75% threshold"}
    others = [f"{name} {terms.stated(term)}" for term, name in names.items() if terms.has(term)]
    if others:
        details.append(f"Other definitions: {'; '.join(others)}.")
    yield f"The Weber fraction is {terms.stated('weber_linear')} on the linear model.", " ".join(details)


def bias_findings(terms: Terms) -> Iterator[Finding]:
    """What the Weber fraction was kept apart from: guessers and biases, where those are reliable."""
    if terms.has("share_guessing") and terms.row("share_guessing")["estimate"] > _NOTABLE_GUESSING:
        share, low, high = (round(100 * terms.row("share_guessing")[name]) for name in ("estimate", "low", "high"))
        yield (
            f"{with_interval(share, low, high, '%')} of the subjects seem only to guess.",
            "A guesser has no Weber fraction, so the mean is that of the others.",
        )
    if terms.excludes("pse", 1):
        yield (
            f"Side b is chosen as if it had {_more_or_fewer(100 / terms.row('pse')['estimate'] - 100)} items.",
            f"Both sides are chosen equally often at b/a = {terms.stated('pse')}. The Weber fraction allows for this.",
        )
    for term in terms.pool.index[terms.pool.index.str.startswith("shift_")]:
        if terms.excludes(term, 0):
            yield (
                f"The array marked “{term.removeprefix('shift_')}” is chosen as if it had "
                f"{_more_or_fewer(terms.row(term)['estimate'])} items.",
                f"The shift is {terms.stated(term, '%')}. The Weber fraction allows for this.",
            )


def _more_or_fewer(percent: float) -> str:
    return f"{abs(percent):.0f}% {'more' if percent > 0 else 'fewer'}"


def sections(run: Run) -> Iterator[Section]:
    tables = run.tables
    parts: list[Part] = []
    if len(tables["by_ratio"]):
        caption = "Accuracy by ratio and by distance, with 95% intervals."
        parts.append(Chart("accuracy", caption, partial(_accuracy_figure, tables)))
    yield Section("Comparison", [*parts, *estimates_table(tables, GLOSSARY, KEY_TERMS)])
    charts = list(_weight_charts(tables))
    if charts:
        yield Section("Weights and congruency", charts)


def _weight_charts(tables: Tables) -> Iterator[Chart]:
    coefficients = tables["coefficients"]
    known = pooled(coefficients).dropna(subset="estimate")
    terms = [term for term in ("bias", "number", "size", "spacing") if term in set(known["term"])]
    if terms:
        dewind = tables | {"coefficients": coefficients[coefficients["fit"] == "dewind"]}
        draw = partial(term_figure, dewind, terms, [*map(sentence, terms)], "Probits for each doubling of b over a")
        caption = "DeWind's regression, with 95% intervals. A number user has no weight on size or spacing."
        yield Chart("dewind", caption, draw)
    terms = list(known.loc[known["fit"] == "congruency", "term"].unique())
    if terms:
        labels = [sentence(cue_words([term.removeprefix("congruency_")])) for term in terms]
        caption = "Congruency: accuracy where the larger number has more of a cue, minus less, at the same ratios."
        yield Chart("congruency", caption, partial(term_figure, tables, terms, labels, "Points of accuracy"))


def _accuracy_figure(tables: Tables) -> Figure:
    figure, row = wide_figure(2, sharey=True)
    axis_labels = {"ratio": "Smaller / larger number", "distance": "Difference in number"}
    for axes, (name, label) in zip(row, axis_labels.items(), strict=True):
        table = tables[f"by_{name}"]
        draw_subjects(axes, table, name, 100 * table["share"])
        for rows, style in pooled_curves(table):
            axes.plot(rows[name], 100 * rows["share"], **style)
            axes.vlines(rows[name], 100 * rows["low"], 100 * rows["high"], color=style["color"], linewidth=1)
        dotted_line(axes, 50)
        axes.set(xlabel=label, ylim=(-2, 103))
    row[1].xaxis.set_major_locator(MaxNLocator(integer=True))
    row[0].set_ylabel("Correct (%)")
    legend_above(figure, 3)
    return figure
