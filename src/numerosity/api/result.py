"""What every public function returns. Tables and figures are imported on first use, since that takes a second."""

import html
import shutil
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numerosity.errors import InputError, require_choice
from numerosity.runs.out import Out
from numerosity.studies import STUDIES

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from numerosity.report.page import Page
    from numerosity.results.run import Run
    from numerosity.runs.folder import RunFolder

# For each kind of run, the module whose function `page` lays out its report.
_PAGES = {
    "generate": "report.stimuli.generate",
    "audit": "report.stimuli.audit",
    "analyze": "report.analyze.page",
    "probe": "report.probe.page",
    "train": "report.train.page",
    "train-bee": "report.train.bee",
    "compare": "report.compare",
} | {study: f"studies.{study}" for study in STUDIES}
_KEPT_FILES = ("weights/*.safetensors", "counterexamples/*.png", "counterexamples/pairs.csv")
_MAIN_FIGURES = ("tuning_curves", "shifts", "curves")


class Result:
    """A finished run. Each table is an attribute, as in `result.layers`, and an entry of `result.tables`."""

    def __init__(self, run: "Run", folder: Path | None = None) -> None:
        self.run = run
        self.folder = folder  # where it was last saved

    @property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """The DataFrames, named as their CSV files."""
        return self.run.tables

    @property
    def summary(self) -> dict[str, Any]:
        """The content of `summary.json`. Its `answer` has the findings in sentences."""
        return self.run.summary

    @property
    def figures(self) -> list[str]:
        """The names that `plot` takes."""
        return list(page_of(self.run).charts)

    def __getattr__(self, name: str) -> "pd.DataFrame":
        if not name.startswith("_") and name != "run" and name in self.tables:
            return self.tables[name]
        raise AttributeError(f"This result has no table or attribute {name!r}.")

    def __dir__(self) -> list[str]:
        tables = self.tables if "run" in vars(self) else ()
        return [*super().__dir__(), *tables]

    def plot(self, name: str | None = None) -> "Figure":
        """Draw one of the report's figures.

        Args:
            name: One of `figures`. By default, the main one.

        Returns:
            A new Matplotlib figure, which pyplot does not know of.
        """
        from numerosity.report.style import style

        charts = page_of(self.run).charts
        if not charts:
            raise InputError("This result has no figures.")
        if name is None:
            name = next(candidate for candidate in (*_MAIN_FIGURES, *charts) if candidate in charts)
        require_choice("figure", name, charts)
        with style():
            return charts[name].draw()

    def save(self, folder: Out) -> Path:
        """Write the tables, the figures and the report.

        Args:
            folder: A new or empty folder.

        Returns:
            The folder's path.
        """
        from numerosity.runs.folder import run_folder

        with run_folder(folder, *self._identity, self._differs_from) as claimed:
            return self.save_in(claimed)

    def save_in(self, folder: "RunFolder") -> Path:
        """`save`, in a folder that is already claimed."""
        from numerosity.report.page import to_html
        from numerosity.runs.folder import write_files
        from numerosity.runs.format import write_run

        def write(staging: Path) -> None:
            self._write_stimuli(staging)
            for name, child in self.run.children.items():
                Result(child).save(staging / name)
            write_files(staging, self.run)
            if self.summary.get("control_design"):
                (staging / "controls.toml").write_text(self.summary["control_design"], encoding="utf-8")
            (staging / "report.html").write_text(to_html(page_of(self.run), staging / "figures"), encoding="utf-8")
            write_run(staging, self.run)

        if not folder.is_finished:
            folder.finish(write, retry=bool(self.summary.get("failures")))
        self.folder = folder.path
        if self.run.files:  # they may have lain among the saved jobs, which are about to go
            self.run = replace(self.run, files={name: folder.path / name for name in self.run.files})
        return folder.path

    @property
    def _identity(self) -> tuple[str, dict[str, Any]]:
        return self.run.command, self.run.settings

    def _differs_from(self, folder: "RunFolder") -> str | None:
        """Equal settings do not make equal results, if what stood behind a model's name has changed."""
        from numerosity.runs.format import read_run

        if self._identity[0] == "generate" or not folder.is_finished:
            return None
        return None if read_run(folder.path, only=()).summary == self.summary else "holds another result"

    def _write_stimuli(self, folder: Path) -> None:
        """The images and exports of stimuli that were loaded are in their old folder."""
        if not self.folder or self.run.kind != "generate":
            return
        for file in list(self.folder.rglob("*")):
            name = file.relative_to(self.folder)
            if file.is_file() and not file.is_symlink() and not any(part.startswith(".") for part in name.parts):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, folder / name)

    def __repr__(self) -> str:
        page = page_of(self.run)
        findings = [f"- {finding}" for finding, _ in page.answer]
        return "\n".join([page.title, *findings, f"Tables: {', '.join(self.tables)}"])

    def _repr_html_(self) -> str:
        from numerosity.report.page import to_html

        # A frame keeps the report's styles out of the notebook.
        content = html.escape(to_html(page_of(self.run)))
        return f'<iframe sandbox srcdoc="{content}" style="width:100%;height:42rem;border:0"></iframe>'


def page_of(run: "Run") -> "Page":
    require_choice("kind of run", run.kind, _PAGES)
    return import_module(f"numerosity.{_PAGES[run.kind]}").page(run)


def read_saved_run(folder: Path) -> "Run":
    """With the weights and the counterexamples that it kept."""
    from numerosity.runs.format import read_run

    files = [file for pattern in _KEPT_FILES for file in folder.glob(pattern) if not file.is_symlink()]
    return replace(read_run(folder), files={file.relative_to(folder).as_posix(): file for file in files})


def load(folder: str | Path) -> Result:
    """Open a run that was saved, by this release or an earlier one.

    Args:
        folder: The run's `out` folder.

    Returns:
        Its tables, summary and figures, as when it ran.

    Example:
        >>> import numerosity
        >>> folder = numerosity.generate({"numerosities": [2, 4], "per_numerosity": 1}).save("stimuli")
        >>> numerosity.load(folder).stimuli["count"].tolist()
        [2, 4]
    """
    path = Path(folder).expanduser()
    return Result(read_saved_run(path), path)
