"""A pretrained network's features, on a correlation filter's grid."""

import math
from collections.abc import Mapping
from functools import cache

import numpy as np
from scipy.interpolate import make_interp_spline

from keepsight.core.arrays import Array
from keepsight.features.channels import standardise
from keepsight.features.extractors import FLAT, Description, Extractor
from keepsight.features.hog import CELL
from keepsight.networks.graph import Network


class NetworkFeatures(Extractor):
    """`energies` names the network's outputs by their strides, and gives each one's energy for a cell."""

    def __init__(self, network: Network, energies: Mapping[int, float], cell: int = CELL) -> None:
        self._network, self._energies, self.cell = network, energies, cell

    def describe(self, patch: Array) -> Description:
        layers = []
        for (layer,) in self._network(images=patch[None]):
            stride = 2 ** round(math.log2(len(patch) / layer.shape[1]))
            if stride in self._energies:
                standardise(layer.reshape(len(layer), -1), self._energies[stride] ** 0.5, FLAT)
                down, across = (_interpolation(side, stride, self.cell) for side in patch.shape[:2])
                layers.append(down @ layer @ across.T)
        return Description(np.concatenate(layers))


@cache
def _interpolation(pixels: int, stride: int, cell: int) -> Array:
    """The matrix from a layer's places along one side to the cells'. A layer starts on the first pixel."""
    places, centres = np.arange(0, pixels, stride), np.arange((cell - 1) / 2, pixels, cell)
    spline = make_interp_spline(places, np.eye(len(places)), k=min(3, len(places) - 1))
    return spline(centres.clip(0, places[-1])).astype(np.float32)
