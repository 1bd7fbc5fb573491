"""The report of `train bee`."""

from collections.abc import Iterator
from functools import partial

from numerosity.report.notices import notices
from numerosity.report.page import Chart, Finding, Page, Section, cue_words, listing, percent, titled
from numerosity.report.stimuli import figures as stimulus_figures
from numerosity.report.train import bee_figures
from numerosity.results.run import Run
from numerosity.results.tables import where
from numerosity.studies.maboudi2021.report import learning_parts, model_in_words


def page(run: Run) -> Page:
    settings, bee = run.settings, run.settings["bee"]
    return Page(
        title="Would a number-blind bee pass this experiment?",
        subtitle=f"{bee['bees']} simulated bees · trained to choose {bee['rule']} on {listing(settings['on'])} "
        f"· seed {settings['seed']}",
        answer=list(_findings(run)),
        sections=list(_sections(run)),
    )


def _findings(run: Run) -> Iterator[Finding]:
    tables, bee = run.tables, run.settings["bee"]
    yield from notices(run)
    yield _answer(run)
    tests = tables["tests"]
    scored = tests[~tests["equal_counts"]]
    yield (
        f"Simulated bees that see only {cue_words([bee['cue']])} pass {(scored['outcome'] == 'passes').sum()} of "
        f"{len(scored)} test{'s' * (len(scored) > 1)}.",
        "Their scores: "
        + "; ".join(f"{row.test} {percent(row.mean)} ({row.outcome})" for row in tests.itertuples())
        + ".",
    )
    pooled = where(tables["verdicts"], subject="all").iloc[0]
    is_fooled = pooled["verdict"] == "number" and bee["cue"] != "count"
    yield (
        f"From their test choices alone, the verdict is “{cue_words([pooled['verdict']])}”.",
        f"The reason: {pooled['reason']}."
        + " They cannot see number, so these pairs mislead the analysis." * is_fooled,
    )
    for source in tables["sources"].drop_duplicates("source").query("problems != ''").itertuples():
        yield f"Check how {source.source} was read.", source.problems
    if run.summary["rescaled"]:
        yield (
            "The images differ in size, and were taken to be shown equally wide.",
            "If they are shown pixel for pixel, add --set equally_wide=false.",
        )


def _answer(run: Run) -> Finding:
    learnt, ideal = run.summary["bee_passes_with"], run.summary["ideal_passes_with"]
    mark = f"{run.settings['bee']['pass_mark']:.0%}"
    what = "every test" if run.tables["cues_tried"]["test"].nunique() > 1 else "on the training pairs"
    if learnt:
        least = run.tables["cues_tried"].groupby("cue")["mean"].min()[learnt].sort_values(ascending=False)
        scores = listing([f"{cue_words([cue])} ({score:.0%})" for cue, score in least.items()])
        return (
            f"Yes. A simulated bee passes {what} without seeing number.",
            f"Each of these cues alone reaches the pass mark of {mark}: {scores}.",
        )
    if ideal:
        return (
            f"Not this simulated bee, but a sharper observer would pass {what} without seeing number.",
            f"Used without error, any one of these scores {mark} or more: {cue_words(ideal)}.",
        )
    return (
        f"No. None of the single cues lets a simulated bee pass {what}.",
        f"Always picking by one of them does not score {mark}{' throughout' * (what == 'every test')} either. "
        "Mixtures of cues, and cues that were not measured, still might.",
    )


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
    yield Section(
        "Other cues",
        [
            Chart("cues_tried", caption, partial(bee_figures.score_grid, grid["mean"], grid["outcome"] == "passes")),
            "What always picking by each cue scores. A bee can do better where only large differences are reliable.",
            ideal.reset_index(names="Cue" + " " * ("Cue" in ideal)),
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
