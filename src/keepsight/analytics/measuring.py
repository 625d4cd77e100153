"""Path length, speed and heading, in pixels or on the ground."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.linalg import solveh_banded

from keepsight.analytics.anchors import anchored
from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.log import TrackLog
from keepsight.geometry.ground import mapped
from keepsight.io.layout import Layout, read_layout
from keepsight.io.track_log import timed_tracks
from keepsight.offline.chains import majority
from keepsight.offline.smoothing import SHORTEST_STEP, roughness
from keepsight.runtime.jit import kernel

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "km": 1000.0}
FROM_ABOVE = 0.75  # the least foreshortening of the ground, in a view that is taken to be from above
LEAST_STRIDE = 5.0  # in standard deviations of a smoothed place: a shorter move may be jitter
MAD_TO_DEVIATION = 1.4826


@dataclass(frozen=True)
class Measurements:
    """`rows` has columns with a row for each sighting, and `objects` a row for each identity.

    Lengths are in `unit`, and speeds in that a second. Headings are degrees from x towards y.
    """

    unit: str
    anchor: str
    rows: dict[str, Array]
    objects: list[dict[str, Any]]
    y_points_down: bool

    def as_dict(self) -> dict[str, Any]:
        return {
            "unit": self.unit,
            "speed_unit": f"{self.unit}/s",
            "anchor": self.anchor,
            "objects": self.objects,
        }

    def plot(self, path: str | Path) -> None:
        """Paths, time spent and speeds, as PNG, SVG or PDF."""
        from keepsight.analytics.plots import write_plots

        write_plots(self, Path(path))


def measure(
    tracks: Any,
    *,
    scale: Any = None,
    ground: Any = None,
    layout: str | Path | None = None,
    unit: str | None = None,
    anchor: str | None = None,
    smooth: float = 0.08,
    fps: float | None = None,
) -> Measurements:
    """Measure whatever `ks.read_tracks` reads.

    `scale` is `x1, y1, x2, y2, length`, and `ground` has four rows or more of `x, y, X, Y`; both in `unit`,
    which is metres if not given. With neither, lengths are pixels. `smooth` is seconds.

    >>> track = {"frame": [0, 1, 2], "time": [0, 1, 2], "id": [1] * 3, "x": [0, 30, 60], "y": [0, 40, 80]}
    >>> found = measure(track | {"w": [9] * 3, "h": [9] * 3}, scale=(0, 0, 100, 0, 50), unit="cm")
    >>> found.objects[0]["length"]
    50.0
    """
    if unit is not None and (unit := unit.lower()) not in METRES:
        raise InputError(f"the unit must be one of {', '.join(METRES)}, not {unit!r}")
    if not 0 <= smooth <= 10:
        raise InputError(f"smooth must be from 0 to 10 seconds, not {smooth}")
    drawn, per_unit = Layout(scale=scale, ground=ground), 1.0
    if drawn.scale and drawn.ground:
        raise InputError("give a scale or ground points, not both")
    if layout and not (drawn.scale or drawn.ground):
        drawn, per_unit = read_layout(Path(layout)), 1 / METRES[unit or "m"]
    log = timed_tracks(tracks, fps)
    to_ground, is_solid = _homography(drawn), log.box3d is not None and not (drawn.scale or drawn.ground)
    if unit and not (drawn.scale or drawn.ground or is_solid):
        raise InputError(f"to measure in {unit}, give a scale or ground points")
    anchor = anchor or _anchor_for(drawn, to_ground)
    if is_solid and log.box3d is not None:
        places = log.box3d[:, :2] / METRES[unit or "m"]
    else:
        points = anchored(log.xywh, anchor)
        places = mapped(to_ground, points)[0] * per_unit
        places[points @ to_ground[2, :2] + to_ground[2, 2] <= 0] = np.nan  # over the horizon
    order = np.flatnonzero(~np.isnan(places[:, 0]))
    order = order[np.argsort(log.ids[order], kind="stable")]
    rows, objects = _measured(log[order], places[order], smooth)
    unit = (unit or "m") if drawn.scale or drawn.ground or is_solid else "px"
    return Measurements(unit, anchor, rows, objects, bool(np.linalg.det(to_ground) > 0) and not is_solid)


def _homography(layout: Layout) -> Array:
    """From pixels, with a positive depth on the ground's side of the horizon."""
    if not layout.ground:
        x1, y1, x2, y2, length = layout.scale or (0, 0, 1, 0, 1)
        return np.diag([*[length / math.hypot(x2 - x1, y2 - y1)] * 2, 1])
    pixels, places = np.hsplit(np.array(layout.ground), 2)
    middle = places.mean(0)  # OpenCV works in 32 bits, which is too few for a map's coordinates
    matrix = cv2.findHomography(pixels, places - middle)[0]
    depths = np.zeros(1) if matrix is None else pixels @ matrix[2, :2] + matrix[2, 2]
    if not depths.min() * depths.max() > 0 or np.linalg.cond(matrix) > 1e12:
        raise InputError(
            "the ground points fit no plane: three lie on one line, or they are in another order"
        )
    return np.array([[1, 0, middle[0]], [0, 1, middle[1]], [0, 0, 1]]) @ matrix * np.sign(depths[0])


