"""Draws the manual's pictures: a frame of the demo, and the figures in the manual's own tables."""

import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

import keepsight as ks

DOCS = Path(__file__).parents[1] / "docs"
DEMO_FRAME = 100
RECOMMENDED = ("fast", "balanced", "accurate", "sam2", "adaptive")
SIDES = [  # of a point, on which its name is tried
    ((4, 0), "left", "center"),
    ((-4, 0), "right", "center"),
    ((0, 4), "center", "bottom"),
    ((0, -4), "center", "top"),
]
BLUE, GREY, ORANGE = "#1565c0", "#666666", "#d95f02"


def demo():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "keepsight", "demo", "-o", folder], check=True)
        panes = []
        for name in ("follow", "track"):
            with ks.read_video(f"{folder}/{name}.mp4", start=DEMO_FRAME) as frames:
                panes.append(np.pad(next(frames).rgb, [(0, 0), (4, 4), (0, 0)], constant_values=255))
    cv2.imwrite(DOCS / "pictures/demo.jpg", np.hstack(panes)[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])


def rows(page, *columns):
    """The first cell and these numbers, from every table that has them."""
    for block in (DOCS / page).read_text(encoding="utf-8").split("\n\n"):
        header, *body = ([cell.strip() for cell in line.split("|")[1:]] for line in block.splitlines())
        if set(columns) <= set(header):
            for row in body[1:]:
                numbers = (float(row[header.index(each)].removeprefix("About ")) for each in columns)
                yield row[0].split(",")[0].strip("`"), *numbers


def scatter(axes, points, **labels):
    points = [
        (name, place, BLUE if name in RECOMMENDED else GREY if name in ks.list_trackers() else ORANGE)
        for name, *place in points
    ]
    dots = [axes.plot(*place, "o", color=colour, markersize=4)[0] for _, place, colour in points]
    axes.set(xscale="log", **labels)
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.margins(x=0.15)
    axes.spines[["top", "right"]].set_visible(False)
    taken = [each.get_window_extent() for each in dots]
    for name, place, colour in points:
        for offset, across, down in SIDES:
            text = axes.annotate(
                name, place, offset, textcoords="offset points", color=colour, size=8, ha=across, va=down
            )
            if not text.get_window_extent().count_overlaps(taken):
                taken.append(text.get_window_extent())
                break
            text.remove()


def speed_against_accuracy():
    figure = Figure((13, 7))
    one, many = figure.subplots(1, 2, gridspec_kw={"left": 0.05, "right": 0.98, "top": 0.95, "bottom": 0.08})
    points = [each for page in ("choosing.md", "benchmarks.md") for each in rows(page, "x CSRT", "`rgb` AUC")]
    scatter(one, points, title="One object", xlabel="Speed, in multiples of OpenCV's CSRT", ylabel="AUC")
    points = rows("benchmarks.md", "MOT17-val µs", "MOT17-val", "DanceTrack-val")
    scatter(
        many,
        [(name, 1000 / time, np.mean(scores)) for name, time, *scores in points],
        title="Many objects",
        xlabel="Thousands of frames a second, on MOT17-val",
        ylabel="HOTA, the mean of MOT17-val and DanceTrack-val",
    )
    figure.savefig(DOCS / "pictures/trackers.png", dpi=90)


if __name__ == "__main__":
    demo()
    speed_against_accuracy()
