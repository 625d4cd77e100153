"""The learned trackers with and without each objective and setting. What it trains is kept in build/."""

import sys
import tempfile
from functools import cache
from pathlib import Path
from time import perf_counter

import cv2
import numpy as np
from report import print_table
from scoring import SETS, hota, load_clips, load_sequences, success_auc

import keepsight as ks

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "build/benchmarks"
sys.path.append(str(ROOT / "scripts"))
import train_weights  # noqa: E402

SETTINGS = {
    "siamese": {"memory": False, "distractors": True},
    "siamese-fc": {"memory": False},
    "discriminative": {"refine": False, "meta_learned": False},
    "instance": {"hard_negatives": False},
    "two-stream": {},
    "autoregressive": {},
}
LESSONS = [("pairs paste distil", 0), ("pairs paste distil", 1), ("paste distil", 0), ("pairs distil", 0)]
LESSONS += [("pairs paste", 0), ("paste", 0)]
SHORT_STEPS = 1200


@cache
def frames_of(video):
    return list(ks.read_video(video))


def aucs(name, clips, runs=4, **settings):
    """The mean AUC of each run: from the start, from the end, and from the middle both ways."""
    scores = []
    for clip in clips:
        frames, shown = frames_of(clip.video), np.flatnonzero(~np.isnan(clip.truth[:, 0])).tolist()
        starts = shown[0], shown[-1], *[shown[len(shown) // 2]] * 2
        for start, end in list(zip(starts, [len(frames), -1] * 2, strict=True))[:runs]:
            run, tracker = range(start, end, 1 if end > 0 else -1), ks.single_tracker(str(name), **settings)
            boxes = [tracker.init(frames[start], xywh=clip.truth[start]).xywh]
            boxes += [tracker.update(frames[number]).xywh for number in run[1:]]
            scores.append(success_auc(clip.truth[run], np.array(boxes)))
    return np.reshape(scores, (-1, runs)).mean(0)


def settings(clips):
    rows = []
    for name, flags in SETTINGS.items():
        without = [f"`{key}={on}`: {aucs(name, clips, **{key: on}).mean():.1f}" for key, on in flags.items()]
        rows.append([f"`{name}`", aucs(name, clips).mean(), ", ".join(without)])
    print_table("Settings, on four runs", ["Tracker", "As shipped", "With"], rows)
    rows = [[kept, *aucs("one-stream", clips, runs=1, kept=kept)] for kept in (0.6, 1.0)]
    print_table("Elimination, on one run", ["`kept`", "AUC"], rows)


def objectives(data, clips):
    rows, footage = [], train_weights.footage(data, FOLDER)
    for names, seed in LESSONS:
        if not (file := FOLDER / f"{names} {seed}.safetensors").exists():
            options = {"steps": SHORT_STEPS, "seed": seed, "tries": train_weights.TRIES}
            ks.train(footage, file, start="nothing", objectives=names.split(), **options)
        rows.append([names, seed, aucs(file, clips).mean()])
    print_table("Objectives, on four runs", ["Objectives", "Seed", "AUC"], rows)


def adapting(data):
    clips, rows = load_clips(data / "clips/thermal"), []
    for scored in clips:
        with tempfile.TemporaryDirectory() as folder:
            started, file = perf_counter(), f"{folder}/tracker.safetensors"
            ks.train([each.video for each in clips if each is not scored], file)
            minutes = (perf_counter() - started) / 60
            before, after = aucs("siamese", [scored]), aucs(file, [scored])
        rows.append([f"`{scored.name}`", minutes, before[0], after[0], before.mean(), after.mean()])
    header = ["Scored on", "Minutes", "AUC before", "After", "Four runs before", "After"]
    print_table("Trained on the other two thermal clips", header, rows)


def association(data):
    sets = [unseen(load_sequences(data / "mot" / name)) for name in SETS]

    def online(name):
        return lambda each: map(ks.multi_tracker(name, fps=each.fps).update, each.detections)

    def offline(**options):
        return lambda each: ks.track_offline(each.detections, fps=each.fps, cameras=each.cameras, **options)

    ways = {f"`{name}`": online(name) for name in ("adaptive", "recurrent", "attention")}
    ways |= {"Offline, `linker=None`": offline(linker=None), "Offline": offline()}
    rows = [
        [
            label,
            *(
                hota([s.folder for s in each], [[(t.ids, t.xyxy) for t in way(s)] for s in each])
                for each in sets
            ),
        ]
        for label, way in ways.items()
    ]
    print_table("Learned association", ["", *SETS], rows)


def unseen(sequences):
    return [each for each in sequences if each.folder.name not in train_weights.DANCES]


def main(data):
    cv2.setNumThreads(1)
    association(data)
    adapting(data)
    settings(clips := load_clips(data / "clips/rgb"))
    objectives(data, clips)
