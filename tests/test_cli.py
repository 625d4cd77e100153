"""The command line, run as users run it."""

import json
import math
import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest
from command import COMMAND, keepsight, table
from media import cut, ground, paste, texture, write_video

import keepsight as ks
from keepsight.drawing import scene

DETECTIONS = "frame,x,y,w,h,score,class\n" + "".join(f"{n},{10 + n},20,30,40,0.9,=1+1\n" for n in range(5))


def boxes(rows, identity):
    return {
        int(row["frame"]): [float(row[key]) for key in "xywh"]
        for row in rows
        if row["id"] == str(identity) and row["x"]
    }


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    """Holds clip.mp4, in which one object goes right and another left, and found.csv."""
    monkeypatch.chdir(tmp_path)
    first, second, background = texture(30, 30, seed=5), texture(30, 30, seed=6), ground()
    images = [paste(paste(background, first, 20 + 3 * n, 40), second, 260 - 3 * n, 150) for n in range(50)]
    write_video(tmp_path / "clip.mp4", images, movflags="faststart")
    (tmp_path / "found.csv").write_text(DETECTIONS)


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "keepsight", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "numba", "av", "cv2", "scipy"}


def test_list_names_every_tracker_and_shows_settings():
    listing = keepsight("list").stdout
    assert all(name in listing for name in ks.list_trackers())
    assert "keep_for=1.0" in keepsight("list", "ByteTrack").stdout


def test_the_demo_follows_its_beetle_under_the_leaf_and_tracks_them_all(tmp_path):
    keepsight("demo")
    folder = tmp_path / "keepsight-demo"
    followed = table((folder / "follow.csv").read_text())
    assert followed[120]["status"] == "lost"
    assert [followed[120][key] for key in "xywh"] == [""] * 4
    np.testing.assert_allclose(boxes(followed, 1)[239], scene.BEETLES[0].xywh(239 / 30), atol=8)
    tracked = table((folder / "track.csv").read_text())
    for beetle in scene.BEETLES[1:]:  # those that are never hidden
        places = {str(frame): beetle.xywh(frame / 30)[:2] for frame in (140, 170, 200)}
        rows = [
            row
            for row in tracked
            if row["frame"] in places
            and math.dist(places[row["frame"]], [float(row["x"]), float(row["y"])]) < 10
        ]
        assert [row["id"] for row in rows] == [rows[0]["id"]] * 3
    plain, drawn = (list(ks.read_video(folder / name)) for name in ("scene.mp4", "track.mp4"))
    assert len(plain) == len(drawn) == 240
    assert np.count_nonzero(cv2.absdiff(plain[200].rgb, drawn[200].rgb) > 40) > 1000


def test_follow_takes_several_targets_at_any_frame(tmp_path):
    mask = np.zeros((240, 320), np.uint8)
    mask[40:70, 50:80] = 1
    cv2.imwrite(tmp_path / "mask.png", mask)
    done = keepsight(
        "follow",
        "clip.mp4",
        "--start",
        10,
        "--box",
        "50, 40, 30, 30",
        "--box",
        "200,150,30,30@20",
        "--mask",
        "mask.png",
    )
    assert done.stdout.startswith("frame,time,id,x,y,w,h,score,class,status\n10,0.400000,1,50,40,")
    first, second, masked = (boxes(table(done.stdout), identity) for identity in (1, 2, 3))
    assert (list(first), list(second), masked) == (list(range(10, 50)), list(range(20, 50)), first)
    np.testing.assert_allclose([first[49], second[49]], [[167, 40, 30, 30], [113, 150, 30, 30]], atol=3)


def test_follow_backwards_into_mot_text(tmp_path):
    keepsight(
        "follow",
        "clip.mp4",
        "--start",
        30,
        "--backwards",
        "--box",
        "110,40,30,30",
        "-o",
        "out.txt",
        "--render",
        "out.mp4",
    )
    rows = np.loadtxt(tmp_path / "out.txt", delimiter=",")
    assert rows[:, 0].tolist() == list(range(31, 0, -1))
    np.testing.assert_allclose(rows[-1, 2:6], [20, 40, 30, 30], atol=3)
    assert len(list(ks.read_video(tmp_path / "out.mp4"))) == 31


