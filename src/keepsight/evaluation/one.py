"""The rules of the single-object benchmarks."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.log import COLUMNS_3D
from keepsight.datasets.sequence import Sequence
from keepsight.evaluation.many import ALL
from keepsight.geometry.boxes3d import overlaps_3d
from keepsight.io.any_table import open_table
from keepsight.io.trajectory import has_area, read_trajectory
from keepsight.metrics import one_pass
from keepsight.metrics.tally import EPSILON, Scores, Tally, percent

GTOT_PRECISION_AT = 5  # pixels, as its targets are small
BOX3D_COLUMNS = 7


@dataclass(frozen=True)
class OneProtocol:
    name: str
    rules: Callable[[Sequence, Any, Any], Tally]
    scores: Callable[[Tally], Scores]
    quick_scores: Callable[[Tally], Scores] | None = None  # that have the headline too

    def tally(self, sequence: Sequence, truth: Any, results: Any) -> dict[str, Tally]:
        return {ALL: self.rules(sequence, truth, results)}

    def headline(self, tally: Tally, name: str) -> float:
        return (self.quick_scores or self.scores)(tally).get(name, np.nan)


def check_lengths(true: int, found: int, what: str = "the results") -> None:
    if true != found:
        hint = ": the truth of a test split is with its server" if true == 1 else ""
        raise InputError(f"the truth has {true:,} frames, and {what} {found:,}{hint}")


def _boxes(sequence: Sequence, truth: Any, results: Any) -> tuple[Array, Array, Array]:
    """The true and found boxes, and the confidences, which are NaN where the tracker gives no box."""
    true, found = read_trajectory(truth), read_trajectory(open_table(results, "the results"))
    check_lengths(len(true.xywh), len(found.xywh))
    if sequence.absent is not None:
        check_lengths(len(true.xywh), len(sequence.absent), "its absence flags")
    found.xywh[:, :2] += 0 if found.is_bare else sequence.pixel_origin
    found.xywh[:1] = true.xywh[:1]
    return true.xywh, found.held(), np.where(found.given, found.scores, np.nan)


def _overlaps(a: Array, b: Array) -> Array:
    sides = np.minimum(a[:, :2] + a[:, 2:], b[:, :2] + b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])
    shared = sides.clip(0).prod(axis=1)
    return np.nan_to_num(shared / (a[:, 2:].prod(axis=1) + b[:, 2:].prod(axis=1) - shared + EPSILON)).clip(
        0, 1
    )


def _measures(true: Array, found: Array) -> Array:
    """Rows of overlap, centre error, and centre error over the true size."""
    offsets = found[:, :2] + found[:, 2:] / 2 - true[:, :2] - true[:, 2:] / 2
    relative = offsets / np.maximum(true[:, 2:], EPSILON)
    return np.array([_overlaps(true, found), np.hypot(*offsets.T), np.hypot(*relative.T)])


def _curves(measures: Array, counted: Array) -> Tally:
    missed = counted & (measures[0] == 0)
    begins = np.flatnonzero(np.diff(missed[counted].astype(int), prepend=0) > 0)
    return one_pass.tally(*measures[:, counted]) | {"troubled_frames": [np.flatnonzero(counted)[begins]]}


def _one_pass(sequence: Sequence, truth: Any, results: Any) -> Tally:
    true, found, _ = _boxes(sequence, truth, results)
    return _curves(_measures(true, found), ~np.isnan(true[:, 0]))


def _long_term(sequence: Sequence, truth: Any, results: Any) -> Tally:
    true, found, confidences = _boxes(sequence, truth, results)
    measures, visible = _measures(true, found), has_area(true)
    return _curves(measures, visible) | one_pass.long_term_tally(measures[0], confidences, visible)


def _lasot(sequence: Sequence, truth: Any, results: Any) -> Tally:
    """A frame without the target counts, as a miss."""
    true, found, _ = _boxes(sequence, truth, results)
    measures, absent = _measures(true, found), ~has_area(true)
    measures[:, absent if sequence.absent is None else absent | sequence.absent] = [[0], [np.inf], [np.inf]]
    return _curves(measures, np.ones(len(true), bool))


def _got10k(sequence: Sequence, truth: Any, results: Any) -> Tally:
    """The first frame and those without the target do not count. Boxes are pushed into the frame."""
    true, found, _ = _boxes(sequence, truth, results)
    for xywh in (true, found) if sequence.size else ():
        xywh[:, :2] = xywh[:, :2].clip(0, sequence.size)
        xywh[:, 2:] = xywh[:, 2:].clip(0, sequence.size - xywh[:, :2])
    counted = np.arange(len(true)) > 0
    counted &= ~np.isnan(true[:, 0]) if sequence.absent is None else ~sequence.absent
    measures = _measures(true, found)
    return _curves(measures, counted) | one_pass.pooled_tally(measures[0, counted])


def _tracking_net(sequence: Sequence, truth: Any, results: Any) -> Tally:
    true, found, _ = _boxes(sequence, truth, results)
    return _curves(_measures(true.round(), found.round()), np.ones(len(true), bool))


def _colour_and_thermal(sequence: Sequence, truth: Any, results: Any) -> Tally:
    measures = _better_measures(sequence, truth, results)
    return _curves(measures, np.ones(measures.shape[1], bool))


def _gtot(sequence: Sequence, truth: Any, results: Any) -> Tally:
    """Each frame weighs the same."""
    overlaps, errors, _ = measures = _better_measures(sequence, truth, results)
    return _curves(measures, np.ones(len(errors), bool)) | {
        "frames": len(errors),
        "success_area": one_pass.mean_height((overlaps[:, None] > one_pass.OVERLAPS).sum(axis=0)),
        "near": np.count_nonzero(errors < GTOT_PRECISION_AT),
    }


def _better_measures(sequence: Sequence, truth: Any, results: Any) -> Array:
    """Each frame takes the better of the two sensors' truths."""
    true, found, _ = _boxes(sequence, truth, results)
    if sequence.thermal_truth is None:
        raise InputError("this protocol needs a thermal truth beside the colour one")
    thermal = read_trajectory(open_table(sequence.thermal_truth, "the thermal truth")).xywh
    check_lengths(len(true), len(thermal), "the thermal truth")
    one, other = (_measures(each, found.round()) for each in (true, thermal))
    return np.vstack([np.fmax(one[0], other[0]), np.fmin(one[1:], other[1:])])


