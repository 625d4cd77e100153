"""Reading video and scans, and drawing."""

from collections import deque
from contextlib import closing
from functools import partial

import av
import cv2
import numpy as np
from pycocotools import mask as run_lengths

import keepsight as ks
from keepsight.core.log import Row
from keepsight.io.mask_files import write_masks
from keepsight.io.video_writer import VideoWriter
from keepsight.pipeline.panes import Panes
from timing.inputs import FPS, encode


def drain(items):
    deque(items, 0)


def decode(path, to="rgb24"):
    with av.open(path) as container:
        container.streams.video[0].thread_type = "AUTO"
        convert = av.video.reformatter.VideoReformatter().reformat
        drain(convert(each, format=to).to_ndarray() for each in container.decode(video=0))


def video(inputs, **options):
    return lambda: drain(ks.read_video(inputs.video, **options)), partial(decode, inputs.video)


def thermal(inputs):
    return lambda: drain(ks.read_video(inputs.thermal)), partial(decode, inputs.thermal, "gray16le")


def pair(inputs):
    return (
        lambda: drain(ks.read_video(inputs.video, thermal=inputs.thermal)),
        lambda: (decode(inputs.video), decode(inputs.thermal, "gray16le")),
    )


def images(suffix, inputs):
    folder = inputs.images(suffix)
    return lambda: drain(ks.read_video(folder)), lambda: drain(map(cv2.imread, folder.iterdir()))


def scans(kind, inputs):
    folder = inputs.scan_folder(kind)
    floor = partial(np.loadtxt, skiprows=5) if kind == "text.pcd" else lambda path: path.read_bytes()
    return lambda: drain(ks.read_video(folder)), lambda: drain(map(floor, folder.iterdir()))


def rows_and_masks(inputs):
    masks = np.zeros((len(inputs.boxes), *inputs.size[::-1]), bool)
    for mask, (x, y, width, height) in zip(masks, inputs.boxes, strict=True):
        mask[y : y + height, x : x + width] = True
    return [
        Row(identity, xywh, 0.9, "car", "observed") for identity, xywh in enumerate(inputs.boxes, 1)
    ], masks


def rendered(with_masks, inputs):
    (rows, masks), path = rows_and_masks(inputs), inputs.folder / "drawn.mp4"

    def draw():
        panes = Panes(["rgb"])
        with closing(VideoWriter(path, FPS)) as writer:
            for frame in inputs.frames:
                image = panes.draw(
                    ks.Frame(rgb=frame.rgb.copy()), frame.time, rows, masks if with_masks else ()
                )
                writer.write(image, frame.time)

    return draw, lambda: encode(
        path, (each.rgb.copy() for each in inputs.frames), preset="superfast", crf="22"
    )


def from_above(inputs):
    rows, path = [Row(1, None, 0.9, "car", "observed", inputs.car)], inputs.folder / "above.mp4"

    def draw():
        panes = Panes(["points"])
        return [panes.draw(ks.Frame(points=points), 0.0, rows) for points in inputs.scans]

    pictures = draw()
    return lambda: encode(path, draw(), preset="superfast"), lambda: encode(
        path, pictures, preset="superfast"
    )


def mask_files(name, inputs):
    rows, masks = rows_and_masks(inputs)
    labels = sum(mask * np.uint16(row.id) for row, mask in zip(rows, masks, strict=True))

    def write():
        with (inputs.folder / "masks.txt").open("w") as file:
            for number in range(5):
                write_masks(
                    file if name == "MOTS" else inputs.folder / "masks", number, rows, masks, labels.shape
                )

    def floor():
        if name == "MOTS":
            return [run_lengths.encode(np.asfortranarray(each.view(np.uint8))) for each in list(masks) * 5]
        return [cv2.imencode(".png", labels) for _ in range(5)]

    return write, floor


def plot(inputs):
    from matplotlib.figure import Figure

    found, path = ks.measure(inputs.log), inputs.folder / "plot.png"

    def floor():
        figure = Figure((11, 8), layout="constrained")
        axes, rows = figure.subplots(3), found.rows
        axes[0].plot(rows["x"], rows["y"])
        axes[1].hist2d(rows["x"], rows["y"], 50)
        axes[2].plot(rows["time"], rows["speed"])
        figure.savefig(path, dpi=120)

    return partial(found.plot, path), floor


CASES = [
    ("`read_video`", "PyAV, to RGB", video),
    ("The same, backwards", "The same, forwards", partial(video, start=119, backwards=True)),
    ("16-bit video", "PyAV", thermal),
    ("Colour and thermal, paired", "PyAV, on both", pair),
    ("JPEG folder", "`cv2.imread`", partial(images, "jpg")),
    ("PNG folder", "`cv2.imread`", partial(images, "png")),
    *(
        (f"Scans, `.{kind}`", "Reading the bytes", partial(scans, kind))
        for kind in ("bin", "npy", "pcd", "ply")
    ),
    ("Scans, as text", "`np.loadtxt`", partial(scans, "text.pcd")),
    ("Rendering boxes", "Encoding alone", partial(rendered, False)),
    ("Rendering masks", "Encoding alone", partial(rendered, True)),
    ("Rendering scans", "Encoding alone", from_above),
    ("Masks to MOTS", "pycocotools", partial(mask_files, "MOTS")),
    ("Masks to PNG", "`cv2.imencode`", partial(mask_files, "PNG")),
    ("`Measurements.plot`", "Three bare Matplotlib plots", plot),
]
