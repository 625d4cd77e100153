"""Colour with thermal, and colour with depth, each beside colour alone."""

from dataclasses import replace
from time import perf_counter

import cv2
import numpy as np
from kitti import tracklets
from report import print_table
from scoring import success_auc

import keepsight as ks
from keepsight.core.arrays import to_xywh
from keepsight.geometry.projection import depth_image

LEVELS = ("late", "middle", "early")
BLACKOUT, BLACKOUT_STARTS = 60, range(30, 391, 40)


def run(frames, truth, name="fast", **settings):
    """The AUC, and the seconds inside `update`."""
    tracker = ks.single_tracker(name, **settings)
    first, started = tracker.init(frames[0], xywh=truth[0]), perf_counter()
    xywh = [first.xywh, *(tracker.update(frame).xywh for frame in frames[1:])]
    return success_auc(truth, np.array(xywh)), perf_counter() - started


def without(frames, sensor):
    return [replace(frame, **{sensor: None}) for frame in frames]


def blacked_out(frames, sensor, start):
    black = {sensor: np.zeros_like(getattr(frames[0], sensor))}
    return [replace(each, **black) if 0 <= n - start < BLACKOUT else each for n, each in enumerate(frames)]


def diamond(data):
    clip = data / "clips/rgbt/diamond"
    return list(ks.read_video(clip / "video.mp4", thermal=clip / "thermal.mp4")), np.loadtxt(
        clip / "groundtruth.txt", delimiter=","
    )


def look_alike_scene(seed):
    """A square that comes or goes, while a copy of it crosses nearer to the camera. The depth has holes."""
    random = np.random.default_rng(seed)
    back, skin = (
        cv2.resize(random.integers(0, 256, (cells, cells, 3), np.uint8), (320, 240)) for cells in (30, 9)
    )
    drift, approach = random.uniform([-1, -0.4], [1, 0.4]), random.uniform(-0.006, 0.012)
    crossing, nearness = random.uniform(1, 3) * random.choice([-1, 1]), random.uniform(0.6, 0.8)
    frames, truth = [], []
    for step in range(-40, 50):
        rgb, depth = back // 4 + 90, np.tile(np.linspace(7.0, 5, 240)[:, None], (1, 320))
        target, copy = (
            (drift * step, 3 + 3 * approach * step, 120),
            ((drift + crossing) * (step, 0), 3 * nearness, 130 * nearness),
        )
        for offset, metres, size in (target, copy):
            side = round(size / metres)
            x, y = (
                (np.add(offset, (160, 120)) - side / 2).round().astype(int).clip(0, (320 - side, 240 - side))
            )
            rgb[y : y + side, x : x + side] = cv2.resize(skin, (side, side), interpolation=cv2.INTER_AREA)
            depth[y : y + side, x : x + side] = metres
            truth.append((x, y, side, side))
        depth *= random.normal(1, 0.005, depth.shape) * (
            cv2.resize(random.random((60, 80)), (320, 240)) > 0.15
        )
        frames.append(ks.Frame(rgb=rgb, depth=(1000 * depth).astype(np.uint16)))
    return frames, np.array(truth[::2], float)


def kitti_scenes(data):
    chosen = [each for each in tracklets(data, "0001") if len(each.frames) > 1]
    frames = {
        frame: ks.Frame(
            rgb=frame.rgb,
            depth=depth_image(frame.calibration.lidar_to_pixels, frame.points, frame.rgb.shape[1::-1]),
            time=frame.time,
        )
        for frame in {frame for each in chosen for frame in each.frames}
    }
    return [([frames[frame] for frame in each.frames], to_xywh(each.xyxy)) for each in chosen]


def cost(frames, truth, sensor, level):
    """Against colour alone; the best of five for each."""
    runs = [(run(frames, truth, fusion=level)[1], run(without(frames, sensor), truth)[1]) for _ in range(5)]
    return f"{np.divide(*np.min(runs, axis=0)):.2f}"


def main(data):
    cv2.setNumThreads(1)
    frames, truth = diamond(data)
    rows = [
        [f"{kept} alone", run(without(frames, other), truth)[0], "", "", ""]
        for kept, other in (("Colour", "thermal"), ("Thermal", "rgb"))
    ]
    for level in LEVELS:
        outs = [
            [run(blacked_out(frames, sensor, start), truth, fusion=level)[0] for start in BLACKOUT_STARTS]
            for sensor in ("rgb", "thermal")
        ]
        cells = [f"{np.median(each):.1f}; {min(each):.1f}" for each in outs]
        rows.append(
            [f"`{level}`", run(frames, truth, fusion=level)[0], *cells, cost(frames, truth, "thermal", level)]
        )
        print(level, np.round(outs).tolist())
    print_table("diamond", ["`fast`", "AUC", "Colour out: median; least", "Thermal out", "Time"], rows)

    bag = data / "clips/rgbd/bag1"
    real = list(ks.read_video(bag / "video.mp4", depth=bag / "depth"))
    box = np.tile(np.loadtxt(bag / "init.txt", delimiter=","), (len(real), 1))
    sets = [list(map(look_alike_scene, range(100, 120))), kitti_scenes(data)]
    rows = [
        ["Colour alone", *(np.mean([run(without(a, "depth"), b)[0] for a, b in each]) for each in sets), ""]
    ]
    for level in LEVELS:
        scores = (np.mean([run(*scene, fusion=level)[0] for scene in each]) for each in sets)
        rows.append([f"`{level}`", *scores, cost(real, box, "depth", level)])
    print_table("Depth", ["`fast`", "Drawn", "KITTI 0001", "Time on `bag1`"], rows)
