"""The patch that a correlation filter works on, and its grid of cells."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft

from keepsight.core.arrays import Array

QUICK_SIDES = np.array([8, 10, 12, 16, 18, 20, 24, 30, 32, 36, 40, 48, 50, 54, 60, 64, 72, 80, 96, 100, 128])
MAX_ELONGATION = 8.0  # a thinner target is stretched to this, so that it still spans some cells


@dataclass(frozen=True)
class SearchArea:
    """Each side is `by_side` times the target's side, plus `by_mean` times the root of its area.

    The patch is resampled so that it has about `cells` (least, most) cells along a side.
    """

    by_side: float
    by_mean: float
    cells: tuple[int, int]
    peak_width: float  # the wanted response's standard deviation, over the root of the target's area


class Window:
    """A search area laid out for one target. It then stretches with the target's box.

    With `over`, it covers exactly what that window does, on its own grid.
    """

    def __init__(self, area: SearchArea, size: Array, cell: int, over: "Window | None" = None) -> None:
        shape = np.minimum(size, size.min() * MAX_ELONGATION)
        extent = area.by_side * shape + area.by_mean * _mean(shape)
        cells = extent / _mean(extent) * np.clip(_mean(extent) / cell, *area.cells)
        sides = QUICK_SIDES[np.abs(np.log(QUICK_SIDES / cells[:, None])).argmin(axis=1)]
        self.columns, self.rows = sides.tolist()
        self.cells = self.columns * self.rows
        self.pixels = (self.columns * cell, self.rows * cell)
        self.target = sides / over.extent if over else shape * cells / extent  # in cells
        self.extent: Array = sides / self.target  # in target widths and heights
        self.taper = np.outer(*(np.hanning(side + 2)[1:-1] for side in sides[::-1])).astype(np.float32)
        # Offsets from the cell in which a centred target's response peaks.
        self.x, self.y = (
            np.arange(self.columns) - self.columns // 2,
            np.arange(self.rows)[:, None] - self.rows // 2,
        )
        self.label = self.spectrum(self.bell(area.peak_width).astype(np.float32))
        self._turns = 2j * np.pi * fft.rfftfreq(self.columns), 2j * np.pi * fft.fftfreq(self.rows)[:, None]

    def at(self, values: Array, offset: Array) -> float:
        return float(values[round(offset[1]) + self.rows // 2, round(offset[0]) + self.columns // 2])

    def bell(self, width: float) -> Array:
        """A Gaussian on the middle cell. `width` is in target sizes."""
        return np.exp(-(self.x**2 + self.y**2) / (2 * (width * _mean(self.target)) ** 2))

    def filter_places(self) -> tuple[Array, Array]:
        """Where each of a filter's cells lies on the target, whose edges are at -1 and 1."""
        # The label peaks in the middle cell, so the filter lies around its origin, half a cell before it.
        x, y = (np.fft.ifftshift(offsets) + 0.5 for offsets in (self.x, self.y))
        return 2 * x / self.target[0], 2 * y / self.target[1]

    def spectrum(self, values: Array) -> Array:
        return fft.rfft2(values)

    def values(self, spectrum: Array) -> Array:
        return fft.irfft2(spectrum, (self.rows, self.columns))

    def recentred(self, spectrum: Array, offset: Array) -> Array:
        """The spectrum of the patch moved so that `offset` comes to its middle."""
        across, down = (
            np.exp(turns * step).astype(np.complex64) for turns, step in zip(self._turns, offset, strict=True)
        )
        return spectrum * (across * down)

    def inner(self, a: Array, b: Array) -> float:
        """The inner product of two full spectra, of which these are the stored halves."""
        unpaired = np.vdot(a[..., 0], b[..., 0]) + np.vdot(a[..., -1], b[..., -1])
        return 2 * _real_dot(a.reshape(-1).view(np.float32), b.reshape(-1).view(np.float32)) - float(
            unpaired.real
        )


def _real_dot(a: Array, b: Array) -> float:
    return float(np.einsum("i,i", a, b))  # not BLAS, which would start threads


def _mean(sides: Array) -> float:
    return math.sqrt(sides[0] * sides[1])
