"""Our multi-object recipes and their peers, behind one interface. Peers have their default settings."""

import logging
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import NamedTuple

import boxmot
import numpy as np
import pyxtrackers
import supervision
import trackers
import trackforge

import keepsight as ks

logging.getLogger("boxmot").disabled = True
REPEAT_WITHIN = 0.5  # seconds: a run that is quicker is repeated, up to five times


class Contender(NamedTuple):
    """Input is converted before the clock starts, and output after it stops."""

    make: Callable  # from the frame rate, to the `update` function
    read: Callable  # a frame's output, to ids and xyxy
    convert: Callable = np.asarray


def ours(name, **settings):
    return Contender(lambda fps: ks.multi_tracker(name, fps=fps, **settings).update, read_ours)


def read_ours(tracks):
    return tracks.ids, tracks.xyxy


def read_table(rows):
    return (rows[:, 4], rows[:, :4]) if len(rows) else ([], [])


def cython(make):
    return Contender(lambda fps: make().update, read_table)


def rust(make):
    return Contender(
        lambda fps: make().update,
        lambda rows: ([row[0] for row in rows], [(x, y, x + w, y + h) for _, (x, y, w, h), *_ in rows]),
        lambda rows: [([x1, y1, x2 - x1, y2 - y1], score, 0) for x1, y1, x2, y2, score in rows.tolist()],
    )


def roboflow(make):
    return Contender(
        lambda fps: make(frame_rate=fps).update,
        lambda found: (found.tracker_id[found.tracker_id >= 0], found.xyxy[found.tracker_id >= 0]),
        lambda rows: supervision.Detections(rows[:, :4], confidence=rows[:, 4]),
    )


def box_mot(make, **without_images):
    return Contender(
        lambda fps: make(**without_images).update,
        read_table,
        lambda rows: np.column_stack([rows, np.zeros(len(rows))]).astype(np.float32),
    )


PEERS = {  # of each recipe that can run on boxes alone
    "adaptive": {},
    "iou": {},
    "sort": {"pyxtrackers": cython(pyxtrackers.Sort), "trackforge": rust(trackforge.SORT)},
    "bytetrack": {"pyxtrackers": cython(pyxtrackers.BYTETracker), "trackforge": rust(trackforge.BYTETRACK)},
    "cbiou": {"trackers": roboflow(trackers.CBIoUTracker)},
    "ocsort": {
        "pyxtrackers": cython(partial(pyxtrackers.OCSort, 0.6)),
        "trackforge": rust(trackforge.OCSORT),
    },
    "hybridsort": {"BoxMOT": box_mot(boxmot.HybridSort, use_embeddings=False, cmc_method=None)},
    "ucmctrack": {},
    "deepsort": {},
    "strongsort": {},
    "botsort": {
        "trackforge": rust(trackforge.BOTSORT),
        "trackers": roboflow(partial(trackers.BoTSORTTracker, enable_cmc=False)),
    },
    "deepocsort": {"trackforge": rust(trackforge.DEEPOCSORT)},
    "boosttrack": {"BoxMOT": box_mot(boxmot.BoostTrack, use_cmc=False)},
}


def timed(contender, fps, frames):
    """The least time of the runs, and each frame's ids and boxes."""
    frames, update = list(map(contender.convert, frames)), contender.make(fps)
    started = perf_counter()
    outputs = list(map(update, frames))
    best = perf_counter() - started
    for _ in range(5 if best < REPEAT_WITHIN else 0):
        update, started = contender.make(fps), perf_counter()
        for detections in frames:
            update(detections)
        best = min(best, perf_counter() - started)
    return best, list(map(contender.read, outputs))
