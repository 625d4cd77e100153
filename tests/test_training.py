"""The trainer: its clips, its losses, and the command from videos to a tracker."""

import signal
import subprocess
import time
from contextlib import contextmanager

import cv2
import numpy as np
import onnxruntime
import pytest
from command import COMMAND, keepsight, table
from media import ground, paste, texture, write_video
from safetensors.numpy import load_file, save_file

import keepsight as ks
from keepsight.networks.designs import ASSOCIATIONS, DESIGNS, EXTENT, OBJECTIVES, SIDE
from keepsight.networks.graph import BACKBONES, GRAPHS
from keepsight.networks.parts import parts_of
from keepsight.networks.trained_file import as_metadata, find_trained, read_record
from keepsight.networks.weights import find_weights

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.usefixtures("hub"), pytest.mark.filterwarnings("ignore")]

from keepsight.networks.modules.learned.model import Model  # noqa: E402
from keepsight.networks.on_torch import module_class, tensors_of  # noqa: E402
from keepsight.training import clips, lessons, pasting, teacher  # noqa: E402
from keepsight.training.footage import Shot, find_videos, read_shots  # noqa: E402
from keepsight.training.loop import Trainer  # noqa: E402
from keepsight.training.matching import Matching  # noqa: E402

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]
XYWH = [(60 + 4 * number, 80 + number, 40, 60) for number in range(16)]


@pytest.fixture(autouse=True)
def small_lessons(monkeypatch):
    monkeypatch.setattr(lessons, "CLIPS", 2)
    monkeypatch.setattr(lessons, "SCENES", 3)


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos") / "walk"
    folder.mkdir()
    write_video(folder / "video.mp4", [paste(ground(), texture(40, 60, seed=5), x, y) for x, y, *_ in XYWH])
    np.savetxt(folder / "groundtruth.txt", XYWH, "%d", ",")
    return folder


def shots_of(folder, use_labels=True, frames=100):
    return read_shots(find_videos(folder, use_labels), frames, print)


def drawn_boxes(windows):
    """In the windows' own terms, of whatever is bright."""
    xywh = (
        np.array([cv2.boundingRect((each.min(2) > 127).view(np.uint8)) for each in windows]) * EXTENT / SIDE
    )
    return np.hstack([xywh[:, :2] + xywh[:, 2:] / 2 - EXTENT / 2, np.log(xywh[:, 2:])])


@pytest.mark.parametrize("seed", range(5))
def test_a_clips_boxes_lie_on_its_target(labelled, seed):
    random, (shot,) = np.random.default_rng(seed), shots_of(labelled)
    shot.images = [paste(0 * ground(), np.full((60, 40, 3), 255, np.uint8), x, y) for x, y, *_ in XYWH]
    clip = clips.along_track(random, shot, shot.tracks[0])
    inside = (np.abs(clip.boxes[:, :2]) + np.exp(clip.boxes[:, 2:]) / 2 < EXTENT / 2).all(1)
    np.testing.assert_allclose(drawn_boxes(clip.windows)[inside], clip.boxes[inside], atol=0.04)

    windows, sprite = np.zeros_like(clip.windows), np.zeros((96, 96, 4), np.uint8)
    sprite[20:70, 30:80] = 255
    pasting._paste_all(windows, [sprite] * 4, clip.boxes, pasting._turns(random))
    np.testing.assert_allclose(drawn_boxes(windows)[inside], clip.boxes[inside], atol=0.06)


