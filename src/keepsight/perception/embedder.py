"""Embeddings of boxes from a small ImageNet network, for trackers that match by appearance."""

from dataclasses import dataclass

import numpy as np

from keepsight.core.arrays import Array
from keepsight.features.crop import crop
from keepsight.geometry.plain import centre_of, size_of
from keepsight.networks.graph import MOBILENET, Network

SHAPE, BANDS = (64, 128), 4  # a crop's width and height; and its bands from top to bottom


@dataclass(frozen=True)
class Embedder:
    weights: str = MOBILENET
    device: str = "cpu"

    def __call__(self, rgb: Array, xyxy: Array) -> Array:
        """A row for each box: both depths of features, averaged over the middle of each band."""
        if not len(xyxy):
            return np.empty((0, 0))
        images = np.array([crop(rgb, centre_of(each), size_of(each), SHAPE) for each in xyxy])
        parts = []
        for features in Network("mobilenet", self.weights, self.device)(images=images):
            weights = np.hanning(features.shape[3] + 2)[1:-1]
            bands = (
                (features @ weights).reshape(len(xyxy), -1, BANDS, features.shape[2] // BANDS).mean(axis=3)
            )
            parts.append(bands.reshape(len(xyxy), -1) / np.linalg.norm(bands, axis=(1, 2))[:, None])
        return np.hstack(parts)
