"""The options of `analyze` that say how to fit. That function describes each, and gives its default."""

from typing import Any

from pydantic import Field, field_validator

from numerosity.choices import Link
from numerosity.errors import names_in
from numerosity.settings import Settings


class FitOptions(Settings):
    lapse: float | None = Field(ge=0, le=0.5)
    side_bias: bool
    anchors: tuple[float, float] | None
    alpha: float = Field(gt=0, lt=1)
    link: Link
    quadrature: int
    least_trials: int = Field(ge=0)
    subjects: int | None = Field(ge=1, le=10_000)
    trials: int | None = Field(ge=2, le=100_000)
    weber: float = Field(ge=0.01, le=10)
    simulations: int = Field(ge=10, le=10_000)
    seed: int

    @field_validator("anchors", mode="before")
    @classmethod
    def _two_numbers(cls, given: Any) -> Any:
        if given is None:
            return None
        anchors = [str(anchor) for anchor in (names_in(given) if isinstance(given, str) else given)]
        if len(anchors) != 2 or not all(anchor.replace(".", "", 1).isdecimal() and float(anchor) for anchor in anchors):
            raise ValueError("Give the two numbers that were taught as few and many, as in 2,8")
        return sorted(map(float, anchors))
