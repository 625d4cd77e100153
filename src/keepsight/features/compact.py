"""A dozen channels that suit one target: gradients, basic colours, and how like the target each colour is."""

import cv2
import numpy as np
from numpy import float32

from keepsight.core.arrays import Array
from keepsight.features.channels import bell, principal_axes, project, standardise
from keepsight.features.colour import basic_colour_table, cell_means, colour_codes
from keepsight.features.extractors import Description
from keepsight.features.foreground import Foreground
from keepsight.features.hog import hog

GRADIENT_CHANNELS, COLOUR_CHANNELS = 8, 3
# Each group of channels is scaled to its weight, unless it is as flat as its floor.
GRADIENT_WEIGHT, GRADIENT_FLOOR = 1.0, 1e-3
COLOUR_WEIGHT, COLOUR_FLOOR = 0.5, 2e-3
LIKELIHOOD_WEIGHT = 2.0
FOCUS = 0.5  # target sizes: the reach of the cells that choose the projections


class CompactFeatures(Foreground):
    """The gradients and colours are projected on their principal components around the first box."""

    def start(self, patch: Array, target: Array) -> None:
        super().start(patch, target)
        codes, table = colour_codes(patch), basic_colour_table()
        focus = bell(self._middle, target * FOCUS)
        self._gradient_axes = principal_axes(hog(patch[None])[:, 0], focus, GRADIENT_CHANNELS)
        self._table = table @ principal_axes(cell_means(codes, table), focus, COLOUR_CHANNELS).T

    def describe(self, patch: Array) -> Description:
        gradients, codes = np.ascontiguousarray(hog(patch[None])), colour_codes(patch)
        likelihood, (rows, columns) = self._colours.likelihood(codes), gradients.shape[2:]
        channels = np.zeros((GRADIENT_CHANNELS + COLOUR_CHANNELS + 1, rows, columns), float32)
        channels[GRADIENT_CHANNELS:-1] = cell_means(codes, self._table)
        channels[-1] = cv2.resize(likelihood, (columns, rows), interpolation=cv2.INTER_AREA)
        flat = channels.reshape(len(channels), -1)
        project(self._gradient_axes, gradients.reshape(len(gradients), -1), flat)
        standardise(flat[:GRADIENT_CHANNELS], GRADIENT_WEIGHT, GRADIENT_FLOOR)
        standardise(flat[GRADIENT_CHANNELS:-1], COLOUR_WEIGHT, COLOUR_FLOOR)
        flat[-1] = (flat[-1] - flat[-1].mean()) * LIKELIHOOD_WEIGHT
        return Description(channels, self._box_means(likelihood), codes)
