"""A full disk, a broken download and many threads each give a right result or a clear error."""

import hashlib
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import safetensors.numpy
from command import keepsight
from media import ground, paste, texture, write_video

import keepsight as ks

IMAGES = [paste(ground(), texture(30, 30, seed=5), 20 + 3 * n, 40) for n in range(25)]
WEIGHTS = safetensors.numpy.save({"weight": np.ones(10_000, np.float32)})


@contextmanager
def disk_with_room_for(size):
    """In each file. Writing past it fails as on a full disk."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "clip.mp4", IMAGES)
    rows = (f"{n},{n / 30},{k},{n % 50 + 0.1 * k},{40 * k},30,30\n" for n in range(300) for k in range(1, 6))
    (tmp_path / "found.csv").write_text("frame,time,id,x,y,w,h\n" + "".join(rows))
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "track --detections found.csv -o out.csv",
        "track --detections found.csv -o out.jsonl",
        "track --detections found.csv -o out.parquet",
        "follow clip.mp4 --box 20,40,30,30 --render out.mp4",
        "count found.csv --line 30,0,30,240 --events out.csv",
        "measure found.csv --rows out.csv",
        "measure found.csv --plot out.png",
        "eval found.csv found.csv --report out.html",
        *(f"convert found.csv out.{each}" for each in ("txt", "parquet", "xml", "json")),
    ],
)
def test_a_full_disk_keeps_the_earlier_result_and_leaves_only_whole_rows(folder, command):
    keepsight(*command.split())
    output = folder / command.split()[-1]
    earlier = output.read_bytes()
    with disk_with_room_for(1500):
        message = keepsight(*command.split(), fails=True).stderr
    assert "too large" in message
    assert output.read_bytes() == earlier
    for left in set(folder.iterdir()) - {output, folder / "clip.mp4", folder / "found.csv"}:
        assert left.name in message
        assert left.read_text().endswith("\n")
        assert len(ks.read_tracks(left)) > 5


class Hub(BaseHTTPRequestHandler):
    """It has one file, of which it sends only as much as the server's `share` says."""

    def do_HEAD(self):
        self.send_response(200)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", f'"{hashlib.sha256(WEIGHTS).hexdigest()}"')
        self.send_header("Content-Length", str(len(WEIGHTS)))
        self.end_headers()

    def do_GET(self):
        if self.server.share < 1:
            self.send_response(200)  # as a proxy might, with a length of its own
            self.end_headers()
        else:
            self.do_HEAD()
        self.wfile.write(WEIGHTS[: int(self.server.share * len(WEIGHTS))])

    def log_message(self, *_):
        pass


def test_a_broken_download_is_named_and_a_damaged_copy_is_fetched_again(tmp_path):
    program = "from keepsight.networks.weights import find_weights; print(find_weights('some/model'))"

    def fetch(share, home=tmp_path):
        hub.share = share
        own = {name: each for name, each in os.environ.items() if not name.startswith("HF_")}
        own |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(home), "NO_PROXY": "*"}
        return subprocess.run(
            [sys.executable, "-c", program], env=own, capture_output=True, text=True, check=False
        )

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        assert "InputError: some/model is no folder here, and could not be fetched" in fetch(0.5).stderr
        copy = tmp_path / fetch(1).stdout.strip()
        assert copy.read_bytes() == WEIGHTS
        copy.resolve().chmod(0o644)
        copy.write_bytes(WEIGHTS[:500])
        assert (tmp_path / fetch(1).stdout.strip()).read_bytes() == WEIGHTS
        assert "Set the environment variable HF_HOME" in fetch(1, home=copy / "home").stderr
        hub.shutdown()


def run(name):
    if name in ks.list_trackers("single"):
        tracker = ks.single_tracker(name)
        tracker.init(IMAGES[0], xywh=(20, 40, 30, 30))
        return [tracker.update(each).xywh.tolist() for each in IMAGES[1:]]
    tracker, detector = ks.multi_tracker(name), ks.MotionDetector()
    return [tracker.update(detector(each), frame=each).xyxy.tolist() for each in IMAGES]


@pytest.mark.parametrize("name", ["fast", "balanced", "accurate", "siamese", "adaptive"])
def test_trackers_on_several_threads_give_what_one_does(name, hub):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, [name] * 3)) == [run(name)] * 3


@pytest.mark.parametrize(("name", "size"), [("adaptive", [20, 20]), ("3d", [0, 4, 2, 1.5, 0])])
def test_threads_that_share_a_tracker_take_turns(name, size):
    tracker = ks.multi_tracker(name)

    def update(count):
        places = np.column_stack(np.divmod(np.arange(count), 30)) * 50.0
        boxes = places + size if len(size) == 2 else np.tile(size, (count, 1))
        tracks = tracker.update(np.column_stack([places, boxes, np.ones(count)]))
        return len(set(tracks.ids)) == len(tracks) and tracks.rows.max(initial=0) < count

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(update, np.random.default_rng(0).integers(1, 900, 300)))
