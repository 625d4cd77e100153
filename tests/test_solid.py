"""Many objects in 3D: what every recipe promises, the formats, and the scores on KITTI."""

import json
import pickle

import kitti
import numpy as np
import pytest
from command import keepsight, table
from recipes import for_lidar
from scipy.spatial.transform import Rotation
from shapely import MultiPoint

import keepsight as ks
from keepsight.core.calibration import AHEAD_TO_CAMERA
from keepsight.geometry.boxes3d import POLYGONS, generalised_overlap
from keepsight.geometry.projection import corners_of, image_bounds

RIG = ks.Calibration([[700, 0, 600], [0, 700, 180], [0, 0, 1]], AHEAD_TO_CAMERA)


@pytest.fixture(params=for_lidar("multi"))
def tracker(request):
    return ks.multi_tracker(request.param)


def traffic(step, score=0.9):
    """Two cars that meet in neighbouring lanes, and one that is parked."""
    places = (10 + step, -2, 0), (40 - 1.2 * step, 1.5, np.pi), (25, 6, 0)
    return np.array([[x, y, -0.9, 4.2, 1.8, 1.5, yaw, score, 0] for x, y, yaw in places])


def ids_by_row(tracks):
    seen = tracks.rows >= 0
    return tracks.ids[seen][tracks.rows[seen].argsort()].tolist()


def test_generalised_overlap_equals_shapelys():
    random = np.random.default_rng(0)
    pairs = random.uniform([-3, -3, -1, 1, 1, 1, -4], [3, 3, 1, 5, 3, 2, 4], (200, 2, 7))
    pairs[:20, 1], pairs[20:40, 1, 1:], pairs[20:40, :, 6] = pairs[:20, 0], pairs[20:40, 0, 1:], 0
    for pair in pairs:
        corners = corners_of(pair)
        a, b, hull = (MultiPoint(each[..., :2].reshape(-1, 2)).convex_hull for each in (*corners, corners))
        shared = a.intersection(b).area * max(
            corners[..., 2].max(axis=1).min() - corners[..., 2].min(axis=1).max(), 0
        )
        union = pair[:, 3:6].prod(axis=1).sum() - shared
        expected = shared / union - 1 + union / (hull.area * np.ptp(corners[..., 2]))
        assert generalised_overlap(*pair, np.empty(POLYGONS)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("score", [0.9, 7.5], ids=["chances", "logits"])
def test_identities_hold_through_a_flipped_heading_and_a_wrong_class(tracker, score):
    for step in range(25):
        rows = traffic(step, score)
        rows[0, 6], rows[2, 8] = np.pi * (step % 4 == 3), step % 5 == 4
        tracks = tracker.update(ks.Detections(box3d=rows[::-1, :7], scores=rows[:, 7], classes=rows[::-1, 8]))
        assert (ids_by_row(tracks), tracks.classes.tolist()) == ([1, 2, 3], [0, 0, 0])
        np.testing.assert_allclose(tracks.box3d[2], traffic(step)[0, :7], atol=0.1)
    np.testing.assert_allclose(tracks.velocities, [[0, 0], [-12, 0], [10, 0]], atol=0.3)
    assert tracks.scores.tolist() == [score] * 3


@pytest.mark.parametrize("nothing", [None, [], np.empty((0, 8)), ks.Detections(box3d=[])])
def test_a_short_gap_keeps_identities_and_a_long_one_ends_them(tracker, nothing):
    for step in range(40):
        tracks = tracker.update(nothing if step == 6 or 9 < step < 39 else traffic(step))
        assert step != 7 or ids_by_row(tracks) == [1, 2, 3]
    assert ids_by_row(tracks) == [4, 5, 6]


def test_poses_take_out_the_sensors_own_motion(tracker):
    random, pose = np.random.default_rng(0), np.eye(4)
    for step in range(12):
        yaw, rows = random.uniform(-3, 3), traffic(step)
        pose[:3] = np.column_stack([Rotation.from_euler("z", yaw).as_matrix(), random.normal(0, 9, 3)])
        rows[:, :3], rows[:, 6] = (rows[:, :3] - pose[:3, 3]) @ pose[:3, :3], rows[:, 6] - yaw
        tracks = tracker.update(rows, pose=pose)
        assert ids_by_row(tracks) == [1, 2, 3]
    np.testing.assert_allclose(np.linalg.norm(tracks.velocities, axis=1), [10, 12, 0], atol=0.3)


def test_a_crowd_outgrows_the_tables_and_survives_pickle(tracker):
    def crowd(step):
        return np.vstack(
            [traffic(step) + np.array([0, 20 * lane, 0, 0, 0, 0, 0, 0, 0]) for lane in range(1 + 10 * step)]
        )

    for step in range(8):
        restored = pickle.loads(pickle.dumps(tracker))
        tracks = tracker.update(crowd(step))
        assert ids_by_row(tracks) == list(range(1, len(crowd(step)) + 1))
        np.testing.assert_array_equal(restored.update(crowd(step)).box3d, tracks.box3d)


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [(0, np.nan, "row 1: a value is NaN"), (4, 0, "row 1: the length"), (8, 0.5, "row 1: the class")],
)
def test_a_bad_row_is_named_and_harms_nothing(tracker, column, value, cause):
    tracker.update(traffic(0))
    rows = traffic(1)
    rows[1, column] = value
    with pytest.raises(ks.InputError, match=cause):
        tracker.update(rows)
    with pytest.raises(ks.InputError, match="image boxes only"):
        tracker.update(ks.Detections([[0, 0, 9, 9]]))
    assert ids_by_row(tracker.update(traffic(1))) == [1, 2, 3]


