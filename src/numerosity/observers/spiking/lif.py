"""Two layers of current-based leaky integrate-and-fire neurons, in steps of 1 ms.

Synapses cost nothing until a spike crosses them. Input neurons under dark pixels get only inhibition, so they
never fire and are left out. Voltages are float32 and are updated in BindsNET's order, which gives its spikes.
"""

import math
from typing import NamedTuple

import numpy as np

from numerosity.kernels import kernel
from numerosity.stimuli.streams import pick, uniform

WEIGHT_LEVELS = 2**16
_NEGLIGIBLE = np.float32(1e-20)  # smaller values would decay into subnormal numbers, which are slow
_ZERO = np.float32(0)


class Neuron(NamedTuple):
    """Voltages in mV. The decays are the shares that are left after one step."""

    rest: np.float32
    reset: np.float32
    threshold: np.float32
    lower_bound: np.float32
    voltage_decay: np.float32
    current_decay: np.float32
    refractory: int  # ms


class Plasticity(NamedTuple):
    """Pair-based STDP. With both rates at zero nothing is learnt."""

    depression: np.float32
    potentiation: np.float32
    trace_decay: np.float32
    trace_scale: np.float32
    trace_kept: np.float32  # at a spike: 1 if traces add up, and 0 if they start again
    low: np.float32
    high: np.float32


NO_LEARNING = Plasticity(*np.zeros(7, np.float32))


class Synapses(NamedTuple):
    """The weights from input to output. A neuron's row is drawn when it fires, unless it is already held."""

    rows: np.ndarray  # (slots, outputs): input neuron k has slot k % slots
    owners: np.ndarray  # the input neuron in each slot, or -1
    streams: np.ndarray  # a random stream for each input neuron
    levels: np.ndarray  # equally likely weights


def inhibition_table(size: int, strength: float, spread: float) -> np.ndarray:
    """w = −strength · exp(−R² / (2 spread²)), with R in neurons. Empty if there is no inhibition.

    The weights from the neuron at (y, x) to the whole grid are one run of row x, starting at (size − 1 − y) · size.
    """
    if not strength:
        return np.zeros((0, 0), np.float32)
    down, across = np.arange(1 - size, size), np.arange(size)
    table = np.empty((size, len(down), size), np.float32)
    for x in across:
        weights = strength * np.exp(-(down[:, None] ** 2 + (across - x) ** 2) / (2 * spread**2))
        weights[size - 1, x] = 0
        table[x] = np.where(weights > _NEGLIGIBLE, -weights, 0)
    return table.reshape(size, -1)


@kernel
def encode(chances: np.ndarray, steps: int, stream: np.ndarray) -> np.ndarray:
    """(steps, pixels) Bernoulli impulses. The gaps between them are geometric, so only the gaps are drawn."""
    impulses = np.zeros((steps, len(chances)), np.uint8)
    for pixel, chance in enumerate(chances):
        scale, step = 1 / math.log1p(-chance), -1.0
        while True:
            step += 1 + np.floor(math.log(1 - uniform(stream, 0.0, 1.0)) * scale)
            if not step < steps:
                break
            impulses[int(step), pixel] = 1
    return impulses


@kernel
def weights_from(synapses: Synapses, source: int) -> np.ndarray:
    """The weights from one input neuron to every output. One random number of 48 bits picks three of them."""
    slot = source % len(synapses.owners)
    row = synapses.rows[slot]
    if synapses.owners[slot] != source:
        synapses.owners[slot] = source
        stream = synapses.streams[source : source + 1].copy()
        for first in range(0, len(row), 3):
            bits = pick(stream, WEIGHT_LEVELS**3)
            for place in range(3):
                if first + place < len(row):
                    row[first + place] = synapses.levels[(bits >> 16 * place) & (WEIGHT_LEVELS - 1)]
    return row


