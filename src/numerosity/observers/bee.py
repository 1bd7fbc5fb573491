"""The nine-neuron bee of MaBouDi et al. (2021, section 2d), which sees one continuous cue and nothing else.

Seven sensory neurons are tuned to levels of the cue, one decision neuron sums them, and a reinforcement neuron
switches learning on. Rates are in spikes per second.
"""

import math
from collections.abc import Callable

import numpy as np
from pydantic import Field, field_validator
from scipy.special import expit

from numerosity.errors import require_choice
from numerosity.kernels import kernel
from numerosity.results.cues import MEASURED_COLUMNS
from numerosity.settings import Settings

PREFERRED = np.arange(7.0)  # f_i, on the cue's scale of 0 to 6
SPONTANEOUS, PEAK, WIDTH = 50.0, 200.0, 2.5  # R_0, R_Max and σ
CEILING, SLOPE, MIDPOINT = 100.0, 0.05, 50.0  # A_0, a and b
_TRIALS_AT_ONCE = 2**14  # so that the rates stay in the processor's cache


class BeeSettings(Settings):
    """What the paper leaves open."""

    cue: str = "spatial_frequency"
    learning_rate: float = Field(3e-4, ge=0, le=1000)  # η; from 1e-3 on, many bees saturate and stop learning
    noise: float = Field(10.0, ge=0, le=1e6)  # σ_N, spikes per second
    first_weight: float = Field(0.04, ge=-1000, le=1000)  # this mean puts the decision neuron near its midpoint
    first_weight_sd: float = Field(0.01, ge=0, le=1000)
    temperature: float = Field(10.0, gt=0)  # the difference in the decision neuron's rate that gives odds of e to 1

    @field_validator("cue")
    @classmethod
    def _known(cls, cue: str) -> str:
        cue = cue.strip().lower().replace(" ", "_").replace("-", "_")
        require_choice("cue", cue, MEASURED_COLUMNS)
        return cue


class Bees:
    """Simulated bees that differ in their first weights and their noise.

    Methods take values of the cue, as (bees, trials) or as (trials,) for all alike. The value `cue_max` excites the
    last sensory neuron most, and zero, or a cue that is undefined, the first.
    """

    def __init__(self, number: int, cue_max: float, settings: BeeSettings, random: np.random.Generator) -> None:
        self.settings, self._random = settings, random
        self._scale = PREFERRED[-1] / cue_max if cue_max > 0 else 0.0
        self.weights = random.normal(settings.first_weight, settings.first_weight_sd, (number, len(PREFERRED)))

    def sense(self, cue: np.ndarray) -> np.ndarray:
        """g(s): the sensory neurons' rates, as (bees, trials, 7), with fresh noise."""
        return _sense(self._levels(cue), self.settings.noise, self._random)

    def respond(self, cue: np.ndarray) -> np.ndarray:
        """D(s): the decision neuron's rate."""
        return CEILING * expit(SLOPE * (np.einsum("btk,bk->bt", self.sense(cue), self.weights) - MIDPOINT))

    def preference(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The chance of choosing the first of two unrewarded displays (r = 0)."""
        return self._chance(self.respond(first) - self.respond(second))

    def choose(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """True where the first is chosen."""
        return self._decide(self.preference(first, second))

    def learn(
        self, rewarded: np.ndarray, punished: np.ndarray, stop: Callable[[np.ndarray], np.ndarray] | None = None
    ) -> np.ndarray:
        """Choose and then learn on each trial (r = 1). True where the rewarded display was chosen.

        `stop` is given some bees' choices, and returns after how many trials the training of each ends.
        """
        rewarded_levels, punished_levels = self._levels(rewarded), self._levels(punished)
        correct = np.empty(rewarded_levels.shape, dtype=bool)
        batch_size = max(1, _TRIALS_AT_ONCE // max(np.shape(rewarded)[-1], 1))
        for start in range(0, len(correct), batch_size):
            bees = slice(start, start + batch_size)
            rewarded_rates = _sense(rewarded_levels[bees], self.settings.noise, self._random)
            punished_rates = _sense(punished_levels[bees], self.settings.noise, self._random)
            differences, history = _learn(
                self.weights[bees], rewarded_rates, punished_rates, self.settings.learning_rate
            )
            correct[bees] = self._decide(self._chance(differences))
            # An update does not depend on the choice, so to stop early is to go back to the weights of that trial.
            last_trial = stop(correct[bees]) if stop else -1
            self.weights[bees] = history[np.arange(len(history)), last_trial]
        return correct

    def _levels(self, cue: np.ndarray) -> np.ndarray:
        levels = np.empty((len(self.weights), np.shape(cue)[-1]))
        return np.multiply(np.where(np.isnan(cue), 0, cue), self._scale, out=levels)

    def _chance(self, rate_difference: np.ndarray) -> np.ndarray:
        """The paper reads out the difference of the two rates, and gives no rule that makes it a choice."""
        return expit(rate_difference / self.settings.temperature)

    def _decide(self, chance: np.ndarray) -> np.ndarray:
        return self._random.random(chance.shape) < chance


@kernel
def _sense(levels: np.ndarray, noise: float, random: np.random.Generator) -> np.ndarray:
    """R_0 + R_Max · exp(−(s − f_i)² / 2σ²) + noise. The f_i are 0, 1, 2, …, so each Gaussian follows from the last."""
    rates = np.empty((*levels.shape, len(PREFERRED)))
    for bee, trial in np.ndindex(levels.shape):
        level = min(float(levels[bee, trial]), 1000.0)  # far beyond every tuning curve, and short of overflow
        tuning, factor = math.exp(-(level**2) / (2 * WIDTH**2)), math.exp((level - 0.5) / WIDTH**2)
        for neuron in range(len(PREFERRED)):
            rates[bee, trial, neuron] = SPONTANEOUS + PEAK * tuning + noise * random.standard_normal()
            tuning, factor = tuning * factor, factor * math.exp(-1 / WIDTH**2)
    return rates


@kernel
def _learn(
    first_weights: np.ndarray, rewarded: np.ndarray, punished: np.ndarray, learning_rate: float
) -> tuple[np.ndarray, np.ndarray]:
    """D(s_p) − D(s_n) on each trial, and the weights after 0, 1, 2 and so on steps up its gradient."""
    bees, trials, neurons = rewarded.shape
    differences, history = np.empty((bees, trials)), np.empty((bees, trials + 1, neurons))
    for bee in range(bees):
        history[bee, 0] = first_weights[bee]
        for trial in range(trials):
            weights = history[bee, trial]
            rewarded_rates, punished_rates = rewarded[bee, trial], punished[bee, trial]
            rewarded_response, rewarded_slope = _decision(weights, rewarded_rates)
            punished_response, punished_slope = _decision(weights, punished_rates)
            differences[bee, trial] = rewarded_response - punished_response
            for neuron in range(neurons):
                gradient = rewarded_rates[neuron] * rewarded_slope - punished_rates[neuron] * punished_slope
                history[bee, trial + 1, neuron] = weights[neuron] + learning_rate * gradient
    return differences, history


@kernel(inline="always")
def _decision(weights: np.ndarray, rates: np.ndarray) -> tuple[float, float]:
    """F of the summed input, and its derivative. That is the paper's, rearranged so that it cannot overflow."""
    drive = 0.0
    for neuron in range(len(weights)):
        drive += weights[neuron] * rates[neuron]
    share = 1 / (1 + math.exp(-SLOPE * (drive - MIDPOINT)))
    return CEILING * share, CEILING * SLOPE * share * (1 - share)
