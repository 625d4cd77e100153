"""Cutting tracks at every doubtful point, and joining the pieces by min-cost flow."""

import numpy as np

from keepsight.core.arrays import Array
from keepsight.geometry.pairs import overlapping_pairs
from keepsight.motion.adaptive import MIDDLE
from keepsight.multi.likeness import MOST_EVIDENCE, evidence_against
from keepsight.offline.chains import chain_numbers, majority, reversed_chains
from keepsight.offline.link_costs import link_costs
from keepsight.offline.window import Window
from keepsight.solvers.assignment import NONE
from keepsight.solvers.flow import cheapest_paths

LONGEST_GAP = 2.0  # seconds
# Costs are in natural logarithms of odds.
PATH_COST = 20.0
VOTE = 3.0  # of each pass that made the link
REWARD, REWARD_ABOVE, REWARD_STEP = (
    6.0,
    0.3,
    0.05,
)  # for each unit of score over this, in each step of seconds


def link(window: Window) -> tuple[Array, Array]:
    """The chains of the best tracks, and which detections are in one."""
    forward, frames = window.forward, window.frames
    # Only a step to the next frame that both passes took is sure. A lone detection is a tracklet too.
    following = np.where((forward == window.backward) & (frames[forward] == frames + 1), forward, NONE)
    tracklets = chain_numbers(following)
    firsts, lasts = np.flatnonzero(reversed_chains(following) == NONE), np.flatnonzero(following == NONE)

    ends, starts = _candidates(window, lasts, firsts)
    votes = (forward[ends] == starts).astype(int) + (window.backward[ends] == starts)
    classes = majority(tracklets, window.classes)
    allowed = (classes[tracklets[ends]] == classes[tracklets[starts]]) | (votes > 0)
    ends, starts = ends[allowed], starts[allowed]
    tails, heads = tracklets[ends], tracklets[starts]
    costs = link_costs(window, ends, starts, forward, window.backward) - VOTE * votes[allowed]
    likely = costs < PATH_COST + MOST_EVIDENCE
    costs[likely] += unlikeness(window, tracklets, tails[likely], heads[likely])

    lasts = lasts[np.argsort(tracklets[lasts])]
    rewards = (
        np.bincount(tracklets, window.scores - REWARD_ABOVE)
        * REWARD
        * max(window.frame_interval / REWARD_STEP, 1)
    )
    rewards += PATH_COST / 2 * ((frames[firsts] == 0) * 1 + (frames[lasts] == len(window.frame_times) - 1))
    successors, used = cheapest_paths(-rewards, tails, heads, costs, PATH_COST)
    following[lasts] = np.where(successors == NONE, NONE, firsts[successors])
    paths = chain_numbers(following)
    return following, used[tracklets] & (np.bincount(paths, window.is_tracked) > 0)[paths]


def nearby(window: Window, ends: Array, starts: Array, longest: float) -> tuple[Array, Array]:
    """The pairs of an end and a start that comes near it, within `longest` seconds."""
    times, xyxy = window.times, window.xyxy
    periods = ((times - times[0]) / longest).astype(np.int64) + 1
    # A start is filed under its own period and the one before, so an end need search only its own.
    filed = np.concatenate([periods[starts] - 1, periods[starts]])
    order = np.argsort(filed, kind="stable")
    starts = np.tile(starts, 2)[order]
    sizes = np.sqrt((xyxy[ends, 2:] - xyxy[ends, :2]).prod(axis=1, keepdims=True))
    margins = sizes * (0.2 + longest * (0.2 + 2 * window.scene["agility"][MIDDLE]))
    a, b, _ = overlapping_pairs(
        periods[ends], xyxy[ends] + margins * [-1, -1, 1, 1], filed[order], xyxy[starts]
    )
    gaps = times[starts[b]] - times[ends[a]]
    is_soon = (gaps > 0) & (gaps <= longest)
    return ends[a[is_soon]], starts[b[is_soon]]


def _candidates(window: Window, ends: Array, starts: Array) -> tuple[Array, Array]:
    """The starts that come soon after each end and near it, and those that a pass joined to it."""
    longest, times = max(LONGEST_GAP, 1.5 * window.frame_interval), window.times
    tails, heads = nearby(window, ends, starts, longest)
    kept = (heads != window.forward[tails]) & (heads != window.backward[tails])
    proposed = np.unique(
        np.concatenate([[ends, each[ends]] for each in (window.forward, window.backward)], 1), axis=1
    )
    proposed = proposed[:, (proposed[1] != NONE) & (times[proposed[1]] - times[proposed[0]] <= longest)]
    return np.concatenate([tails[kept], proposed[0]]), np.concatenate([heads[kept], proposed[1]])


def unlikeness(window: Window, tracklets: Array, tails: Array, heads: Array) -> Array | float:
    if window.embeddings is None:
        return 0.0
    from scipy.sparse import csr_array

    means = _unit_length(
        csr_array((window.scores**2, (tracklets, np.arange(len(tracklets)))))
        @ _unit_length(window.embeddings)
    )
    likeness = np.vecdot(means[tails], means[heads])
    clearness = np.bincount(tracklets, window.scores) / np.maximum(np.bincount(tracklets), 1)
    return (
        evidence_against(window.likeness, 1 - likeness)
        * np.minimum(clearness[tails], clearness[heads])
        * (likeness != 0)
    )


def _unit_length(rows: Array) -> Array:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