def test_track_needs_only_a_video():
    last = [row for row in table(keepsight("track", "clip.mp4").stdout) if row["frame"] == "49"]
    np.testing.assert_allclose(sorted(float(row["x"]) for row in last), [113, 167], atol=3)


def test_frames_round_trip_through_every_format_and_names_stay_text(tmp_path):
    for name in ("out.csv", "out.txt", "out.jsonl"):
        keepsight("track", "clip.mp4", "--detections", "found.csv", "--tracker", "ocsort", "-o", name)
    expected = {n: [10 + n, 20, 30, 40] for n in range(5)}
    for name in ("out.csv", "out.txt"):
        assert (
            boxes(table(keepsight("track", "--detections", name, "--tracker", "ocsort").stdout), 1)
            == expected
        )
    assert {row["class"] for row in table((tmp_path / "out.csv").read_text())} == {"'=1+1"}
    last = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[-1])
    assert (last["frame"], last["time"], last["x"], last["class"]) == (4, 0.16, 14, "=1+1")


def test_offline_fills_gaps_joins_another_trackers_pieces_and_renders(tmp_path):
    rows = [f"{n},{'a' if n < 20 else 'b'},{20 + 3 * n},40,30,30\n" for n in range(50) if not 15 <= n < 25]
    (tmp_path / "theirs.csv").write_text("frame,id,x,y,w,h\n" + "".join(rows))
    done = keepsight("track", "clip.mp4", "--detections", "theirs.csv", "--offline", "--render", "out.mp4")
    rows = table(done.stdout)
    assert [row["status"] for row in rows] == ["observed"] * 15 + ["interpolated"] * 10 + ["observed"] * 25
    assert boxes(rows, 1)[20] == pytest.approx([80, 40, 30, 30], abs=1)
    assert len(list(ks.read_video("out.mp4"))) == 50


def test_a_sequences_camera_file_is_used_and_a_bad_one_is_named(tmp_path):
    (tmp_path / "walk/det").mkdir(parents=True)
    (tmp_path / "walk/det/det.txt").write_text(
        "".join(f"{n + 1},-1,{500 * n},5,20,20,0.9\n" for n in range(5))
    )
    (tmp_path / "walk/camera.txt").write_text("".join(f"{n}\t1\t0\t500\t0\t1\t0\t\n" for n in range(1, 5)))
    assert [row["id"] for row in table(keepsight("track", "--detections", "walk/det/det.txt").stdout)] == [
        "1"
    ] * 5
    (tmp_path / "flat.txt").write_text("0 1 0 0 0 1 0\n1 0 0 0 0 0 0\n")
    assert (
        "flat.txt, line 2"
        in keepsight("track", "--detections", "found.csv", "--camera", "flat.txt", fails=True).stderr
    )


def test_files_may_hold_points_and_oriented_boxes(tmp_path):
    for text, xywh in (
        ("x,y,radius\n0,50,60,5", [45, 55, 10, 10]),
        ("cx,cy,w,h,angle\n0,50,60,40,10,1.5708", [45, 40, 10, 40]),
    ):
        (tmp_path / "found.csv").write_text("frame," + text)
        assert boxes(table(keepsight("track", "--detections", "found.csv").stdout), 1)[0] == pytest.approx(
            xywh, abs=0.01
        )
    (tmp_path / "found.csv").write_text("frame,cx,cy,w,h,angle\n0,50,60,40,10,90")
    assert "radians" in keepsight("track", "--detections", "found.csv", fails=True).stderr


def test_an_empty_result_file_may_be_tracked_again(tmp_path):
    (tmp_path / "empty.csv").write_text("frame,time,id,x,y,w,h,score,class,status\n")
    assert table(keepsight("track", "--detections", "empty.csv", "--offline").stdout) == []