@kernel
def simulate(
    neuron: Neuron,
    plasticity: Plasticity,
    synapses: Synapses,
    inhibition: tuple[np.ndarray, np.ndarray],
    lit: np.ndarray,
    impulses: np.ndarray,
    spikes: np.ndarray,
) -> None:
    """Show one image, whose pixels `lit` send `impulses`, to a network at rest.

    Spikes are counted into `spikes`, of shape (layers, 1, neurons), or (layers, steps, neurons) to keep their times.
    """
    neurons = spikes.shape[2]
    size = round(math.sqrt(neurons))
    in_voltage, in_current, in_drive, in_trace, in_ready, in_fired = _at_rest(neuron, len(lit))
    out_voltage, out_current, out_drive, out_trace, out_ready, out_fired = _at_rest(neuron, neurons)
    for step in range(len(impulses)):
        for k in range(len(lit)):
            in_drive[k] += np.float32(impulses[step, k])
        in_spikes = _advance(neuron, step, in_voltage, in_current, in_drive, in_ready, in_fired)
        out_spikes = _advance(neuron, step, out_voltage, out_current, out_drive, out_ready, out_fired)
        if plasticity.depression or plasticity.potentiation:
            _learn(plasticity, synapses.rows, lit, in_fired[:in_spikes], in_trace, out_fired[:out_spikes], out_trace)
        # What follows arrives in the next step.
        time_bin = min(step, spikes.shape[1] - 1)
        for index in range(in_spikes):
            source = lit[in_fired[index]]
            spikes[0, time_bin, source] += 1
            _add(out_drive, weights_from(synapses, source))
            if len(inhibition[0]):
                weights = _lateral(inhibition[0], size, source)
                for k in range(len(lit)):
                    in_drive[k] += weights[lit[k]]
        for index in range(out_spikes):
            spikes[1, time_bin, out_fired[index]] += 1
            if len(inhibition[1]):
                _add(out_drive, _lateral(inhibition[1], size, out_fired[index]))


@kernel
def _at_rest(neuron: Neuron, count: int) -> tuple[np.ndarray, ...]:
    """Voltage, current, this step's input, spike trace, end of the refractory time, and room to list who fired."""
    zeros = np.zeros(count, np.float32)
    return zeros + neuron.rest, zeros, zeros.copy(), zeros.copy(), np.zeros(count, np.int32), np.zeros(count, np.int64)


@kernel(inline="always")
def _advance(
    neuron: Neuron,
    step: int,
    voltage: np.ndarray,
    current: np.ndarray,
    drive: np.ndarray,
    ready: np.ndarray,
    fired: np.ndarray,
) -> int:
    """One step of one layer, which uses up `drive`. Returns how many neurons it has listed in `fired`.

    I ← I·current_decay + drive, and V ← rest + (V − rest)·voltage_decay + I, in mV. A refractory neuron ignores I.
    """
    now, spike_count = np.int32(step), np.int32(0)
    for k in range(len(voltage)):
        new_current = current[k] * neuron.current_decay + drive[k]
        new_voltage = (voltage[k] - neuron.rest) * neuron.voltage_decay + neuron.rest
        new_voltage += new_current if ready[k] <= now else _ZERO
        current[k] = new_current if abs(new_current) > _NEGLIGIBLE else _ZERO
        voltage[k] = new_voltage if new_voltage > neuron.lower_bound else neuron.lower_bound
        drive[k] = _ZERO
        spike_count = np.int32(spike_count + np.int32(new_voltage >= neuron.threshold))
    # The spikes are listed in a second pass, so that the loop above has no branch and can be vectorised.
    k = 0
    for index in range(spike_count):
        while voltage[k] < neuron.threshold:
            k += 1
        voltage[k] = max(neuron.reset, neuron.lower_bound)
        ready[k] = step + neuron.refractory
        fired[index] = k
    return int(spike_count)


@kernel(inline="always")
def _lateral(table: np.ndarray, size: int, source: int) -> np.ndarray:
    """The inhibitory weights from one neuron to its whole layer. `inhibition_table` explains the layout."""
    return table[source % size, (size - 1 - source // size) * size :]


@kernel(inline="always")
def _add(drive: np.ndarray, weights: np.ndarray) -> None:
    for k in range(len(drive)):
        drive[k] += weights[k]


@kernel
def _learn(
    rule: Plasticity,
    weights: np.ndarray,
    lit: np.ndarray,
    in_fired: np.ndarray,
    in_trace: np.ndarray,
    out_fired: np.ndarray,
    out_trace: np.ndarray,
) -> None:
    """An input spike weakens its synapses onto recent outputs. An output spike strengthens those from recent inputs."""
    _update_traces(rule, in_trace, in_fired)
    _update_traces(rule, out_trace, out_fired)
    for k in in_fired:
        row = weights[lit[k]]
        for target in range(len(row)):
            row[target] -= rule.depression * out_trace[target]
    for target in out_fired:
        for k, source in enumerate(lit):
            weights[source, target] = min(weights[source, target] + rule.potentiation * in_trace[k], rule.high)
    for k in in_fired:
        row = weights[lit[k]]
        for target in range(len(row)):
            row[target] = max(row[target], rule.low)


@kernel(inline="always")
def _update_traces(rule: Plasticity, traces: np.ndarray, fired: np.ndarray) -> None:
    """All traces decay, and those of the neurons that fired rise."""
    for k in range(len(traces)):
        traces[k] = traces[k] * rule.trace_decay if traces[k] > _NEGLIGIBLE else _ZERO
    for k in fired:
        traces[k] = traces[k] * rule.trace_kept + rule.trace_scale
