"""A trained detector, with its classes chosen and its frames tiled."""

import os
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.detections import CLASS, SCORE, Detections
from keepsight.core.errors import InputError
from keepsight.core.frame import Frame, image_of
from keepsight.features.exposure import Exposure
from keepsight.perception.embedder import Embedder
from keepsight.perception.hub import OPEN_VOCABULARY, HubModel
from keepsight.perception.suppression import suppressed
from keepsight.perception.yolo import Yolo
from keepsight.runtime.saved import Saved

LEAST_SCORE = 0.1
EVEN_MATCH = 0.2  # the score of a phrase that is reported as 0.5: such models are timid
TILE_OVERLAP, LEAST_TILE = 0.2, 64


class Detector(Saved):
    """Call it on a frame for its `Detections`.

    `model` is an ONNX file of YOLO, or a model on the Hugging Face hub or in a folder. With `text`, phrases
    that are separated by commas become the classes, and the model must be one like OWL-ViT.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        text: str | None = None,
        classes: str | Iterable[str | int] = (),
        size: int | None = None,
        tile: int | None = None,
        embed: bool = False,
        device: str = "cpu",
    ) -> None:
        name, phrases = os.fspath(model or OPEN_VOCABULARY), _listed(text or ())
        if not (phrases or (model and text is None)):
            raise InputError("a detector needs a model, or some words as its text")
        if min(LEAST_TILE if each is None else each for each in (size, tile)) < LEAST_TILE:
            raise InputError(f"size and tile must be {LEAST_TILE} pixels or more")
        self._model: Yolo | HubModel = HubModel(name, tuple(map(_caption, phrases)), size, device)
        if Path(name).suffix.lower() == ".onnx":
            if phrases or device != "cpu":
                raise InputError(f"{name}: an ONNX detector takes no text, and runs on the CPU")
            self._model = Yolo(name, size)
        elif Path(name).is_file() or Path(name).suffix.lower() in (".pt", ".pth"):
            raise InputError(
                f"{name}: a detector's file must be ONNX; PyTorch's own are pickles, which can run code"
            )
        self.class_names: Sequence[str] = phrases or self._model.class_names
        self._classes = [number for each in _listed(classes) for number in self._numbers(each)]
        self._is_timid, self._tile, self._exposure = bool(phrases), tile, Exposure()
        self._embedder = Embedder(device=device) if embed else None

    def __call__(self, frame: Frame | Array) -> Detections:
        rgb = self._exposure(image_of(frame))
        rows = self._detect(rgb)
        if self._tile and max(rgb.shape[:2]) > self._tile:
            rows = suppressed(np.concatenate([rows, *self._in_tiles(rgb, self._tile)]))
        is_wanted = np.isin(rows[:, CLASS], self._classes) | (not self._classes)
        rows = rows[is_wanted & (rows[:, 2:4] > rows[:, :2]).all(axis=1)]
        embeddings = self._embedder(rgb, rows[:, :4]) if self._embedder else None
        return Detections(rows[:, :4], scores=rows[:, SCORE], classes=rows[:, CLASS], embeddings=embeddings)

    def label(self, class_id: int) -> int | str:
        return self.class_names[class_id] if 0 <= class_id < len(self.class_names) else class_id

    def _numbers(self, name: str) -> list[int]:
        numbers = [
            number for number, each in enumerate(self.class_names) if each.casefold() == name.casefold()
        ]
        if not numbers and not (name.isdecimal() and int(name) < (len(self.class_names) or np.inf)):
            known = ", ".join(dict.fromkeys(self.class_names)) or "only numbers"
            raise InputError(f"the detector has no class {name!r}; it has {known}")
        return numbers or [int(name)]

    def _detect(self, rgb: Array) -> Array:
        if not self._is_timid:
            return self._model(rgb, LEAST_SCORE)
        rows = self._model(rgb, LEAST_SCORE / 2)
        rows[:, SCORE] /= rows[:, SCORE] + EVEN_MATCH
        return rows

    def _in_tiles(self, rgb: Array, side: int) -> Iterable[Array]:
        """A box that a tile's edge cuts is left to the next tile or, if it is large, to the whole frame."""
        size = np.array(rgb.shape[1::-1])
        counts = np.ceil(np.maximum(size - side, 0) / (side * (1 - TILE_OVERLAP))).astype(int) + 1
        for x, y in product(
            *(
                np.linspace(0, max(length - side, 0), count).astype(int)
                for length, count in zip(size, counts, strict=True)
            )
        ):
            rows = self._detect(rgb[y : y + side, x : x + side]) + np.array([x, y, x, y, 0, 0])
            low, high = np.array([x, y]), np.array([x, y]) + side
            is_cut = ((rows[:, :2] < low + 2) & (low > 0)) | ((rows[:, 2:4] > high - 2) & (high < size))
            yield rows[~is_cut.any(axis=1)]


def _caption(phrase: str) -> str:
    """Such models learned from captions, and give a bare noun a tenth of the score."""
    return "a photo of " + "a " * (phrase.split()[0].lower() not in ("a", "an", "the")) + phrase


def _listed(names: str | Iterable[str | int]) -> tuple[str, ...]:
    parts = names.split(",") if isinstance(names, str) else map(str, names)
    return tuple(filter(None, map(str.strip, parts)))