def _anchor_for(layout: Layout, to_ground: Array) -> str:
    """Seen from the side, only a box's bottom is on the ground. From above, its centre is."""
    if not layout.ground:
        return "centre"
    most, least = np.linalg.svd(mapped(to_ground, np.mean(layout.ground, 0, keepdims=True)[:, :2])[1][0])[1]
    return "centre" if least > FROM_ABOVE * most else "bottom"


def _measured(log: TrackLog, places: Array, smooth: float) -> tuple[dict[str, Array], list[dict[str, Any]]]:
    """The rows are in order of identity, and then of time."""
    firsts = np.flatnonzero(np.diff(log.ids, prepend=-1))
    lasts, numbers = (
        np.append(firsts[1:], len(log))[: len(firsts)] - 1,
        np.cumsum(np.diff(log.ids, prepend=-1) != 0) - 1,
    )
    joined, steps = np.diff(numbers) == 0, np.maximum(np.diff(log.times), SHORTEST_STEP)
    usual = float(np.median(steps[joined])) if joined.any() else 1.0
    smoothed = places
    if len(log) > 2 and smooth:  # only turns are penalised, so a steady motion stays exactly as it is
        bands = roughness(steps, joined, smooth**4 / usual, 0)
        bands[0] += 1
        smoothed = (
            solveh_banded(bands, places - places[firsts][numbers], lower=True) + places[firsts][numbers]
        )
    earlier, later = (
        np.clip(np.arange(len(log)) + step, firsts[numbers], lasts[numbers]) for step in (-1, 1)
    )
    velocities = (smoothed[later] - smoothed[earlier]) / np.maximum(
        log.times[later] - log.times[earlier], SHORTEST_STEP
    )[:, None]
    speeds, kept_noise = np.hypot(*velocities.T), math.sqrt(min(0.27 * usual / max(smooth, 1e-9), 1))
    strides = [
        LEAST_STRIDE * kept_noise * _jitter(places[a : b + 1], log.times[a : b + 1])
        for a, b in zip(firsts, lasts, strict=True)
    ]
    distances = _distances(np.ascontiguousarray(smoothed), firsts, lasts, np.array(strides, float))
    rows = {"frame": log.frames, "time": log.times, "id": log.ids, "x": smoothed[:, 0], "y": smoothed[:, 1]}
    rows |= {
        "speed": speeds,
        "heading": np.degrees(np.arctan2(*velocities.T[::-1])) % 360,
        "distance": distances,
    }
    unseen = np.bincount(numbers[1:], (steps - usual) * joined * (steps > 1.5 * usual), len(firsts))
    objects = []
    for first, last, label, gaps in zip(
        firsts, lasts, majority(numbers, log.classes) if len(log) else (), unseen, strict=True
    ):
        seconds, (x, y) = log.times[last] - log.times[first], smoothed[last] - smoothed[first]
        values = {
            "start": log.times[first],
            "end": log.times[last],
            "unseen": gaps,
            "length": distances[last],
        }
        values |= {"displacement": math.hypot(x, y), "mean_speed": distances[last] / (seconds or 1)}
        values |= {
            "max_speed": speeds[first : last + 1].max(),
            "heading": math.degrees(math.atan2(y, x)) % 360,
        }
        objects.append(
            {"id": int(log.ids[first]), "class": log.labels[label]}
            | {name: round(float(each), 6) for name, each in values.items()}
        )
    return rows, objects


def _jitter(places: Array, times: Array) -> float:
    """The deviation of a place, from how far each lies from the line between its neighbours."""
    if len(places) < 3:
        return 0.0
    shares = ((times[1:-1] - times[:-2]) / np.maximum(times[2:] - times[:-2], SHORTEST_STEP))[:, None]
    errors = places[1:-1] - places[:-2] - shares * (places[2:] - places[:-2])
    return float(MAD_TO_DEVIATION * np.median(np.abs(errors), axis=0).max() / math.sqrt(1.5))


@kernel
def _distances(places: Array, firsts: Array, lasts: Array, strides: Array) -> Array:
    """Along each path, in whole strides, so that an object that sits still for an hour goes nowhere."""
    distances = np.zeros(len(places))
    for number in range(len(firsts)):
        foot = firsts[number]
        for row in range(foot + 1, lasts[number] + 1):
            step = math.hypot(places[row, 0] - places[foot, 0], places[row, 1] - places[foot, 1])
            distances[row] = distances[foot]
            if step > strides[number] or row == lasts[number]:
                distances[row], foot = distances[foot] + step, row
    return distances
