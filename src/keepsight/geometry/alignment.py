"""Laying one sensor's image over another's. Their brightness is unrelated, but their edges coincide."""

import cv2
import numpy as np

from keepsight.core.arrays import Array

COARSE, FINE = 120, 320  # pixels across, for the search and for the refinement
ZOOMS = 1.06 ** np.arange(-8, 9)
MIDDLE = 0.6  # of the narrower view: the part that is searched for in the wider one
LEAST_MATCH, CLEARLY_BETTER = 0.3, 0.08  # correlations of edges
STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-4)


def stretch(shape: tuple[int, ...], onto: tuple[int, ...]) -> Array:
    """The homography between two images of the same view."""
    return np.diag([onto[1] / shape[1], onto[0] / shape[0], 1.0])


def on_centres(homography: Array) -> Array:
    """For OpenCV, which puts a pixel's centre at a whole number, where we put its corner."""
    return _shift(-0.5, -0.5) @ homography @ _shift(0.5, 0.5)


def warped(image: Array, homography: Array, shape: tuple[int, ...], flags: int = cv2.INTER_LINEAR) -> Array:
    return cv2.warpPerspective(image, on_centres(homography), (shape[1], shape[0]), flags=flags)


def estimate_homography(image: Array, onto: Array) -> Array:
    """From one 8-bit image to the other. Unless edges clearly say otherwise, they show the same view."""
    plain, (own, other) = stretch(image.shape, onto.shape), (_edges(each, FINE) for each in (image, onto))
    to_own, to_other = stretch(image.shape, own.shape), stretch(onto.shape, other.shape)
    as_it_is = _match(own, other, stretch(own.shape, other.shape))
    if not own.std() * other.std() > 0 or as_it_is > 1 - CLEARLY_BETTER:
        return plain
    coarse = _edges(image, COARSE), _edges(onto, COARSE)
    found = stretch(coarse[1].shape, other.shape) @ _search(*coarse) @ stretch(own.shape, coarse[0].shape)
    found = max(found, _refined(own, other, found), key=lambda each: _match(own, other, each))
    is_better = _match(own, other, found) > max(LEAST_MATCH, as_it_is + CLEARLY_BETTER)
    return np.linalg.inv(to_other) @ found @ to_own if is_better else plain


def _shift(x: float, y: float) -> Array:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])


def _edges(image: Array, width: int) -> Array:
    """Each edge is measured against those around it, so that a few strong ones do not decide."""
    size = width, int(np.clip(width * len(image) / image.shape[1], 32, 4 * width))
    grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1)
    strength = cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
    return strength / (cv2.blur(strength, (15, 15)) + 0.3 * strength.mean() + 1e-6)


def _search(own: Array, other: Array) -> Array:
    """The best zoom and shift."""
    candidates = []
    for zoom in ZOOMS:
        zoomed = cv2.resize(own, None, fx=zoom, fy=zoom)
        size = (np.minimum(zoomed.shape, other.shape) * MIDDLE).astype(int)
        y, x = (np.array(zoomed.shape) - size) // 2
        scores = cv2.matchTemplate(other, zoomed[y : y + size[0], x : x + size[1]], cv2.TM_CCOEFF_NORMED)
        _, score, _, (to_x, to_y) = cv2.minMaxLoc(scores)
        # A smaller part matches better by chance.
        candidates.append(
            (score * size.prod() ** 0.25, _shift(to_x - x, to_y - y) @ np.diag([zoom, zoom, 1]))
        )
    return max(candidates, key=lambda each: each[0])[1]


def _refined(own: Array, other: Array, homography: Array) -> Array:
    back = np.linalg.inv(on_centres(homography))
    try:
        _, affine = cv2.findTransformECC(other, own, back[:2].astype(np.float32), cv2.MOTION_AFFINE, STOP)
    except cv2.error:  # it did not converge
        return homography
    return _shift(0.5, 0.5) @ np.linalg.inv(np.vstack([affine, [0, 0, 1]])) @ _shift(-0.5, -0.5)


def _match(own: Array, other: Array, homography: Array) -> float:
    covered = warped(np.ones_like(own), homography, other.shape) > 0.99
    if covered.mean() < 0.2:
        return 0.0
    a, b = (each[covered] - each[covered].mean() for each in (warped(own, homography, other.shape), other))
    return float(a @ b / (np.sqrt((a @ a) * (b @ b)) + 1e-9))
