"""Tracks from each format to each other."""

import json
from xml.etree import ElementTree

import numpy as np
import polars
import pytest
from command import keepsight
from pycocotools.coco import COCO

import keepsight as ks
from keepsight.pipeline.convert import SUFFIXES, write_tracks

TRACKS = """\
frame,time,id,x,y,w,h,score,class,status
2,0.080000,1,10.5,20,30,40,0.9,'=1+1,tracked
2,0.080000,7,100,20,30,40,0.5,"<script>a,""b""</script>",observed
3,0.130000,1,,,,,0.1,'=1+1,lost
5,0.200000,1,12,21,30,40,0.8,'=1+1,uncertain
"""


@pytest.fixture
def source(tmp_path):
    (path := tmp_path / "tracks.csv").write_text(TRACKS)
    return path


@pytest.mark.parametrize("name", SUFFIXES)
def test_frames_identities_and_boxes_come_back_from_every_format(source, tmp_path, name):
    log, there, back = ks.read_tracks(source), tmp_path / f"there{SUFFIXES[name]}", tmp_path / "back.csv"
    write_tracks(log, there, name)
    again, seen = ks.read_tracks(there), log[[0, 1, 3]]
    write_tracks(again, back)
    if name in ("csv", "parquet", "jsonl"):
        assert back.read_text() == TRACKS
    else:
        for column in ("frames", "ids", "xywh", "scores"):
            np.testing.assert_allclose(getattr(again, column), getattr(seen, column))
    if name in ("cvat", "coco"):
        assert (
            again.columns()["class"] == seen.columns()["class"] == ["=1+1", '<script>a,"b"</script>', "=1+1"]
        )


def test_other_programs_read_what_is_written(source, tmp_path):
    for suffix in (".json", ".parquet", ".xml"):
        keepsight("convert", source, tmp_path / f"out{suffix}")
    coco = COCO(tmp_path / "out.json")
    assert [each["bbox"] for each in coco.imgToAnns[3]] == [[10.5, 20, 30, 40], [100, 20, 30, 40]]
    frame = polars.read_parquet(tmp_path / "out.parquet")
    assert frame.equals(ks.read_tracks(source).to_polars())
    assert frame["x"].to_list() == [10.5, 100, None, 12]
    assert ks.read_tracks(frame.to_dict()).to_pandas()["class"][0] == "=1+1"
    boxes = ElementTree.parse(tmp_path / "out.xml").findall("track[@id='0']/box")
    assert [(each.get("frame"), each.get("outside")) for each in boxes] == [
        ("2", "0"),
        ("3", "1"),
        ("5", "0"),
    ]


def test_cvats_key_frames_are_interpolated(tmp_path):
    boxes = "".join(
        f'<box frame="{frame}" xtl="{x}" ytl="0" xbr="{x + 9}" ybr="9" outside="{outside}" keyframe="1"/>'
        for frame, x, outside in [(0, 0, 0), (2, 10, 0), (3, 10, 1), (9, 50, 0)]
    )
    (file := tmp_path / "a.xml").write_text(
        f'<annotations><track id="0" label="cat">{boxes}</track></annotations>'
    )
    log = ks.read_tracks(file)
    assert (log.frames.tolist(), log.xywh[:, 0].tolist(), set(log.ids)) == ([0, 1, 2, 9], [0, 5, 10, 50], {1})


def test_track_writes_parquet_which_eval_and_track_read(tmp_path):
    (found := tmp_path / "found.csv").write_text(
        "frame,x,y,w,h\n" + "".join(f"{n},{n},5,30,40\n" for n in range(3, 9))
    )
    for name in ("a.parquet", "a.csv"):
        keepsight("track", "--detections", found, "-o", tmp_path / name)
    assert ks.evaluate(tmp_path / "a.csv", tmp_path / "a.parquet", protocol="MOT15").combined[
        "HOTA"
    ] == pytest.approx(100)
    assert keepsight("track", "--detections", tmp_path / "a.parquet").stdout.count("observed") >= 4


def test_kittis_3d_boxes_come_back(data, tmp_path):
    log = ks.read_tracks(data / "kitti/training/label_02/0001.txt")
    write_tracks(log, tmp_path / "a.csv")
    write_tracks(ks.read_tracks(tmp_path / "a.csv"), tmp_path / "a.txt", "kitti")
    again = ks.read_tracks(tmp_path / "a.txt")
    order = np.lexsort((log.ids, log.frames))
    np.testing.assert_allclose(again.box3d, log.box3d[order], atol=1e-3)
    assert "Car" in again.labels


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.xml", "<annotations><track", "not CVAT's XML"),
        ("a.xml", '<annotations><image id="0"/></annotations>', "export it as CVAT for video"),
        ("a.json", json.dumps({"images": []}), "'annotations' is missing"),
        (
            "a.json",
            json.dumps({"images": [{"id": n, "video_id": n} for n in (1, 2)], "annotations": []}),
            "2 videos",
        ),
        ("a.jsonl", '{"frame": 0}\n{"frame"', "line 2"),
        ("a.parquet", "PAR1", "not Parquet"),
        ("a.txt", "1,-1,1,1,5,5,1\n", "line 1: the identity is negative"),
        (
            "a.csv",
            "frame,id,x,y,w,h\n1,1,1,1,5,5\n1,1,2,2,5,5\n",
            "line 3: identity 1 is in this frame twice",
        ),
        ("a.csv", "frame,id,x,y,w,h\n1,1,1,,5,5\n", "line 2: the box is incomplete"),
        ("a.csv", "frame,time,id,x,y,w,h\n1,5,1,1,1,5,5\n2,4,1,1,1,5,5\n", "line 3: the time must"),
    ],
)
def test_bad_files_are_named(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(ks.InputError, match=cause):
        ks.read_tracks(tmp_path / name)


def test_convert_never_writes_over_its_source(source):
    assert "is an input" in keepsight("convert", source, source, fails=True).stderr
    assert (
        "must end in .xml"
        in keepsight("convert", source, source.with_name("a.csv"), "--to", "cvat", fails=True).stderr
    )
    assert source.read_text() == TRACKS


def test_json_lines_as_python_writes_them_convert_to_a_csv_that_reads(tmp_path):
    row = {"frame": 0, "time": 0, "id": 1, "x": 1, "y": 2, "w": 3, "h": 4, "class": " red\ncar "}
    lost = row | {"frame": 1, "time": 1} | dict.fromkeys("xywh", np.nan)
    (tmp_path / "in.jsonl").write_text(f"{json.dumps(row)}\n{json.dumps(lost)}\n")
    keepsight("convert", tmp_path / "in.jsonl", tmp_path / "out.csv")
    assert ks.read_tracks(tmp_path / "out.csv").to_polars()["x", "class"].rows() == [
        (1, "red car"),
        (None, "red car"),
    ]
