"""Find the images in a folder, and read their pixels."""

import os
import re
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from numerosity.errors import InputError, first_line

MAX_PIXELS = 40_000_000
MAX_FILES = 1_000_000
ENDINGS = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".gif", ".webp")
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "GIF", "WEBP")


def find_images(folder: Path) -> list[str]:
    """Paths from the folder, with forward slashes. Hidden files and the figures of our own reports are passed over."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the folder that holds the images.")
    images = []
    for root, folders, files in os.walk(folder):
        is_run_folder = "run.json" in files and "report.html" in files
        skipped = ("figures", "samples", "picture") if is_run_folder else ()
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX")) and name not in skipped]
        subfolder = Path(root).relative_to(folder).as_posix()
        prefix = "" if subfolder == "." else f"{subfolder}/"
        for name in files:
            if name.lower().endswith(ENDINGS) and not name.startswith(".") and name.rpartition(".")[0] not in skipped:
                images.append(prefix + name)
        if len(images) > MAX_FILES:
            raise InputError(f"{folder} holds more than {MAX_FILES:,} images, the limit. Audit a part of it.")
    if not images:
        raise InputError(f"{folder} holds no PNG, JPEG, BMP, TIFF, GIF or WebP images. Name the folder that does.")
    undecodable = [name for name in images if re.search("[\ud800-\udfff]", name)]
    if undecodable:
        raise InputError(f"The file name {undecodable[0]!a} is not UTF-8 text. Rename the file.")
    return sorted(images)


def read_pixels(path: Path) -> tuple[np.ndarray, bool]:
    """(height, width, channels) uint8, and whether the format is lossy.

    There is 1 channel for grey and 3 for colour. With transparency there are 4, and colour is multiplied by
    it, so that everything transparent is one colour. Raises ValueError or OSError for a file that will not do.
    """
    try:
        return _read(path)
    except UnidentifiedImageError as error:
        raise ValueError("it is not a readable image") from error
    except (OSError, ValueError):
        raise
    except Exception as error:  # Pillow's decoders raise many kinds for a file that is broken or too large
        raise ValueError(first_line(error)) from error


def _read(path: Path) -> tuple[np.ndarray, bool]:
    # Given a path, Pillow maps an uncompressed TIFF into memory, and scrambles it if a tag says that it is rotated.
    with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
        if image.width * image.height > MAX_PIXELS:
            raise ValueError(f"{image.width}×{image.height} px is over the limit of {MAX_PIXELS:,} pixels")
        if image.format != "MPO" and getattr(image, "is_animated", False):
            raise ValueError("it has several frames; save each as an image")
        is_lossy = image.format in ("JPEG", "MPO", "WEBP") or "jpeg" in str(image.info.get("compression"))
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode[0] in "IF":  # Pillow would clip these to 8 bits, not scale them
            values = np.nan_to_num(np.asarray(image, dtype=np.float32)).clip(0)
            full = 2 ** np.ceil(np.log2(max(values.max(), 1) + 1)) - 1
            return np.rint(values * (255 / full)).astype(np.uint8)[..., None], is_lossy
        if image.has_transparency_data:
            pixels = np.asarray(image.convert("RGBA").convert("RGBa"))
            return (pixels if pixels[..., 3].min() < 255 else pixels[..., :3].copy()), is_lossy
        mode = "L" if image.mode in ("1", "L") else "RGB"
        return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode))), is_lossy


def to_image(pixels: np.ndarray) -> Image.Image:
    height, width, channels = pixels.shape
    return Image.frombytes({1: "L", 3: "RGB", 4: "RGBa"}[channels], (width, height), pixels.tobytes())
