"""Anyone's image as ink: which pixels are items, and how much of each."""

from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from numerosity.cues.background import Background, find_background, is_dithered, is_speckled, without_dither
from numerosity.cues.blobs import AREA, BLOB, BOTTOM, FLAT, LUMA, PEAK, RUNS, TOP, contrast, describe, find_runs, paint
from numerosity.cues.constant_marks import ConstantMark, match_constant_mark
from numerosity.cues.faint import Known, find_faint
from numerosity.cues.fields import without_surround
from numerosity.cues.gratings import find_gratings, has_stripes
from numerosity.cues.item_colours import colour_groups, full_strength
from numerosity.cues.non_items import Mark, find_lines
from numerosity.cues.patches import Patch, add_patches, cut_out
from numerosity.cues.text import find_text
from numerosity.cues.two_tone import split_by_colour

MAX_PIECES = 5000
LINES = ("frame", "divider", "fixation lines")
# Lossy formats keep lightness sharp and smear hue, so lightness is trusted most wherever it differs.
_METRICS = {1: np.eye(1), 3: np.outer(LUMA, LUMA) + 0.02 * np.eye(3), 4: np.diag([0.01, 0.01, 0.01, 1])}


@dataclass(frozen=True)
class Segmented:
    ink: np.ndarray  # uint8 coverage
    background: np.ndarray
    colours: list[np.ndarray]  # of the items, commonest first
    ink_by_colour: list[np.ndarray]  # if there are just two colours
    set_aside: list[str]
    has_rough_edges: bool  # in the ink, from noise, compression or where two colours meet
    blobs: np.ndarray  # the rows of the table of blobs that were taken for items
    doubts: dict[str, str] = field(default_factory=dict)  # each problem that puts the count in doubt, with its detail


class _Scene:
    """An image, and the blobs in it that differ from its background."""

    def __init__(self, pixels: np.ndarray, background: Background, is_lossy: bool) -> None:
        self.pixels, self.background, self.is_lossy = pixels, background, is_lossy
        self.is_noisy = is_lossy or background.noise > 0
        self.levels = contrast(pixels, background.colour)
        self.strongest = int(self.levels.max())
        share = 0.2 if self.is_noisy else 0.1
        self.threshold = int(max(8 if is_lossy else 2, 3 * background.noise, share * self.strongest))
        self._find_blobs()

    def _find_blobs(self) -> None:
        self.runs = find_runs(self.levels, self.threshold)
        unevenness = 0.12 if self.is_noisy else 0.01
        self.blobs, self.colours = describe(self.pixels, self.levels, self.runs, unevenness)
        totals = self.blobs.sum(axis=0)
        self.is_mostly_flat = totals[FLAT] >= 0.3 * totals[AREA]

    def erase(self, marks: list[Mark]) -> None:
        for mark in marks:
            self.levels[mark.box][mark.mask] = 0
        if marks:
            self._find_blobs()

    def mark(self, kind: str, blob: int) -> Mark:
        return Mark(kind, *cut_out(self.runs, self.blobs, blob))

    def paint(self, chosen: np.ndarray, colours: np.ndarray) -> np.ndarray:
        """The ink of the chosen blobs."""
        return paint(
            self.pixels, self.levels, self.runs[chosen[self.runs[:, BLOB]]], self.threshold, self.background.colour,
            colours, _METRICS[self.pixels.shape[2]], self.is_noisy,
        )  # fmt: skip


def segment(pixels: np.ndarray, is_lossy: bool = False, constant_marks: tuple[ConstantMark, ...] = ()) -> Segmented:
    """`pixels` is (height, width, channels) uint8. Raises ValueError for what is no array of items.

    `constant_marks` are set aside too: see `find_constant_marks`.
    """
    scene, has_field = _plain_scene(np.require(pixels, requirements=["C", "W"]), is_lossy)
    marks, doubts = _set_marks_aside(scene, constant_marks)
    set_aside = list(dict.fromkeys(mark.kind for mark in marks))
    if has_field:
        set_aside.insert(0, "field")
    background = scene.background.colour
    is_item = _strong_items(scene, has_marks=bool(marks))
    if np.count_nonzero(is_item) > MAX_PIECES:
        raise ValueError(f"it has over {MAX_PIECES:,} separate pieces, so it is no array of items")
    item_blobs = scene.blobs[is_item]

    if not scene.is_mostly_flat and has_stripes(scene.pixels, scene.levels, scene.runs, scene.threshold, background):
        grating_ink, stray_gratings = find_gratings(_without_marks(scene, marks), scene.levels, background)
        if grating_ink is not None:
            colour = scene.colours[scene.blobs[:, PEAK].argmax()]
            return Segmented(grating_ink, background, [colour], [], set_aside, True, item_blobs[:0], doubts)
        if stray_gratings:
            doubts["several parts"] = f"{stray_gratings} of the items may be striped, and counted by the stripe"

    blob_colours = full_strength(scene.colours, background, scene.blobs[:, FLAT] > 0, is_item)
    patches = []
    for blob, parts in split_by_colour(scene.pixels, background, scene.runs, scene.blobs, scene.colours).items():
        if is_item[blob]:
            is_item[blob] = False
            patches += parts
    is_rough = scene.is_noisy or bool(patches)
    ink = scene.paint(is_item, blob_colours)
    add_patches(ink, patches)
    known = _known(scene, ink, marks, item_blobs)
    faint, unsure = find_faint(scene.pixels, scene.levels, scene.background, known, scene.is_noisy)
    add_patches(ink, faint)
    patches += faint
    if unsure:
        doubts["faint"] = f"{unsure} more spots are too faint to tell from noise"

    colours, ink_by_colour = _by_colour(scene, is_item, blob_colours, patches)
    return Segmented(ink, background, colours, ink_by_colour, set_aside, is_rough, item_blobs, doubts)


