"""KITTI's tracking set, as the benchmarks and the tests use it."""

from functools import cache
from typing import NamedTuple

import numpy as np

import keepsight as ks
from keepsight.geometry.boxes3d import overlaps_3d
from keepsight.io.detection_file import read_detections
from keepsight.io.kitti import from_kitti
from keepsight.io.results3d import formats_3d
from keepsight.io.rig_files import read_rig
from keepsight.metrics import one_pass
from keepsight.pipeline.outputs import Outputs
from keepsight.pipeline.track import file_steps, offline, on_a_rig, online

CLASSES = ("Car", "Pedestrian", "Cyclist")


class Tracklet(NamedTuple):
    frames: list
    xyxy: np.ndarray
    box3d: np.ndarray  # in the LiDAR's axes


@cache
def tracklets(data, name):
    """The cars, vans, cyclists and pedestrians of a sequence with scans. Frames have all that there is."""
    root = data / "kitti/training"
    rig = {"calibration": root / f"calib/{name}.txt", "poses": root / f"oxts/{name}.txt"}
    images, scans = root / "image_02" / name, root / "velodyne" / name
    frames = list(
        ks.read_video(images, points=scans, **rig) if images.exists() else ks.read_video(scans, **rig)
    )
    rows = np.loadtxt(root / f"label_02/{name}.txt", dtype=str)
    rows = rows[np.isin(rows[:, 2], [*CLASSES, "Van"]) & (rows[:, 0].astype(int) < len(frames))]
    return [
        Tracklet(
            [frames[number] for number in each[:, 0].astype(int)],
            each[:, 6:10].astype(float),
            from_kitti(each[:, 10:17].astype(float), frames[0].calibration.lidar_to_camera),
        )
        for each in (rows[rows[:, 1] == identity] for identity in np.unique(rows[:, 1]))
    ]


def follow(tracklet, convert, from_image=False):
    """The boxes of `lidar`. `convert` picks what it gets of each frame."""
    tracker, (first, *later) = ks.single_tracker("lidar"), map(convert, tracklet.frames)
    prompt = {"xyxy": tracklet.xyxy[0]} if from_image else {"box3d": tracklet.box3d[0]}
    try:
        estimates = [tracker.init(first, **prompt), *map(tracker.update, later)]
    except ks.InputError:
        assert from_image, "only a start from the image may find no points"
        return tracklet.box3d + np.array([100, 0, 0, 0, 0, 0, 0])
    return np.array([each.box3d for each in estimates])


def success_and_precision(chosen, convert, from_image=False):
    true, found = (
        np.vstack([each.box3d for each in chosen]),
        np.vstack([follow(each, convert, from_image) for each in chosen]),
    )
    tally = one_pass.tally_3d(overlaps_3d(true, found), np.linalg.norm(true[:, :3] - found[:, :3], axis=1))
    return tuple(one_pass.scores_3d(tally).values())


def thinned(frame, share, seed=0):
    return frame.points[
        np.random.default_rng([round(10 * frame.time), seed]).random(len(frame.points)) < share
    ]


def validation_names(data):
    return [
        line.split()[0] for line in (data / "kitti/evaluate_tracking.seqmap.val").read_text().splitlines()
    ]


def score_many(data, folder, tracker, kind, *, has_poses=True, hindsight=False, camera=None, names=None):
    """The scores of one class, through the steps and the writer of `keepsight track`."""
    from keepsight.offline.tracker import with_hindsight

    root, names = data / "kitti/training", names or validation_names(data)
    for name in names:
        rig, poses = read_rig(root / f"calib/{name}.txt", root / f"oxts/{name}.txt" if has_poses else None)
        file = read_detections(
            data / f"kitti/detections/pointrcnn_{kind}/{name}.txt", False, rig.lidar_to_camera
        )
        engine = ks.multi_tracker(tracker)
        engine = with_hindsight(engine) if hindsight else engine
        steps = on_a_rig(file_steps(file, file.fps, engine), rig, poses, camera and camera(name))
        with Outputs(
            folder / f"{name}.txt", None, None, [], lambda _: None, formats=formats_3d(rig)
        ) as outputs:
            outputs.label = file.label
            for result in filter(
                None, offline(steps, engine, {}, ()) if hindsight else online(steps, engine, {})
            ):
                outputs.write(result)
    return ks.evaluate(root, folder, protocol="KITTI-3D", only=names).classes[kind.lower()]
