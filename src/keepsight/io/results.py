"""Result rows as CSV, MOTChallenge text or JSON Lines."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.log import Label, TrackLog
from keepsight.io.parquet import csv_to_parquet


class Format(NamedTuple):
    header: str
    lines: Callable[[TrackLog, Sequence[int]], str]  # also from the frames' numbers: some may have no rows
    footer: str = ""
    finish: Callable[[Path], None] | None = None  # turns the text file into the real one, in place


COLUMNS = ("frame", "time", "id", "x", "y", "w", "h", "score", "class", "status")
BOX_CELLS = "{:.6g},{:.6g},{:.6g},{:.6g}"
# With no type, a whole number keeps its ".0", and so a reader takes the column for floats.
BOX_FIELDS = '"x": {:.6}, "y": {:.6}, "w": {:.6}, "h": {:.6}'


def filled(template: str, *columns: Iterable[object]) -> list[str]:
    """The template for each row of the columns."""
    return list(
        map(template.format, *(each.tolist() if isinstance(each, np.ndarray) else each for each in columns))
    )


def box_texts(template: str, boxes: Array, blank: str) -> list[str]:
    """`blank` stands for each number of a box that is NaN."""
    texts, missing = filled(template, *boxes.T), re.sub("{.*?}", blank, template)
    for row in np.flatnonzero(np.isnan(boxes[:, 0])).tolist():
        texts[row] = missing
    return texts


def csv_lines(log: TrackLog, _: Sequence[int], *more: list[str]) -> str:
    template = "{},{:.6f},{},{},{:.6g},{},{}" + ",{}" * len(more) + "\n"
    columns = log.frames, log.times, log.ids, box_texts(BOX_CELLS, log.xywh, ""), log.scores
    return "".join(filled(template, *columns, log.row_labels(text_cell), log.row_statuses(text_cell), *more))


def json_lines(log: TrackLog, _: Sequence[int], *more: list[str]) -> str:
    template = '{{"frame": {}, "time": {}, "id": {}, {}, "score": {:.6}, "class": {}, "status": {}'
    columns = log.frames, log.times.round(6), log.ids, box_texts(BOX_FIELDS, log.xywh, "null"), log.scores
    texts = log.row_labels(json.dumps), log.row_statuses(json.dumps)
    return "".join(filled(template + ", {}" * len(more) + "}}\n", *columns, *texts, *more))


def _mot_lines(log: TrackLog, _: Sequence[int]) -> str:
    log, template = log.with_boxes(), "{},{}," + BOX_CELLS + ",{:.6g},-1,-1,-1\n"
    return "".join(filled(template, log.frames + 1, log.ids, *log.xywh.T, log.scores))


def text_cell(label: Label) -> str:
    """A name as a CSV cell. An apostrophe stops a spreadsheet from running a name as a formula."""
    if not isinstance(label, str) or not label:
        return "" if label is None else str(label)
    cell = io.StringIO()
    csv.writer(cell).writerow(["'" + label if label[0] in "=+-@\t\r" else label])
    return cell.getvalue().removesuffix("\r\n")


CSV = Format(",".join(COLUMNS) + "\n", csv_lines)
FORMATS = {
    ".csv": CSV,
    ".txt": Format("", _mot_lines),
    ".jsonl": Format("", json_lines),
    ".parquet": CSV._replace(finish=csv_to_parquet),
}


def result_format(path: Path | None, formats: Mapping[str, Format]) -> Format:
    """Standard output takes CSV."""
    suffix = path.suffix.lower() if path else ".csv"
    if suffix not in formats:
        raise InputError(f"{path}: the name must end in one of {', '.join(sorted(formats))}")
    return formats[suffix]
