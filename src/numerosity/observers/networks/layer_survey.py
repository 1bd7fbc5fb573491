"""Learn by trial what each layer of a model is like: its axes, and what its response depends on."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import torch

from numerosity.errors import InputError, first_line
from numerosity.observers.networks.inputs import Inputs
from numerosity.observers.networks.seeding import seeded
from numerosity.observers.networks.sources import Source
from numerosity.observers.networks.tracing import Event, Site, trace

_SAMPLED_UNITS = 4096
_WINDOW = 32  # units along each axis, for finding the channels
_CLEAR_LEAD = 1.5


@dataclass(frozen=True)
class Call:
    """A response that can be recorded. A module that is used again gets the names `relu`, `relu#2` and so on."""

    name: str
    site: Site
    event: Event
    shape: tuple[int, ...]  # of the response to one image
    batch_axis: int  # in the model's own tensor
    channel_axis: int | None  # in `shape`; None for a vector, whose every unit is a channel
    sees_image: bool
    is_noisy: bool  # it changes with the seed
    mixes_images: bool  # it changes with the other images in the batch
    is_repeatable: bool  # with the same seed and batch
    depth: int = 0  # where in the pass the image first reaches it, or an earlier step of the same recurrent area
    is_last_step: bool = True

    @property
    def is_vector(self) -> bool:
        return sum(length > 1 for length in self.shape) <= 1


def survey(source: Source, inputs: Inputs, dots: np.ndarray, weighted: Collection[str], name: str) -> list[Call]:
    """Every response that has a row for each image, in the order of the pass. `dots` holds two or more displays."""

    def run(images: np.ndarray, seed: int, summarise: Callable[[Site, torch.Tensor], object]) -> dict[Site, Event]:
        batch = inputs(images)
        try:
            with seeded(seed, inputs.device, source.module):
                return trace(source.module, lambda: source.run(batch), weighted, summarise)
        except Exception as error:
            raise InputError(
                f"{name} failed on a batch of shape {tuple(batch.shape)} ({first_line(error)}), though it ran on "
                "another. Make it take any number of images, and keep no state between calls."
            ) from error

    # The batch axis is the one that is 3 long for three images, and 2 long for two.
    uniform = run(np.full((3, *dots.shape[1:]), 230, np.uint8), 0, lambda _, tensor: _roughness(tensor))

    def rows(site: Site, tensor: torch.Tensor) -> np.ndarray | None:
        axis = _batch_axis(uniform.get(site), tuple(tensor.shape))
        return None if axis is None else _sample(tensor.movedim(axis, 0))

    pair = np.stack([dots[0], dots[-1]])
    first = run(pair, 0, rows)
    other_seed = run(pair, 1, rows)
    other_neighbour = run(np.stack([dots[0], 255 - dots[-2]]), 0, rows)
    sites = [
        site
        for site, event in first.items()
        if all(site in events and events[site].summary is not None for events in (first, other_seed, other_neighbour))
    ]
    if not sites:
        raise InputError(f"No layer of {name} returns a tensor with one row for each image. Make one do so.")
    changed = {site for site in sites if _differ(first[site].summary[0], other_neighbour[site].summary[0])}
    again = run(pair, 0, rows) if changed else first

    calls = []
    for site in sites:
        event = first[site]
        axis = _batch_axis(uniform[site], event.shape)
        assert axis is not None
        shape = event.shape[:axis] + event.shape[axis + 1 :] or (1,)
        is_repeatable = site in again and not _differ(event.summary, again[site].summary)
        calls.append(
            Call(
                name="",
                site=site,
                event=replace(event, summary=None),
                shape=shape,
                batch_axis=axis,
                channel_axis=_channel_axis(shape, np.delete(uniform[site].summary, axis)),
                sees_image=not np.array_equal(event.summary[1], other_neighbour[site].summary[1]),
                is_noisy=not np.array_equal(event.summary, other_seed[site].summary, equal_nan=True),
                mixes_images=site in changed and is_repeatable,
                is_repeatable=is_repeatable,
            )
        )
    return _named(_with_depths(calls), source.name_prefix)


def _batch_axis(for_three: Event | None, shape_for_two: tuple[int, ...]) -> int | None:
    if for_three is None or len(for_three.shape) != len(shape_for_two):
        return None
    lengths = list(zip(for_three.shape, shape_for_two, strict=True))
    changed = [axis for axis, (three, two) in enumerate(lengths) if three != two]
    if len(changed) == 1 and lengths[changed[0]] == (3, 2):
        return changed[0]
    return None


def _sample(responses: torch.Tensor) -> np.ndarray:
    """Some units of each row, and the row's sum, which a change in any other unit moves."""
    flat = responses.reshape(len(responses), -1)
    some = flat[:, _columns(flat.shape[1]).to(flat.device)]
    return torch.cat([some, flat.sum(dim=1, keepdim=True)], dim=1).float().cpu().numpy()


