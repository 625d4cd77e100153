"""Drawn inputs, on which nothing was tuned. Each is made when it is first asked for."""

from contextlib import closing
from functools import cached_property

import av
import cv2
import numpy as np

import keepsight as ks
from keepsight.pipeline.convert import SUFFIXES, write_tracks

FPS, OBJECTS, LIFE = 30, 10, 600  # of the tracks: at a time, and the frames that each lasts
VIDEO_FRAMES, SCANS = 120, 10


def texture(size, grain, seed):
    coarse = np.random.default_rng(seed).integers(0, 256, (size[1] // grain + 2, size[0] // grain + 2, 3))
    return cv2.resize(coarse.astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)


def scene(size, side, objects, frames):
    """Squares that drift over a noisy ground, and their first boxes."""
    columns = int(np.ceil(np.sqrt(objects * size[0] / size[1]))) if objects > 1 else 1
    cell = np.divide(size, [columns, -(-objects // columns)])
    corners = (np.stack(np.divmod(np.arange(objects), columns)[::-1], 1) + 0.5) * cell - side / 2
    sway = np.minimum((cell - side) / 3, max(2 * side, 40))
    ground = texture(size, max(size[0] // 60, 8), 0) // 4 + 90
    grounds = [ground + texture(size, 2, seed) // 48 for seed in (1, 2, 3)]
    sprites = [texture((side, side), max(side // 6, 2), 10 + each) for each in range(objects)]

    def draw(number):
        image = grounds[number % len(grounds)].copy()
        places = corners + sway * np.sin([number / 15, number / 25])
        for sprite, (x, y) in zip(sprites, places.astype(int), strict=True):
            image[y : y + side, x : x + side] = sprite
        return image

    return map(draw, range(frames)), [(*each, side, side) for each in corners.astype(int).tolist()]


def encode(path, images, codec="libx264", pixels="yuv420p", **options):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, FPS, options, pix_fmt=pixels)
        for number, image in enumerate(images):
            if not number:
                stream.height, stream.width = image.shape[:2]
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(image, "rgb24" if image.ndim == 3 else pixels))
            )
        container.mux(stream.encode())
    return path


def walks(frames, objects):
    """The columns of a result file, for objects that cross a scene which grows with their number."""
    random = np.random.default_rng(0)
    frame, lane = np.divmod(np.arange(frames * objects), objects)
    lap, age = np.divmod(frame + lane * LIFE // objects, LIFE)
    identity = lap * objects + lane
    side = 600 * np.sqrt(objects)
    start, speed = (
        random.uniform(0, side, (identity.max() + 1, 2)),
        random.normal(0, 2, (identity.max() + 1, 2)),
    )
    x, y = (start[identity] + speed[identity] * age[:, None] + random.normal(0, 1, (len(age), 2))).T
    w, h = random.normal([40, 90], 1, (len(age), 2)).T
    columns = {"frame": frame, "time": frame / FPS, "id": identity + 1, "x": x, "y": y, "w": w, "h": h}
    return columns | {"score": random.uniform(0.7, 1, len(age)), "class": np.array(["car", "bus"])[lane % 2]}


def detections_of(columns):
    x, y, w, h, score = (columns[name] for name in (*"xywh", "score"))
    return np.split(np.column_stack([x, y, x + w, y + h, score]), columns["frame"][-1] + 1)


class Inputs:
    def __init__(self, folder, is_large):
        self.is_large, self.folder = is_large, folder / ("large" if is_large else "small")
        self.folder.mkdir()
        self.size, self.side = self.pick(((640, 360), 32), ((3840, 2160), 192))

    def pick(self, small, large):
        return large if self.is_large else small

    @cached_property
    def video(self):
        return encode(
            self.folder / "video.mp4",
            scene(self.size, self.side, OBJECTS, VIDEO_FRAMES)[0],
            preset="veryfast",
        )

    @cached_property
    def boxes(self):
        return scene(self.size, self.side, OBJECTS, 0)[1]

    @cached_property
    def frames(self):
        with closing(ks.read_video(self.video)) as frames:
            return [next(frames) for _ in range(30)]

    @cached_property
    def thermal(self):
        images = (each.rgb[..., 1].astype(np.uint16) * 4 + 29_000 for each in self.frames)
        return encode(self.folder / "thermal.mkv", images, "ffv1", "gray16le")

    def images(self, suffix):
        if not (folder := self.folder / suffix).exists():
            folder.mkdir()
            for number, frame in enumerate(self.frames[:15]):
                cv2.imwrite(folder / f"{number}.{suffix}", frame.rgb)
        return folder

    @cached_property
    def tracks(self):
        return walks(self.pick(60, 3600) * FPS, OBJECTS)

    @cached_property
    def log(self):
        return ks.read_tracks(self.tracks)

    def table(self, name):
        if not (path := self.folder / f"{name}{SUFFIXES[name]}").exists():
            write_tracks(self.log, path, name)
        return path

    @cached_property
    def crowd(self):
        return detections_of(walks(100, self.pick(10, 1000)))

    @cached_property
    def scans(self):
        """A ground, and the sides of a car at `car`, which drives on."""
        random, count = np.random.default_rng(0), self.pick(20_000, 1_200_000)
        scans = []
        for number in range(SCANS):
            sides = random.uniform(-0.5, 0.5, (count // 50, 3))
            sides[::2, 0], sides[1::2, 1] = -0.5, -0.5
            ground = random.uniform([-50, -50, -1.72], [50, 50, -1.68], (count - len(sides), 3))
            scans.append(
                np.vstack([ground, sides * self.car[3:6] + self.car[:3] + [number / 2, 0, 0]]).astype("f4")
            )
        return scans

    car = (14, 3, -0.9, 4.2, 1.8, 1.5, 0)

    def scan_folder(self, kind):
        if not (folder := self.folder / kind).exists():
            folder.mkdir()
            for number, points in enumerate(self.scans[: 2 if kind == "text.pcd" else None]):
                _write_scan(folder / f"{number}.{kind[-3:]}", points, kind)
        return folder


def _write_scan(path, points, kind):
    pcd = f"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS {len(points)}\nDATA "
    ply = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n"
    ply += "".join(f"property float {axis}\n" for axis in "xyz") + "end_header\n"
    if kind == "npy":
        np.save(path, points)
    elif kind == "text.pcd":
        np.savetxt(path, points, "%.4f", header=pcd + "ascii", comments="")
    else:
        values = np.pad(points, [(0, 0), (0, kind == "bin")], constant_values=0.5)
        path.write_bytes({"bin": "", "pcd": pcd + "binary\n", "ply": ply}[kind].encode() + values.tobytes())
