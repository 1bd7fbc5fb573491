"""`compare`: runs side by side, if they sat the same test."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from numerosity.api.result import Result
from numerosity.errors import InputError
from numerosity.results.run import Run
from numerosity.results.tables import Tables, labelled, stacked, where
from numerosity.runs.format import plain, read_run
from numerosity.runs.out import Out

Source = str | Path | Result
MAX_RUNS = 500
_CURVES = ("by_ratio", "bisection_curves", "by_count")


def compare(*runs: Source | Sequence[Source], out: Out | None = None) -> Result:
    """Set runs of `probe`, or runs of `train`, side by side. `result.comparison` has a row for each observer.

    Args:
        runs: Their folders or results. They must share their scale, their seed and their stimuli.
        out: A new or empty folder for the table and the report.
    """
    sources: list[Any] = [own for given in runs for own in (given if isinstance(given, list | tuple) else [given])]
    if not 2 <= len(sources) <= MAX_RUNS:
        raise InputError(f"Give from 2 to {MAX_RUNS} runs to compare, not {len(sources)}.")
    results = [source if isinstance(source, Result) else _read(source) for source in sources]
    folders = [result.folder.resolve().name if result.folder else "" for result in results]
    names = _distinct([folder or f"run {place}" for place, folder in enumerate(folders, 1)])
    result = side_by_side({name: result.run for name, result in zip(names, results, strict=True)})
    if out is not None:
        result.save(out)
    return result


def _read(source: str | Path) -> Result:
    """Trials and units are most of a run, and are not needed here."""
    folder = Path(source).expanduser()
    return Result(read_run(folder, {*_CURVES, "scorecard", "tuning", "transfer", "verdicts", "curves"}), folder)


def side_by_side(runs: Mapping[str, Run], settings: dict[str, Any] | None = None, **facts: Any) -> Result:
    """`settings` replace the record of what was compared."""
    tests = {name: _test_of(name, run) for name, run in runs.items()}
    _require_one_test(tests)
    labels = [_label(run) for run in runs.values()]
    labels = [
        f"{label} ({name})" if labels.count(label) > 1 else label for label, name in zip(labels, runs, strict=True)
    ]
    parts = []
    for (name, run), label in zip(runs.items(), labels, strict=True):
        parts.append(labelled(_trained(run, name) if "arms" in run.settings else _probed(run, label), run=name))
    tables = stacked(parts)
    # Every run has the same baseline, as far as it sat the same tasks. The fullest one is kept.
    baselines = where(tables["comparison"], subject="cues")
    spare = set(baselines["run"]) - set(baselines["run"][baselines.count(axis=1).nlargest(1).index])
    tables = {
        name: own[~((own["subject"] == "cues") & own["run"].isin(spare))].reset_index(drop=True)
        for name, own in tables.items()
    }
    first = next(iter(tests.values()))
    compared = {
        name: {"settings": run.settings, "finished": run.environment.get("finished")} for name, run in runs.items()
    }
    run = Run("compare", settings or plain({"scale": first["scale"], "seed": first["seed"], "runs": compared}), tables)
    return Result(Result.concluded(run, {"runs": list(runs)} | facts, ("comparison",)))


def _distinct(names: Sequence[str]) -> list[str]:
    counts = Counter(names)
    return [f"{name} {place}" if counts[name] > 1 else name for place, name in enumerate(names, 1)]


def _test_of(name: str, run: Run) -> dict[str, Any]:
    """What has to be equal for a ranking to be fair. A task that only one run sat is no obstacle."""
    settings = run.settings
    if "arms" in settings:
        teaching = {key: settings["teaching"][key] for key in ("task", "few", "many")}
        own = {
            "command": "train",
            "test sets": [settings[key] for key in ("test", "numerosities", "test_images")],
        } | teaching
    elif "twin_tasks" in settings:
        own = {"command": "probe"} | {
            f"{task} stimuli": {key: value for key, value in sizes.items() if key not in ("parts", "kind")}
            for task, sizes in settings["tasks"].items()
        }
    else:
        raise InputError(
            f"{name} holds a run of {run.command} that has no scores to compare. Give runs of probe or train."
        )
    return {"scale": settings["scale"], "seed": settings["seed"]} | own


def _require_one_test(tests: Mapping[str, dict[str, Any]]) -> None:
    first_with: dict[str, str] = {}
    for name, test in tests.items():
        for key, value in test.items():
            if (theirs := tests[other := first_with.setdefault(key, name)][key]) != value:
                detail = "" if isinstance(value, dict | list) else f" ({theirs} and {value})"
                raise InputError(
                    f"{other} and {name} differ in their {key}{detail}, so they did not see the same stimuli and "
                    "cannot be ranked. Run both with the same --scale, --seed and sizes."
                )


def _label(run: Run) -> str:
    model = run.settings.get("model", {})
    weights = model.get("weights_file") or ("untrained" if model.get("weights") == "untrained" else "")
    return model.get("name", "") + f" ({weights})" * bool(weights)


def _probed(run: Run, label: str) -> Tables:
    names = {"model": label, "untrained": f"{label} (untrained twin)", "cues": "cues"}
    tables = {name: run.tables[name] for name in _CURVES if name in run.tables}
    table = run.tables.get("scorecard", pd.DataFrame(columns=["subject"]))
    shares = pd.DataFrame({"subject": ["model"], "selective_share": float("nan")})
    if "tuning" in run.tables:
        by_layer = where(run.tables["tuning"], labels="true").groupby(["network", "layer"], sort=False, as_index=False)
        shares = tables["shares"] = by_layer["selective_share"].mean().rename(columns={"network": "subject"})
    last = shares.groupby("subject", sort=False, as_index=False)["selective_share"].last()
    table = table.merge(last, how="outer" if table.empty else "left")
    table["size"] = table["subject"].map(dict.fromkeys(("model", "untrained"), run.settings["model"]["size"]))
    return {
        name: own.assign(subject=own["subject"].map(names)) for name, own in ({"comparison": table} | tables).items()
    }


def _trained(run: Run, name: str) -> Tables:
    def subjects(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
        for keys, own in table.groupby(["model", "start", "split"], sort=False):
            yield f"{', '.join(keys)} ({name})", own

    rows, verdicts = [], dict(subjects(run.tables["verdicts"]))
    for subject, own in subjects(run.tables["transfer"]):
        seen, new = where(own, seen=True), where(own, seen=False)
        rows.append(
            {"subject": subject, "error_trained": seen["error"].mean(), "error_new": new["error"].mean()}
            | {"per_cent_s_shaped": 100 * (new["shape"] == "S-shaped").mean(), "networks": len(verdicts[subject])}
            | {"called_number": len(where(verdicts[subject], verdict="number"))}
        )
    curves = []
    for subject, own in subjects(run.tables["curves"]):
        own = own[own["seen"] == own.groupby("tested_on")["seen"].transform("min")]
        means = own.groupby(["tested_on", "level"], sort=False, as_index=False)[["share", "low", "high"]].mean()
        curves.append(means.assign(subject=subject))
    return {"comparison": pd.DataFrame(rows), "curves": pd.concat(curves, ignore_index=True)}
