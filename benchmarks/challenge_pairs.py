"""How often observers that do not count are right on the presets of pairs.

    python benchmarks/challenge_pairs.py [FIRST_SEED [SEEDS [PRESET ...]]]

Each line gives the mean over the seeds, and the lowest and highest. Everything is measured from the finished images.
Apart from the cues themselves and the mix that `audit` scores, no code is shared with the balancing.
"""

import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image, ImageColor
from scipy import ndimage
from sklearn.base import ClassifierMixin
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from numerosity.analysis.confounds import mix_score
from numerosity.cues.measure import measure
from numerosity.designs.building import build
from numerosity.designs.load import read_design
from numerosity.designs.schema import Design
from numerosity.results.cues import CUE_NAMES, JOINT_CUES

PRESETS = ("challenge-pairs", "challenge-pairs-colours", "challenge-pairs-cards", "balanced-pairs")
REACHES = (0.5, 1.5, 3, 5, 8, 12)  # px, in an image of 112 px


class Measured(NamedTuple):
    """Rows 2p and 2p + 1 are the sides of pair p."""

    cues: pd.DataFrame
    occupancies: np.ndarray
    seconds: float

    def differences(self, values: np.ndarray | pd.DataFrame) -> np.ndarray:
        """Logs for the side with more, less those for the other."""
        counts, logs = self.cues["count"].to_numpy(), np.log(np.asarray(values))
        return (logs[1::2] - logs[0::2]) * np.sign(counts[1::2] - counts[0::2])[:, None]

    def joint(self) -> np.ndarray:
        return self.differences(self.cues[list(JOINT_CUES)])

    def grown(self) -> np.ndarray:
        return self.differences(self.occupancies)

    def both(self) -> np.ndarray:
        return np.hstack([self.joint(), self.grown()])


def inks(image: np.ndarray, design: Design) -> np.ndarray:
    """For each foreground colour, how much of each pixel it covers, from 0 to 255."""
    pixels = np.atleast_3d(image).astype(np.float32)
    channels = pixels.shape[2]
    background = np.array(ImageColor.getrgb(design.background)[:channels])
    colours = np.array([ImageColor.getrgb(name)[:channels] for name in design.foreground]) - background
    shares = (pixels - background) @ np.linalg.pinv(colours)
    is_strongest = shares == shares.max(axis=2, keepdims=True)
    return np.moveaxis((shares * is_strongest).clip(0, 1) * 255, 2, 0).round().astype(np.uint8)


def occupancies(ink: np.ndarray) -> list[float]:
    """The area within each reach of the ink, once the image is shrunk by a filter that the balancing does not use."""
    small = np.asarray(Image.fromarray(ink).resize((112, 112), Image.Resampling.BICUBIC))
    distances = ndimage.distance_transform_edt(small < 0.3 * 255)
    return [np.clip(reach + 0.5 - distances, 0, 1).sum() for reach in REACHES]


def measured(design: Design, seed: int) -> Measured:
    started = time.process_time()
    stimuli = build(design, seed)
    images = stimuli.render()
    seconds = time.process_time() - started
    sides = np.concatenate([inks(image, design) for image in images])
    cues = measure(sides)
    assert (cues["count"] == stimuli.pairs.counts.ravel()).all(), "the pixels do not show the count"
    return Measured(cues, np.array([occupancies(side) for side in sides]), seconds)


def share_right(differences: np.ndarray) -> np.ndarray:
    return (1 + np.sign(differences).mean(axis=0)) / 2


def better_way_round(differences: np.ndarray) -> float:
    """The best column, whether the observer picks the side with more of it or with less."""
    return 0.5 + np.abs(share_right(differences) - 0.5).max()


def logistic() -> ClassifierMixin:
    return make_pipeline(StandardScaler(), LogisticRegression(C=100, max_iter=5000))


def readout(model: Callable[[], ClassifierMixin], training: np.ndarray, test: np.ndarray) -> float:
    """Each pair is taught and tested both ways round."""
    fitted = model().fit(np.vstack([training, -training]), np.repeat([1, 0], len(training)))
    return fitted.score(np.vstack([test, -test]), np.repeat([1, 0], len(test)))


def scores(test: Measured, other_seeds: list[Measured], unbalanced: Measured, seed: int) -> dict[str, float]:
    more_area, larger_items = share_right(test.differences(test.cues[["area", "item_area"]]))
    rows = {
        "best single cue": better_way_round(test.differences(test.cues[list(CUE_NAMES)])),
        "switcher": (more_area + 1 - larger_items) / 2,
        "best single occupancy": better_way_round(test.grown()),
        "cues, cross-validated": mix_score(test.cues, JOINT_CUES, np.arange(len(test.cues)).reshape(-1, 2), seed),
    }
    for name, features in {"cues": Measured.joint, "occupancies": Measured.grown, "both": Measured.both}.items():
        training = np.vstack([features(other) for other in other_seeds])
        rows[f"{name}, taught on other seeds"] = readout(logistic, training, features(test))
        rows[f"{name}, taught on unbalanced pairs"] = readout(logistic, features(unbalanced), features(test))
    training = np.vstack([other.both() for other in other_seeds])
    rows["both, boosted trees taught on other seeds"] = readout(HistGradientBoostingClassifier, training, test.both())
    return rows


def report(preset: str, seeds: range) -> None:
    design = read_design(preset)
    unbalanced_design = read_design(design, pairs=design.pairs.model_dump() | {"balanced": False})
    unbalanced = measured(unbalanced_design, seeds[-1] + 1)
    sets = {seed: measured(design, seed) for seed in seeds}
    rows = [scores(sets[seed], [sets[other] for other in seeds if other != seed], unbalanced, seed) for seed in seeds]
    print(f"{preset}: {np.median([one.seconds for one in sets.values()]):.0f} CPU seconds to choose and draw")
    for name, values in pd.DataFrame(rows).items():
        print(f"  {name:45}{values.mean():.1%} ({values.min():.1%} to {values.max():.1%})", flush=True)


if __name__ == "__main__":
    first_seed = int(sys.argv[1]) if len(sys.argv) > 1 else 101
    seed_count = int(sys.argv[2]) if len(sys.argv) > 2 else 5
    for name in sys.argv[3:] or PRESETS:
        report(name, range(first_seed, first_seed + seed_count))
