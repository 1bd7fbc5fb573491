"""The paper's parameters and figures, and what we chose where it is silent."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from numerosity.observers.spiking import MAX_MATRIX_SIZE, SpikingSettings

REFERENCE = "Zhou et al. (2022), Recognition ability of untrained neural networks to symbolic numbers"
CHOICES = (
    "Our copy of the paper lacks the formula for inhibition. We reconstruct it as w = −A·exp(−R²/(2·range²)), with "
    "A = 1 and no self-connection.",
    "The weights' σ² = 0.1 is read as a variance, and each impulse adds 1 to its input neuron's current.",
    "The paper reports one run. We repeat it with new weights and images, and give 95% intervals over the runs.",
    "The paper does not say how many digits it showed.",
    "Ties for a neuron's preference are broken at random, and shares are of the neurons that fired.",
    "Curves are averaged by preference and then scaled from 0 to 1. Where 0 is a label, the log scale is log₂(n + 1).",
)
PAPER_SHARES = {"dots": ((1, 15.97), (5, 28.93)), "digits": ((0, 22.32), (5, 30.10))}  # number, % of the neurons
EQUAL_AREA = 75  # px², the mean of the paper's dot images
SWEEP_PER_NUMBER = 30
SCALES: dict[str, dict[str, Any]] = {
    "smoke": {
        "runs": 2,
        "per_numerosity": 4,
        "per_digit": 4,
        "stdp_images": 40,
        "sweep_strengths": (1, 3),
        "sweep_ranges": (0.5, 1),
    },
    "cpu": {},
    "paper": {"runs": 10, "per_digit": 100, "sweep_runs": 2},
}


class StudySettings(SpikingSettings):
    runs: int = Field(5, ge=2, le=1000)
    per_numerosity: int = Field(30, ge=2, le=10_000)  # in each of the two samples
    per_digit: int = Field(50, ge=2, le=10_000)
    digits: str | Path = "sample"  # or "download", "none" or a folder
    labels: str | Path = "auto"
    label_column: str | None = None
    stdp: bool = False
    stdp_images: int = Field(1000, ge=1, le=50_000)
    sweep_runs: int = Field(1, ge=0, le=1000)
    sweep_strengths: tuple[Annotated[float, Field(ge=0, le=1000)], ...] = Field(
        (0.1, 0.3, 1, 3), min_length=1, max_length=12
    )
    sweep_ranges: tuple[Annotated[float, Field(ge=0.001, le=1000)], ...] = Field(
        (0.1, 0.3, 1, 3), min_length=1, max_length=12
    )  # multiples of input_range and output_range

    @model_validator(mode="after")
    def _can_learn(self) -> Self:
        if self.stdp and self.size > MAX_MATRIX_SIZE:
            raise ValueError(f"STDP needs a size of at most {MAX_MATRIX_SIZE}")
        return self
