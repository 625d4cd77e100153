"""The overlapping pairs between two lists of boxes, frame by frame."""

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.limits import MOST_PAIRS
from keepsight.geometry.boxes import corners, overlap
from keepsight.geometry.grid import build_grid, find_touching, grid_space
from keepsight.runtime.jit import kernel


def overlapping_pairs(
    a_frames: Array, a_xyxy: Array, b_frames: Array, b_xyxy: Array
) -> tuple[Array, Array, Array]:
    """Rows of `a`, rows of `b`, and their intersection over union. Input and output are in order of frame."""
    a_starts, b_starts = frame_starts(a_frames, b_frames)
    most = int(np.diff(b_starts).max(initial=0))
    boxes, space = (
        (np.array(a_xyxy, order="C", copy=None), np.array(b_xyxy, order="C", copy=None)),
        np.empty(most + grid_space(most), np.int64),
    )
    room = 3 * len(a_frames)
    while True:
        pairs = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)
        count = _find(a_starts, b_starts, *boxes, space[:most], space[most:], *pairs)
        if count < 0:
            raise InputError(f"over {MOST_PAIRS:,} pairs of boxes overlap in one frame")
        if count <= room:
            return pairs[0][:count], pairs[1][:count], pairs[2][:count]
        room = count


def frame_starts(a_frames: Array, b_frames: Array) -> tuple[Array, Array]:
    """Where each frame that either sorted list has begins in each, and then where the last ends."""
    changes = [frames[np.flatnonzero(np.diff(frames, prepend=-1))] for frames in (a_frames, b_frames)]
    frames = np.append(np.union1d(*changes), np.iinfo(np.int64).max)
    return np.searchsorted(a_frames, frames), np.searchsorted(b_frames, frames)


@kernel
def _find(
    a_starts: Array,
    b_starts: Array,
    a: Array,
    b: Array,
    found: Array,
    cells: Array,
    a_rows: Array,
    b_rows: Array,
    overlaps: Array,
) -> int:
    """The number of pairs, of which those that fit are written; or -1 if a frame has too many."""
    count = 0
    for frame in range(len(a_starts) - 1):
        others = b[b_starts[frame] : b_starts[frame + 1]]
        grid, most = build_grid(others, cells), count + MOST_PAIRS
        for row in range(a_starts[frame], a_starts[frame + 1]):
            xyxy = corners(a[row])
            for place in range(find_touching(grid, cells, others, xyxy, found)):
                if count < len(overlaps):
                    a_rows[count], b_rows[count] = row, b_starts[frame] + found[place]
                    overlaps[count] = overlap(xyxy, others[found[place]])
                count += 1
            if count > most:
                return -1
    return count
