"""An audit from start to end: find the images and their labels, measure them, and score the cues."""

import hashlib
from pathlib import Path
from typing import Any

from numerosity.cues.image_files import find_images
from numerosity.cues.measure_folder import Survey
from numerosity.errors import InputError
from numerosity.readers.file_index import FileIndex
from numerosity.readers.image_labels import named_labels, stated_labels, stated_pairs
from numerosity.runs.progress import progress
from numerosity.runs.work import Conclusion, Work
from numerosity.tasks.audit.checks import check_counts
from numerosity.tasks.audit.facts import audit_facts
from numerosity.tasks.audit.options import AuditOptions
from numerosity.tasks.audit.samples import overlays
from numerosity.tasks.audit.tables import audit_tables

_IMAGES_FOR_A_PROGRESS_BAR = 500


def audit_work(folder: Path, options: AuditOptions, show_progress: bool) -> Work:
    audit = _FolderAudit(folder, options, show_progress)
    return Work("audit", "audit", audit.settings(), lambda outcomes: audit.conclusion())


class _FolderAudit:
    """Making one reads the tables of labels and pairs, so that a bad one is refused before any image is measured."""

    def __init__(self, folder: Path, options: AuditOptions, show_progress: bool) -> None:
        self._folder, self._options, self._show_progress = folder, options, show_progress
        self._files = find_images(folder)
        index = FileIndex(self._files)
        self._stated_labels = stated_labels(folder, index, options.counts, options.panels, options.columns)
        self._listed_pairs = None
        if options.panels == 1:
            self._listed_pairs = stated_pairs(folder, index, options.pairs, options.columns)

    def settings(self) -> dict[str, Any]:
        """All that decides the result, without the user's paths."""
        options = self._options
        return {
            "seed": options.seed,
            "folder": self._folder.resolve().name,
            "counts": Path(options.counts).name if self._stated_labels else options.counts,
            "panels": options.panels,
            "width": options.width,
            "unit": options.unit,
            "band": options.band_text,
            "fingerprint": self._fingerprint(),
        }

    def conclusion(self) -> Conclusion:
        survey = self._measure()
        images = survey.images()
        labels = self._stated_labels
        if not labels and self._options.counts != "none":
            labels = named_labels(self._files, images, self._options.counts)
        checked = check_counts(survey, images, labels)
        tables = audit_tables(survey, checked, self._listed_pairs, self._options.seed)
        tables["samples"], pictures = overlays(survey, tables["cues"], tables["problems"])
        facts = audit_facts(survey, checked, tables["scores"], labels, self._listed_pairs)
        return Conclusion(tables, facts, summary_tables=("trends", "scores"), pictures=pictures)

    def _measure(self) -> Survey:
        files, options = self._files, self._options
        is_per_degree = options.band_text.endswith("cpd")
        with progress(len(files), self._show_progress and len(files) > _IMAGES_FOR_A_PROGRESS_BAR):
            survey = Survey(self._folder, files, options.panels, options.band, options.width, is_per_degree)
        if len(survey.left_out) == len(files):
            raise InputError(f"None of the {len(files):,} images can be measured. {files[0]}: {survey.left_out[0]}.")
        return survey

    def _fingerprint(self) -> str:
        """Changes when an image or a table does, so that an old result is never taken for the new one."""
        digest = hashlib.sha256()
        if self._stated_labels:
            for counts in (self._stated_labels.counts, *self._stated_labels.by_colour.values()):
                digest.update(counts.tobytes())
        if self._listed_pairs is not None:
            digest.update(self._listed_pairs.tobytes())
        for file in self._files:
            version = None
            if (self._folder / file).exists():  # a link may be broken
                status = (self._folder / file).stat()
                version = (status.st_size, status.st_mtime_ns)
            digest.update(repr((file, version)).encode())
        return digest.hexdigest()[:16]
