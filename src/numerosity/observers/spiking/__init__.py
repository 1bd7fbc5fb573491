"""The untrained spiking network of Zhou et al. (2022), as an observer that can be recorded."""

import copy
import hashlib
import math
from collections.abc import Mapping
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy import special

from numerosity.errors import InputError, require_seed
from numerosity.observers.protocol import Layer
from numerosity.observers.spiking import lif
from numerosity.settings import Settings
from numerosity.stimuli.streams import streams
from numerosity.threads import over_ranges

MAX_SIZE = 256
MAX_PIXEL_STEPS = 2**28  # size² × duration: each thread holds a byte for each lit pixel and step
MAX_MATRIX_SIZE = 64  # the widest grid whose weights are all held at once, in 67 MB
LAYERS = ("input", "output")


class SpikingSettings(Settings):
    """The defaults are the paper's, apart from the strength of inhibition and the STDP rule, which it leaves open."""

    size: int = Field(28, ge=2, le=MAX_SIZE)  # neurons along each side of both layers
    duration: int = Field(2000, ge=1, le=100_000)  # ms for each image
    impulse_probability: float = Field(0.2, gt=0, le=1)  # in each ms, at a white pixel

    threshold: float = Field(-52, ge=-1000, le=1000)  # mV
    rest: float = Field(-65, ge=-1000, le=1000)
    reset: float = Field(-65, ge=-1000, le=1000)
    lower_bound: float | None = None
    refractory: int = Field(5, ge=0, le=100_000)  # ms
    voltage_tau: float = Field(100, gt=0)
    current_tau: float = Field(2, gt=0)

    connections: Literal["redrawn", "fixed"] = "redrawn"  # the weights between the layers, from image to image
    weight_mean: float = Field(0.5, ge=-1000, le=1000)
    weight_variance: float = Field(0.1, ge=0, le=1000)
    inhibition: float = Field(1, ge=0, le=1000)
    input_range: float = Field(10, ge=0.01, le=1e6)  # the SD of inhibition's Gaussian, in neurons
    output_range: float = Field(20, ge=0.01, le=1e6)

    depression: float = Field(1e-4, ge=0, le=1)
    potentiation: float = Field(1e-2, ge=0, le=1)
    trace_tau: float = Field(20, gt=0)
    trace_scale: float = Field(1, gt=0, le=1000)
    traces_additive: bool = False
    weight_bounds: tuple[float, float] = (-1, 2)  # while learning; the paper's first weights all lie inside

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        below_threshold = [self.rest, self.reset]
        if self.lower_bound is not None:
            below_threshold.append(self.lower_bound)
        if self.threshold < max(below_threshold) + 0.001:
            raise ValueError("The threshold must lie above rest, reset and lower_bound")
        if self.weight_bounds[0] >= self.weight_bounds[1]:
            raise ValueError("Give the lower of the weight_bounds first")
        if self.size**2 * self.duration > MAX_PIXEL_STEPS:
            raise ValueError(f"At size {self.size}, the duration can be at most {MAX_PIXEL_STEPS // self.size**2:,} ms")
        return self