def test_frames_with_no_detections_age_the_tracks_and_cost_nothing(tmp_path):
    frames = [0, 1, 20, 21, 90, 91, 999_999_998, 999_999_999]
    (tmp_path / "found.csv").write_text("frame,x,y,w,h\n" + "".join(f"{n},5,5,20,20\n" for n in frames))
    assert [row["id"] for row in table(keepsight("track", "--detections", "found.csv").stdout)] == list(
        "111123"
    )
    slow = keepsight("track", "--detections", "found.csv", "--fps", 5, "--set", "keep-for=20")
    assert [row["id"] for row in table(slow.stdout)] == list("1111112")


def test_scores_on_another_scale(tmp_path):
    (tmp_path / "found.csv").write_text(DETECTIONS.replace("0.9", "90"))
    assert "score_range" in keepsight("track", "--detections", "found.csv", fails=True).stderr
    assert (
        len(table(keepsight("track", "--detections", "found.csv", "--set", "score_range=0,100").stdout)) == 5
    )
    (tmp_path / "found.csv").write_text(DETECTIONS.replace("0.9", "0.3"))
    assert "no track has started" in keepsight("track", "--detections", "found.csv").stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("follow missing.mp4 --box 1,1,9,9", "missing.mp4: no such file"),
        ("follow clip.mp4", "--box"),
        ("follow clip.mp4 --box 1,1,9", "X,Y,W,H"),
        ("follow clip.mp4 --box 900,1,9,9 --render new.mp4", "outside"),
        ("follow clip.mp4 --box 1,1,9,9 --start 50", "the last is 49"),
        ("follow clip.mp4 --box 1,1,9,9 --tracker sort", "tracks many objects"),
        ("follow clip.mp4 --box 1,1,9,9 --render clip.mp4", "this is an input"),
        ("follow clip.mp4 --box 1,1,9,9 --render new.gif", ".mp4"),
        ("track", "VIDEO"),
        ("track clip.mp4 --detector best.pt", "must be ONNX"),
        ("track clip.mp4 --set keep=2", "no setting 'keep'"),
        ("track clip.mp4 --set keep_for=-1", "keep_for must be"),
        ("track --detections missing.csv", "missing.csv: No such file"),
        ("track --detections clip.mp4", "not UTF-8"),
        ("track --detections found.csv --render new.mp4", "needs a video"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(tmp_path, words, cause):
    (tmp_path / "out.csv").write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert cause in keepsight(*words.split(), "-o", "out.csv", fails=True).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_cut_off_video_keeps_both_its_rows_and_the_earlier_output(tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    cut(tmp_path / "clip.mp4", 0.8)
    done = keepsight("follow", "clip.mp4", "--box", "20,40,30,30", "-o", "out.csv", fails=True)
    assert "cut off" in done.stderr
    assert "out.partial.csv" in done.stderr
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert len(table((tmp_path / "out.partial.csv").read_text())) > 20


@pytest.mark.skipif(sys.platform == "win32", reason="signals differ")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_valid_files_of_everything_so_far(tmp_path, number):
    (tmp_path / "frames").mkdir()
    cv2.imwrite(tmp_path / "one.png", texture(160, 120))
    for frame in range(5000):
        (tmp_path / f"frames/{frame}.png").symlink_to(tmp_path / "one.png")
    words = ["follow", "frames", "--box", "20,40,30,30", "-o", "out.csv", "--render", "out.mp4"]
    with subprocess.Popen([*COMMAND, *words], stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not any(
            p.stat().st_size > 500 for p in tmp_path.glob("*.draft.csv")
        ):
            time.sleep(0.02)
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    rows = table((tmp_path / "out.csv").read_text())
    assert [(int(row["frame"]), row["status"]) for row in rows] == [(n, "tracked") for n in range(len(rows))]
    assert 0 < len(list(ks.read_video(tmp_path / "out.mp4"))) == len(rows) < 5000
    assert not list(tmp_path.glob("*.draft.*"))
