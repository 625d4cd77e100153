"""From boxes in an image to places on the ground, through a homography."""

import numpy as np
from numpy.typing import ArrayLike

from keepsight.core.arrays import Array, as_numbers
from keepsight.core.errors import InputError

FOOT_NOISE = 0.05  # of a box's width and height


def as_homography(value: ArrayLike, name: str) -> Array:
    matrix = as_numbers(value, name)
    if matrix.size != 9 or not np.isfinite(matrix).all() or np.linalg.matrix_rank(matrix.reshape(3, 3)) < 3:
        raise InputError(f"{name} must be an invertible 3x3 homography, not {matrix.tolist()}")
    return matrix.reshape(3, 3)


def mapped(homography: Array, points: Array) -> tuple[Array, Array]:
    """The points' images, and the 2x2 derivative of the map at each."""
    scaled = points @ homography[:, :2].T + homography[:, 2]
    depths = np.copysign(np.maximum(np.abs(scaled[:, 2:]), 1e-12), scaled[:, 2:])  # finite on the horizon
    images = scaled[:, :2] / depths
    return images, (homography[:2, :2] - images[:, :, None] * homography[2, :2]) / depths[:, :, None]


def footing(homography: Array, xyxy: Array) -> tuple[Array, Array]:
    """Where the middle of each box's bottom edge is on the ground, and the covariance of that place."""
    places, derivatives = mapped(homography, np.column_stack([(xyxy[:, 0] + xyxy[:, 2]) / 2, xyxy[:, 3]]))
    spreads = derivatives * (FOOT_NOISE * (xyxy[:, None, 2:] - xyxy[:, None, :2]))
    return places, spreads @ spreads.mT


def squared_distances(offsets: Array, covariances: Array) -> tuple[Array, Array]:
    """Mahalanobis's, in the plane; and the determinants of the covariances."""
    x, y = offsets[..., 0], offsets[..., 1]
    xx, xy, yy = covariances[..., 0, 0], covariances[..., 0, 1], covariances[..., 1, 1]
    determinants = np.maximum(xx * yy - xy * xy, 1e-300)
    return (x * x * yy - 2 * x * y * xy + y * y * xx) / determinants, determinants