def _maximum_scores(tally: Tally) -> Scores:
    scores = one_pass.scores(tally)
    return {"MSR": scores["AUC"], "MPR": scores["Precision"]}


def _gtot_scores(tally: Tally) -> Scores:
    frames = tally["frames"]
    return {"MSR": percent(tally["success_area"], frames), "MPR": percent(tally["near"], frames)}


def _in_3d(sequence: Sequence, truth: Any, results: Any) -> Tally:
    tables = truth, open_table(results, "the results")
    true, found = map(_boxes_3d, tables)
    check_lengths(len(true), len(found))
    true, found = (each[~np.isnan(true).any(axis=1)] for each in (true, found))
    return one_pass.tally_3d(
        np.nan_to_num(overlaps_3d(true, found)), np.linalg.norm(true[:, :3] - found[:, :3], axis=1)
    )


def _boxes_3d(table: Any) -> Array:
    if set(COLUMNS_3D) <= set(table.names or ()):
        return table.numbers([table.names.index(name) for name in COLUMNS_3D], blanks=True)
    if table.width != BOX3D_COLUMNS:
        raise InputError(f"{table.origin}: the rows must be x,y,z,length,width,height,yaw")
    return table.numbers(range(BOX3D_COLUMNS))


def _masks(sequence: Sequence, truth: Path, results: Any) -> Tally:
    """Each object weighs the same. The first and last frames do not count."""
    from keepsight.geometry.masks import outline_agreement, region_overlap
    from keepsight.io.image_folder import image_paths, read_labels

    if not (isinstance(results, Path) and results.is_dir()):
        raise InputError("the truth is a folder of masks, so the results must be one too")
    true_paths, found_paths = image_paths(truth), image_paths(results)
    check_lengths(len(true_paths), len(found_paths))
    objects = np.setdiff1d(read_labels(true_paths[0]), [0]) if len(true_paths) > 2 else np.empty(0)
    if not len(objects):
        raise InputError(f"{truth}: scoring needs three masks or more, with an object in the first")
    sums = np.zeros(2)
    for true_path, found_path in zip(true_paths[1:-1], found_paths[1:-1], strict=True):
        true, found = read_labels(true_path), read_labels(found_path)
        if true.shape != found.shape:
            raise InputError(
                f"{found_path}: the mask has the shape {found.shape}, and the truth {true.shape}"
            )
        for label in objects:
            pair = (true == label, found == label) if len(objects) > 1 else (true > 0, found > 0)
            sums += region_overlap(*pair), outline_agreement(*pair)
    return {"objects": len(objects), "agreement": sums / (len(true_paths) - 2)}


def _mask_scores(tally: Tally) -> Scores:
    region, outline = (percent(each, tally["objects"]) for each in tally["agreement"])
    return {"J&F": (region + outline) / 2, "J": region, "F": outline}


PROTOCOLS = (
    OneProtocol("one-pass", _one_pass, one_pass.scores),
    OneProtocol(
        "long-term",
        _long_term,
        lambda tally: one_pass.scores(tally) | one_pass.long_term_scores(tally),
        one_pass.scores,
    ),
    OneProtocol("LaSOT", _lasot, one_pass.scores),
    OneProtocol("GOT-10k", _got10k, one_pass.pooled_scores),
    OneProtocol("TrackingNet", _tracking_net, one_pass.area_scores),
    OneProtocol("RGB-T", _colour_and_thermal, _maximum_scores),
    OneProtocol("GTOT", _gtot, _gtot_scores),
    OneProtocol("3D", _in_3d, one_pass.scores_3d),
    OneProtocol("DAVIS", _masks, _mask_scores),
)
