"""eval, bench and tune."""

import json
import zipfile

import numpy as np
import pytest
from command import keepsight, table
from media import ground, paste, texture, write_video

STILL = """
class Still:
    def init(self, image, xywh):
        self.xywh = xywh

    def update(self, image):
        return {}
"""


@pytest.fixture(autouse=True)
def data_sets(tmp_path, monkeypatch):
    """clips/ has two videos of one object. mot/ has three sequences in which an object hides for 1.5 s."""
    monkeypatch.chdir(tmp_path)
    for name, speed in (("=slow<script>", 1), ("quick", 4)):
        (folder := tmp_path / "clips" / name).mkdir(parents=True)
        write_video(
            folder / "video.mp4", [paste(ground(), texture(30, 30), 20 + speed * n, 40) for n in range(20)]
        )
        np.savetxt(folder / "groundtruth.txt", [[20 + speed * n, 40, 30, 30] for n in range(20)], "%g", ",")
    for name in "abc":
        frames = [*range(1, 11), *range(26, 36)]
        for part, identity in (("gt", 1), ("det", -1)):
            (folder := tmp_path / "mot" / name / part).mkdir(parents=True)
            np.savetxt(folder / f"{part}.txt", [[n, identity, 50, 50, 20, 40, 1] for n in frames], "%g", ",")
        (folder.parent / "seqinfo.ini").write_text("[Sequence]\nframeRate=10\nseqLength=35\n")


def test_eval_scores_what_follow_and_track_write():
    keepsight("follow", "clips/quick/video.mp4", "--box", "20,40,30,30", "-o", "one.csv")
    scores = json.loads(keepsight("eval", "clips/quick/groundtruth.txt", "one.csv", "--json").stdout)
    assert (list(scores), list(scores["sequences"])) == (["protocol", "combined", "sequences"], ["quick"])
    assert scores["combined"]["AUC"] > 85
    for name in ("many.csv", "many.txt"):
        keepsight("track", "--detections", "mot/a/det/det.txt", "--set", "keep_for=2", "-o", name)
        lines = keepsight("eval", "mot/a", name).stdout.splitlines()
        assert (lines[0], lines[1].split()[0], lines[-1].split()[:2]) == (
            "Protocol: plain",
            "HOTA",
            ["COMBINED", "100.0"],
        )
    assert "no results for a, b, c" in keepsight("eval", "mot", "many.txt", fails=True).stderr


def test_bench_compares_ours_with_the_users_own_and_writes_reports(tmp_path):
    (tmp_path / "still.py").write_text(STILL.format("self.xywh"))
    reports = [word for suffix in ("html", "csv", "tex") for word in ("--report", f"out.{suffix}")]
    scores = json.loads(
        keepsight(
            "bench", "clips", "--tracker", "kcf", "still:Still", "--json", "--workers", 2, *reports
        ).stdout
    )
    assert scores["kcf"]["combined"]["AUC"] > 80 > 50 > scores["still:Still"]["combined"]["AUC"]
    assert scores["kcf"]["combined"]["FPS"] > 0
    page = (tmp_path / "out.html").read_text()
    assert (page.count("<img"), "<script>" in page, "<td>quick</td><td>8</td>" in page) == (3, False, True)
    assert [row["part"] for row in table((tmp_path / "out.csv").read_text())][:3] == [
        "'=slow<script>",
        "quick",
        "COMBINED",
    ]
    assert "still:Still & " in (tmp_path / "out.tex").read_text()


def test_bench_reuses_a_result_until_settings_code_or_data_change(tmp_path):
    def run(*words):
        keepsight("bench", *words, apart="--tracker" in words)  # a module is imported once in a process
        return {(path, path.stat().st_mtime_ns) for path in tmp_path.glob("keepsight-results/*/*/*.csv")}

    first = run("mot")
    assert run("mot") == first
    assert len(run("mot", "--set", "keep_for=3") - first) == 3
    with (tmp_path / "mot/b/det/det.txt").open("a") as file:
        file.write("1,-1,0,0,5,5,0.2\n")
    assert [path.stem for path, _ in first - run("mot")] == ["b"]
    (tmp_path / "still.py").write_text(STILL.format("self.xywh"))
    before = run("clips", "--tracker", "still:Still")
    (tmp_path / "still.py").write_text(STILL.format("None"))
    assert len(run("clips", "--tracker", "still:Still") - before) == 2


def test_archives_for_the_servers(tmp_path):
    keepsight("bench", "mot", "--archive", "mot.zip")
    with zipfile.ZipFile(tmp_path / "mot.zip") as archive:
        assert archive.namelist() == ["a.txt", "b.txt", "c.txt"]
        assert archive.read("a.txt").startswith(b"1,1,50,50,20,40,1,-1,-1,-1\n")
    name = "GOT-10k_Test_000001"
    (tmp_path / "clips/quick").rename(tmp_path / name).joinpath("groundtruth.txt").write_text("20,40,30,30\n")
    assert "with its server" in keepsight("bench", name, fails=True).stderr
    keepsight("bench", name, "--archive", "got.zip")
    with zipfile.ZipFile(tmp_path / "got.zip") as archive:
        assert {each: archive.read(each).count(b"\n") for each in archive.namelist()} == {
            f"{name}/{name}_001.txt": 20,
            f"{name}/{name}_time.txt": 20,
        }


def test_tune_writes_settings_that_track_takes(tmp_path):
    assert "Held out: b" in keepsight("tune", "mot", "--trials", 12).stdout
    assert json.loads((tmp_path / "settings.json").read_text())["settings"]["keep_for"] > 1.5
    rows = table(
        keepsight("track", "--detections", "mot/b/det/det.txt", "--settings", "settings.json").stdout
    )
    assert {row["id"] for row in rows} == {"1"}
    assert (
        "not for sort"
        in keepsight("bench", "mot", "--tracker", "sort", "--settings", "settings.json", fails=True).stderr
    )
