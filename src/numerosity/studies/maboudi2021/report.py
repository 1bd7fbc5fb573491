"""The report of `replicate maboudi2021`."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from numerosity.report.notices import notices
from numerosity.report.numbers import with_interval
from numerosity.report.page import Chart, Finding, Page, Section, cue_words, listing, percent, titled
from numerosity.report.stimuli import figures as stimulus_figures
from numerosity.report.train import bee_figures
from numerosity.report.train.bee import learning_parts, model_in_words
from numerosity.results.run import Run
from numerosity.results.tables import Tables, where
from numerosity.studies.maboudi2021 import figures

_CARD_CUES = ("area", "edge_length", "convex_hull", "spatial_frequency")


def page(run: Run) -> Page:
    return Page(
        title="MaBouDi et al. (2021) with simulated bees",
        subtitle=f"{run.settings['study']['reference']} · scale {run.settings['scale']} · seed {run.settings['seed']}",
        answer=list(_findings(run)),
        sections=list(_sections(run)),
    )


def _findings(run: Run) -> Iterator[Finding]:
    tables, bee = run.tables, run.settings["bee"]
    yield from notices(run)
    sums = where(tables["scores"], figure="2b").groupby("test", sort=False)[["followed", "choices"]].sum()
    real = where(tables["real_bees"], rule="both")["percent"] / 100
    yield (
        f"Simulated bees that see only {cue_words([bee['cue']])} score "
        f"{listing((sums['followed'] / sums['choices']).map(percent))} in figure 2's tests.",
        f"These are the {listing(sums.index)} tests. Real bees scored {listing(real.map(percent))}.",
    )
    holds = _share_as_published(tables["sensitivity"]) > 0.5
    both = holds.index[holds.all(axis=1)]
    yield (
        f"Of {len(holds)} variations of the simulated bee, {holds['2'].sum()} give all of figure 2 and "
        f"{holds['3'].sum()} all of figure 3.",
        f"That is, on most sets of cards. Both figures come out with {'; '.join(both) or 'none of them'}.",
    )
    by_bee = tables["scores"].query("figure != '2b'").groupby(["figure", "subject"])["chance"]
    share_indifferent = ((by_bee.max() < 0.51) & (by_bee.min() > 0.49)).mean()
    if share_indifferent > 0.1:
        yield (
            f"{share_indifferent:.0%} of the simulated bees in figure 3 end with no preference in any test.",
            "Their decision neuron fires alike for both cards, as it does once saturated. The means include them.",
        )
    rho = tables["bands"].set_index("lower_limit")["rho"]
    if rho[0] * rho[2] < 0:
        finding = "Whether spatial frequency rises with number depends on the band."
    else:
        finding = "Spatial frequency goes with number in the same way in both bands."
    yield finding, f"Rho is {rho[2]:.2f} from 2 cycles per image, and {rho[0]:.2f} over the whole spectrum."


def _share_as_published(sensitivity: pd.DataFrame) -> pd.DataFrame:
    """For each variation, the share of card sets on which all tests of figure 2, and of figure 3, are as published."""
    figure_number = sensitivity["figure"].str[0]
    by_card_set = sensitivity.groupby(["variation", figure_number, "card_set"], sort=False)["as_published"].all()
    return by_card_set.groupby(level=["variation", "figure"], sort=False).mean().unstack(sort=False)


def _sections(run: Run) -> Iterator[Section]:
    tables = run.tables
    yield Section("Claims", [titled(tables["claims"])])
    yield _figure_2(tables)
    yield _figure_3(tables)
    yield _sensitivity(tables["sensitivity"])
    cards = tables["cards"][~tables["cards"]["set"].isin(tables["real_bees"]["test"])]
    yield Section(
        "Figure 1f–j: the cards",
        [
            Chart(
                "cards",
                "Some of the regenerated cards, each with its count above it.",
                partial(stimulus_figures.contact_sheet, tables["samples"], run.pictures),
            ),
            Chart(
                "cues",
                "Each cue against number. Lines are means, and bands span all cards.",
                partial(stimulus_figures.cues_against_number, cards[cards["count"] > 0], _CARD_CUES),
            ),
            Chart(
                "spectra",
                "The cards' power spectra, and how rho with number depends on the lowest frequency included.",
                partial(stimulus_figures.spectra, tables["spectra"], tables["bands"]),
            ),
        ],
    )
    yield Section("Methods", [model_in_words(run.settings["bee"]), *run.settings["study"]["choices"]])


def _figure_2(tables: Tables) -> Section:
    scores = where(tables["scores"], figure="2b")
    caption = (
        "Bars are simulated bees (mean ± SE, with a point for each). Diamonds are the paper's real bees. In the two "
        "control tests, under 50% means following the continuous cues."
    )
    ours = where(tables["coefficients"], model="without rule").set_index("test")
    real = where(tables["real_bees"], rule="both").set_index("test")
    # To the paper's two places, where `with_interval` would invent a third.
    published = [f"{row.log_odds:.2f} ({row.low:.2f} to {row.high:.2f})".replace("-", "−") for row in real.itertuples()]
    aicc = tables["models"].pivot(index="test", columns="model", values="aicc").add_prefix("AICc ")
    table = pd.DataFrame(
        {
            "simulated bees": [
                with_interval(row.estimate, row.low, row.high) if row.se > 0 else "no fit" for row in ours.itertuples()
            ],
            "p": ours["p"],
            "real bees": published,
        }
    ).join(aicc.round(1).map("{:.1f}".format).replace("nan", "–"))
    noted = where(tables["models"], model="without rule").query("notes != ''").groupby("notes", sort=False)["test"]
    return Section(
        "Figure 2: simulated bees beside real ones",
        [
            Chart("figure_2", caption, partial(figures.figure_2, scores, tables["real_bees"])),
            "Log odds of following the rule, with 95% intervals, from a binomial mixed model with a "
            "random intercept for each bee.",
            titled(table.reset_index()),
            *(f"For {listing(tests)}: {note}" for note, tests in noted),
            *learning_parts(tables, scores),
        ],
    )


def _figure_3(tables: Tables) -> Section:
    tests, distance = tables["tests"].query("figure != '2b'"), tables["distance"].iloc[0]
    caption = "Simulated bees in the experiments of Howard et al. (2018): mean ± SE, with a point for each bee."
    table = tests.assign(mean=tests["mean"].map(percent), se=tests["se"].map(percent))
    return Section(
        "Figure 3: zero, and numbers beyond training",
        [
            Chart("figure_3", caption, partial(figures.figure_3, tables["scores"].query("figure != '2b'"))),
            "Wilcoxon signed-rank tests against 50%.",
            titled(table.rename(columns={"bees": "simulated_bees", "se": "SE"})),
            f"Between the six pairs of 3e, Kruskal–Wallis χ²({distance['df']:.0f}) = {distance['chi2']:.1f}, "
            f"p = {distance['p']:.2g}. As in the paper, this test ignores that each bee meets all six.",
        ],
    )


def _sensitivity(sensitivity: pd.DataFrame) -> Section:
    named = sensitivity.assign(test=sensitivity["figure"] + ": " + sensitivity["test"])
    by_set = named.groupby(["variation", "test", "card_set"], sort=False).agg({"mean": "mean", "as_published": "all"})
    cells = by_set.groupby(level=[0, 1], sort=False).mean().unstack(sort=False)
    sets = sensitivity["card_set"].nunique()
    card_sets = "1 set" if sets == 1 else f"{sets} sets"
    caption = (
        f"Each row changes one thing. Cells are means over the rules and {card_sets} of cards. "
        "A star marks a test that is significant in the paper's direction on most sets."
    )
    whole = (_share_as_published(sensitivity) * sets).round().astype(int).add_prefix("figure ")
    return Section(
        "How this depends on what the paper leaves open",
        [
            Chart("sensitivity", caption, partial(bee_figures.score_grid, cells["mean"], cells["as_published"] > 0.5)),
            f"On how many of the {card_sets} of cards every test of a figure is significant in the paper's direction "
            "(Wilcoxon; in figure 3, for each rule). The names are those of --set.",
            titled(whole.reset_index()),
        ],
    )
