"""True and found objects side by side, with the similarity of only those pairs that have any."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from keepsight.core.arrays import Array
from keepsight.geometry.pairs import frame_starts
from keepsight.runtime.jit import kernel
from keepsight.solvers.assignment import COLUMN, NONE, PAIR, ROW, assign


@dataclass
class Side:
    """A row for each object in each frame, in order of frame."""

    frames: Array
    ids: Array

    def __len__(self) -> int:
        return len(self.frames)

    @cached_property
    def tracks(self) -> Array:
        """Identities, numbered from 0 with no holes."""
        return np.searchsorted(np.unique(self.ids), self.ids)

    @cached_property
    def lengths(self) -> Array:
        return np.bincount(self.tracks)


@dataclass
class Comparison:
    truth: Side
    found: Side
    true_rows: Array  # of each pair, rising
    found_rows: Array
    similarity: Array

    def only(self, true_kept: Array, found_kept: Array) -> Self:
        if true_kept.all() and found_kept.all():
            return self
        pairs = true_kept[self.true_rows] & found_kept[self.found_rows]
        return type(self)(
            Side(self.truth.frames[true_kept], self.truth.ids[true_kept]),
            Side(self.found.frames[found_kept], self.found.ids[found_kept]),
            (true_kept.cumsum(dtype=np.int32) - 1)[self.true_rows[pairs]],
            (found_kept.cumsum(dtype=np.int32) - 1)[self.found_rows[pairs]],
            self.similarity[pairs],
        )

    @cached_property
    def track_pairs(self) -> tuple[Array, Array, Array]:
        """The pairs of a true and a found track that ever meet, and which of them each pair belongs to."""
        count = max(len(self.found.lengths), 1)
        keys = self.truth.tracks[self.true_rows] * count + self.found.tracks[self.found_rows]
        distinct = np.unique(keys)
        return distinct // count, distinct % count, np.searchsorted(distinct, keys).astype(np.int32)

    @cached_property
    def frame_starts(self) -> tuple[Array, Array]:
        return frame_starts(self.truth.frames, self.found.frames)

    def match(self, gains: Array, loyalty: float = 0.0) -> Array:
        """The pairs, by index, of each frame's best one-to-one matching. A gain of 0 forbids a pair.

        `loyalty` is added for a pair of tracks that was matched in the latest frame that had both kinds.
        """
        pair_starts = np.searchsorted(self.true_rows, np.arange(len(self.truth) + 1, dtype=np.int32))
        true_starts, found_starts = self.frame_starts
        chosen = np.full(len(self.truth), NONE)
        _match_frames(
            true_starts,
            found_starts,
            pair_starts,
            self.found_rows,
            gains,
            self.truth.tracks,
            self.found.tracks,
            float(loyalty),
            np.full((len(self.truth.lengths), 2), NONE),
            chosen,
            np.empty(_most(true_starts), ROW),
            np.empty(_most(pair_starts[true_starts]), PAIR),
            np.empty(_most(found_starts), COLUMN),
        )
        return chosen[chosen != NONE]


def _most(starts: Array) -> int:
    return int(np.diff(starts).max(initial=0))


@kernel
def _match_frames(
    true_starts: Array,
    found_starts: Array,
    pair_starts: Array,
    found_rows: Array,
    gains: Array,
    true_tracks: Array,
    found_tracks: Array,
    loyalty: float,
    partners: Array,
    chosen: Array,
    rows: Array,
    pairs: Array,
    columns: Array,
) -> None:
    turn = 0  # counts the frames that have both kinds; `partners` holds a found track and its turn
    for frame in range(len(true_starts) - 1):
        first, first_found = true_starts[frame], found_starts[frame]
        count, found_count = true_starts[frame + 1] - first, found_starts[frame + 1] - first_found
        if count == 0 or found_count == 0:
            continue
        turn, used = turn + 1, 0
        for i in range(count):
            track, rows[i].first = true_tracks[first + i], used
            for pair in range(pair_starts[first + i], pair_starts[first + i + 1]):
                if gains[pair] > 0:
                    loyal = (
                        partners[track, 1] == turn - 1
                        and partners[track, 0] == found_tracks[found_rows[pair]]
                    )
                    pairs[used].column, pairs[used].gain = (
                        found_rows[pair] - first_found,
                        gains[pair] + loyalty * loyal,
                    )
                    used += 1
            rows[i].end = used
        assign(rows[:count], pairs, columns[:found_count])
        for i in range(count):
            for pair in range(pair_starts[first + i], pair_starts[first + i + 1]):
                if found_rows[pair] - first_found == rows[i].column:
                    chosen[first + i], track = pair, true_tracks[first + i]
                    partners[track, 0], partners[track, 1] = found_tracks[found_rows[pair]], turn
