"""The spiking network beside BindsNET, in CPU time on one thread, with encoding and weight drawing included."""

import os
import tempfile
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from bindsnet_peer import Peer
from timing import command, seconds

from numerosity.designs.load import read_design
from numerosity.designs.stimulus_set import StimulusSet
from numerosity.observers.spiking import SpikingNetwork, SpikingSettings
from numerosity.readers.numerals import read_numerals

BATCHES = (16, 64, 256)


def milliseconds(work: Callable[[np.ndarray], object], images: np.ndarray) -> float:
    """CPU time for each image."""
    start = time.process_time()
    work(images)
    return 1000 * (time.process_time() - start) / len(images)


def ours(images: np.ndarray, **settings: object) -> float:
    chosen = SpikingSettings(**settings)
    return np.median([milliseconds(lambda shown: SpikingNetwork(chosen).record(shown), images) for _ in range(3)])


def one_by_one(peer: Peer, images: np.ndarray) -> None:
    for image in images:
        peer.draw_weights()
        together(peer, image[None])


def together(peer: Peer, images: np.ndarray) -> None:
    peer.counts(peer.encode(images), layers=("output",))


def agreement(peer: Peer, images: np.ndarray) -> float:
    """The share of equal spike counts in the worst image and layer."""
    network = SpikingNetwork(SpikingSettings(connections="fixed"))
    peer.set_weights(network.weights())
    theirs = peer.counts(np.stack([network.impulses(image) for image in images], axis=1))
    return min((2 * rates == theirs[name]).mean(axis=1).min() for name, rates in network.record(images).items())


def main() -> None:
    torch.set_num_threads(1)
    os.environ["NUMEROSITY_THREADS"] = "1"
    digits = np.random.default_rng(0).permutation(read_numerals("sample", 28, 30, 0).images)
    dots = StimulusSet(read_design("zhou2022", per_numerosity=60)).render()
    sets, peer = {"dots": dots, "digits": digits}, Peer(SpikingSettings())
    one_by_one(peer, digits[:1])
    SpikingNetwork().record(digits[:1])

    print("| Images | Weights | BindsNET, ms an image | Ours | Ratio |\n|---|---|---|---|---|")
    # BindsNET multiplies dense matrices, so its time does not depend on the images. One search serves both sets.
    search = {batch: milliseconds(partial(together, peer), digits[:batch]) for batch in BATCHES}
    best = min(search, key=search.get)
    for name, images in sets.items():
        batched = search[best] if name == "digits" else milliseconds(partial(together, peer), images[:best])
        for weights, theirs in (("redrawn", milliseconds(partial(one_by_one, peer), images[:5])), ("fixed", batched)):
            our_time = ours(images, connections=weights)
            print(f"| {name} | {weights} | {theirs:.0f} | {our_time:.2f} | {theirs / our_time:.0f}× |")
    print("\nBindsNET by batch size, ms an image:", {batch: round(cost) for batch, cost in search.items()})
    compared = np.vstack([images[:16] for images in sets.values()])
    print(f"Equal spike counts, worst of 32 images: {agreement(peer, compared):.1%}")
    print(f"Ours without inhibition, digits: {ours(digits[:100], inhibition=0):.1f} ms")
    large = read_numerals("sample", 56, 4, 0).images
    theirs = milliseconds(partial(one_by_one, Peer(SpikingSettings(size=56))), large[:1])
    print(f"A grid of 56×56, redrawn: BindsNET {theirs:.0f} ms, ours {ours(large, size=56):.1f} ms")

    one = seconds(partial(SpikingNetwork().record, np.tile(digits, (4, 1, 1))))
    del os.environ["NUMEROSITY_THREADS"]
    every = seconds(partial(SpikingNetwork().record, np.tile(digits, (4, 1, 1))))
    print(
        f"Digits a second of wall time: {4 * len(digits) / one:,.0f} on one core, {4 * len(digits) / every:,.0f} on all"
    )
    with tempfile.TemporaryDirectory() as folder:
        wall, megabytes = command("replicate", "zhou2022", "--out", folder)
    print(f"numerosity replicate zhou2022: {wall:.0f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
