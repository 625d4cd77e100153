"""What every multi-object tracker promises."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from media import ground, paste, texture
from recipes import for_images

import keepsight as ks


@pytest.fixture(params=for_images("multi"))
def make(request):
    return lambda **settings: ks.multi_tracker(request.param, **settings)


def box(x, y=100, width=40, height=80, score=0.9, class_id=0):
    return [x, y, x + width, y + height, score, class_id]


def crowd(frames, seed=0, count=12):
    """Objects that wander, with noise, misses and rows in any order."""
    random = np.random.default_rng(seed)
    place, velocity = random.uniform(0, 800, (count, 2)), random.normal(0, 2, (count, 2))
    for _ in range(frames):
        place += velocity
        xyxy = np.hstack([place, place + np.array([40, 80])]) + random.normal(0, 1, (count, 4))
        yield random.permutation(np.column_stack([xyxy, random.uniform(0.3, 1, count)]))[: count - 2]


def summary(tracks):
    return tracks.ids.tolist(), tracks.xyxy.tolist(), tracks.rows.tolist()


@pytest.mark.parametrize(
    "empty", [None, [], np.empty((0, 6)), np.empty((0, 5)), np.array([]), ks.Detections([])]
)
def test_empty_frames_age_the_tracks(make, empty):
    tracker = make(keep_for=0.5)
    tracker.update([box(10)])
    for _ in range(10):
        tracks = tracker.update(empty)
    assert (len(tracks), tracks.xyxy.shape, tracks.xywh.shape, tracks.ids.dtype.kind) == (
        0,
        (0, 4),
        (0, 4),
        "i",
    )
    assert tracker.update([box(10)]).ids.tolist() == [1]
    for _ in range(20):
        tracker.update(empty)
    assert [tracker.update([box(10)]).ids.tolist() for _ in range(3)][-1] == [2]


def test_trackers_share_nothing(make):
    alone, beside, other = make(), make(), make()
    for detections, others in zip(crowd(40), crowd(40, seed=1), strict=True):
        other.update(others)
        make().update(others)
        assert summary(beside.update(detections)) == summary(alone.update(detections))


def test_memory_is_flat_after_100_000_short_lives(make):
    tracker, sizes = make(), []
    row = np.array([box(100 * i) for i in range(50)], float)
    for life in range(2000):
        for _ in range(3):
            tracks = tracker.update(row + np.array([0, 1, 0, 1, 0, 0]) * (life % 40) * 400)
        if life in (100, 1999):
            sizes.append(len(pickle.dumps(tracker)))
    assert tracks.ids.max() == 100_000
    assert sizes[0] == sizes[1]


def test_the_filter_does_not_collapse(make):
    tracker = make(keep_for=20, predict_for=20)
    shrinking = [[box(200 - side / 2, 200 - side / 2, side, side)] for side in 300 * 0.85 ** np.arange(20)]
    for detections in [*shrinking, *[None] * 300, *shrinking[-1:] * 5]:
        tracks = tracker.update(detections)
        assert np.isfinite(tracks.xyxy).all()
        assert (tracks.xywh[:, 2:] > 0).all()
    assert 0 in tracks.rows


@pytest.mark.parametrize(
    "bad",
    [
        box(np.nan),
        box(np.inf),
        box(5, width=0),
        box(5, height=-9),
        box(5, score=np.nan),
        box(5, class_id=0.5),
        box(1e300),
    ],
)
def test_a_bad_row_is_named_and_harms_nothing(make, bad):
    hurt, whole = make(), make()
    for detections in crowd(10):
        with pytest.raises(ks.InputError, match="row 1"):
            hurt.update([box(10), bad], camera=[[1, 0, 50], [0, 1, 0]])
        assert summary(hurt.update(detections)) == summary(whole.update(detections))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"detections": np.ones((2, 4))}, r"\(N, 5\) or \(N, 6\)"),
        ({"detections": box(5)}, r"\(N, 5\) or \(N, 6\)"),
        ({"detections": [["a"] * 5]}, "numbers"),
        ({"detections": np.array([["a"] * 5])}, "numbers"),
        ({"detections": ks.Detections(box3d=np.ones((1, 7)))}, "box3d only"),
        ({"detections": None, "time": 0.5}, "go back"),
        ({"detections": None, "time": np.nan}, "finite"),
        ({"detections": None, "camera": np.eye(3)}, "2x3"),
        ({"detections": None, "camera": np.zeros((2, 3))}, "flatten"),
    ],
)
def test_bad_arguments_are_named(make, arguments, cause):
    tracker = make()
    tracker.update([box(10)], time=1)
    with pytest.raises(ks.InputError, match=cause):
        tracker.update(**arguments)


def test_identities_do_not_depend_on_the_frame_rate(make):
    uneven = np.cumsum(np.random.default_rng(0).uniform(0.02, 0.25, 60))
    for times in (np.arange(180) / 30, np.arange(30) / 5, np.r_[0, uneven[uneven < 6]]):
        tracker, seen = make(keep_for=1), set()
        for time in times:
            objects = {"steady": box(50 * time), "quick": box(900 - 130 * time, 300)}
            if not 2 < time < 2.5:
                objects["briefly hidden"] = box(60 * time, 500)
            if not 2 < time < 4:
                objects["long gone"] = box(20 * time, 700)
            tracks = tracker.update(list(objects.values()), time=time)
            seen |= {(list(objects)[row], int(i)) for row, i in zip(tracks.rows, tracks.ids, strict=True)}
        assert seen == {
            ("steady", 1),
            ("quick", 2),
            ("briefly hidden", 3),
            ("long gone", 4),
            ("long gone", 5),
        }


@pytest.mark.parametrize("speed", [1, 2, 3, 4, 5, 8, 15, 25])
@pytest.mark.parametrize("first_frame", [0, 5])
def test_a_small_fast_ball_keeps_one_identity(make, speed, first_frame):
    tracker = make()
    for _ in range(first_frame):
        tracker.update(None)
    ids = [tracker.update([box(speed * frame, 50, 8, 8)]).ids.tolist() for frame in range(40)]
    assert ids[3:] == [[1]] * 37


def test_a_flickering_class_is_outvoted_and_a_person_does_not_inherit_a_car(make):
    car, truck, person = 2, 7, 0
    tracker = make()
    for frame in range(50):
        tracks = tracker.update([box(3 * frame, 100, 120, 70, class_id=truck if frame % 5 == 0 else car)])
        assert tracks.ids.tolist() == [1]
        assert frame < 3 or tracks.classes.tolist() == [car]
    for _ in range(5):
        tracks = tracker.update([box(175, 95, 60, 80, class_id=person)])
        assert 1 not in tracks.ids
    assert tracks.classes.tolist() == [person]


def test_rows_tie_tracks_to_the_input_which_is_not_changed(make):
    tracker, kept = make(), []
    for detections in crowd(30):
        before = detections.copy()
        detections.flags.writeable = False
        tracks = tracker.update(detections)
        kept.append((tracks, summary(tracks)))
        assert (detections == before).all()
        assert (tracks.scores == detections[tracks.rows, 4]).all()
        assert np.abs(tracks.xyxy - detections[tracks.rows, :4]).max() < 20
        assert (tracks.ids > 0).all()
        assert len(set(tracks.ids)) == len(set(tracks.rows)) == len(tracks)
    assert all(summary(tracks) == then for tracks, then in kept)


def test_every_form_of_input_gives_the_same_tracks(make):
    forms = [
        np.asarray,
        np.ndarray.tolist,
        np.asfortranarray,
        lambda rows: rows.astype(np.float32),
        lambda rows: ks.Detections(xyxy=rows[:, :4], scores=rows[:, 4]),
    ]
    trackers = [make() for _ in forms]
    for detections in crowd(10):
        detections = detections.astype(np.float32).astype(float)
        results = [summary(t.update(form(detections))) for t, form in zip(trackers, forms, strict=True)]
        assert results == results[:1] * len(forms)


@pytest.mark.parametrize(("score", "scale"), [(87, (0, 100)), (3.5, (-4, 4)), (0.2, (0, 0.22))])
def test_scores_on_another_scale_are_named_and_then_work(make, score, scale):
    tracker = make()
    with pytest.raises((ks.InputError, ks.KeepsightWarning), match="score_range"):
        for _ in range(30):
            tracker.update([box(10, score=score)])
    tracks = make(score_range=scale).update([box(10, score=score)])
    assert (tracks.ids.tolist(), tracks.scores.tolist()) == ([1], [score])


def test_predictions_are_marked_and_come_only_when_asked_for(make):
    plain, predicting = make(keep_for=1), make(keep_for=1, predict_for=0.1)
    for frame in range(20):
        plain.update([box(5 * frame)])
        assert predicting.update([box(5 * frame)]).status.tolist() == ["observed"]
    assert len(plain.update(None)) == 0
    gap = [predicting.update(None) for _ in range(4)]
    assert [tracks.status.tolist() for tracks in gap] == [["predicted"]] * 3 + [[]]
    assert gap[2].xyxy[0, 0] == pytest.approx(110, abs=2)


def test_camera_motion_is_taken_out(make):
    tracker, pan = make(), 0
    for frame in range(20):
        shift = 300 * (-1) ** frame * (frame > 4)
        pan += shift
        tracks = tracker.update([box(pan + 2 * frame), box(pan + 300)], camera=[[1, 0, shift], [0, 1, 0]])
        assert (tracks.ids.tolist(), tracks.rows.tolist()) == ([1, 2], [0, 1])


def test_camera_motion_is_estimated_from_frames(make):
    tracker, world = make(camera_motion=True), texture(900, 500, grain=12)
    for frame in range(12):
        pan = 200 + 14 * (-1) ** frame * (frame > 4)
        tracks = tracker.update(
            [box(400 - pan, width=20), box(428 - pan, width=20)], frame=world[100:400, pan : pan + 400]
        )
        assert (tracks.ids.tolist(), tracks.rows.tolist()) == ([1, 2], [0, 1])


def with_looks(rows, looks, random):
    rows = np.reshape(rows, (-1, 6))
    noise = random.normal(0, 0.2, (len(rows), 64))
    return ks.Detections(rows[:, :4], scores=rows[:, 4], embeddings=np.reshape(looks, (-1, 64)) + noise)


@pytest.mark.parametrize("has_company", [False, True])
@pytest.mark.parametrize(("away", "returns_as"), [(0.3, "itself"), (60, "itself"), (400, "new")])
def test_an_object_that_returns_has_its_identity_and_a_stranger_does_not(make, has_company, away, returns_as):
    random, tracker, time = np.random.default_rng(0), make(), 0
    own, stranger, company = random.normal(0, 1, (3, 64))

    def visit(x, looks):
        nonlocal time
        for _ in range(6):
            time += 1 / 30
            rows, all_looks = [box(x), box(900)][: 1 + has_company], [looks, company][: 1 + has_company]
            tracks = tracker.update(with_looks(rows, all_looks, random), time=time)
        assert len(set(tracks.ids)) == len(tracks) == 1 + has_company
        return tracks.ids[tracks.rows == 0][0]

    first = visit(10, own)
    time += away
    tracker.update(None, time=time)
    assert visit(300, stranger) != first
    assert (visit(600, own) == first) == (returns_as == "itself")


def test_colours_win_back_an_identity_only_when_asked_to(make):
    for by_colour, last in ((False, 2), (True, 1)):
        tracker, time = make(appearance=True, recognise_by_colour=by_colour), 0
        for x in (20, 200):
            tracker.update(None, time=(time := time + 60))
            for _ in range(5):
                image = paste(ground(), texture(40, 80), x, 100)
                tracks = tracker.update([box(x)], time=(time := time + 0.03), frame=image)
        assert tracks.ids.tolist() == [last]


@pytest.mark.parametrize("shape", ["cxcywha", "masks"])
def test_shapes_with_the_same_bounds_are_told_apart(make, shape):
    tracker, (x, y) = make(), np.meshgrid(np.arange(100), np.arange(100))
    shapes = {
        "cxcywha": np.array([[50, 50, 80, 8, np.pi / 4], [50, 50, 80, 8, -np.pi / 4]]),
        "masks": np.array([abs(x - y) < 5, abs(99 - x - y) < 5]),
    }
    for order in np.array([[0, 1], [1, 0], [1, 0], [0, 1]] * 3):
        tracks = tracker.update(ks.Detections(**{shape: shapes[shape][order]}, scores=[0.9, 0.9]))
        assert order[tracks.rows].tolist() == [0, 1]


def test_points_are_tracked(make):
    tracker = make()
    for frame in range(30):
        tracks = tracker.update(ks.Detections(points=[[3 * frame, 50], [200, 5 * frame]]))
        assert (tracks.ids.tolist(), tracks.rows.tolist()) == ([1, 2], [0, 1])


def test_a_users_cost_can_forbid_a_match(make):
    tracker = make(cost=lambda pairs: np.where((pairs.ids == 1) & (pairs.xyxy[:, 0] > 5), np.inf, 0))
    ids = [tracker.update([box(frame)]).ids.tolist() for frame in range(12)]
    assert (ids[5], ids[6] != [1], ids[-1]) == ([1], True, [2])
    with pytest.raises(ks.InputError, match="for each of the 1 pairs"):
        tracker = make(cost=lambda pairs: [1, 2, 3])
        tracker.update([box(0)]), tracker.update([box(0)])


class Still:
    def __init__(self, xyxy):
        self.xyxy = xyxy

    def predict(self, seconds):
        return self.xyxy + 1000 * seconds

    def correct(self, xyxy):
        self.xyxy = xyxy


def test_a_users_motion_model_predicts(make):
    tracker = make(motion_model=Still, keep_for=1, predict_for=1, fps=100)
    tracker.update([box(0, 0)])
    np.testing.assert_allclose(pickle.loads(pickle.dumps(tracker)).update(None).xyxy, [box(10, 10)[:4]])


def test_frames_and_embeddings_survive_a_restart_and_a_refused_frame(make):
    whole, broken = (make(appearance=True, camera_motion=True, recognise_by_colour=True) for _ in range(2))
    world = texture(1000, 1000, grain=20)
    for number, detections in enumerate(crowd(12)):
        frame = world[:900, 3 * number : 3 * number + 900]
        broken = pickle.loads(pickle.dumps(broken))
        with pytest.raises(ks.InputError):
            broken.update([box(5, score=7)], frame=world[50:950, :900])
        assert summary(broken.update(detections, frame=frame)) == summary(
            whole.update(detections, frame=frame)
        )


def test_a_pile_of_overlapping_boxes_keeps_its_identities(make):
    tracker, pile = make(), np.array([box(i / 2, width=400) for i in range(150)])
    for _ in range(4):
        tracks = tracker.update(pile)
        assert tracks.rows.tolist() == (tracks.ids - 1).tolist() == list(range(150))


def test_restored_in_a_new_process_it_equals_an_unbroken_run(make):
    tracker, frames = make(), list(crowd(200))
    for detections in frames[:100]:
        tracker.update(detections)
    program = (
        "import pickle, sys; tracker, frames = pickle.load(sys.stdin.buffer);"
        "pickle.dump([tracker.update(each) for each in frames], sys.stdout.buffer)"
    )
    saved = pickle.dumps((tracker, frames[100:]))
    rest = subprocess.run([sys.executable, "-c", program], input=saved, capture_output=True, check=True)
    assert list(map(summary, pickle.loads(rest.stdout))) == [summary(tracker.update(d)) for d in frames[100:]]
