"""Every command and public function, on a small and a large input, beside a peer or a floor."""

import os
import re
import tempfile
import warnings
from pathlib import Path
from time import perf_counter
from weakref import WeakKeyDictionary

from report import print_row, print_table

from timing import commands, pictures, tables, trackers
from timing.inputs import Inputs

GROUPS = {
    "Video, scans and pictures": pictures,
    "Tables": tables,
    "Trackers and detectors": trackers,
    "Commands": commands,
}
HEADER = "Job", "Beside", "Small, s", "x", "Large, s", "x"
REPEAT_WITHIN, MOST_REPEATS = 1.0, 5  # seconds, for all the runs of one thing
_TIMES = WeakKeyDictionary()


def least_seconds(work):
    times = _TIMES.setdefault(work, [])
    while len(times) < MOST_REPEATS and sum(times) < REPEAT_WITHIN:
        started = perf_counter()
        work()
        times.append(perf_counter() - started)
    return min(times)


def main(_):
    """The environment variable JOBS may hold a pattern that picks some rows."""
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        sizes = [Inputs(Path(folder), is_large) for is_large in (False, True)]
        for title, group in GROUPS.items():
            print_table(title, HEADER, [], end="")
            for job, beside, prepare in group.CASES:
                if re.search(os.environ.get("JOBS", ""), f"{title} {job}"):
                    print_row([job, beside, *_figures(prepare, sizes)])


def _figures(prepare, sizes):
    """`prepare` gives our work and the other's, ready to run."""
    for inputs in sizes:
        works = prepare(inputs)
        for work in () if inputs.is_large else filter(None, works):
            work()  # compiles and imports
        own, other = (work and least_seconds(work) for work in works)
        yield from (f"{own:.2g}" if own < 10 else f"{own:.0f}", f"{own / other:.2g}" if other else "")