def test_an_image_box_beside_a_3d_one_may_be_missing_but_not_inverted():
    with pytest.raises(ks.InputError, match="row 1: the box is empty or inverted"):
        ks.Detections([[np.nan] * 4, [9, 9, 0, 0]], box3d=traffic(0)[:2, :7])


def test_centerpoint_goes_by_the_detectors_velocities():
    tracker = ks.multi_tracker("centerpoint", fps=2)
    for step in (0, 5, 10):
        found = ks.Detections(box3d=traffic(step)[:, :7], velocities=[[10, 0], [-12, 0], [0, 0]])
        assert ids_by_row(tracker.update(found)) == [1, 2, 3]


def test_a_camera_vouches_for_weak_detections_and_for_unseen_tracks():
    tracker, frame = ks.multi_tracker("3d"), ks.Frame(calibration=RIG)
    for step in range(20):
        rows = traffic(step / 4, score=0.2)
        in_image = np.column_stack([image_bounds(RIG.lidar_to_pixels, rows[:, :7]), np.ones(3)])
        lidar = rows[[0, 2]] if 4 < step < 19 else rows
        tracks = tracker.update(lidar, frame=frame, camera_detections=in_image)
        assert tracks.ids.tolist() == [1, 2, 3]
    assert not len(ks.multi_tracker("3d").update(rows, frame=frame, camera_detections=[]))


def test_offline_joins_fills_and_smooths():
    random = np.random.default_rng(0)
    found = [traffic(step)[int(10 <= step < 20) :] for step in range(30)]
    for rows in found:
        rows[:, :2] += random.normal(0, 0.1, (len(rows), 2))
    result = list(ks.track_offline(found, "3d"))
    assert {tuple(each.ids) for each in result} == {(1, 2, 3)}
    assert [each.status[0] for each in result[9:11]] == ["observed", "interpolated"]
    errors = [each.box3d[:, :2] - traffic(step)[:, :2] for step, each in enumerate(result)]
    assert np.std(errors) < 0.07


def test_named_columns_go_in_and_kitti_text_comes_out_and_in_again(tmp_path):
    lines = [f"{step};{';'.join(map(str, row[:8]))};Car" for step in range(4) for row in traffic(step)]
    (tmp_path / "a.csv").write_text(
        "\n".join(["My drive", "Frame;X;Y;Z;Length (m);Width;Height;Yaw;Score;Class", *lines])
    )
    keepsight(
        "track", "--detections", tmp_path / "a.csv", "--tracker", "centerpoint", "-o", tmp_path / "b.txt"
    )
    last = table(keepsight("track", "--detections", tmp_path / "b.txt", "--tracker", "centerpoint").stdout)[
        -3
    ]
    assert (last["id"], last["class"], last["time"], last["x"]) == ("1", "Car", "0.300000", "")
    assert [float(each) for each in list(last.values())[-7:]] == pytest.approx(traffic(3)[0, :7], abs=1e-3)
    assert (
        "does not track 3D"
        in keepsight("track", "--detections", tmp_path / "a.csv", "--tracker", "sort", fails=True).stderr
    )


def test_nuscenes_goes_in_and_out_scene_by_scene(tmp_path):
    def car(step, name="car"):
        box = {
            "translation": [600 + 5 * step, 1600, 1],
            "size": [1.8, 4.2, 1.5],
            "rotation": [0.8, 0, 0, 0.6],
        }
        return box | {"velocity": [10, 0], "detection_name": name, "detection_score": 0.8}

    results = {"c": [car(2)], "a": [car(0), car(9, "barrier")], "e": [car(3)], "b": [car(1)], "d": []}
    samples = [
        {"token": each, "timestamp": 500_000 * n, "scene_token": "st"[each == "e"]}
        for n, each in enumerate("abcde")
    ]
    (tmp_path / "in.json").write_text(json.dumps({"meta": {"use_lidar": True}, "results": results}))
    (tmp_path / "sample.json").write_text(json.dumps(samples))
    keepsight(
        "track",
        "--detections",
        tmp_path / "in.json",
        "--samples",
        tmp_path / "sample.json",
        "-o",
        tmp_path / "out.json",
    )
    written = json.loads((tmp_path / "out.json").read_text())
    assert written["meta"] == {"use_lidar": True}
    ids = {token: [each["tracking_id"] for each in boxes] for token, boxes in written["results"].items()}
    assert ids == {"a": ["1"], "b": ["1"], "c": ["1"], "d": [], "e": ["3"]}
    for name in ("translation", "size", "rotation", "velocity"):
        assert written["results"]["c"][0][name] == pytest.approx(car(2)[name], abs=1e-6)


@pytest.mark.parametrize(
    ("name", "kind", "least"),
    [
        ("3d", "Car", 95),
        ("ab3dmot", "Car", 92.34),
        ("ab3dmot", "Pedestrian", 81.73),
        ("ab3dmot", "Cyclist", 92.78),
    ],
)
def test_samota_on_kitti(data, tmp_path, name, kind, least):
    assert kitti.score_many(data, tmp_path, name, kind)["sAMOTA"] >= least
