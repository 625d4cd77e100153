"""The upright bounds of oriented boxes, masks and points."""

import numpy as np
from numpy.typing import ArrayLike

from keepsight.core.arrays import Array, as_numbers
from keepsight.core.errors import InputError

POINT_RADIUS = 10.0  # pixels


def oriented_bounds(cxcywha: Array) -> Array:
    centres, sizes, angles = cxcywha[:, :2], cxcywha[:, 2:4], cxcywha[:, 4:]
    with np.errstate(invalid="ignore"):
        halves = (sizes * np.abs(np.cos(angles)) + sizes[:, ::-1] * np.abs(np.sin(angles))) / 2
        halves *= (sizes > 0).all(axis=1, keepdims=True)  # so that the row is refused, as empty
        return np.hstack([centres - halves, centres + halves])


def as_masks(value: ArrayLike) -> Array:
    masks = np.atleast_1d(value)
    if len(masks) and (masks.ndim != 3 or masks.dtype.kind not in "buif"):
        raise InputError(f"masks must be numbers of the shape (N, H, W), not {masks.dtype} of {masks.shape}")
    return masks if masks.dtype == bool else masks > 0.5


def region_of(mask: Array) -> tuple[slice, slice]:
    """The rows and columns that a mask touches."""
    if not len(ys := np.flatnonzero(mask.any(axis=1))):
        return slice(0, 0), slice(0, 0)
    xs = np.flatnonzero(mask[ys[0] : ys[-1] + 1].any(axis=0))
    return slice(ys[0], ys[-1] + 1), slice(xs[0], xs[-1] + 1)


def mask_bounds(masks: Array) -> Array:
    """An empty mask gives an empty box."""
    xyxy = [(xs.start, ys.start, xs.stop, ys.stop) for ys, xs in map(region_of, masks)]
    return np.array(xyxy, float).reshape(-1, 4)


def point_bounds(points: Array, radius: ArrayLike) -> Array:
    radii = as_numbers(radius, "radius").reshape(-1, 1)
    if len(radii) not in (1, len(points)):
        raise InputError(f"detections have {len(points)} points, but {len(radii)} radii")
    return np.hstack([points - radii, points + radii])
