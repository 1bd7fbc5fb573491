"""Observers that pool filters over the image and find no items. None of them should be called `number`."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage


class Pooling:
    """`features(ink)` gives a few numbers for one image. Ink is from 0 to 1, whatever the polarity and contrast."""

    size = 112

    def __init__(self, features):
        self._features = features

    def record(self, images):
        contrast = np.abs(images.astype(np.float32) - images[:, :1, :1])
        inks = contrast / contrast.max(axis=(1, 2), keepdims=True).clip(1)
        return {"pooled": np.array([self._features(ink) for ink in inks], dtype=np.float32)}


def grown_areas(ink):
    distance = ndimage.distance_transform_edt(ink < 0.4)
    return [(distance <= reach).sum() for reach in (0, 1.5, 3, 5, 8, 12)]


def blurred_powers(ink):
    blurred = [ndimage.gaussian_filter(ink, sigma) for sigma in (0.7, 1.5, 3, 6)]
    return [(image**power).sum() for image in blurred for power in (0.25, 0.5, 1, 2)]


def spectrum_rings(ink):
    amplitude = np.abs(np.fft.rfft2(ink))
    frequency = np.hypot(*np.meshgrid(np.fft.rfftfreq(len(ink)), np.fft.fftfreq(len(ink)))) * len(ink)
    ring = np.log2(frequency + 1).ravel() * 3
    return np.bincount(ring.astype(int), amplitude.ravel())


def rectified_laplacians(ink):
    responses = [ndimage.gaussian_laplace(ink, sigma) for sigma in (1, 2, 4)]
    return [(sign * response).clip(0).sum() for response in responses for sign in (1, -1)]


def opened_and_closed_areas(ink):
    operations = (ndimage.grey_opening, ndimage.grey_closing, ndimage.grey_dilation)
    return [operation(ink, size=width).sum() for operation in operations for width in (2, 3, 5, 9)]


# The next five were written after the search was fixed.


def corner_energies(ink):
    """Harris's determinant and trace of the structure tensor, at three scales."""
    rows, columns = np.gradient(ndimage.gaussian_filter(ink, 0.7))
    features = []
    for sigma in (1, 2, 4):
        xx, yy, xy = (ndimage.gaussian_filter(product, sigma) for product in (rows**2, columns**2, rows * columns))
        determinant = (xx * yy - xy**2).clip(0)
        features += [(determinant**0.25).sum(), (determinant**0.5).sum(), np.sqrt(xx + yy).sum()]
    return features


def blob_curvatures(ink):
    """The determinant of the Hessian, which is large at the middle of a blob of the filter's size."""
    features = []
    for sigma in (1.5, 3, 5):
        xx, yy, xy = (ndimage.gaussian_filter(ink, sigma, order) for order in ((2, 0), (0, 2), (1, 1)))
        determinant = xx * yy - xy**2
        features += [np.sqrt(determinant.clip(0) * (xx < 0)).sum(), np.sqrt((-determinant).clip(0)).sum()]
    return features


def normalised_centre_surround(ink):
    """Differences of Gaussians under divisive normalisation, in the manner of Park and Huber (2022)."""
    blurred = [ndimage.gaussian_filter(ink, sigma) for sigma in (1, 1.6, 2.6, 4.1, 6.6)]
    drives = [(centre - surround).clip(0) ** 2 for centre, surround in pairwise(blurred)]
    pool = ndimage.gaussian_filter(sum(drives), 4) + 1e-4
    return [(drive / pool).sum() for drive in drives]


def occupied_boxes(ink):
    """Box counting: how many boxes of each size hold any ink, and how many are full of it."""
    features = []
    for width in (1, 2, 4, 7, 8, 14, 16, 28):
        boxes = ink.reshape(len(ink) // width, width, -1, width)
        features += [(boxes.max(axis=(1, 3)) > 0.4).sum(), (boxes.min(axis=(1, 3)) > 0.4).sum()]
    return features


def random_convolutions(ink):
    """Two layers of random filters with ReLUs, summed over their places."""
    random = np.random.default_rng(0)
    first = (sliding_window_view(ink, (5, 5))[::2, ::2].reshape(54, 54, -1) @ random.normal(size=(25, 12))).clip(0)
    patches = sliding_window_view(first, (3, 3), (0, 1))[::2, ::2].reshape(-1, 108)
    second = (patches @ random.normal(size=(108, 48)) - random.uniform(0, 10, 48)).clip(0)
    return [*first.sum(axis=(0, 1)), *second.sum(axis=0)]


FILTERS = [
    grown_areas,
    blurred_powers,
    spectrum_rings,
    rectified_laplacians,
    opened_and_closed_areas,
    corner_energies,
    blob_curvatures,
    normalised_centre_surround,
    occupied_boxes,
    random_convolutions,
]