class SpikingNetwork:
    """Images are uint8, with bright items on a dark ground, of shape (size, size) or (size, size, 3).

    The impulses and redrawn weights of a presentation are decided by the seed, the image's pixels and a trial number.
    So no response depends on threads, batches or order, and another trial number repeats an image with new noise.
    """

    batch_size = 256

    def __init__(self, settings: SpikingSettings | None = None, seed: int = 0) -> None:
        settings = settings or SpikingSettings.given({})
        self.settings = settings
        self.seed = require_seed(seed)
        self.size = settings.size
        self._neurons = self.size**2
        self.layers = [Layer(name, (self.size, self.size), np.arange(self._neurons)) for name in LAYERS]
        self._neuron = _neuron_model(settings)
        self._inhibition = (
            lif.inhibition_table(self.size, settings.inhibition, settings.input_range),
            lif.inhibition_table(self.size, settings.inhibition, settings.output_range),
        )
        # To pick one of these quantiles at random is to draw a normally distributed weight.
        quantiles = special.ndtri((np.arange(lif.WEIGHT_LEVELS) + 0.5) / lif.WEIGHT_LEVELS)
        self._levels = (settings.weight_mean + math.sqrt(settings.weight_variance) * quantiles).astype(np.float32)
        self._learnt: np.ndarray | None = None

    def record(self, images: np.ndarray, trials: np.ndarray | int = 0) -> Mapping[str, np.ndarray]:
        """(images, neurons) firing rates in Hz, for the layers `input` and `output`."""
        trial_numbers = np.broadcast_to(trials, len(images))
        spikes = np.zeros((len(images), len(LAYERS), 1, self._neurons), np.float32)

        def show(start: int, stop: int) -> None:
            synapses = self._synapses()
            for index in range(start, stop):
                self._show(images[index], trial_numbers[index], synapses, spikes[index])

        over_ranges(show, len(images), grain=1 + 4000 // self._neurons)
        return {name: spikes[:, index, 0] * (1000 / self.settings.duration) for index, name in enumerate(LAYERS)}

    def spikes(self, image: np.ndarray, trial: int = 0) -> Mapping[str, np.ndarray]:
        """For each layer, (ms, neurons): whether each neuron fired."""
        spikes = np.zeros((len(LAYERS), self.settings.duration, self._neurons), np.uint8)
        self._show(image, trial, self._synapses(), spikes)
        return dict(zip(LAYERS, spikes.view(bool), strict=True))

    def impulses(self, image: np.ndarray, trial: int = 0) -> np.ndarray:
        """(ms, pixels): whether each pixel sent an impulse to its input neuron."""
        lit, sent = self._encode(image, self._stream_label(image, trial))
        impulses = np.zeros((len(sent), self._neurons), bool)
        impulses[:, lit] = sent
        return impulses

    def weights(self, image: np.ndarray | None = None, trial: int = 0) -> np.ndarray:
        """(input, output): the weights that this presentation meets, or without an image the fixed ones."""
        if self.size > MAX_MATRIX_SIZE:
            raise InputError(f"STDP and the weight matrix need a size of at most {MAX_MATRIX_SIZE}, not {self.size}.")
        synapses = self._synapses()
        if image is not None:
            self._redraw(synapses, self._stream_label(image, trial))
        return np.stack([lif.weights_from(synapses, source) for source in range(self._neurons)])

    def after_stdp(self, images: np.ndarray, trials: np.ndarray | int = 0) -> Self:
        """A copy with fixed weights, which have learnt from these images in turn.

        After each image, the weights onto each output neuron are shifted back to their first mean.
        """
        learner = copy.copy(self)
        learner.settings = self.settings.model_copy(update={"connections": "fixed"})
        rule = _stdp_rule(self.settings)
        learner._learnt = weights = self.weights().clip(rule.low, rule.high)
        synapses, first_means = learner._synapses(), weights.mean(axis=0)
        spikes = np.zeros((len(LAYERS), 1, self._neurons), np.float32)
        for image, trial in zip(images, np.broadcast_to(trials, len(images)), strict=True):
            learner._show(image, trial, synapses, spikes, rule)
            weights += first_means - weights.mean(axis=0)
            weights.clip(rule.low, rule.high, out=weights)
        return learner

    def _show(
        self,
        image: np.ndarray,
        trial: int,
        synapses: lif.Synapses,
        spikes: np.ndarray,
        rule: lif.Plasticity = lif.NO_LEARNING,
    ) -> None:
        stream_label = self._stream_label(image, trial)
        self._redraw(synapses, stream_label)
        lif.simulate(self._neuron, rule, synapses, self._inhibition, *self._encode(image, stream_label), spikes)

    def _stream_label(self, image: np.ndarray, trial: int) -> str:
        """The label of this presentation's random streams."""
        if image.dtype != np.uint8 or image.shape not in ((self.size, self.size), (self.size, self.size, 3)):
            raise InputError(
                f"The spiking network takes uint8 images of {self.size}×{self.size} px, and got {image.dtype} of shape "
                f"{image.shape}. Convert the images, or change the setting size."
            )
        return f"{self.seed}/{trial}/{hashlib.blake2b(image.tobytes(), digest_size=8).hexdigest()}"

    def _encode(self, image: np.ndarray, stream_label: str) -> tuple[np.ndarray, np.ndarray]:
        grey = (image if image.ndim == 2 else image.mean(axis=2)).ravel()
        lit = np.flatnonzero(grey)
        chances = grey[lit] / 255 * self.settings.impulse_probability
        return lit, lif.encode(chances, self.settings.duration, streams(f"impulses/{stream_label}", np.zeros(1)))

    def _synapses(self) -> lif.Synapses:
        """The fixed weights, in arrays that only one thread will use."""
        input_neurons = np.arange(self._neurons)
        weight_streams = streams(f"weights/{self.seed}", input_neurons)
        if self._learnt is not None:
            return lif.Synapses(self._learnt, input_neurons, weight_streams, self._levels)
        slots = min(self._neurons, MAX_MATRIX_SIZE**4 // self._neurons)
        return lif.Synapses(
            np.empty((slots, self._neurons), np.float32), np.full(slots, -1), weight_streams, self._levels
        )

    def _redraw(self, synapses: lif.Synapses, stream_label: str) -> None:
        if self.settings.connections == "redrawn":
            synapses.owners[:] = -1
            synapses.streams[:] = streams(f"weights/{stream_label}", np.arange(self._neurons))


def _neuron_model(settings: SpikingSettings) -> lif.Neuron:
    """A time constant of τ ms leaves exp(−1/τ) after each step of 1 ms."""
    lower_bound = -np.inf if settings.lower_bound is None else max(settings.lower_bound, -1e30)  # to fit in float32
    return lif.Neuron(
        rest=np.float32(settings.rest),
        reset=np.float32(settings.reset),
        threshold=np.float32(settings.threshold),
        lower_bound=np.float32(lower_bound),
        voltage_decay=np.float32(math.exp(-1 / settings.voltage_tau)),
        current_decay=np.float32(math.exp(-1 / settings.current_tau)),
        refractory=settings.refractory,
    )


def _stdp_rule(settings: SpikingSettings) -> lif.Plasticity:
    low, high = settings.weight_bounds
    return lif.Plasticity(
        depression=np.float32(settings.depression),
        potentiation=np.float32(settings.potentiation),
        trace_decay=np.float32(math.exp(-1 / settings.trace_tau)),
        trace_scale=np.float32(settings.trace_scale),
        trace_kept=np.float32(1 if settings.traces_additive else 0),
        low=np.float32(low),
        high=np.float32(high),
    )
