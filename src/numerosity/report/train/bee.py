"""The report of `train bee`, and the parts that any report on simulated bees can use."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import pandas as pd

from numerosity.report.notices import notices
from numerosity.report.page import Chart, Finding, Page, Section, cue_words, listing, percent, titled
from numerosity.report.stimuli import figures as stimulus_figures
from numerosity.report.train import bee_figures
from numerosity.results.run import Run
from numerosity.results.tables import Tables, where


def page(run: Run) -> Page:
    settings, bee = run.settings, run.settings["bee"]
    return Page(
        title="Would a number-blind bee pass this experiment?",
        subtitle=f"{bee['bees']} simulated bees · trained to choose {bee['rule']} on {listing(settings['on'])} "
        f"· seed {settings['seed']}",
        answer=list(_findings(run)),
        sections=list(_sections(run)),
    )


def model_in_words(bee: Mapping[str, Any]) -> str:
    """A paragraph of methods, from the bee's settings."""
    cue = cue_words([bee["cue"]])
    if bee["cue"] == "spatial_frequency":
        lowest, _, highest = bee["band"].partition("-")
        if highest:
            cue += f" in the band {lowest}-{highest} cycles per image"
        else:
            cue += f" in the band {lowest} cycles per image to Nyquist"
    return (
        f"The bees are simulated, with the nine-neuron model of MaBouDi et al. (2021). Each sees only {cue}, "
        "measured from the images' pixels. "
        f"The learning rate is {bee['learning_rate']:g}, sensory noise has an SD of {bee['noise']:g} spikes/s, and "
        f"first weights are normal with mean {bee['first_weight']:g} and SD {bee['first_weight_sd']:g}. A lead of "
        f"{bee['temperature']:g} spikes/s in the decision neuron gives odds of e to 1. The paper gives none of "
        f"these. Training ends at {bee['criterion']:.0%} of {bee['window']} consecutive choices, after at least "
        f"{bee['least_trials']} and at most {bee['most_trials']}. Every bee is then tested, with {bee['test_choices']} "
        f"unrewarded choices a test and {bee['refreshers']} rewarded ones between tests."
    )


def learning_parts(tables: Tables, scores: pd.DataFrame) -> list[str | Chart | pd.DataFrame]:
    """How soon the bees met the criterion, in words and in a figure."""
    criterion = tables["criterion"].set_index("term")
    trials, se = criterion.loc["trials_to_criterion"]
    text = f"{criterion.loc['share_reached', 'estimate']:.0%} of the simulated bees met the criterion"
    if not math.isnan(se):
        text += f", after {trials:.1f} ± {se:.1f} choices (mean ± SE)"
    text += (
        f". So would {criterion.loc['share_reached_by_guessing', 'estimate']:.0%} of guessers in the trials allowed."
    )
    caption = "Training. The left panel is in blocks, and ends where the first bee stops."
    return [text, Chart("learning", caption, partial(bee_figures.learning, tables["training"], scores))]


def _findings(run: Run) -> Iterator[Finding]:
    tables, bee = run.tables, run.settings["bee"]
    yield from notices(run)
    yield _answer(run)
    yield _scores_finding(tables["tests"], bee["cue"])
    yield _verdict_finding(tables["verdicts"], bee["cue"])
    for source in tables["sources"].drop_duplicates("source").query("problems != ''").itertuples():
        yield f"Check how {source.source} was read.", source.problems
    if run.summary["rescaled"]:
        yield (
            "The images differ in size, and were taken to be shown equally wide.",
            "If they are shown pixel for pixel, add --set equally_wide=false.",
        )


