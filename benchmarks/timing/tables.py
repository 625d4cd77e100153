"""Reading, writing, counting, measuring and scoring tracks."""

import json
from functools import partial
from xml.etree import ElementTree

import motrics
import numpy as np
import polars
import supervision

import keepsight as ks
from keepsight.evaluation.page import as_html
from keepsight.io.camera_file import read_warps
from keepsight.io.detection_file import read_detections
from keepsight.io.rig_files import read_poses
from keepsight.pipeline.convert import write_tracks
from timing.inputs import OBJECTS

LINE = (900, 0, 900, 1900)
READERS = {
    "csv": ("Polars", polars.read_csv),
    "mot": ("Polars", partial(polars.read_csv, has_header=False)),
    "kitti": ("Polars", partial(polars.read_csv, has_header=False, separator=" ")),
    "parquet": ("Polars", polars.read_parquet),
    "jsonl": ("Polars", polars.read_ndjson),
    "coco": ("`json`", lambda path: json.loads(path.read_bytes())),
    "cvat": ("`ElementTree`", ElementTree.parse),
}
WRITERS = {
    **dict.fromkeys(["csv", "mot", "kitti"], polars.DataFrame.write_csv),
    "parquet": polars.DataFrame.write_parquet,
    "jsonl": polars.DataFrame.write_ndjson,
    "coco": lambda whole, path: path.write_text(json.dumps(whole)),
    "cvat": ElementTree.ElementTree.write,
}


def read(name, inputs, reader=ks.read_tracks):
    path = inputs.table(name)
    return partial(reader, path), partial(READERS[name][1], path)


def write(name, inputs):
    source = inputs.table(name)
    whole, path = READERS[name][1](source), source.with_stem("written")
    return partial(write_tracks, inputs.log, path, name), partial(WRITERS[name], whole, path)


def matrices(reader, row, inputs):
    path, frames = inputs.folder / "matrices.txt", np.arange(len(inputs.log) // OBJECTS)
    np.savetxt(path, np.column_stack([frames, np.tile(row, (len(frames), 1))])[:, len(row) > 6 :], "%.9g")
    return partial(reader, path), partial(np.loadtxt, path)


def to_frame(inputs):
    return inputs.log.to_polars, partial(polars.DataFrame, inputs.tracks)


def line_zone(inputs):
    log = inputs.log
    xyxy = np.hstack([log.xywh[:, :2], log.xywh[:, :2] + log.xywh[:, 2:]]).reshape(-1, OBJECTS, 4)
    theirs = [
        supervision.Detections(boxes, class_id=ids % 2, tracker_id=ids)
        for boxes, ids in zip(xyxy, log.ids.reshape(-1, OBJECTS), strict=True)
    ]
    ends = supervision.Point(*LINE[:2]), supervision.Point(*LINE[2:])
    return lambda: list(map(supervision.LineZone(*ends).trigger, theirs))


def count(inputs):
    return partial(ks.count, inputs.log, [LINE]), line_zone(inputs)


def count_live(inputs):
    tracks = list(map(ks.multi_tracker().update, inputs.crowd))
    theirs = [
        supervision.Detections(each.xyxy, class_id=each.classes, tracker_id=each.ids) for each in tracks
    ]
    ends = supervision.Point(*LINE[:2]), supervision.Point(*LINE[2:])
    return (
        lambda: list(map(ks.Counter([LINE]).update, tracks)),
        lambda: list(map(supervision.LineZone(*ends).trigger, theirs)),
    )


def with_motrics(path):
    true_ids, true_boxes, ids, boxes = motrics.align_frames(*map(motrics.load_motchallenge, (path, path)))
    motrics.evaluate(motrics.Frames(true_ids, true_boxes), motrics.Frames(ids, boxes))


def evaluate(inputs):
    path = inputs.table("mot")
    return lambda: ks.evaluate(path, path).as_dict(), partial(with_motrics, path)


def report(inputs):
    return partial(as_html, {"ours": ks.evaluate(inputs.table("mot"), inputs.table("mot"))}), None


CASES = [
    *((f"`read_tracks`, {name}", peer, partial(read, name)) for name, (peer, _) in READERS.items()),
    ("Reading detections, csv", "Polars", partial(read, "csv", reader=read_detections)),
    ("Reading a camera file", "`np.loadtxt`", partial(matrices, read_warps, np.eye(2, 3).ravel() + 1e-4)),
    ("Reading poses", "`np.loadtxt`", partial(matrices, read_poses, np.eye(3, 4).ravel() + 1e-4)),
    *((f"Writing {name}", peer, partial(write, name)) for name, (peer, _) in READERS.items()),
    ("`to_polars`", "Polars, from columns", to_frame),
    ("`count`", "supervision", count),
    ("`Counter.update`", "supervision", count_live),
    ("`measure`", "", lambda inputs: (partial(ks.measure, inputs.log), None)),
    ("`evaluate`", "motrics", evaluate),
    ("The HTML report", "", report),
]