@cache
def _columns(units: int) -> torch.Tensor:
    return torch.from_numpy(np.random.default_rng(0).choice(units, min(units, _SAMPLED_UNITS), replace=False))


def _differ(first: np.ndarray, second: np.ndarray | None) -> bool:
    """By more than rounding. The sums are left out, since they would set the scale."""
    if second is None:
        return True
    first, second = first[..., :-1], second[..., :-1]
    with np.errstate(all="ignore"):
        return bool(np.abs(first - second).max() > 1e-4 * np.abs(first).max())


def _roughness(responses: torch.Tensor) -> np.ndarray:
    """For each axis, the mean difference between neighbouring units near the middle."""
    starts = [max(length - _WINDOW, 0) // 2 for length in responses.shape]
    window = responses[tuple(slice(start, start + _WINDOW) for start in starts)].float().cpu().numpy()
    roughness = np.zeros(window.ndim)
    with np.errstate(all="ignore"):
        for axis in np.flatnonzero(np.array(window.shape) > 1):
            roughness[axis] = np.abs(np.diff(window, axis=axis)).mean()
    return np.nan_to_num(roughness)


def _channel_axis(shape: tuple[int, ...], roughness: np.ndarray) -> int | None:
    """In the response to a uniform image, places are alike and channels differ."""
    if sum(length > 1 for length in shape) <= 1:
        return None
    ranked = [int(axis) for axis in np.argsort(-roughness, kind="stable")]
    if roughness[ranked[0]] > _CLEAR_LEAD * roughness[ranked[1]] and 1 not in shape:
        return ranked[0]
    # Padding makes the places of a small map differ too. Images are square, so a pair of equal axes is places.
    unpaired = [axis for axis in ranked if shape.count(shape[axis]) != 2]
    return (unpaired or ranked)[0]


def _with_depths(calls: list[Call]) -> list[Call]:
    """Calls of one module or function that rest on the same weights are the steps of a recurrent area."""
    positions_of: dict[tuple[str, str], list[int]] = defaultdict(list)
    for position, call in enumerate(calls):
        positions_of[call.event.owner, call.event.kind].append(position)
    placed = []
    for position, call in enumerate(calls):
        steps = [
            other
            for other in positions_of[call.event.owner, call.event.kind]
            if other == position or _are_steps_of_one_area(call, calls[other])
        ]
        depth = next((step for step in steps if calls[step].sees_image), position)
        placed.append(replace(call, depth=depth, is_last_step=position == steps[-1]))
    return placed


def _are_steps_of_one_area(first: Call, second: Call) -> bool:
    """The same weights ran once for each."""
    first_weights, second_weights = first.event.weights, second.event.weights
    if first.shape != second.shape or not first_weights.isdisjoint(second_weights):
        return False
    return not {site.path for site in first_weights}.isdisjoint(site.path for site in second_weights)


def _named(calls: list[Call], prefix: str) -> list[Call]:
    """A function is named after the module before it, as in `conv1+relu`. Each step of an area has its number."""
    areas = Counter(call.site.path for call in calls if call.is_last_step and not call.site.operation)
    recurrent = {
        call.site.path
        for call in calls
        if not (call.is_last_step or call.site.operation) and areas[call.site.path] == 1
    }
    taken: Counter[str] = Counter()
    named = []
    for call in calls:
        name = call.site.path
        if call.site.use > 1 or name in recurrent:
            name += f"#{call.site.use}"
        if call.site.operation:
            name += f"+{call.event.kind}"
        name = name.removeprefix(prefix)
        taken[name] += 1
        named.append(replace(call, name=name if taken[name] == 1 else f"{name}#{taken[name]}"))
    return named