def _by_colour(
    scene: _Scene, is_item: np.ndarray, blob_colours: np.ndarray, patches: list[Patch]
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The items' colours, commonest first, and the ink of each if there are just two."""
    item_colours = np.vstack([blob_colours[is_item], *(patch.colour for patch in patches)])
    first_patch = len(item_colours) - len(patches)
    groups = colour_groups(item_colours)
    inks = []
    if len(groups) == 2:
        for group in groups:
            chosen = is_item.copy()
            chosen[is_item] = group[:first_patch]
            inks.append(scene.paint(chosen, blob_colours))
            add_patches(inks[-1], list(compress(patches, group[first_patch:])))
    if scene.is_noisy:
        return [np.median(item_colours[group], axis=0) for group in groups], inks
    return [item_colours[group.argmax()] for group in groups], inks


def _plain_scene(pixels: np.ndarray, is_lossy: bool) -> tuple[_Scene, bool]:
    """The items on one plain background, and whether a field's surround was hidden to get that."""
    scene = _Scene(pixels, find_background(pixels), is_lossy)
    is_crowded = scene.blobs[:, AREA].max(initial=0) > 0.2 * scene.levels.size
    may_be_dithered = is_crowded or scene.is_noisy or not scene.is_mostly_flat or not scene.background.is_plain
    if not is_lossy and (is_speckled(scene.blobs) or (may_be_dithered and is_dithered(pixels))):
        pixels = without_dither(pixels)
        scene = _Scene(pixels, find_background(pixels), is_lossy=True)
    has_field = False
    for _ in range(2):  # a field may lie within a border of yet another colour
        inner = without_surround(scene.pixels, scene.background, scene.runs, scene.blobs, scene.colours)
        if inner is None:
            break
        scene, has_field = _Scene(*inner, scene.is_lossy), True
    if not scene.background.is_plain:
        raise ValueError("its background is not one colour, so items cannot be told from it")
    return scene, has_field


def _set_marks_aside(scene: _Scene, constant_marks: tuple[ConstantMark, ...]) -> tuple[list[Mark], dict[str, str]]:
    """Erase what is no item from the scene. Returns those marks, and any doubt that they leave."""
    marks = find_lines(scene.runs, scene.blobs, scene.colours, scene.pixels.shape)
    scene.erase(marks)
    more = [scene.mark("text", blob) for blob in np.flatnonzero(find_text(scene.blobs)).tolist()]
    doubts = {}
    for constant in constant_marks:
        blob, is_covered = match_constant_mark(constant, scene.blobs, scene.levels > scene.threshold)
        if blob is not None:
            more.append(scene.mark(constant.kind, blob))
        elif is_covered:
            doubts["touching"] = f"an item touches the {constant.kind}"
    scene.erase(more)
    return marks + more, doubts


def _strong_items(scene: _Scene, has_marks: bool) -> np.ndarray:
    """Which blobs are plainly items. The rest are ringing, dust, the fringe of a line, or left to `find_faint`."""
    blobs = scene.blobs
    if scene.is_noisy:
        is_broad = (blobs[:, FLAT] >= 30) & (blobs[:, PEAK] >= 1.75 * scene.threshold)
        return ((blobs[:, PEAK] >= 0.5 * scene.strongest) | is_broad) & (blobs[:, AREA] >= 4)
    is_item = (blobs[:, PEAK] >= 0.5 * blobs[:, PEAK].max(initial=0)) | (blobs[:, FLAT] >= 4)
    return is_item & (blobs[:, AREA] >= (4 if has_marks else 1))


def _without_marks(scene: _Scene, marks: list[Mark]) -> np.ndarray:
    if not marks:
        return scene.pixels
    pixels = scene.pixels.copy()
    for mark in marks:
        pixels[mark.box][mark.mask] = scene.background.colour
    return pixels


def _known(scene: _Scene, ink: np.ndarray, marks: list[Mark], item_blobs: np.ndarray) -> Known:
    if marks:
        ink = ink.copy()
        for mark in marks:
            ink[mark.box][mark.mask] = 255
    if not len(item_blobs):
        return Known(ink, scene.strongest, 0.0, has_outlines=False)
    typical = item_blobs[item_blobs[:, AREA].argsort()[len(item_blobs) // 2]]
    has_outlines = typical[RUNS] > 1.3 * (typical[BOTTOM] - typical[TOP])
    return Known(ink, scene.strongest, float(typical[AREA]), has_outlines)
