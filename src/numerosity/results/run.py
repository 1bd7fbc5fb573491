"""Everything that a command found, and all that its report is drawn from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from numerosity.results.tables import Tables


@dataclass(frozen=True)
class Run:
    command: str
    settings: dict[str, Any]  # all that decides the result, in JSON's types
    tables: Tables
    pictures: dict[str, np.ndarray] = field(default_factory=dict)  # uint8 images for the report
    summary: dict[str, Any] = field(default_factory=dict)
    environment: dict[str, Any] = field(default_factory=dict)  # where and when it ran
    files: dict[str, bytes | Path] = field(default_factory=dict)  # others to save with it, such as weights
    kind: str = ""  # a command's name, `train-bee`, or a study's name. Empty for one job of a run
    children: dict[str, "Run"] = field(default_factory=dict)  # whole runs, each saved in a folder of its name
