"""A task needs only its class, a row of the table, and a report module."""

import sys
from dataclasses import dataclass

import pandas as pd

import numerosity
from numerosity.observers.protocol import OBSERVER_KINDS
from numerosity.report import probe as probe_reports
from numerosity.runs.work import Conclusion
from numerosity.tasks import plan
from numerosity.tasks.protocol import Task

REPORT = """
ORDER = 10
findings = lambda run: [("The retest comes first.", "")]
sections = stimulus_charts = methods = lambda run: []
"""


@dataclass(frozen=True)
class Retest(Task):
    name = "retest"
    supports = OBSERVER_KINDS
    has_baseline = True
    images = 0

    @classmethod
    def sized_for(cls, request):
        return cls()

    def run(self, observer, seed, earlier):
        return self.run_on_cues(seed, earlier)

    def run_on_cues(self, seed, earlier):
        return {"retest": pd.DataFrame({"after": earlier["bisection"]["subject"].unique()})}

    def conclude(self, tables, seed):
        scorecard = tables["scorecard"].assign(retested=True)
        return Conclusion({"scorecard": scorecard}, {"verdict": "mixture"}, files={"extra/note.txt": b"kept"})


def test_a_new_task_adds_columns_a_verdict_findings_and_files(tmp_path, monkeypatch):
    (tmp_path / "retest.py").write_text(REPORT)
    monkeypatch.setattr(probe_reports, "__path__", [*probe_reports.__path__, str(tmp_path)])
    monkeypatch.setattr(plan, "TASKS", (*plan.TASKS, Retest))
    options = {"tasks": "bisection,retest", "scale": "smoke", "size": 64, "progress": False}
    result = numerosity.probe("counter", out=tmp_path / "run", **options)
    del sys.modules["numerosity.report.probe.retest"]
    assert result.retest["subject"].tolist() == result.retest["after"].tolist() == ["model", "cues"]
    assert result.summary["verdict"] == "mixture" and result.summary["scorecard"][0]["retested"]
    assert result.summary["answer"][1].startswith("The retest comes first.")  # after the notice of a smoke test
    assert (tmp_path / "run" / "extra" / "note.txt").read_text() == "kept"
