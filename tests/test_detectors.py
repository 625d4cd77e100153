"""Trained detectors, and what `track` does with them."""

import os
import pickle
import subprocess
import sys

import cv2
import numpy as np
import pytest
from command import keepsight, table
from media import ground, paste, texture, write_video

import keepsight as ks
from keepsight.perception.grounding import Sentence, _split

onnx = pytest.importorskip("onnx")
SIDE = 128
# Two classes: the bounds of the red pixels, and of the green ones. Scores are 0.9 if there are 25 or more.
COLOUR_FINDER = """
<ir_version: 9, opset_import: ["": 17]>
finder (float[1, 3, 128, 128] images) => (float[?, ?, ?] output) {
    start = Constant<value_ints=[0]>()  two = Constant<value_ints=[2]>()  three = Constant<value_ints=[3]>()
    one = Constant<value_ints=[1]>()  half = Constant<value_float=0.5>()  side = Constant<value_float=128.0>()
    zero = Constant<value_float=0.0>()  unit = Constant<value_float=1.0>()  sure = Constant<value_float=0.9>()
    least = Constant<value_float=24.0>()  axes = Constant<value_ints=[2, 3]>()
    pair = Slice(images, start, two, one)  blue = Slice(images, two, three, one)
    lead = Sub(pair, blue)  above = Greater(lead, half)  inside = Cast<to=1>(above)
    corners = Range(zero, side, unit)  places = Add(corners, half)
    columns = ReduceMax<axes=[2], keepdims=0>(inside)  rows = ReduceMax<axes=[3], keepdims=0>(inside)
    w = ReduceSum<keepdims=0>(columns, two)  h = ReduceSum<keepdims=0>(rows, two)
    xs = MatMul(columns, places)  ys = MatMul(rows, places)  ws = Max(w, unit)  hs = Max(h, unit)
    x = Div(xs, ws)  y = Div(ys, hs)
    area = ReduceSum<keepdims=0>(inside, axes)  enough = Greater(area, least)
    score = Where(enough, sure, zero)
    eye = Constant<value=float[2, 2] {1, 0, 0, 1}>()  scores = Mul(eye, score)
    %s
}"""
FILLED = """found = Unsqueeze(rows_of, start)  pads = Constant<value_ints=[0, 0, 0, 0, 0, 1200]>()
    padded = Pad(found, pads)"""
LAYOUTS = {
    "v8": f"rows_of = Concat<axis=0>(x, y, w, h, scores)  {FILLED}  output = Identity(padded)",
    "v5": f"""some = Div(ws, ws)  rows_of = Concat<axis=0>(x, y, w, h, some, scores)  {FILLED}
        output = Transpose<perm=[0, 2, 1]>(padded)""",
    "v10": """dx = Mul(w, half)  dy = Mul(h, half)  x1 = Sub(x, dx)  y1 = Sub(y, dy)
        x2 = Add(x, dx)  y2 = Add(y, dy)  classes = Constant<value=float[1, 2] {0, 1}>()
        rows_of = Concat<axis=0>(x1, y1, x2, y2, score, classes)
        found = Unsqueeze(rows_of, start)  output = Transpose<perm=[0, 2, 1]>(found)""",
}


def yolo(folder, layout="v8", names="{0: 'Red', 1: 'green'}"):
    model = onnx.parser.parse_model(COLOUR_FINDER % LAYOUTS[layout])
    model.metadata_props.add(key="names", value=names)
    onnx.save(model, folder / f"{layout}.onnx")
    return folder / f"{layout}.onnx"


