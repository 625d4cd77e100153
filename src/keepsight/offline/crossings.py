"""Cutting finished tracks where two objects could have been swapped, and the other ways to join them."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from keepsight.core.arrays import Array
from keepsight.geometry.pairs import overlapping_pairs
from keepsight.offline.chains import chain_numbers, majority, reversed_chains
from keepsight.offline.link_costs import link_costs
from keepsight.offline.linking import LONGEST_GAP, nearby
from keepsight.offline.smoothing import smoothed
from keepsight.offline.window import Window
from keepsight.solvers.assignment import NONE

CROSSING, CROSSING_TIME = 0.35, 0.4  # an overlap that is the greatest within so many seconds
DOUBTFUL_GAP, LONGEST_ABSENCE = 0.15, 8.0  # seconds
CHOICES, WORST = 4, 40.0  # the cheapest links from each end and to each start; and the highest cost


class Pieces(NamedTuple):
    following: Array  # for each detection: the next of its piece
    numbers: Array  # for each detection: its piece, or NONE
    firsts: Array  # for each piece: detections
    lasts: Array
    tails: Array  # for each link, in order of tail: pieces
    heads: Array
    costs: Array


def pieces_of(window: Window, following: Array, used: Array) -> Pieces:
    paths = chain_numbers(following)
    within = np.where(
        window.times[following] - window.times > window.frame_interval + DOUBTFUL_GAP, NONE, following
    )
    within[_crossings(window, paths, used)] = NONE
    numbers = np.full(len(paths), NONE)
    numbers[used] = np.unique(chain_numbers(within)[used], return_inverse=True)[1]
    firsts, lasts = (np.flatnonzero(used & (each == NONE)) for each in (reversed_chains(within), within))

    goes_on, has_begun = following[lasts] != NONE, reversed_chains(following)[firsts] != NONE
    options = [
        nearby(window, lasts, firsts, max(LONGEST_GAP, 1.5 * window.frame_interval)),
        nearby(window, lasts[~goes_on], firsts[~has_begun], LONGEST_ABSENCE),
        (lasts[goes_on], following[lasts[goes_on]]),
    ]
    ends, starts = np.divmod(np.unique(np.concatenate([a * len(paths) + b for a, b in options])), len(paths))
    costs, classes = (
        link_costs(window, ends, starts, following, following),
        majority(paths, window.classes)[paths],
    )
    is_return = (following[ends] == NONE) & ~has_begun[numbers[starts]]
    is_good = (_ranks(2 * ends + is_return, costs) < CHOICES) | (
        _ranks(2 * starts + is_return, costs) < CHOICES
    )
    kept = np.flatnonzero(
        is_good & (costs < WORST) & (classes[ends] == classes[starts]) | (following[ends] == starts)
    )
    kept = kept[np.argsort(numbers[ends[kept]], kind="stable")]
    lasts = lasts[np.argsort(numbers[lasts])]
    return Pieces(within, numbers, firsts, lasts, numbers[ends[kept]], numbers[starts[kept]], costs[kept])


def _crossings(window: Window, paths: Array, used: Array) -> Array:
    """The detections after which their track is nearest to another, seen or not."""
    rows = np.flatnonzero(used)
    rows = rows[np.argsort(paths[rows], kind="stable")]
    rows, frames, xyxy = smoothed(window, rows, paths[rows])
    by_frame = np.argsort(frames, kind="stable")
    rows, frames, xyxy = rows[by_frame], frames[by_frame], xyxy[by_frame]
    a, b, shared = overlapping_pairs(frames, xyxy, frames, xyxy)
    couples = paths[rows[a]] * len(paths) + paths[rows[b]]
    order = np.flatnonzero(shared > CROSSING)
    order = order[paths[rows[a[order]]] != paths[rows[b[order]]]]
    order = order[np.argsort(couples[order], kind="stable")]
    # All couples' overlaps go on one line, far enough apart that a single filter finds the peaks of each.
    reach = max(round(CROSSING_TIME / window.frame_interval), 1)
    steps = np.where(np.diff(couples[order], prepend=-1), reach + 1, np.diff(frames[a[order]], prepend=0))
    places = np.minimum(steps, reach + 1).cumsum()
    line = np.bincount(places, shared[order], minlength=1)
    return rows[a[order[maximum_filter1d(line, 2 * reach + 1)[places] == shared[order]]]]


def _ranks(groups: Array, costs: Array) -> Array:
    """Of each cost among those of its group."""
    order, ranks = np.lexsort((costs, groups)), np.empty_like(groups)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks
