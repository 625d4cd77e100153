"""A pretrained network's features, on a correlation filter's grid."""

import math
from collections.abc import Mapping
from functools import cache

import numpy as np
from scipy.interpolate import make_interp_spline

from keepsight.core.arrays import Array
from keepsight.features.channels import bell, principal_axes, standardise
from keepsight.features.extractors import FLAT, Description, Extractor
from keepsight.features.hog import CELL
from keepsight.networks.graph import Network


class NetworkFeatures(Extractor):
    """`energies` names the network's outputs by their strides, and gives each one's energy for a cell.

    An output that is named in `components` keeps so many principal ones, chosen around the first box.
    """

    def __init__(
        self,
        network: Network,
        energies: Mapping[int, float],
        cell: int = CELL,
        components: Mapping[int, int] | None = None,
    ) -> None:
        self._network, self._energies, self.cell = network, energies, cell
        self._components = components or {}
        self._axes: dict[int, Array] = {}

    def start(self, patch: Array, target: Array) -> None:
        for stride, layer in self._layers(patch):
            if stride in self._components:
                focus = bell(layer.shape[:0:-1], np.sqrt(target.prod()) * self.cell / stride)
                spread = layer.std(axis=(1, 2)) + 0.01  # the channels' scales are arbitrary
                axes = principal_axes(layer / spread[:, None, None], focus, self._components[stride])
                self._axes[stride] = axes / spread

    def describe(self, patch: Array) -> Description:
        layers = []
        for stride, layer in self._layers(patch):
            flat = layer.reshape(len(layer), -1)
            flat = self._axes[stride] @ flat if stride in self._axes else flat
            standardise(flat, self._energies[stride] ** 0.5, FLAT)
            down, across = (_interpolation(side, stride, self.cell) for side in patch.shape[:2])
            layers.append(down @ flat.reshape(-1, *layer.shape[1:]) @ across.T)
        return Description(np.concatenate(layers))

    def _layers(self, patch: Array) -> list[tuple[int, Array]]:
        layers = [each[0] for each in self._network(images=patch[None])]
        strides = [2 ** round(math.log2(len(patch) / each.shape[1])) for each in layers]
        return [each for each in zip(strides, layers, strict=True) if each[0] in self._energies]


@cache
def _interpolation(pixels: int, stride: int, cell: int) -> Array:
    """The matrix from a layer's places along one side to the cells'. A layer starts on the first pixel."""
    places, centres = np.arange(0, pixels, stride), np.arange((cell - 1) / 2, pixels, cell)
    spline = make_interp_spline(places, np.eye(len(places)), k=min(3, len(places) - 1))
    return spline(centres.clip(0, places[-1])).astype(np.float32)
