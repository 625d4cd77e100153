"""CVAT's XML for video, version 1.1. It counts frames and tracks from 0."""

from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.limits import MOST_ROWS
from keepsight.core.log import Label, TrackLog
from keepsight.io.results import filled

NAMES = "frame", "id", "x1", "y1", "x2", "y2", "score", "class", "status"
LONGEST_SPAN = 10**6  # frames between two key frames
UNNAMED = "object"
STATUSES = np.array(["interpolated", "observed"], object)
BOX = (
    '    <box frame="{}" xtl="{:.8g}" ytl="{:.8g}" xbr="{:.8g}" ybr="{:.8g}" keyframe="1" outside="{}" '
    'occluded="0" z_order="0">\n      <attribute name="score">{:.6g}</attribute>\n    </box>\n'
)
HEAD = """<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <version>1.1</version>
  <meta>
    <task>
      <size>{size}</size>
      <mode>interpolation</mode>
      <start_frame>0</start_frame>
      <stop_frame>{last}</stop_frame>
      <labels>{labels}</labels>
    </task>
  </meta>
"""
_frame_and_corners = itemgetter("frame", "xtl", "ytl", "xbr", "ybr")


def cvat_columns(path: Path) -> dict[str, Any]:
    tracks, count, has_images = [], 0, False
    try:
        for _, element in ElementTree.iterparse(path):
            has_images |= element.tag == "image"
            if element.tag == "track":
                tracks.append(_track_columns(element, MOST_ROWS - count))
                count += len(tracks[-1][0])
                element.clear()  # a whole tree takes ten times its file's size
        if element.tag != "annotations" or (has_images and not tracks):
            raise ValueError("it has no tracks; export it as CVAT for video")
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path}: this is not CVAT's XML for video: {cause}") from None
    return {
        name: np.concatenate([each[place] for each in tracks] or [np.empty(0)])
        for place, name in enumerate(NAMES)
    }


def _track_columns(track: ElementTree.Element, room: int) -> list[Array]:
    """A box holds until the next, towards which it moves, unless it is marked as outside."""
    number, boxes = (
        int(track.attrib["id"]),
        sorted(track.iter("box"), key=lambda box: int(box.attrib["frame"])),
    )
    if not boxes and len(track):
        raise ValueError(f"track {number} is of {track[0].tag} shapes, not of boxes")
    keys = np.array([_frame_and_corners(box.attrib) for box in boxes], float).reshape(-1, 5)
    scores = np.array(
        [next((each.text for each in box if each.get("name") == "score"), 1) or 1 for box in boxes], float
    )
    is_shown = np.array([box.get("outside") != "1" for box in boxes], bool)
    is_key = np.array([box.get("keyframe") != "0" for box in boxes], bool)
    with np.errstate(invalid="ignore", over="ignore"):
        moves = np.diff(keys, axis=0, append=keys[-1:])
        spans = np.maximum(moves[:, 0], 1) * is_shown
        if spans.max(initial=0) > LONGEST_SPAN or spans.sum() > room:
            raise ValueError(f"track {number} has {len(boxes):,} boxes for {spans.sum():,.0f} frames")
        before = np.repeat(np.arange(len(boxes)), spans.astype(int))
        steps = np.arange(len(before)) - (spans.cumsum() - spans)[before]
        xyxy = keys[before, 1:] + moves[before, 1:] * (steps / spans[before])[:, None]
    statuses = STATUSES[(is_key[before] & (steps == 0)).astype(int)]
    ids, labels = np.full(len(steps), number + 1.0), np.full(len(steps), track.get("label"), object)
    return [keys[before, 0] + steps, ids, *xyxy.T, scores[before], labels, statuses]


def cvat_text(log: TrackLog) -> Iterator[str]:
    last, log = log.frames.max(initial=0), log.with_boxes()
    order = np.argsort(log.ids, kind="stable")
    tracks = np.split(order, np.flatnonzero(np.diff(log.ids[order])) + 1) if len(log) else []
    names = [class_name(log.labels[log.classes[rows[-1]]]) for rows in tracks]
    labels = "".join(f"<label><name>{escape(each)}</name></label>" for each in dict.fromkeys(names))
    yield HEAD.format(size=last + 1, last=last, labels=labels)
    first_id = log.ids.min(initial=1)
    for rows, name in zip(tracks, names, strict=True):
        frames = log.frames[rows]
        ends = (np.diff(frames, append=-1) != 1) & (
            frames < last
        )  # each is followed by a box that is outside
        rows = np.repeat(rows, 1 + ends)
        outside, (x, y, width, height) = (np.diff(rows, prepend=-1) == 0).astype(int), log.xywh[rows].T
        boxes = filled(
            BOX, log.frames[rows] + outside, x, y, x + width, y + height, outside, log.scores[rows]
        )
        yield f'  <track id="{log.ids[rows[0]] - first_id}" label={quoteattr(name)} source="auto">\n'
        yield "".join(boxes) + "  </track>\n"
    yield "</annotations>\n"


def class_name(label: Label) -> str:
    return UNNAMED if label is None else str(label)
