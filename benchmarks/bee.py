"""The bee beside a plain NumPy loop over the paper's equations, and its commands. Run: python benchmarks/bee.py"""

import tempfile
from pathlib import Path

import numpy as np
from timing import command, seconds

from numerosity.observers.bee import Bees, BeeSettings

SETTINGS = BeeSettings()


def ours(rewarded, punished):
    bees = Bees(len(rewarded), 6, SETTINGS, np.random.default_rng(0))
    return bees.learn(rewarded, punished).mean()


def plain(rewarded, punished, together):
    """One trial at a time: for each bee in turn, or for all bees together."""
    random, correct = np.random.default_rng(0), []
    groups = [slice(None)] if together else [slice(bee, bee + 1) for bee in range(len(rewarded))]
    for bees in groups:
        weights = random.normal(SETTINGS.first_weight, SETTINGS.first_weight_sd, (len(rewarded[bees]), 7))
        for pair in np.stack([rewarded[bees].T, punished[bees].T], axis=1):
            g = 50 + 200 * np.exp(-((pair[..., None] - np.arange(7)) ** 2) / (2 * 2.5**2))
            g += random.normal(0, SETTINGS.noise, g.shape)
            d = 100 / (1 + np.exp(-0.05 * ((g * weights).sum(axis=-1) - 50)))
            correct.append(random.random(len(weights)) < 1 / (1 + np.exp((d[1] - d[0]) / SETTINGS.temperature)))
            steps = g * (0.05 * d * (1 - d / 100))[..., None]
            weights += SETTINGS.learning_rate * (steps[0] - steps[1])
    return np.mean(correct)


def learning():
    print("bees × trials | ours | loop over trials | loop over bees and trials | share correct, ours and the loop's")
    for bees, trials in ((1, 200), (50, 200), (1000, 1000)):
        cues = np.sort(np.random.default_rng(1).uniform(0, 6, (2, bees, trials)), axis=0)[::-1]
        shares = ours(*cues), plain(*cues, together=True)
        times = [
            seconds(lambda cues=cues: ours(*cues), 5),
            seconds(lambda cues=cues: plain(*cues, together=True), 5),
            seconds(lambda cues=cues: plain(*cues, together=False)),
        ]
        row = " | ".join(f"{1000 * time:,.2f} ms ({time / times[0]:.1f}×)" for time in times)
        print(f"{bees} × {trials} | {row} | {shares[0]:.3f}, {shares[1]:.3f}")


def commands():
    runs = [("replicate", "maboudi2021", "--scale", scale) for scale in ("smoke", "cpu", "paper")]
    runs.append(("train", "bee", "--on", "maboudi2021", "--test", "maboudi2021-opposite"))
    for arguments in runs:
        with tempfile.TemporaryDirectory() as folder:
            wall, megabytes = command(*arguments, "--out", Path(folder, "run"))
        print(f"{' '.join(arguments)} | {wall:.1f} s | {megabytes:.0f} MB")


if __name__ == "__main__":
    learning()
    commands()
