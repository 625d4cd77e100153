"""Adding a live run's rows to those of an earlier one."""

from dataclasses import replace
from pathlib import Path
from time import time as wall_clock
from typing import NamedTuple

from keepsight.core.errors import InputError
from keepsight.core.log import TrackLog
from keepsight.io.results import CSV, Format
from keepsight.io.staging import cut_half_row
from keepsight.io.track_log import read_tracks


class Earlier(NamedTuple):
    """What is added to each new row, so that no frame, time or identity comes twice."""

    is_resumed: bool = False
    size: int = 0  # of the whole rows, in bytes
    frames: int = 0
    seconds: float = 0.0
    objects: int = 0

    def followed_by(self, log: TrackLog) -> TrackLog:
        return replace(
            log, frames=log.frames + self.frames, times=log.times + self.seconds, ids=log.ids + self.objects
        )


def earlier_rows(path: Path, form: Format) -> Earlier:
    """The time in between is the time since the file was last written."""
    if form != CSV:
        raise InputError("a live run can be resumed only into a .csv file")
    if not path.exists():
        return Earlier(True)
    idle = max(wall_clock() - path.stat().st_mtime, 1e-3)
    with path.open("rb") as file:
        if (first := file.read(len(CSV.header))) and first != CSV.header.encode():
            raise InputError(f"{path}: keepsight track did not write this, so it cannot be carried on")
    if (size := cut_half_row(path)) <= len(CSV.header):
        return Earlier(True, size)
    log = read_tracks(path)
    return Earlier(True, size, int(log.frames[-1]) + 1, float(log.times[-1]) + idle, int(log.ids.max()))
