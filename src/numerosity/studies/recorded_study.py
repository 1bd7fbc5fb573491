"""What a module in this package provides."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from numerosity.results.claims import Claim
from numerosity.results.tables import Tables
from numerosity.tasks.plan import Plan


@dataclass(frozen=True)
class Study:
    reference: str
    model: str
    layers: tuple[str, ...]  # for that model; empty for its defaults
    untrained: bool
    plans: Mapping[str, Plan]  # by scale
    claims: Callable[[Tables], Iterable[Claim]]
    choices: tuple[str, ...]  # where we chose, or differ from the paper