def scene(step=0):
    red, green = (
        texture(40, 30, seed=2) // 4 + np.uint8([190, 0, 0]),
        texture(30, 50, seed=3) // 4 + np.uint8([0, 190, 0]),
    )
    return paste(
        paste(ground(), red * np.uint8([1, 1, 0]), 20 + 3 * step, 40),
        green * np.uint8([1, 1, 0]),
        260 - 4 * step,
        150,
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_yolo_layout_gives_boxes_in_the_frames_pixels(tmp_path, layout):
    detector = pickle.loads(pickle.dumps(ks.Detector(yolo(tmp_path, layout))))
    found = detector(scene())
    assert [detector.label(each) for each in found.classes] == ["Red", "green"]
    np.testing.assert_allclose(found.xyxy, [[20, 40, 60, 70], [260, 150, 290, 200]], atol=3)
    assert len(detector(ground())) == 0


def test_onnx_runtime_keeps_no_identifier_for_reports(tmp_path):
    (home := tmp_path / "home").mkdir()
    own = {name: each for name, each in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    program = "import sys, keepsight; keepsight.Detector(sys.argv[1]); print('onnxruntime' in sys.modules)"
    said = subprocess.check_output(
        [sys.executable, "-c", program, yolo(tmp_path)], env=own | {"HOME": str(home)}
    )
    assert said.strip() == b"True"
    assert not list(home.iterdir())


def test_classes_are_chosen_by_name_or_number(tmp_path):
    assert [
        ks.Detector(yolo(tmp_path), classes=each)(scene()).classes.tolist() for each in (" RED,", [1])
    ] == [[0], [1]]
    with pytest.raises(ks.InputError, match="no class 'blue'; it has Red, green"):
        ks.Detector(yolo(tmp_path), classes="blue")


@pytest.mark.parametrize("x", [5, 120, 300, 631])
def test_tiles_find_a_small_object_once(tmp_path, x):
    image = paste(ground(640, 480), np.full((8, 8, 3), (255, 0, 0), np.uint8), x, 200)
    assert len(ks.Detector(yolo(tmp_path))(image)) == 0
    np.testing.assert_allclose(
        ks.Detector(yolo(tmp_path), tile=128)(image).xyxy, [[x, 200, x + 8, 208]], atol=1
    )


@pytest.mark.parametrize(("name", "cause"), [("best.pt", "pickles"), ("junk.onnx", "not an ONNX model")])
def test_a_file_that_is_no_onnx_detector_is_refused(tmp_path, name, cause):
    (tmp_path / name).write_text("junk")
    with pytest.raises(ks.InputError, match=cause):
        ks.Detector(tmp_path / name)


def test_boxes_are_carried_between_detections(tmp_path):
    calls, detector = [], ks.Detector(yolo(tmp_path))
    carrier = ks.Carrier(lambda frame: calls.append(0) or detector(frame), every=5)
    for step in range(20):
        np.testing.assert_allclose(carrier(scene(step)).xyxy[:, 0], [20 + 3 * step, 260 - 4 * step], atol=4)
    assert len(calls) == 4


@pytest.mark.parametrize("every", [1, 4])
def test_saved_detections_replay_the_run(tmp_path, monkeypatch, every):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "clip.mp4", list(map(scene, range(12))))
    live = keepsight(
        "track",
        "clip.mp4",
        "--detector",
        yolo(tmp_path),
        "--detect-every",
        every,
        "--save-detections",
        "d.csv",
    )
    rows = table(live.stdout)
    assert {(row["id"], row["class"]) for row in rows} == {("1", "Red"), ("2", "green")}
    assert [row["status"] == "observed" for row in rows] == [n // 2 % every == 0 for n in range(24)]
    assert (
        keepsight("track", "clip.mp4", "--detections", "d.csv", "--detect-every", every).stdout == live.stdout
    )


@pytest.mark.usefixtures("hub")
def test_masks_are_written_as_mots_text_and_as_images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "clip.mp4", list(map(scene, range(3))))
    keepsight(
        "track",
        "clip.mp4",
        "--detector",
        yolo(tmp_path),
        "--embed",
        "--masks",
        "masks.txt",
        "--render",
        "out.mp4",
    )
    assert [line.split()[:5] for line in (tmp_path / "masks.txt").read_text().splitlines()][-1] == [
        "2",
        "2",
        "0",
        "240",
        "320",
    ]
    keepsight("follow", "clip.mp4", "--point", "40,55", "--masks", "masks")
    identities = cv2.imread(tmp_path / "masks/000002.png", cv2.IMREAD_UNCHANGED)
    assert cv2.boundingRect((identities == 1).view(np.uint8)) == pytest.approx((26, 40, 40, 30), abs=2)
    assert (
        "new or empty folder"
        in keepsight("follow", "clip.mp4", "--box", "1,1,9,9", "--masks", "masks", fails=True).stderr
    )


@pytest.mark.parametrize(
    ("sentence", "parts"),
    [
        ("The jogger on the left.", ("the jogger", "left")),
        ("the leftmost cow", ("cow", "leftmost")),
        ("a car in the top right corner of the frame", ("a car", "top right")),
        ("the dancer in the red top", ("the dancer in the red top", "")),
        ("the dog in front of the car", ("the dog in front of the car", "")),
    ],
)
def test_words_of_position_are_told_from_the_description(sentence, parts):
    assert _split(sentence) == parts


def test_a_described_target_is_awaited_and_found_again_by_its_words(monkeypatch):
    places = {}
    monkeypatch.setattr(
        Sentence, "matches", lambda _, rgb: np.reshape([[*box, 0.5, 0] for box in places.values()], (-1, 6))
    )
    tracker, sprite, other = (
        ks.single_tracker(refind=False),
        texture(36, 36, seed=5),
        np.full((36, 36, 3), 250, np.uint8),
    )

    def show(**at):
        image, _ = ground(), places.clear()
        for name, (x, y) in at.items():
            image, places[name] = (
                paste(image, sprite if name == "target" else other, x, y),
                (x, y, x + 36, y + 36),
            )
        return [tracker.update(image) for _ in range(20)][-1]

    assert tracker.init(ground(), text="the thing on the right").status == "lost"
    assert show(other=(20, 20), target=(200, 50)).xywh == pytest.approx([200, 50, 36, 36], abs=2)
    assert show(other=(20, 20)).status == "lost"
    assert show(other=(250, 20), target=(30, 180)).xywh == pytest.approx([30, 180, 36, 36], abs=2)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.usefixtures("hub")
def test_hub_models_on_real_frames(data):
    pytest.importorskip("transformers")
    with ks.read_video(data / "clips/rgb/jogging1/video.mp4") as video:
        frame = next(video)
    assert ks.single_tracker().init(frame, text="the jogger in white").xywh == pytest.approx(
        [179, 78, 37, 114], abs=12
    )
    for detector in (
        ks.Detector("facebook/detr-resnet-50", classes="person", size=320),
        ks.Detector(text="cow, jogger"),
    ):
        tracks = ks.multi_tracker().update(detector(frame))
        assert len(tracks) >= 2
        assert {detector.label(each) for each in tracks.classes} <= {"person", "jogger"}