def _answer(run: Run) -> Finding:
    bee_cues, ideal_cues = run.summary["bee_passes_with"], run.summary["ideal_passes_with"]
    tried = run.tables["cues_tried"]
    mark = f"{run.settings['bee']['pass_mark']:.0%}"
    has_several_tests = tried["test"].nunique() > 1
    tests = "every test" if has_several_tests else "on the training pairs"
    if bee_cues:
        lowest_scores = tried.groupby("cue")["mean"].min()[bee_cues].sort_values(ascending=False)
        scores = listing([f"{cue_words([cue])} ({score:.0%})" for cue, score in lowest_scores.items()])
        return (
            f"Yes. A simulated bee passes {tests} without seeing number.",
            f"Each of these cues alone reaches the pass mark of {mark}: {scores}.",
        )
    if ideal_cues:
        return (
            f"Not this simulated bee, but a sharper observer would pass {tests} without seeing number.",
            f"Used without error, any one of these scores {mark} or more: {cue_words(ideal_cues)}.",
        )
    score = f"{mark} throughout" if has_several_tests else mark
    return (
        f"No. None of the single cues lets a simulated bee pass {tests}.",
        f"Always picking by one of them does not score {score} either. "
        "Mixtures of cues, and cues that were not measured, still might.",
    )


def _scores_finding(tests: pd.DataFrame, cue: str) -> Finding:
    outcomes = tests.loc[~tests["equal_counts"], "outcome"]
    total = "1 test" if len(outcomes) == 1 else f"{len(outcomes)} tests"
    scores = "; ".join(f"{row.test} {percent(row.mean)} ({row.outcome})" for row in tests.itertuples())
    return (
        f"Simulated bees that see only {cue_words([cue])} pass {(outcomes == 'passes').sum()} of {total}.",
        f"Their scores: {scores}.",
    )


def _verdict_finding(verdicts: pd.DataFrame, cue: str) -> Finding:
    pooled = where(verdicts, subject="all").iloc[0]
    evidence = f"The reason: {pooled['reason']}."
    if pooled["verdict"] == "number" and cue != "count":
        evidence += " They cannot see number, so these pairs mislead the analysis."
    return f"From their test choices alone, the verdict is “{cue_words([pooled['verdict']])}”.", evidence


def _sections(run: Run) -> Iterator[Section]:
    tables, bee = run.tables, run.settings["bee"]
    tests, tried = tables["tests"], tables["cues_tried"]
    shares = {name: tests[name].map(percent) for name in ("mean", "se", "ideal")}
    table = tests.assign(**shares)[["test", "pairs", "mean", "se", "z", "p", "outcome", "ideal"]]
    text = (
        f"To pass is to score {bee['pass_mark']:.0%} or more, and above chance by Wilcoxon's test over bees. "
        "“Ideal” always picks the side with more of the cue, or with less if training rewards that."
    )
    if tests["equal_counts"].any():
        text += f" With equal counts no choice is right, and the score is of the side with {bee['rule']} of the cue."
    caption = f"Simulated bees that see only {cue_words([bee['cue']])}: mean ± SE, with a point for each bee."
    yield Section(
        "Tests",
        [
            Chart("tests", caption, partial(bee_figures.scores_by_test, tables["scores"])),
            titled(table.rename(columns={"se": "SE"})),
            text,
        ],
    )
    grid = tried.set_index(["cue", "test"]).unstack(sort=False)
    caption = "The same experiment for simulated bees that see each other cue. A star marks a pass."
    ideal = grid["ideal"].map(percent).rename(index=lambda cue: cue_words([cue]))
    cue_heading = "Cue " if "Cue" in ideal else "Cue"  # a user's test may be called Cue
    yield Section(
        "Other cues",
        [
            Chart("cues_tried", caption, partial(bee_figures.score_grid, grid["mean"], grid["outcome"] == "passes")),
            "What always picking by each cue scores. A bee can do better where only large differences are reliable.",
            ideal.reset_index(names=cue_heading),
        ],
    )
    yield Section("Training", learning_parts(tables, tables["scores"]))
    verdicts = tables["verdicts"].query("subject != 'all'")["verdict"].value_counts()
    yield Section(
        "Verdicts",
        [
            "The verdict on each simulated bee's test choices, which are in trials.csv.",
            titled(verdicts.rename(index=lambda cue: cue_words([cue])).reset_index(name="simulated_bees")),
        ],
    )
    caption = "Some of the images, each with its count. In files, pink marks what was taken for items."
    sheet = partial(stimulus_figures.contact_sheet, tables["samples"], run.pictures)
    yield Section("Images", [titled(tables["sources"]), Chart("images", caption, sheet)])
    yield Section("Methods", [model_in_words(bee)])
