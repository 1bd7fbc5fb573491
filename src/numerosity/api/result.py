"""What every public function returns. Tables and figures are imported on first use, since that takes a second."""

import html
import shutil
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numerosity.errors import require_choice

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from numerosity.report.page import Page
    from numerosity.results.run import Run
    from numerosity.runs.folder import Out, RunFolder

# The module and function in `report` that lay out each command's or study's page.
_PAGES = {
    "generate": "stimuli_page",
    "audit": "audit_page",
    "analyze": "analysis_page",
    "train": "training_page",
    "train bee": "bee_training_page",
    "compare": "comparison_page",
    "kajic2023": "training_page",
    "maboudi2021": "bee_page",
    "zhou2022": "spiking_page",
}


class Result:
    """A finished run. Each table is an attribute, as in `result.layers`, and an entry of `result.tables`."""

    def __init__(self, run: "Run", folder: Path | None = None) -> None:
        self.run = run
        self.folder = folder  # where it was last saved

    @property
    def tables(self) -> "dict[str, pd.DataFrame]":
        return self.run.tables

    @property
    def summary(self) -> dict[str, Any]:
        return self.run.summary

    @property
    def figures(self) -> list[str]:
        """The names that `plot` takes."""
        return list(_page(self.run).charts)

    def __getattr__(self, name: str) -> "pd.DataFrame":
        if not name.startswith("_") and name != "run" and name in self.tables:
            return self.tables[name]
        raise AttributeError(f"This result has no table or attribute {name!r}.")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(self.tables if "run" in vars(self) else ())]

    def plot(self, name: str | None = None) -> "Figure":
        """One of the report's figures, by default its main one."""
        from numerosity.report.style import style

        charts = _page(self.run).charts
        name = name or next(
            (main for main in ("tuning_curves", "shifts", "curves") if main in charts), next(iter(charts))
        )
        require_choice("figure", name, charts)
        with style():
            return charts[name].draw()

    def save(self, folder: "Out") -> Path:
        """Write the tables, the figures and the report to a new or empty folder, and return its path."""
        from numerosity.runs.folder import run_folder

        with run_folder(folder, *self._identity, self._differs_from) as claimed:
            return self.save_in(claimed)

    def _differs_from(self, folder: "RunFolder") -> str | None:
        """Equal settings do not make equal results, if what stood behind a model's name has changed."""
        from numerosity.runs.files import read_run

        if self._identity[0] == "generate" or not folder.is_finished:
            return None
        return None if read_run(folder.path, only=()).summary == self.summary else "holds another result"

    def save_in(self, folder: "RunFolder") -> Path:
        from numerosity.report.page import to_html
        from numerosity.runs.files import write_run
        from numerosity.runs.folder import write_files

        def write(staging: Path) -> None:
            self._write_own_files(staging)
            write_files(staging, self.run)
            if design := self.summary.get("control_design"):
                (staging / "controls.toml").write_text(design, encoding="utf-8")
            (staging / "report.html").write_text(to_html(_page(self.run), staging / "figures"), encoding="utf-8")
            write_run(staging, self.run)

        if not folder.is_finished:
            folder.finish(write, retry=bool(self.summary.get("failures")))
        self.folder = folder.path
        if self.run.files:  # they may have lain among the saved jobs, which are about to go
            self.run = replace(self.run, files={name: folder.path / name for name in self.run.files})
        return folder.path

    @staticmethod
    def concluded(run: "Run", facts: dict[str, Any], tables: Sequence[str]) -> "Run":
        """The run with its environment, and a summary: these facts, the answer, and those of `tables` it has."""
        from numerosity.runs.environment import environment
        from numerosity.runs.files import plain

        run = replace(run, summary=facts, environment=environment())
        answer = [" ".join(finding) for finding in _page(run).answer]
        records = {name: run.tables[name].to_dict("records") for name in tables if name in run.tables}
        return replace(run, summary=plain(facts | {"answer": answer} | records))

    @property
    def _identity(self) -> tuple[str, dict[str, Any]]:
        return self.run.command, self.run.settings

    def _write_own_files(self, folder: Path) -> None:
        """What a run holds beyond its tables. For stimuli that were loaded, that is in their old folder."""
        if not self.folder or self.run.command != "generate":
            return
        for file in list(self.folder.rglob("*")):
            name = file.relative_to(self.folder)
            if file.is_file() and not file.is_symlink() and not any(part.startswith(".") for part in name.parts):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, folder / name)

    def __repr__(self) -> str:
        page = _page(self.run)
        findings = [f"- {finding}" for finding, _ in page.answer]
        return "\n".join([page.title, *findings, f"Tables: {', '.join(self.tables)}"])

    def _repr_html_(self) -> str:
        from numerosity.report.page import to_html

        # A frame keeps the report's styles out of the notebook.
        content = html.escape(to_html(_page(self.run)))
        return f'<iframe sandbox srcdoc="{content}" style="width:100%;height:42rem;border:0"></iframe>'


def _page(run: "Run") -> "Page":
    study = run.settings.get("study", {}).get("name")
    kind = study or (f"{run.command} bee" if "bee" in run.settings else run.command)
    name = _PAGES.get(kind, "probe_page")
    return getattr(import_module(f"numerosity.report.{name}"), name)(run)


def load(folder: str | Path) -> Result:
    """Open a run that was saved."""
    from numerosity.runs.files import read_run

    path = Path(folder).expanduser()
    weights: dict[str, bytes | Path] = {
        f"weights/{file.name}": file for file in path.glob("weights/*.safetensors") if not file.is_symlink()
    }
    return Result(replace(read_run(path), files=weights), path)
