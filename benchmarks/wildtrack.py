"""WILDTRACK's true boxes as noisy detections, and IDF1 on the ground."""

import json
from collections import Counter
from xml.etree import ElementTree

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

import keepsight as ks

CAMERAS = ("CVLab1", "CVLab2", "CVLab3", "CVLab4", "IDIAP1", "IDIAP2", "IDIAP3")
DROPPED, JITTER, WITHIN = 0.2, 0.05, 1.0


def homography(folder, camera):
    """From pixels to metres."""

    def numbers(path, tag):
        return np.array(ElementTree.parse(folder / "calibrations" / path).findtext(tag).split(), float)

    inner = numbers(f"intrinsic_zero/intr_{camera}.xml", "camera_matrix/data").reshape(3, 3)
    turn, shift = (numbers(f"extrinsic/extr_{camera}.xml", tag) for tag in ("rvec", "tvec"))
    return np.linalg.inv(inner @ np.column_stack([cv2.Rodrigues(turn)[0][:, :2], shift / 100]))


def moments(folder, seed):
    """For each frame: the true identities and places, and each camera's detections."""
    random = np.random.default_rng(seed)
    for file in sorted(folder.glob("annotations_positions/*.json")):
        people, views = json.loads(file.read_bytes()), []
        for camera in range(len(CAMERAS)):
            xyxy = np.array(
                [[each["views"][camera][k] for k in ("xmin", "ymin", "xmax", "ymax")] for each in people]
            )
            xyxy = random.permutation(xyxy[(xyxy != -1).any(axis=1) & (random.random(len(xyxy)) > DROPPED)])
            xyxy = xyxy + random.normal(0, JITTER, xyxy.shape) * np.tile(xyxy[:, 2:] - xyxy[:, :2], 2)
            views.append(np.column_stack([xyxy, np.full(len(xyxy), 0.9)]))
        row, column = np.divmod([each["positionID"] for each in people], 480)
        yield (
            np.array([each["personID"] for each in people]),
            np.column_stack([column, row]) * 0.025 - (3, 9),
            views,
        )


def ground_idf1(folder, seed=0, **settings):
    tracker = ks.OverlappingCameras([homography(folder, camera) for camera in CAMERAS], fps=2, **settings)
    together, rows = Counter(), 0
    for ids, places, views in moments(folder, seed):
        ground = tracker.update(views)
        true, found = np.nonzero(np.linalg.norm(places[:, None] - ground.xy, axis=2) <= WITHIN)
        together.update(zip(ids[true], ground.ids[found], strict=True))
        rows += len(ids) + len(ground.ids)
    counts = np.zeros(np.max(list(together), axis=0) + 1)
    counts[tuple(np.transpose(list(together)))] = list(together.values())
    return 200 * counts[linear_sum_assignment(counts, maximize=True)].sum() / rows
