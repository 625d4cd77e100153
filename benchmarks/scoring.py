"""The scores in the benchmarks, and the data that they are measured on."""

import configparser
from dataclasses import dataclass
from pathlib import Path

import motrics
import numpy as np

SETS = ("MOT17-val", "DanceTrack-val", "MOT20", "MOT15")


@dataclass
class Sequence:
    """A MOTChallenge sequence: its folder, frame rate, and an array of detections for each frame."""

    folder: Path
    fps: float
    detections: list
    cameras: list  # a warp for each frame, or None


def load_sequence(folder):
    info = configparser.ConfigParser()
    info.read(folder / "seqinfo.ini")
    rows = np.loadtxt(folder / "det/det.txt", delimiter=",")
    boxes = np.column_stack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6], rows[:, 6]])
    frames = range(1, info.getint("Sequence", "seqLength") + 1)
    camera = folder / "camera.txt"
    cameras = list(np.loadtxt(camera)[:, 1:].reshape(-1, 2, 3)) if camera.exists() else [None] * len(frames)
    detections = [boxes[rows[:, 0] == frame] for frame in frames]
    return Sequence(folder, info.getfloat("Sequence", "frameRate"), detections, cameras)


def load_sequences(folder):
    return [load_sequence(each) for each in sorted(folder.iterdir())]


def with_videos(data):
    """The sequences whose frames there are, each with its video."""
    folders = [data / "mot" / name for name in ("MOT15", "MOT17-val")]
    videos = sorted((data / "videos").iterdir())
    return [
        (load_sequence(each / video.stem), video)
        for each in folders
        for video in videos
        if (each / video.stem).exists()
    ]


@dataclass
class Clip:
    """One target: its video, and an `xywh` row for each frame, NaN where it is absent."""

    name: str
    video: Path
    truth: np.ndarray


def load_clips(folder):
    return [
        Clip(each.name, next(each.glob("video.*")), np.loadtxt(each / "groundtruth.txt", delimiter=","))
        for each in sorted(folder.iterdir())
    ]


def is_otb(clip):
    return not clip.name.startswith("uav_") and clip.name not in (
        "ball",
        "ball1",
        "bicycle",
        "book",
        "traffic",
    )


def _aligned(folder, frames, every):
    found = {
        1 + every * place: ([int(i) for i in ids], [tuple(map(float, box)) for box in xyxy])
        for place, (ids, xyxy) in enumerate(frames)
    }
    benchmark, path = folder.parent.name[:5], folder / "gt/gt.txt"
    has_distractors = benchmark in ("MOT17", "MOT20")
    truth = (
        motrics.load_motchallenge_gt(path)
        if has_distractors
        else motrics.load_motchallenge(path, min_confidence=0.5)
    )
    truth = {number: rows for number, rows in truth.items() if (number - 1) % every == 0}
    if has_distractors:
        return motrics.preprocess_motchallenge(truth, found, benchmark=benchmark)
    return motrics.align_frames(truth, found)


def hota(folders, results, every=1):
    """Combined HOTA in percent. `results` has `(ids, xyxy)` for each sequence and given frame."""
    hits = misses = association = 0
    for folder, frames in zip(folders, results, strict=True):
        scores = motrics.compute_hota(*_aligned(folder, frames, every))
        hits += np.array(scores.hota_tp_alphas)
        misses += np.add(scores.hota_fn_alphas, scores.hota_fp_alphas)
        association += np.multiply(scores.assa_alphas, scores.hota_tp_alphas)
    return 100 * np.mean(np.sqrt(association / (hits + misses)))


def idf1(folders, results):
    counts = [motrics.compute_identity(*_aligned(*each, 1)) for each in zip(folders, results, strict=True)]
    return (
        200
        * sum(each.idtp for each in counts)
        / sum(2 * each.idtp + each.idfp + each.idfn for each in counts)
    )


def overlaps(a, b):
    """Intersection over union, row by row, of two `xywh` arrays. A NaN row overlaps nothing."""
    shared = np.minimum(a[:, :2] + a[:, 2:], b[:, :2] + b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])
    shared = shared.clip(0).prod(axis=1)
    return np.nan_to_num(shared / (a[:, 2:].prod(axis=1) + b[:, 2:].prod(axis=1) - shared))


def success_auc(truth, xywh):
    """The share of visible frames with overlap above each of 21 thresholds, averaged, in percent."""
    visible = ~np.isnan(truth[:, 0])
    return 100 * np.mean(overlaps(truth, xywh)[visible, None] > np.linspace(0, 1, 21))


def f_score(truth, xywh, found):
    """The F-score of the frames reported as found, which are right where overlap is above 0.5."""
    right = np.sum(found & (overlaps(truth, xywh) > 0.5))
    return 100 * 2 * right / (found.sum() + np.sum(~np.isnan(truth[:, 0])))
