"""Paths, time spent and speeds, in one figure."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from keepsight.core.errors import InputError
from keepsight.io.staging import drafting

if TYPE_CHECKING:
    from keepsight.analytics.measuring import Measurements

SUFFIXES = (".png", ".svg", ".pdf")
CELLS, MOST_POINTS, MOST_NAMED, LONGEST_STAY = 50, 200_000, 10, 1.0  # the stay is seconds for one sighting


def write_plots(measured: "Measurements", path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a plot's name must end in one of {', '.join(SUFFIXES)}")
    rows, unit, figure = measured.rows, measured.unit, Figure((11, 8), layout="constrained")
    if not measured.objects:
        raise InputError("there are no tracks to plot")
    axes = figure.subplot_mosaic("ph;ph;ss")
    each = np.split(np.arange(len(rows["id"])), np.flatnonzero(np.diff(rows["id"])) + 1)
    colours, stride = [f"C{number % 10}" for number in range(len(each))], len(rows["id"]) // MOST_POINTS + 1
    for name, x, y in (("p", "x", "y"), ("s", "time", "speed")):
        lines = [np.column_stack([rows[x][own[::stride]], rows[y][own[::stride]]]) for own in each]
        axes[name].add_collection(LineCollection(lines, colors=colours, linewidths=0.9))
        axes[name].autoscale()
    for own, colour in zip(each, colours, strict=True) if len(each) <= MOST_NAMED else ():
        axes["p"].plot(rows["x"][own[0]], rows["y"][own[0]], "o", color=colour, label=str(rows["id"][own[0]]))
        axes["p"].legend(title="id, at its start", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)

    stays = np.diff(rows["time"], append=0).clip(0, LONGEST_STAY) * (np.diff(rows["id"], append=-1) == 0)
    low, high = np.array([[limit(rows[name]) for name in "xy"] for limit in (np.min, np.max)])
    cell = max((high - low).max(), 1e-6) / CELLS
    bins = [np.arange(start, end + 1.5 * cell, cell) for start, end in zip(low, high, strict=True)]
    *_, image = axes["h"].hist2d(rows["x"], rows["y"], bins, weights=stays, cmap="magma", norm=PowerNorm(0.5))
    figure.colorbar(image, ax=axes["h"], label="seconds", shrink=0.7)
    for name, title in (("p", "Paths"), ("h", "Time spent")):
        axes[name].set(title=title, xlabel=f"x ({unit})", ylabel=f"y ({unit})", aspect="equal")
        axes[name].yaxis.set_inverted(measured.y_points_down)
    axes["s"].set(title="Speed", xlabel="time (s)", ylabel=f"{unit}/s", ylim=(0, None))
    with drafting(path) as staged:
        figure.savefig(staged.draft, dpi=120)
