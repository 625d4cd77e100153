"""COCO's JSON with videos and identities, as TAO and MMTracking write it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from keepsight.core.errors import InputError
from keepsight.core.log import TrackLog
from keepsight.io.cvat import class_name
from keepsight.io.results import filled
from keepsight.io.text import read_json

ANNOTATION = (
    '\n{{"id": {0}, "image_id": {1}, "video_id": 1, "category_id": {2}, "track_id": {3}, "instance_id": {3}, '
    '"bbox": [{4:.6}, {5:.6}, {6:.6}, {7:.6}], "area": {8:.6}, "iscrowd": 0, '
    '"score": {9:.6}, "status": {10}}}'
)


def coco_columns(path: Path) -> dict[str, Any]:
    whole = read_json(path)
    try:
        images, found = {each["id"]: each for each in whole["images"]}, whole["annotations"]
        if (videos := len({each.get("video_id") for each in images.values()})) > 1:
            raise ValueError(f"it has {videos:,} videos, and a file of tracks has one")
        names = {each["id"]: each["name"] for each in whole.get("categories", ())}
        shown = [images[each["image_id"]] for each in found]
        columns = {
            "frame": [each["frame_index"] if "frame_index" in each else each["frame_id"] for each in shown],
            "id": [each["track_id"] if "track_id" in each else each["instance_id"] for each in found],
            **{name: [each["bbox"][place] for each in found] for place, name in enumerate("xywh")},
            "score": [each.get("score", 1) for each in found],
            "class": [names.get(each.get("category_id"), each.get("category_id")) for each in found],
            "status": [each.get("status", "observed") for each in found],
        }
        # Some writers count `frame_id` from 1, and list every frame.
        if images and all(
            each.get("frame_id", 0) > 0 and "frame_index" not in each for each in images.values()
        ):
            columns["frame"] = [each - 1 for each in columns["frame"]]
        return columns | (
            {"time": [each["time"] for each in shown]} if all("time" in each for each in shown) else {}
        )
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: this is not COCO video JSON: {cause}") from None


def coco_text(log: TrackLog, name: str, size: tuple[int, int] | None) -> Iterator[str]:
    numbers, firsts = np.unique(log.frames, return_index=True)
    images = [
        {"id": frame + 1, "video_id": 1, "frame_id": frame, "frame_index": frame, "time": time}
        | {"file_name": f"{name}/{frame:06}.jpg"}
        | dict(zip(("width", "height"), size or (), strict=False))
        for frame, time in zip(numbers.tolist(), log.times[firsts].round(6).tolist(), strict=True)
    ]
    log = log.with_boxes()
    used = dict.fromkeys(class_name(log.labels[each]) for each in np.unique(log.classes))
    categories = {each: number for number, each in enumerate(used, 1)}
    listed = [{"id": number, "name": each} for each, number in categories.items()]
    yield json.dumps({"videos": [{"id": 1, "name": name}], "images": images, "categories": listed})[:-1]
    yield ', "annotations": ['
    done = 0
    for part in log.in_parts():
        kinds, areas = (
            part.row_labels(lambda each: categories.get(class_name(each))),
            part.xywh[:, 2:].prod(1),
        )
        columns = range(done + 1, done + len(part) + 1), part.frames + 1, kinds, part.ids, *part.xywh.T, areas
        yield "," * bool(done) + ",".join(
            filled(ANNOTATION, *columns, part.scores, part.row_statuses(json.dumps))
        )
        done += len(part)
    yield "]}\n"
