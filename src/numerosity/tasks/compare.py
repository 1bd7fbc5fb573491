"""Set runs side by side, if they took the same test."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from numerosity.analysis.choices.scorecard import BASELINE
from numerosity.analysis.choices.transfer import S_SHAPED
from numerosity.analysis.predictors import NUMBER
from numerosity.errors import InputError
from numerosity.results.run import Run
from numerosity.results.tables import Tables, labelled, stacked, where
from numerosity.runs.work import Conclusion, Work

MAX_RUNS = 500
_CURVES = ("by_ratio", "bisection_curves", "by_count")
# The challenge shows each observer images of its own, within a budget that depends on its kind.
_FREE_SETTINGS = ("parts", "kind", "budget", "count_layer")
COMPARED_TABLES = (*_CURVES, "scorecard", "tuning", "transfer", "verdicts", "curves")
"""All that is read of a run. Its trials and units, which are most of it, are not needed."""
# The kinds of run that have scores to compare.
_PROBED_KINDS = ("probe", "zhou2021", "nasr2019", "kim2021")
_TRAINED_KINDS = ("train", "kajic2023")


def compare_work(runs: Sequence[Run], folder_names: Sequence[str | None]) -> Work:
    """Each run is named after its folder, if it has one."""
    names = _distinct([name or f"run {place}" for place, name in enumerate(folder_names, 1)])
    named_runs = dict(zip(names, runs, strict=True))
    conclusion = side_by_side(named_runs)  # now, so that unlike runs are refused before any folder is touched
    compared = {
        name: {"settings": run.settings, "finished": run.environment.get("finished")}
        for name, run in named_runs.items()
    }
    settings = {"scale": runs[0].settings["scale"], "seed": runs[0].settings["seed"], "runs": compared}
    return Work("compare", "compare", settings, lambda outcomes: conclusion)


def side_by_side(runs: Mapping[str, Run]) -> Conclusion:
    """The table `comparison`, with a row for each observer, and the curves of all of them."""
    _require_one_test({name: _test_of(name, run) for name, run in runs.items()})
    label_counts = Counter(_label(run) for run in runs.values())
    parts = []
    for name, run in runs.items():
        if run.kind in _TRAINED_KINDS:
            tables = _trained_tables(run, name)
        else:
            label = _label(run)
            if label_counts[label] > 1:
                label += f" ({name})"
            tables = _probed_tables(run, label)
        parts.append(labelled(tables, run=name))
    tables = _with_one_baseline(stacked(parts))
    if "overturn" in tables["comparison"]:
        tables["comparison"] = tables["comparison"].sort_values("overturn", kind="stable", ignore_index=True)
    return Conclusion(tables, {"runs": list(runs)}, summary_tables=["comparison"])


def _with_one_baseline(tables: Tables) -> Tables:
    """Every run has the same baseline, as far as it took the same tasks. The fullest one is kept."""
    baselines = where(tables["comparison"], subject=BASELINE)
    fullest = baselines.count(axis=1).nlargest(1).index
    spare_runs = set(baselines["run"]) - set(baselines["run"][fullest])
    kept = {}
    for name, table in tables.items():
        is_spare = (table["subject"] == BASELINE) & table["run"].isin(spare_runs)
        kept[name] = table[~is_spare].reset_index(drop=True)
    return kept


def _distinct(names: Sequence[str]) -> list[str]:
    counts = Counter(names)
    return [f"{name} {place}" if counts[name] > 1 else name for place, name in enumerate(names, 1)]


def _test_of(name: str, run: Run) -> dict[str, Any]:
    """What has to be equal for a ranking to be fair. A task that only one run took is no obstacle."""
    if run.kind not in (*_PROBED_KINDS, *_TRAINED_KINDS):
        raise InputError(
            f"{name} holds a run of {run.command} that has no scores to compare. Give runs of probe or train."
        )
    settings = run.settings
    test = {"scale": settings["scale"], "seed": settings["seed"]}
    if run.kind in _TRAINED_KINDS:
        test["command"] = "train"
        test["test sets"] = [settings[key] for key in ("test", "numerosities", "test_images")]
        return test | {key: settings["teaching"][key] for key in ("task", "few", "many")}
    test["command"] = "probe"
    for task, sizes in settings["tasks"].items():
        test[f"{task} stimuli"] = {key: value for key, value in sizes.items() if key not in _FREE_SETTINGS}
    return test


def _require_one_test(tests: Mapping[str, dict[str, Any]]) -> None:
    first_run_with: dict[str, str] = {}
    for name, test in tests.items():
        for key, value in test.items():
            first = first_run_with.setdefault(key, name)
            expected = tests[first][key]
            if value != expected:
                detail = "" if isinstance(value, dict | list) else f" ({expected} and {value})"
                raise InputError(
                    f"{first} and {name} differ in their {key}{detail}, so they did not see the same stimuli and "
                    "cannot be ranked. Run both with the same --scale, --seed and sizes."
                )


def _label(run: Run) -> str:
    """The model's name, with its weights unless they are its usual ones."""
    if run.kind not in _PROBED_KINDS:
        return ""
    model = run.settings["model"]
    if model.get("weights_file"):
        return f"{model['name']} ({model['weights_file']})"
    if model.get("weights") == "untrained":
        return f"{model['name']} (untrained)"
    return str(model["name"])


