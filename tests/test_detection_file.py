import numpy as np
import pytest

import keepsight as ks
from keepsight.io.detection_file import read_detections

MOT = "1,-1,10.5,20,30,40,0.9,-1,-1,-1\n3,-1,12,22,30,40,0.75,-1,-1,-1\n"
CSV = "frame,x,y,w,h,score\n0,10.5,20,30,40,0.9\n2,12,22,30,40,0.75\n"
SAVED_AS = {
    "clean": lambda text: text,
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "  "),
    "padded": lambda text: text.replace(",", " , "),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted": lambda text: '"' + text.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "empty rows": lambda text: "\n" + text.replace("\n", "\n,,,\n\n"),
    "title": lambda text: "Camera 3, 12 May 2026\n\n" + text,
    "capitals": str.upper,
    "trailing commas": lambda text: text.replace("\n", ",,\n"),
}


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "found.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_detections(tmp_path / "found.csv")

    return read


def assert_is_the_sample(file):
    assert file.frames.tolist() == [0, 2]
    np.testing.assert_allclose(file.rows, [[10.5, 20, 40.5, 60, 0.9, 0], [12, 22, 42, 62, 0.75, 0]])


@pytest.mark.parametrize("text", [MOT, CSV], ids=["mot", "csv"])
@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(read, text, way):
    assert_is_the_sample(read(SAVED_AS[way](text)))


@pytest.mark.parametrize(
    "text",
    [
        "Confidence,x_min,y_min,x_max,y_max,Frame ID\n0.75,12,22,42,62,2\n0.9,10.5,20,40.5,60,0\n",
        "frame,cx,cy,width (px),height (px),conf\n0,25.5,40,30,40,0.9\n2,27,42,30,40,0.75\n",
        "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n" + MOT,
        "# " + CSV,
        'frame,note,lane,x,y,w,h,score\n0, "a, b", 7,10.5,20,30,40,0.9\n2,5" tall,7,12,22,30,40,0.75',
    ],
)
def test_other_column_names(read, text):
    assert_is_the_sample(read(text))


@pytest.mark.parametrize(("column", "frames"), [("frame", [4]), ("frame_index", [5])])
def test_a_header_with_an_id_counts_from_1_unless_it_says_index(read, column, frames):
    assert read(f"{column},id,x,y,w,h\n5,1,1,1,5,5\n").frames.tolist() == frames


def test_class_names_and_times(read):
    file = read(
        'frame,time,x,y,w,h,class\n0,0.5,1,1,5,5,Car\n0,0.5,9,9,5,5,"cow, brown"\n1,0.7,1,1,5,5,car\n'
    )
    assert [file.label(int(each)) for each in file.rows[:, 5]] == ["Car", "cow, brown", "Car"]
    assert file.times.tolist() == [0.5, 0.5, 0.7]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (MOT + "\n4,-1,oops,22,30,40,0.7\n", "line 4: column 3 is 'oops'"),
        (MOT.replace("10.5", "oops"), "line 1: column 3 is 'oops'"),
        (MOT + "4,-1,12,22\n", "line 3: column 5 is missing"),
        (MOT + "0,-1,12,22,30,40,0.7\n", "line 3: the frame must be a whole number from 1"),
        (MOT + "1e12,-1,12,22,30,40,0.7\n", "line 3: the frame must be"),
        (CSV + "2.5,12,22,30,40,0.7\n", "line 4: the frame must be"),
        (CSV + "3,12,22,-30,40,0.7\n", "line 4: the box is empty or inverted"),
        (CSV + "3,12,nan,30,40,0.7\n", "line 4: a value is NaN"),
        (CSV + "3,12,22,30,40,\n", "line 4: score is missing"),
        (CSV + "3,12,5,22,30,40,0.7\n", "line 4: the row has more than 6 values"),
        ("frame,time,x,y,w,h\n0,1,1,1,5,5\n1,0.5,1,1,5,5\n", "line 3: the time"),
        ("frame,x,y,score\n0,1,2,0.5\n", "header needs"),
        ("frame,x,x,y,w,h\n", "x twice"),
        ("0,10,20,30,40,0.9\n", "no header must have"),
        ("1,10.5,20,40,60,0.9,2\n", "no header must have"),
        ("n,l,t,r,b,p,c\n1,10,20,40,60,0.9,2\n", "names are not known"),
        (MOT.replace("10.5,20,30", "a,b,c"), "line 1: column 3 is 'a'"),
        (CSV + "#REF!,12,22,30,40,0.7\n", "line 4: frame is '#REF!'"),
        ('frame,x,y,w,h,class\n0,1,1,5,5,"two\nlines"\n', "line 2: a quotation mark"),
        ("just some words\n", "neither a header"),
        (CSV.encode("utf-16"), "UTF-8"),
    ],
)
def test_bad_files_are_named_with_line_and_cause(read, text, cause):
    with pytest.raises(ks.InputError, match=f"found.csv.*{cause}"):
        read(text)


@pytest.mark.parametrize("text", ["", "\n\n", "frame,x,y,w,h,score,class\n"])
def test_a_file_may_hold_no_detections(read, text):
    assert read(text).in_frame(0).shape == (0, 6)


def test_a_sequences_frame_rate_is_found(tmp_path):
    (tmp_path / "det").mkdir()
    (tmp_path / "det/det.txt").write_text(MOT)
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=14\n")
    assert read_detections(tmp_path / "det/det.txt").fps == 14
