"""What sets each multi-object recipe apart, and what each scores on real data."""

import numpy as np
import pytest
from scoring import SETS, hota, idf1, load_sequences, with_videos

import keepsight as ks


def walk(tracker, xs, score=0.9):
    return [tracker.update(None if x is None else [[x, 0, x + 40, 80, score]]).ids.tolist() for x in xs]


def test_bytetrack_continues_a_track_on_weak_detections_but_starts_none():
    tracker = ks.multi_tracker("bytetrack")
    walk(tracker, [0, 2, 4])
    assert walk(tracker, [6, 8, 10], score=0.3) == [[1]] * 3
    assert walk(tracker, [500, 500, 500], score=0.3) == [[]] * 3


@pytest.mark.parametrize(("name", "identity"), [("ocsort", 1), ("bytetrack", 2)])
def test_ocsort_finds_an_object_that_stopped_while_hidden(name, identity):
    assert walk(ks.multi_tracker(name), [*range(0, 101, 5), *[None] * 20, 100, 100, 100])[-1] == [identity]


def test_ocsort_filters_a_gap_as_if_it_had_seen_a_straight_path():
    before, gap = list(range(0, 101, 5)), [102, 104, 106, 108]
    hidden, seen = (ks.multi_tracker("ocsort", predict_for=1) for _ in range(2))
    walk(hidden, [*before, *[None] * len(gap), 110])
    walk(seen, [*before, *gap, 110])
    np.testing.assert_allclose(hidden.update(None).xyxy, seen.update(None).xyxy)


def test_cbiou_follows_a_sudden_move_that_leaves_little_overlap():
    moves = [0, 0, 0, 0, 34]
    assert [walk(ks.multi_tracker(name), moves, 1)[-1] for name in ("botsort", "cbiou")] == [[], [1]]


@pytest.mark.parametrize(("name", "rows"), [("ocsort", [0, 1]), ("hybridsort", [1, 0]), ("adaptive", [1, 0])])
def test_scores_tell_the_front_object_from_the_one_behind(name, rows):
    tracker = ks.multi_tracker(name)
    for _ in range(10):
        tracker.update([[0, 0, 40, 80, 0.95], [0.2, 0, 40.2, 80, 0.76]])
    assert tracker.update([[0, 0, 40, 80, 0.76], [0.2, 0, 40.2, 80, 0.95]]).rows.tolist() == rows


def test_boosttrack_raises_a_weak_detection_that_lies_on_a_track():
    tracker = ks.multi_tracker("boosttrack")
    walk(tracker, [0] * 5)
    assert walk(tracker, [0], score=0.2) + walk(tracker, [2], score=0.2) == [[1], []]


@pytest.mark.parametrize(
    "name", ["adaptive", "deepsort", "strongsort", "botsort", "deepocsort", "boosttrack"]
)
def test_appearance_decides_between_two_close_objects(name):
    tracker, xyxy = ks.multi_tracker(name), [[0, 0, 40, 80], [2, 0, 42, 80]]
    for _ in range(10):
        tracker.update(ks.Detections(xyxy, scores=[0.9, 0.9], embeddings=np.eye(2)))
    assert tracker.update(
        ks.Detections(xyxy, scores=[0.9, 0.9], embeddings=np.eye(2)[::-1])
    ).rows.tolist() == [1, 0]


def test_deepsort_gives_a_contested_detection_to_the_track_seen_last():
    tracker = ks.multi_tracker("deepsort")
    tracker.update([[0, 0, 40, 80, 0.9], [8, 0, 48, 80, 0.9]])
    walk(tracker, [0] * 5)
    assert walk(tracker, [8]) == [[1]]


def test_ucmctrack_measures_steps_on_the_ground():
    for metres_a_pixel, last in ((0.01, [1]), (1.0, [])):
        tracker = ks.multi_tracker("ucmctrack", ground=np.diag([metres_a_pixel, metres_a_pixel, 1]))
        assert walk(tracker, [0, 0, 0, 0, 8])[-1] == last


def test_the_default_takes_a_timid_detectors_scores_as_they_are():
    assert walk(ks.multi_tracker(), [0, 1, 2], score=0.45) == [[1]] * 3


def test_the_default_learns_the_detectors_noise():
    jitters = []
    for noise in (0.5, 4):
        tracker, random = ks.multi_tracker(), np.random.default_rng(0)
        for _ in range(1000):
            tracker.update([[*random.normal([0, 0, 100, 100], noise), 0.9]])
        jitters.append(100 * tracker.learned[0]["jitter"][1] / noise)
    assert jitters == pytest.approx([(6 * 2 / np.pi) ** 0.5] * 2, rel=0.15)  # E|N(0, 6)|


def score(folder, name, with_camera=False, every=1):
    sequences, results = load_sequences(folder), []
    for each in sequences:
        tracker = ks.multi_tracker(name, fps=each.fps / every)
        frames = list(zip(each.detections, each.cameras, strict=True))[::every]
        tracked = (tracker.update(rows, camera=warp if with_camera else None) for rows, warp in frames)
        results.append([(tracks.ids, tracks.xyxy) for tracks in tracked])
    return hota([each.folder for each in sequences], results, every)


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("bytetrack", 67.5),
        ("ocsort", 66.2),
        ("sort", 61.5),
        ("botsort", 67.3),
        ("cbiou", 66.7),
        ("hybridsort", 65.1),
        ("boosttrack", 65),
    ],
)
def test_hota_on_mot17(data, name, least):
    assert score(data / "mot/MOT17-val", name) >= least


@pytest.mark.parametrize(("folder", "least"), list(zip(SETS, (69, 55, 76.5, 43.5), strict=True)))
def test_the_defaults_hota(data, folder, least):
    assert score(data / "mot" / folder, "adaptive") >= least


def test_the_default_gains_from_camera_motion_and_holds_at_a_frame_a_second(data):
    folder = data / "mot/MOT17-val"
    assert score(folder, "adaptive", with_camera=True) >= 70
    assert score(folder, "adaptive", every=30) > score(folder, "bytetrack", every=30)


def test_appearance_raises_idf1(data):
    sequences, scores = with_videos(data), []
    for appearance in (False, True):
        results = []
        for each, video in sequences:
            tracker = ks.multi_tracker(appearance=appearance, camera_motion=False)
            tracked = (
                tracker.update(rows, frame=frame)
                for rows, frame in zip(each.detections, ks.read_video(video), strict=True)
            )
            results.append([(tracks.ids, tracks.xyxy) for tracks in tracked])
        scores.append(idf1([each.folder for each, _ in sequences], results))
    assert scores[1] > scores[0] + 1
