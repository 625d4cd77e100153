"""One object: our trackers beside OpenCV's, on the same decoded frames. Only SAM 2 has two threads."""

from time import perf_counter
from typing import NamedTuple

import cv2
import numpy as np
from report import print_table
from scoring import f_score, is_otb, load_clips, overlaps, success_auc

import keepsight as ks

GROUPS = ("rgb", "longterm", "thermal")


class Run(NamedTuple):
    xywh: np.ndarray
    found: np.ndarray
    seconds: np.ndarray  # inside update, for each frame after the first


def run(update, images, first):
    """`update` gives `(found, xywh)` for an image."""
    rows = [(first, True, 0.0)]
    for image in images[1:]:
        started = perf_counter()
        found, xywh = update(image)
        seconds = perf_counter() - started
        rows.append((xywh if xywh[2] else rows[-1][0], found, seconds))  # OpenCV gives no box while lost
    xywh, found, seconds = map(np.array, zip(*rows, strict=True))
    return Run(xywh, found, seconds[1:])


def run_ours(name, frames, first):
    def update(frame):
        estimate = tracker.update(frame)
        return estimate.status != "lost", estimate.xywh

    tracker = ks.single_tracker(name)
    tracker.init(frames[0], xywh=first)
    return run(update, frames, first)


def run_opencv(create, frames, first):
    images, tracker = [cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2BGR) for frame in frames], create()
    tracker.init(images[0], tuple(round(value) for value in first))
    return run(tracker.update, images, first)


def main(data):
    cv2.setNumThreads(1)
    peers = {
        "OpenCV CSRT": cv2.TrackerCSRT_create,
        "OpenCV KCF": cv2.TrackerKCF_create,
        "OpenCV MOSSE": cv2.legacy.TrackerMOSSE_create,
    }
    ours = [name for name in ks.list_trackers("single") if name != "lidar"]
    clips = {group: load_clips(data / "clips" / group) for group in GROUPS}
    runs = {name: {} for name in [*ours, *peers]}
    for clip in (clip for group in clips.values() for clip in group):
        frames = list(ks.read_video(clip.video))
        for name in ours:
            run_ours(name, frames[:5], clip.truth[0])  # compiles
            runs[name][clip.name] = run_ours(name, frames, clip.truth[0])
        for name, create in peers.items():
            runs[name][clip.name] = run_opencv(create, frames, clip.truth[0])

    def auc(name, chosen):
        return np.mean([success_auc(clip.truth, runs[name][clip.name].xywh) for clip in chosen])

    def rate(name, chosen):
        return 1 / np.concatenate([runs[name][clip.name].seconds for clip in chosen]).mean()

    rgb, rows = clips["rgb"], []
    for name in runs:
        f = np.mean([f_score(clip.truth, *runs[name][clip.name][:2]) for clip in clips["longterm"]])
        scores = auc(name, rgb), auc(name, filter(is_otb, rgb)), f, auc(name, clips["thermal"])
        rows.append([name, *scores, f"{rate(name, rgb):,.0f}", rate(name, rgb) / rate("OpenCV CSRT", rgb)])
    header = [
        "Tracker",
        "`rgb` AUC",
        "OTB AUC",
        "`longterm` F50",
        "`thermal` AUC",
        "`rgb` frames/s",
        "x CSRT",
    ]
    print_table("One object", header, rows)

    # OpenCV's KCF and MOSSE skip their update once they give up, which would flatter their speed.
    rows = []
    for name, peer in (("kcf", "OpenCV KCF"), ("mosse", "OpenCV MOSSE")):
        totals = []
        for clip in rgb:
            own, other = runs[name][clip.name], runs[peer][clip.name]
            held = np.logical_and.accumulate(other.found & (overlaps(clip.truth, other.xywh) > 0))[1:]
            totals.append([held.sum(), own.seconds[held].sum(), other.seconds[held].sum()])
        totals = np.array(totals)
        frames, own, other = totals.sum(axis=0)
        by_clip = [other / own for frames, own, other in totals if frames >= 10]
        spread = f"{min(by_clip):.1f}, {np.median(by_clip):.1f}, {max(by_clip):.1f}"
        rows.append(
            [name, f"{frames:,.0f}", f"{frames / own:,.0f}", f"{frames / other:,.0f}", other / own, spread]
        )
    header = ["Tracker", "Frames", "Frames/s", "OpenCV's", "Ratio", "By clip: least, median, most"]
    print_table("Until OpenCV's tracker of the same name loses each `rgb` clip", header, rows)