def _probed_tables(run: Run, label: str) -> Tables:
    tables = {name: run.tables[name] for name in _CURVES if name in run.tables}
    if "tuning" in run.tables:
        by_layer = where(run.tables["tuning"], labels="true").groupby(["network", "layer"], sort=False, as_index=False)
        tables["shares"] = by_layer["selective_share"].mean().rename(columns={"network": "subject"})
        last_layer = tables["shares"].groupby("subject", sort=False, as_index=False)["selective_share"].last()
    else:
        last_layer = pd.DataFrame({"subject": ["model"], "selective_share": float("nan")})
    scores = run.tables.get("scorecard", pd.DataFrame(columns=["subject"]))
    scores = scores.merge(last_layer, how="outer" if scores.empty else "left")
    size = run.settings["model"]["size"]
    scores["size"] = scores["subject"].map({"model": size, "untrained": size})
    subjects = {"model": label, "untrained": f"{label} (untrained twin)", BASELINE: BASELINE}
    tables = {"comparison": scores} | tables
    return {name: table.assign(subject=table["subject"].map(subjects)) for name, table in tables.items()}


def _trained_tables(run: Run, name: str) -> Tables:
    def by_subject(table_name: str) -> dict[str, pd.DataFrame]:
        groups = run.tables[table_name].groupby(["model", "start", "split"], sort=False)
        return {f"{', '.join(keys)} ({name})": rows for keys, rows in groups}

    verdicts = by_subject("verdicts")
    scores = []
    for subject, transfer in by_subject("transfer").items():
        trained_sets, new_sets = where(transfer, seen=True), where(transfer, seen=False)
        ratios = verdicts[subject].filter(["overturn"]).median()  # runs of 0.2.0 have none
        scores.append(
            {
                "subject": subject,
                **ratios,
                "error_trained": trained_sets["error"].mean(),
                "error_new": new_sets["error"].mean(),
                "per_cent_s_shaped": 100 * (new_sets["shape"] == S_SHAPED).mean(),
                "networks": len(verdicts[subject]),
                "called_number": len(where(verdicts[subject], verdict=NUMBER)),
            }
        )
    mean_curves = []
    for subject, curves in by_subject("curves").items():
        # For each test set, the networks that were not trained on it, or all of them if every one was.
        held_out = curves[curves["seen"] == curves.groupby("tested_on")["seen"].transform("min")]
        means = held_out.groupby(["tested_on", "level"], sort=False, as_index=False)[["share", "low", "high"]].mean()
        mean_curves.append(means.assign(subject=subject))
    return {"comparison": pd.DataFrame(scores), "curves": pd.concat(mean_curves, ignore_index=True)}
