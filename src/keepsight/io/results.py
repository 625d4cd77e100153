"""Result rows as CSV, MOTChallenge text or JSON Lines."""

import csv
import io
import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from keepsight.core.errors import InputError
from keepsight.core.row import Row


class Format(NamedTuple):
    header: str
    lines: Callable[[int, float, Sequence[Row]], str]  # from a frame's number, time and rows


COLUMNS = ("frame", "time", "id", "x", "y", "w", "h", "score", "class", "status")


def _csv_lines(frame: int, time: float, rows: Sequence[Row]) -> str:
    start = f"{frame},{time:.6f}"
    return "".join(
        [
            f"{start},{identity},{_box_cells(xywh)},{score:.6g},{text_cell(label)},{status}\n"
            for identity, xywh, score, label, status, _ in rows
        ]
    )


def _mot_lines(frame: int, time: float, rows: Sequence[Row]) -> str:
    return "".join(
        [f"{frame + 1},{r.id},{_box_cells(r.xywh)},{r.score:.6g},-1,-1,-1\n" for r in rows if r.xywh]
    )


def _json_lines(frame: int, time: float, rows: Sequence[Row]) -> str:
    lines = []
    for identity, xywh, score, label, status, _ in rows:
        box = [float(f"{value:.6g}") for value in xywh] if xywh else [None] * 4
        values = [frame, round(time, 6), identity, *box, float(f"{score:.6g}"), label, status]
        lines.append(json.dumps(dict(zip(COLUMNS, values, strict=True))) + "\n")
    return "".join(lines)


def _box_cells(xywh: Sequence[float] | None) -> str:
    if not xywh:
        return ",,,"
    return "%.6g,%.6g,%.6g,%.6g" % tuple(xywh)  # noqa: UP031 (twice as fast as four f-string fields)


@lru_cache(maxsize=1024)
def text_cell(label: int | str | None) -> str:
    """A name as a CSV cell. An apostrophe stops a spreadsheet from running a name as a formula."""
    if not isinstance(label, str) or not label:
        return "" if label is None else str(label)
    cell = io.StringIO()
    csv.writer(cell).writerow(["'" + label if label[0] in "=+-@\t\r" else label])
    return cell.getvalue().removesuffix("\r\n")


CSV = Format(",".join(COLUMNS) + "\n", _csv_lines)
FORMATS = {".csv": CSV, ".txt": Format("", _mot_lines), ".jsonl": Format("", _json_lines)}


def result_format(path: Path) -> Format:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: the name must end in .csv, .txt (MOTChallenge) or .jsonl")
    return FORMATS[path.suffix.lower()]
