"""A folder of images as a video."""

from collections.abc import Generator
from pathlib import Path

import cv2
import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.frame import Frame
from keepsight.io.folders import inner_folder
from keepsight.io.numbered_files import NumberedFiles, files_in

SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
USUAL_SUBFOLDERS = ("img", "img1")  # of a sequence in OTB, LaSOT or MOTChallenge


class ImageFolder(NumberedFiles):
    def __init__(self, folder: Path, fps: float | None, usual_fps: float, is_depth: bool = False) -> None:
        super().__init__(inner_folder(folder, USUAL_SUBFOLDERS), "images", SUFFIXES, fps, usual_fps)
        height, width = read_image(self.paths[0]).shape[:2]
        self.size, self._resampling = (width, height), cv2.INTER_NEAREST if is_depth else cv2.INTER_AREA

    def frames(self, start: int) -> Generator[Frame]:
        for path, time in self.files_from(start):
            image = read_image(path)
            if image.shape[1::-1] != self.size:
                image = cv2.resize(image, self.size, interpolation=self._resampling)
            yield Frame(rgb=image, time=time)


def image_paths(folder: Path) -> list[Path]:
    return files_in(folder, SUFFIXES)


def read_image(path: Path) -> Array:
    """An image as RGB or grey, upright, at its own bit depth."""
    encoded = np.fromfile(path, np.uint8)
    try:
        image = cv2.imdecode(encoded, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH) if len(encoded) else None
    except cv2.error:
        raise InputError(f"{path}: this image is too large for memory, or claims over 2^30 pixels") from None
    if image is None:
        raise InputError(f"{path}: this is not an image, or it is empty or cut off")
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB) if image.ndim == 3 else image


def read_mask(path: Path) -> Array:
    """True wherever an image is not black."""
    ringing = 127 if path.suffix.lower() in (".jpg", ".jpeg") else 0
    return np.atleast_3d(read_image(path)).max(axis=2) > ringing


def read_labels(path: Path) -> Array:
    """A number for each colour, and 0 for black. A palette image comes as colours, one for each object."""
    image = np.atleast_3d(read_image(path))
    return image @ 256 ** np.arange(image.shape[2])