def test_a_long_video_is_held_as_shots_from_all_of_its_length(tmp_path):
    write_video(
        tmp_path / "long.MP4", [np.full((48, 64, 3), number // 2, np.uint8) for number in range(500)], rate=20
    )
    shots = shots_of(tmp_path, frames=90)
    assert [(len(each.images), each.fps) for each in shots] == [(30, 10)] * 3
    assert [each.images[0].mean() for each in shots] == pytest.approx([0, 110, 220], abs=3)


def test_the_teacher_finds_the_object_and_its_tracks_are_kept(labelled, tmp_path):
    shots, kept = shots_of(labelled, use_labels=False), tmp_path / "kept.safetensors"
    assert not shots[0].tracks
    tracks = [track for _, track in teacher.tracks_in(shots, kept, 8, 0, "cpu", lambda: None)]
    errors = [np.abs(track.labels[-1].xyxy[:2] - XYWH[track.frames[-1]][:2]).max() for track in tracks]
    assert min(errors) < 6
    assert len(teacher.tracks_in(shots, kept, 8, 0, "cpu", pytest.fail)) == len(tracks)


def losses_on_one_batch(model, loss_at, steps):
    return list(Trainer(model, lambda _: loss_at(0), steps, 5e-3, 0).run())


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("name", "objective"),
    [
        *((name, "pairs") for name in DESIGNS if name != "instance"),
        ("siamese", "paste"),
    ],
)
def test_a_tracker_fits_one_batch(labelled, name, objective, device):
    torch.manual_seed(0)
    model = Model(DESIGNS[name], tensors_of(find_weights(BACKBONES[DESIGNS[name].backbone]))).to(device)
    losses = losses_on_one_batch(
        model, lessons.Lessons(model, shots_of(labelled), [], [objective], 0).loss_at, 25
    )
    assert losses[-1] < losses[0] / 2


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", ASSOCIATIONS)
def test_an_association_network_fits_one_batch(name, device):
    torch.manual_seed(0)
    model = module_class(GRAPHS[name])().to(device)
    losses = losses_on_one_batch(model, Matching(model, name, [], 0).loss_at, 60)
    assert losses[-1] < losses[0] / 2


def test_a_stopped_run_ends_as_an_unbroken_one(labelled, tmp_path):
    @contextmanager
    def stop_early(*_):
        left = [None] * 3
        yield left.pop

    options, stopped = (
        {"steps": 8, "objectives": ["pairs", "paste"]},
        tmp_path / "stopped.safetensors",
    )
    whole, messages = load_file(ks.train(labelled, tmp_path / "whole.safetensors", **options)), []
    with pytest.raises(IndexError):
        ks.train(labelled, stopped, progress=stop_early, **options)
    with pytest.raises(ks.InputError, match="from a run with other steps"):
        ks.train(labelled, stopped, **options | {"steps": 9})
    resumed = load_file(ks.train(labelled, stopped, say=messages.append, **options))
    assert "Carrying on from step 4 of 8" in messages
    assert all((resumed[name] == each).all() for name, each in whole.items())
    assert any((load_file(find_trained("siamese"))[name] != each).any() for name, each in whole.items())
    assert sorted(each.stem for each in tmp_path.iterdir()) == ["stopped", "whole"]


def test_the_command_trains_a_tracker_that_follows_and_exports(labelled, tmp_path):
    video, mine = labelled / "video.mp4", tmp_path / "My Tracker.safetensors"
    keepsight("train", video, "-o", mine, "--steps", 3, "--tries", 2, "--onnx", tmp_path / "onnx")
    assert read_record(mine)["objectives"] == sorted(OBJECTIVES)
    last = table(keepsight("follow", video, "--box", "60,80,40,60", "--tracker", mine).stdout)[-1]
    assert [float(last[name]) for name in "xywh"] == pytest.approx(XYWH[-1], abs=7)

    windows = texture(SIDE, SIDE).T[None].copy()
    (features,) = onnxruntime.InferenceSession(tmp_path / "onnx/backbone.onnx").run(None, {"planes": windows})
    np.testing.assert_allclose(
        features, parts_of("siamese", str(mine))["backbone"](planes=windows)[0], atol=1e-4
    )
    assert {each.stem for each in (tmp_path / "onnx").iterdir()} == set(parts_of("siamese", str(mine)))


@pytest.mark.parametrize(("objective", "head_learns"), [("paste", False), ("pairs", True)])
def test_without_labels_only_the_features_adapt(labelled, tmp_path, objective, head_learns):
    before = load_file(find_trained("siamese"))
    after = load_file(ks.train(labelled, tmp_path / "mine.safetensors", steps=2, objectives=[objective]))
    changed = {
        name.split(".")[0] for name in before if "weight" in name and (before[name] != after[name]).any()
    }
    assert ("backbone" in changed, "head" in changed) == (True, head_learns)


def test_ctrl_c_stops_between_steps_and_leaves_a_checkpoint(labelled, tmp_path):
    eager = (
        "from keepsight.training import loop; loop.SAVE_EVERY = 0; from keepsight.cli.app import main; main()"
    )
    words = [
        "train",
        labelled,
        "-o",
        tmp_path / "a.safetensors",
        "--objectives",
        "pairs",
        "--steps",
        "999999",
    ]
    checkpoint = tmp_path / "a.checkpoint.safetensors"
    with subprocess.Popen([COMMAND[0], "-c", eager, *words], stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not checkpoint.exists():
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().endswith("The same command carries on\n")
    assert read_record(checkpoint)["step"] > 0


def test_a_head_can_be_changed_and_a_rewritten_file_is_loaded_again(labelled, tmp_path):
    file, window = tmp_path / "a.safetensors", texture(SIDE, SIDE).T[None].copy()
    features = []
    for seed in (0, 1):
        ks.train(labelled, file, head="corner", steps=2, objectives=["pairs"], seed=seed)
        features.append(parts_of("siamese", str(file))["backbone"](planes=window)[0])
    assert (features[0] != features[1]).any()
    assert parts_of("instance", str(file))["head"].graph == "learned-corner"


def test_a_linker_trains_on_annotations_alone_and_loads_by_path(tmp_path):
    rows = [
        [frame + 1, who, 50 * who + 3 * frame * (-1) ** who, 9 * who, 40, 90]
        for frame in range(60)
        for who in (2, 5)
    ]
    np.savetxt(tmp_path / "gt.txt", np.pad(rows, ((0, 0), (0, 4)), constant_values=1), "%d", ",")
    linker = ks.train(tmp_path / "gt.txt", tmp_path / "linker.safetensors", "linker", steps=3)
    done = keepsight("track", "--detections", tmp_path / "gt.txt", "--offline", "--linker", linker)
    assert {row["id"] for row in table(done.stdout)} == {"1", "2"}
    with pytest.raises(ks.InputError, match="is a linker, not a tracker"):
        ks.multi_tracker(linker)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "fast"}, "fast cannot be trained"),
        ({"model": "siamese-fc", "head": "corner"}, "cannot have the head"),
        ({"objectives": ["guess"]}, "objectives must be among"),
        ({"steps": 0}, "steps must be 1 or more"),
        ({"rate": -1}, "rate must lie"),
        ({"output": "tracker.pt"}, r"must end in \.safetensors"),
        ({"start": "linker"}, "has no part that siamese has"),
        ({"start": "best"}, r"must be a \.safetensors file, or one of"),
        ({"device": "quantum"}, "cannot use the device"),
        ({"sources": "nowhere"}, "no such file or folder"),
        ({"sources": "."}, "found no videos"),
        ({"only": ["run"]}, "no sequence is named 'run'"),
    ],
)
def test_bad_requests_are_named_and_leave_nothing(labelled, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ks.InputError, match=cause):
        ks.train(**{"sources": labelled, "output": "a.safetensors"} | options)
    assert not list(tmp_path.iterdir())


def test_weights_of_another_kind_are_named(tmp_path):
    cut, newer = tmp_path / "cut.safetensors", tmp_path / "newer.safetensors"
    cut.write_bytes(find_trained("siamese").read_bytes()[:9000])
    save_file({}, newer, as_metadata({"model": "siamese", "format": 2}))
    for name, cause in [
        (cut, "cut off"),
        (newer, "from a newer Keepsight"),
        (tmp_path / "none.safetensors", "no such file"),
        (find_weights(BACKBONES["mobilenet"]), "did not write this"),
        (find_trained("attention"), "tracks many objects"),
    ]:
        with pytest.raises(ks.InputError, match=cause):
            ks.single_tracker(name)
    with pytest.raises(ks.InputError, match="holds the weights of two-stream, not of siamese"):
        ks.single_tracker("siamese", weights="two-stream")


def test_a_still_image_is_enough_to_paste_from():
    clip = pasting.Paster([Shot([texture(50, 40)], 1)], [Shot([ground()], 1)], [])(np.random.default_rng(0))
    assert clip.windows.shape == (clips.LENGTH, SIDE, SIDE, 3)
