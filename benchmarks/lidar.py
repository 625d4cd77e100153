"""LiDAR: one object, with and without a camera, and many objects."""

import tempfile
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np
from kitti import CLASSES, score_many, success_and_precision, thinned, tracklets, validation_names
from report import print_table
from scipy.spatial.transform import Rotation

import keepsight as ks
from keepsight.geometry.boxes3d import overlaps_3d
from keepsight.io.detection_file import read_detections
from keepsight.io.rig_files import read_poses

SWEEP = 120_000
SEEDS = range(5)


def full_sweep(frame):
    """The scans are cut to the camera's side, so turned copies fill the rest of the circle."""
    x, y, z = frame.points.T
    turned = [np.column_stack(each) for each in ((x, y, z), (-y, x, z), (-x, -y, z), (y, -x, z))]
    return np.vstack([frame.points, np.resize(np.vstack(turned[1:]), (SWEEP - len(x), 3))])


def one_object(data):
    both, with_images, rows = tracklets(data, "0000") + tracklets(data, "0001"), tracklets(data, "0001"), []

    def measure(name, chosen, convert, seeds=(0,), from_image=False):
        scores, seconds = [], 0.0
        for seed in seeds:
            inputs = {frame: convert(frame, seed) for frame in {f for each in chosen for f in each.frames}}
            started = perf_counter()
            scores.append(success_and_precision(chosen, inputs.get, from_image))
            seconds += perf_counter() - started
        rate = len(seeds) * sum(len(each.frames) for each in chosen) / seconds
        rows.append([name, *np.mean(scores, axis=0), f"{rate:,.0f}"])

    success_and_precision(with_images[:1], lambda frame: frame)  # compiles
    measure("0000 and 0001", both, lambda frame, _: frame.points)
    measure("The same, filled to 120,000 points", both, lambda frame, _: full_sweep(frame))
    measure("0001", with_images, lambda frame, _: frame.points)
    measure("0001 with images", with_images, lambda frame, _: replace(frame, pose=None))
    measure("0001, a tenth of the points", with_images, lambda frame, seed: thinned(frame, 0.1, seed), SEEDS)
    measure(
        "The same with images",
        with_images,
        lambda frame, seed: replace(frame, pose=None, points=thinned(frame, 0.1, seed)),
        SEEDS,
    )
    measure(
        "0001 with images, from the 2D box",
        with_images,
        lambda frame, _: replace(frame, pose=None),
        from_image=True,
    )
    print_table("`lidar`", ["Input", "Success", "Precision", "Scans/s"], rows)


def hidden(data):
    """The target's points are taken out of some scans, from a third of the way on."""
    chosen, rows = (
        [each for name in ("0000", "0001") for each in tracklets(data, name) if len(each.frames) >= 15],
        [],
    )
    for gap in (5, 10, 1000):
        lost, after = [], []
        for frames, _, box3d in chosen:
            tracker, start = ks.single_tracker("lidar"), len(frames) // 3
            tracker.init(frames[0].points, box3d=box3d[0])
            estimates = [
                tracker.update(
                    outside(frames[n].points, box3d[n]) if 0 <= n - start < gap else frames[n].points
                )
                for n in range(1, len(frames))
            ][start - 1 :]
            lost.append(np.mean([each.status == "lost" for each in estimates[:gap]]))
            if estimates[gap:]:
                after.append(
                    overlaps_3d(
                        np.array([each.box3d for each in estimates[gap:]]), box3d[start + gap :]
                    ).mean()
                )
        rows.append([gap, 100 * np.mean(lost), 100 * np.mean(after) if after else ""])
    print_table("Hidden", ["Scans", "Reported lost, %", "Overlap afterwards, %"], rows)


def outside(points, box3d):
    local = Rotation.from_euler("z", -box3d[6]).apply(points - box3d[:3])
    return points[(np.abs(local) > box3d[3:6] / 2 + [0.3, 0.3, 0.15]).any(axis=1)]


def rate(data, name):
    """Inside `update`, on the cars, with poses; the best of three."""
    inputs = []
    for each in validation_names(data):
        file, poses = (
            read_detections(data / f"kitti/detections/pointrcnn_Car/{each}.txt"),
            read_poses(data / f"kitti/training/oxts/{each}.txt"),
        )
        inputs.append([(file.in_frame(number), pose) for number, pose in enumerate(poses)])
    seconds = np.zeros(3)
    for run in range(len(seconds)):
        for frames in inputs:
            tracker, started = ks.multi_tracker(name), perf_counter()
            for detections, pose in frames:
                tracker.update(detections, pose=pose)
            seconds[run] += perf_counter() - started
    return sum(map(len, inputs)) / seconds.min()


def many_objects(data, folder):
    cases = {f"`{name}`": (name, {}) for name in ("3d", "ab3dmot", "centerpoint", "simpletrack")}
    cases |= {"`3d`, no poses": ("3d", {"has_poses": False}), "`3d`, offline": ("3d", {"hindsight": True})}
    rows = []
    for title, (name, options) in cases.items():
        scores = [score_many(data, folder, name, kind, **options) for kind in CLASSES]
        cells = [f"{each['sAMOTA']:.2f} / {each['bestMOTA']:.1f}" for each in scores]
        rows.append([title, *cells, "" if options else f"{rate(data, name):,.0f}"])
    print_table("KITTI val, sAMOTA / best MOTA", ["Tracker", *CLASSES, "Frames/s"], rows)

    def camera(name):
        return read_detections(data / f"results/KITTI/CIWT/{name}.txt", in_image=True)

    names = sorted(each.stem for each in (data / "results/KITTI/CIWT").iterdir())
    for each in (None, camera):
        scores = score_many(data, folder, "3d", "Car", camera=each, names=names)
        print(
            f"Cars of {names}, camera: {bool(each)}: sAMOTA {scores['sAMOTA']:.1f}, HOTA {scores['HOTA']:.1f}"
        )


def clusters(data):
    detector, chosen = ks.ClusterDetector(), tracklets(data, "0000") + tracklets(data, "0001")
    started, found = (
        perf_counter(),
        {frame: detector(frame).box3d for frame in {f for each in chosen for f in each.frames}},
    )
    seconds = perf_counter() - started
    hits = [
        overlaps_3d(np.tile(box, (len(found[frame]), 1)), found[frame]).max(initial=0) > 0.25
        for each in chosen
        for frame, box in zip(each.frames, each.box3d, strict=True)
    ]
    precision = sum(hits) / sum(map(len, found.values()))
    print(
        f"Clusters: recall {np.mean(hits):.0%}, precision {precision:.0%}, {len(found) / seconds:.0f} scans/s"
    )


def main(data):
    one_object(data)
    hidden(data)
    with tempfile.TemporaryDirectory() as folder:
        many_objects(data, Path(folder))
    clusters(data)
