"""Input past a limit is refused before it can take the memory."""

import json
import struct
import subprocess
import sys
import zlib

import numpy as np
import polars
import pytest
from samples import PCD, PLY

import keepsight as ks
from keepsight.io import table

CAP = 3 * 2**30  # of data. The libraries reserve a part of it for their threads
PROGRAM = f"""
import json, resource, sys
from command import keepsight
resource.setrlimit(resource.RLIMIT_DATA, ({CAP}, {CAP}))
print(json.dumps([keepsight(*each.split(), fails=True).stderr for each in sys.argv[1:]]))
"""
HEADER = "frame,id,x,y,w,h\n"
BOX = '<box frame="{}" xtl="0" ytl="0" xbr="9" ybr="9"/>'
SPARSE = "".join(map(BOX.format, range(0, 10**9, 10**6)))


def png(side):
    chunks = b"IHDR" + struct.pack(">II5B", side, side, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(b"0"), b"IEND"
    parts = (struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts)


def npy(rows):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, 3)}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header


def heap(count, frames=2):
    return HEADER + "".join(f"{n // count},{n % count + 1},5,5,20,20\n" for n in range(count * frames))


CASES = [
    ("a.csv", HEADER + f"{10**12},1,5,5,20,20\n", "track --detections {}", "the frame must be"),
    ("b.csv", HEADER + f"1,{10**17},5,5,20,20\n", "convert {} out.txt", "the identity must be"),
    ("c.csv", heap(100_001, 1), "track --detections {}", "the most is 100,000"),
    ("d.csv", heap(30_000), "track --detections {}", "pairs of a track and a detection"),
    ("e.csv", heap(30_000), "eval {0} {0}", "pairs of boxes overlap"),
    ("f.csv", HEADER + f"0,1,5,5,20,20\n{10**9},1,5,5,20,20\n", "count {} --line 1,1,9,9 --every 1", "bins"),
    (
        "g.xml",
        f'<annotations><track id="0">{SPARSE}</track></annotations>',
        "convert {} out.csv",
        "frames",
    ),
    ("h/0.pcd", PCD.replace("12", str(10**9)) + "binary\n", "track h", "claims 1,000,000,000 points"),
    ("i/0.ply", PLY.format("ascii").replace("12", str(10**9)), "track i", "claims 1,000,000,000 points"),
    ("j/0.npy", npy(10**9), "track j", "claims 1,000,000,000 points"),
    ("k/0.png", png(100_000), "track k", "too large"),
    ("l/0.png", png(32_000), "track l", "0.png"),
    ("m.y4m", "YUV4MPEG2 W60000 H60000 F25:1 C420\nFRAME\n", "track {}", "m.y4m"),
    ("n.csv", None, "convert {} out.txt", "the most for text"),
]


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory differs")
def test_each_is_refused_under_a_memory_cap(tmp_path, monkeypatch, pytestconfig):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath / "tests"))
    for name, content, *_ in CASES:
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        with path.open("wb") as file:
            if content:
                file.write(content.encode() if isinstance(content, str) else content)
            else:
                file.truncate(9 * 2**30)  # a hole, which takes no disk
    commands = [command.format(name) for name, _, command, _ in CASES]
    done = subprocess.run([sys.executable, "-c", PROGRAM, *commands], stdout=subprocess.PIPE, check=True)
    for message, (*_, cause) in zip(json.loads(done.stdout), CASES, strict=True):
        assert cause in message


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "MOST_ROWS", 5)
    (tmp_path / "a.csv").write_text(heap(3))
    polars.read_csv(tmp_path / "a.csv").write_parquet(tmp_path / "a.parquet")
    for name in ("a.csv", "a.parquet"):
        with pytest.raises(ks.InputError, match="6 rows, and the most is 5"):
            ks.read_tracks(tmp_path / name)


def test_a_tracker_carries_on_after_a_frame_that_was_too_full():
    tracker, one = ks.multi_tracker("sort"), np.array([[900, 5, 920, 25, 0.9]])
    full = np.vstack([one, np.tile([5, 5, 25, 25, 0.9], (3000, 1))])
    tracker.update(full)
    with pytest.raises(ks.InputError, match="pairs"):
        tracker.update(full)
    assert tracker.update(one).ids.tolist() == [1]
