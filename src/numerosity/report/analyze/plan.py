"""What a pair set could show, in the reports of `generate`, `audit` and `analyze`."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from numerosity.report.page import Chart, Finding, Section, cue_words, titled
from numerosity.report.style import BLUE, GREY, log_axis, panels
from numerosity.results.run import Run
from numerosity.results.tables import Tables


def plan_findings(tables: Tables) -> Iterator[Finding]:
    if "plan" not in tables:
        return
    plan = tables["plan"].iloc[0]
    if not plan["is_identifiable"]:
        yield (
            "No number of trials on these pairs can show that a subject uses number.",
            f"On these {plan['pairs']:,} pairs some cue never parts from number, as area does not where all items are "
            "alike. Vary the items' size between images, as the challenge-pairs preset does."
            if plan["cues"]
            else "The table has no cues. Add them as columns, or name the images and give --images.",
        )
        return
    for level, power in tables["power"].groupby("level", sort=False):
        number_user, cue_users = power[power["user"] == "number"], power[power["user"] != "number"]
        who = f"In {plan['trials']:,} trials, a number user"
        if level == "group":
            who = f"In {plan['trials']:,} trials each, a pool of {plan['subjects']:,} number users"
        details = [f"Simulated, with a Weber fraction of {plan['weber']:g}."]
        if len(cue_users):
            details.append(f"A cue user is taken for one in up to {cue_users['called_number'].max():.0%} of cases.")
        details.append(_needed(plan, level))
        yield f"{who} is told from cue users {number_user['named'].item():.0%} of the time.", " ".join(details)


def overall_findings(run: Run) -> Iterator[Finding]:
    return plan_findings(run.tables)


def sections(run: Run) -> Iterator[Section]:
    return plan_sections(run.tables, in_full=True)


def _needed(plan: pd.Series, level: str) -> str:
    if pd.isna(plan["trials_needed"]):
        return "Even 6,400 trials do not reach 80%."
    if level == "group":
        return "The subjects are taken to be alike, so it is their total of trials that counts."
    return f"For 80%, about {plan['trials_needed']:,.0f} trials are enough."


def plan_sections(tables: Tables, in_full: bool = False) -> Iterator[Section]:
    if "plan" not in tables or not (in_full or tables["plan"]["is_identifiable"].iloc[0]):
        return
    plan, power = tables["plan"].iloc[0], tables["power"]
    table = power[["level", "trials", "user", "simulations"]].assign(
        user=[cue_words([user]) for user in power["user"]],
        named_rightly=[f"{row.named:.0%} ({row.low:.0%} to {row.high:.0%})" for row in power.itertuples()],
        called_number=power["called_number"].map("{:.0%}".format),
    )
    parts: list[str | Chart | pd.DataFrame] = [
        f"Simulated observers choose between these pairs, and each gets the verdict of analyze. The number user has a "
        f"Weber fraction of {plan['weber']:g} and guesses on {plan['lapse']:.0%} of trials. Each cue user is as "
        "consistent on its cue. Intervals are 95%, for the error of simulating.",
        titled(table if plan["subjects"] > 1 else table.drop(columns="level")),
    ]
    if in_full:
        caption = "How often a number user is called one. For a group, count the trials of all its subjects."
        parts.append(Chart("power", caption, partial(_curve, tables["power_curve"])))
    else:
        parts.append("For other sizes, and more simulations: numerosity analyze pairs.csv --subjects 12 --trials 200")
    yield Section("Planning", parts)


def _curve(curve: pd.DataFrame) -> Figure:
    figure, ((axes,),) = panels(1, 1, height=2.4)
    axes.plot(curve["trials"], 100 * curve["power"], color=BLUE, marker="o")
    axes.axhline(80, color=GREY, linewidth=0.8)
    log_axis(axes, curve["trials"][:: 4 if len(curve) > 12 else 2].tolist() or [25, 400, 6400])
    axes.set(xlabel="Trials", ylabel="Called number (%)", ylim=(0, 103))
    return figure
