"""The JSON of nuScenes' detection results, and that of its tracking results."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.log import TrackLog
from keepsight.io.text import read_json

FPS = 2.0
BETWEEN_SCENES = 60.0  # seconds that are put between two scenes, so that no track lives on
TRACKED = ("bicycle", "bus", "car", "motorcycle", "pedestrian", "trailer", "truck")
MOST_BOXES = 500  # in a sample, that the benchmark takes


class Samples(NamedTuple):
    """In the order in which they are tracked."""

    tokens: list[str]
    times: Array
    meta: Any


def read_nuscenes(path: Path, samples_path: Path | None) -> tuple[Samples, list[tuple[int, str]], Array]:
    """The samples; each detection's frame and class; and rows of its box, score and velocity."""
    content = read_json(path)
    try:
        samples = _samples(list(content["results"]), content.get("meta", {}), samples_path)
        found = [
            (frame, each) for frame, token in enumerate(samples.tokens) for each in content["results"][token]
        ]
        rows = np.array([_values(each) for _, each in found], float).reshape(-1, 10)
        return samples, [(frame, str(each["detection_name"])) for frame, each in found], rows
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"{path}: these are not nuScenes' detection results: {error!r}") from None


def _values(detection: dict[str, Any]) -> list[float]:
    (x, y, z), (width, length, height), (w, i, j, k) = (
        detection[name] for name in ("translation", "size", "rotation")
    )
    yaw = math.atan2(2 * (w * k + i * j), w * w + i * i - j * j - k * k)
    x_rate, y_rate = detection.get("velocity") or (math.nan, math.nan)
    return [x, y, z, length, width, height, yaw, detection["detection_score"], x_rate, y_rate]


def _samples(tokens: list[str], meta: Any, path: Path | None) -> Samples:
    """Without the data set's sample.json, they are one scene, in the file's order."""
    if path is None:
        return Samples(tokens, np.arange(len(tokens)) / FPS, meta)
    try:
        places = {each["token"]: (each["scene_token"], each["timestamp"] / 1e6) for each in read_json(path)}
    except (LookupError, TypeError, OverflowError) as error:
        raise InputError(f"{path}: this is not nuScenes' sample.json: {error!r}") from None
    for token in set(tokens) - places.keys():
        raise InputError(f"{path}: there is no sample {token}")
    for token in (each for each in tokens if not math.isfinite(places[each][1])):
        raise InputError(f"{path}: the sample {token} has no finite time")
    tokens = sorted(tokens, key=places.__getitem__)
    steps = [
        time - places[before][1] if scene == places[before][0] else BETWEEN_SCENES
        for before, (scene, time) in zip(tokens, map(places.__getitem__, tokens[1:]), strict=False)
    ]
    return Samples(tokens, np.cumsum([0.0, *steps]), meta)


def samples_text(samples: Samples, log: TrackLog, numbers: Sequence[int]) -> str:
    """An entry of `results` for each of these frames, with only the classes that the benchmark tracks."""
    entries = (
        f"{',' * (frame > 0)}\n{json.dumps(samples.tokens[frame])}: "
        + json.dumps(_boxes(samples.tokens[frame], log.in_frame(frame)))
        for frame in numbers
    )
    return "".join(entries)


def _boxes(token: str, log: TrackLog) -> list[dict[str, Any]]:
    log, boxes = log[np.argsort(-log.scores, kind="stable")], []
    for row, velocity in zip(
        log.rows(), () if log.velocities is None else log.velocities.tolist(), strict=False
    ):
        if row.box3d and row.label in TRACKED:
            *centre, length, width, height, yaw = row.box3d
            boxes.append(
                {
                    "sample_token": token,
                    "translation": centre,
                    "size": [width, length, height],
                    "rotation": [math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)],
                    "velocity": velocity,
                    "tracking_id": str(row.id),
                    "tracking_name": row.label,
                    "tracking_score": row.score,
                }
            )
    return boxes[:MOST_BOXES]
