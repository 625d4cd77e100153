"""Result rows that come down a pipe, as soon as they come."""

import csv
import io
from collections.abc import Iterator

from keepsight.core.errors import InputError
from keepsight.core.log import TrackLog
from keepsight.io.track_log import read_tracks

MOST_AT_ONCE = 1 << 20  # bytes


def piped_logs(pipe: io.BufferedReader, fps: float | None) -> Iterator[TrackLog]:
    """Of the CSV that `track` and `follow` print."""
    header, rest = next(csv.reader([pipe.readline().decode("utf-8-sig", "replace")]), []), b""
    if header and "time" not in header:
        raise InputError("standard input must be CSV with a time column, as keepsight track prints it")
    while chunk := pipe.read1(MOST_AT_ONCE) or (rest and b"\n"):
        whole, _, rest = (rest + chunk).rpartition(b"\n")
        if rows := list(filter(None, csv.reader(io.StringIO(whole.decode(errors="replace"))))):
            for row in (row for row in rows if len(row) != len(header)):
                raise InputError(f"standard input: a row has {len(row)} cells, not {len(header)}: {row}")
            columns = zip(header, zip(*rows, strict=True), strict=True)
            yield read_tracks({name: [cell or None for cell in cells] for name, cells in columns}, fps)
