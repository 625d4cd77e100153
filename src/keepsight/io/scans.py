"""LiDAR scans: KITTI's and nuScenes' .bin, PCD, PLY and .npy."""

import io
import re
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.lib import format as npy
from numpy.lib.recfunctions import structured_to_unstructured

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.limits import MOST_POINTS
from keepsight.io.lzf import decompressed

MAX_HEADER = 2**16
MAX_RINGS, LARGEST_POINT = 256, 40  # the second is bytes
# What NumPy raises over a header, its own .npy's among them.
DAMAGE = ValueError, LookupError, TypeError, ArithmeticError, EOFError, SyntaxError, TokenError, MemoryError
PLY_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
PLY_TYPES |= {"float": "f4", "double": "f8"}


def read_scan(path: Path) -> Array:
    """Rows of `x, y, z`, as float32. Points without a reading are left out."""
    if (size := path.stat().st_size) > MOST_POINTS * LARGEST_POINT:
        raise InputError(f"{path}: its {size:,} bytes are more than a scan of {MOST_POINTS:,} points takes")
    data = path.read_bytes()
    try:
        points = READERS[path.suffix.lower()](data) if data else np.empty((0, 3))
    except DAMAGE as error:
        raise InputError(f"{path}: this scan is cut off or damaged: {error}") from None
    with np.errstate(over="ignore", invalid="ignore"):
        points = np.ascontiguousarray(points[:, :3], np.float32)
        if not np.isfinite(points).all():
            points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        raise InputError(f"{path}: this scan is empty")
    return points


def _bin(data: bytes) -> Array:
    """KITTI has four numbers for a point. nuScenes adds a fifth, the number of its ring."""
    numbers = np.frombuffer(data, "<f4", len(data) // 4)
    if len(data) % 20 == 0 and np.isin(numbers[4:2000:5], np.arange(MAX_RINGS)).all():
        return numbers.reshape(-1, 5)
    if len(data) % 16:
        raise ValueError(f"its {len(data):,} bytes are no whole number of points")
    return numbers.reshape(-1, 4)


def _npy(data: bytes) -> Array:
    version = npy.read_magic(file := io.BytesIO(data))
    shape, *_ = (npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0)(file)
    _counted(shape[0])
    points = npy.read_array(io.BytesIO(data), allow_pickle=False)
    points = _xyz(points.ravel()) if points.dtype.names else points
    if points.ndim != 2 or points.dtype.kind not in "fiu" or not 3 <= points.shape[1] <= 32:
        raise ValueError(f"it must have a row of x, y, z for each point, not the shape {points.shape}")
    return points


def _pcd(data: bytes) -> Array:
    lines, body = _split(data, rb"DATA +\w+")
    header = {words[0].upper(): words[1:] for words in lines}
    counts = header.get("COUNT", ["1"] * len(header["FIELDS"]))
    fields = zip(header["FIELDS"], header["TYPE"], header["SIZE"], counts, strict=True)
    layout = np.dtype(
        [
            (name.lower() if name != "_" else f"_{place}", f"<{kind.lower()}{size}", (int(count),))
            for place, (name, kind, size, count) in enumerate(fields)
        ]
    )
    count, form = _counted(header["POINTS"][0]), header["DATA"][0].lower()
    if form != "binary_compressed":
        return _records(body, layout, count, is_text=form == "ascii")
    by_field = decompressed(body[8 : 8 + int.from_bytes(body[:4], "little")], count * layout.itemsize)
    places = (layout.fields[name] for name in "xyz" if layout.fields)
    return np.column_stack([np.frombuffer(by_field, each[0].base, count, each[1] * count) for each in places])


def _ply(data: bytes) -> Array:
    lines, body = _split(data, rb"end_header")
    form = next(words[1] for words in [*lines, ["format", ""]] if words[0] == "format")
    first, *others = [place for place, words in enumerate(lines) if words[0] == "element"]
    if lines[first][1] != "vertex":
        raise ValueError(f"its first element is {lines[first][1]}, not vertex")
    layout = np.dtype(
        [
            (words[2].lower(), PLY_TYPES.get(words[1], words[1]))
            for words in lines[first : min(others, default=None)]
            if words[0] == "property"
        ]
    )
    layout = layout.newbyteorder(">" if form == "binary_big_endian" else "<")
    return _records(body, layout, _counted(lines[first][2]), is_text=form == "ascii")


def _split(data: bytes, last_line: bytes) -> tuple[list[list[str]], bytes]:
    """The words of each line of the header, and what follows it."""
    end = re.search(rb"^" + last_line + rb" *\r?\n", data[:MAX_HEADER], re.MULTILINE | re.IGNORECASE)
    if end is None:
        raise ValueError("its header has no end")
    lines = data[: end.end()].decode("utf-8-sig", "replace").splitlines()
    return [line.split() for line in lines if line.strip()], data[end.end() :]


def _counted(text: str | int) -> int:
    if not 0 <= int(text) <= MOST_POINTS:
        raise ValueError(f"its header claims {int(text):,} points, and the most is {MOST_POINTS:,}")
    return int(text)


def _records(body: bytes, layout: np.dtype, count: int, is_text: bool) -> Array:
    if is_text:
        lines = [line for line in body.splitlines() if line.strip()][:count]
        as_floats = np.dtype([(name, "f8", layout[name].shape) for name in layout.names or ()])
        records = np.loadtxt(lines, as_floats, ndmin=1) if lines else np.empty(0, layout)
    else:
        records = np.frombuffer(body, layout, min(count, len(body) // layout.itemsize))
    if len(records) < count:
        raise ValueError(f"it holds {len(records):,} of its {count:,} points")
    return _xyz(records)


def _xyz(records: Array) -> Array:
    return structured_to_unstructured(records[["x", "y", "z"]]).reshape(-1, 3)


READERS = {".bin": _bin, ".npy": _npy, ".pcd": _pcd, ".ply": _ply}
