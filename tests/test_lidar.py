"""One object in LiDAR scans, with and without a camera; and the detector that needs only scans."""

import pickle
from dataclasses import replace

import kitti
import numpy as np
import pytest
from command import keepsight, table
from media import ground, paste, texture
from scans import PARKED, RIG, car, scan

import keepsight as ks
from keepsight.features.crop import crop
from keepsight.geometry.boxes3d import overlaps_3d
from keepsight.geometry.projection import image_bounds


def filmed(step, has_points=True):
    x1, y1, x2, y2 = image_bounds(RIG.lidar_to_pixels, car(step)[None])[0]
    sprite = crop(
        texture(60, 60, seed=5, grain=12),
        np.full(2, 30.0),
        np.full(2, 60.0),
        (round(x2 - x1), round(y2 - y1)),
    )
    return ks.Frame(
        rgb=paste(ground(), sprite, x1, y1),
        points=scan(car(step), seed=step) if has_points else None,
        calibration=RIG,
    )


def overlap(estimate, box):
    return overlaps_3d(estimate.box3d[None], box[None])[0]


def started(steps=8):
    tracker = ks.single_tracker("lidar")
    tracker.init(scan(car(0), PARKED), box3d=car(0))
    return tracker, [
        tracker.update(ks.Frame(points=scan(car(step), PARKED, seed=step))) for step in range(1, steps)
    ]


def test_it_follows_a_turning_car_past_its_twin():
    estimates = started(20)[1]
    assert min(overlap(each, car(step)) for step, each in enumerate(estimates, 1)) > 0.85
    assert {each.status for each in estimates} == {"tracked"}


def test_a_hidden_target_is_lost_and_found_again():
    tracker = started()[0]
    hidden = [
        tracker.update(each) for each in (scan(PARKED), np.empty((0, 4)), scan(PARKED) * np.nan, scan(PARKED))
    ]
    assert {each.status for each in hidden} == {"lost"}
    again = [tracker.update(scan(car(step), PARKED, seed=step)) for step in (12, 13)][-1]
    assert again.status == "tracked"
    assert overlap(again, car(13)) > 0.8


def test_poses_carry_a_hidden_target_through_a_swerve():
    tracker, pose = ks.single_tracker("lidar"), np.eye(4)
    tracker.init(ks.Frame(points=scan(PARKED), pose=pose), box3d=PARKED)
    tracker.update(ks.Frame(points=scan(PARKED, seed=1), pose=pose))
    pose[:2] = [[0, -1, 0, 20], [1, 0, 0, 0]]
    np.testing.assert_allclose(
        tracker.update(ks.Frame(points=scan(), pose=pose)).box3d[[0, 1, 6]], [-5, -2, -np.pi / 2], atol=0.15
    )


def test_a_restored_tracker_carries_on_exactly():
    tracker = ks.single_tracker("lidar")
    tracker.init(filmed(0), box3d=car(0))
    restored = pickle.loads(pickle.dumps(tracker))
    for frame in map(filmed, range(1, 6)):
        assert tracker.update(frame).box3d.tolist() == restored.update(frame).box3d.tolist()


def test_it_starts_from_an_image_box_and_the_camera_carries_it_while_scans_are_out():
    tracker, xyxy = ks.single_tracker("lidar"), image_bounds(RIG.lidar_to_pixels, car(0)[None])[0]
    assert overlap(tracker.init(filmed(0), xyxy=xyxy), car(0)) > 0.7
    last = [tracker.update(filmed(step, has_points=step < 8)) for step in range(1, 14)][-1]
    assert last.status == "uncertain"
    np.testing.assert_allclose(last.box3d[:2], car(13)[:2], atol=0.5)


@pytest.mark.parametrize(
    ("changes", "prompt", "cause"),
    [
        ({"points": None}, {"box3d": car(0)}, "points must be rows .* none"),
        ({"points": np.empty((0, 3))}, {"box3d": car(0)}, "scan is empty"),
        ({"calibration": None}, {"box3d": car(0)}, "give a calibration"),
        ({"calibration": replace(RIG, lidar_to_camera=np.eye(4))}, {"box3d": car(0)}, "calibration is wrong"),
        ({"rgb": None}, {"xywh": (9, 9, 30, 30)}, "the frame needs one"),
        ({}, {"xywh": (250, 9, 30, 30)}, "no object behind that box"),
        ({}, {"box3d": car(0)[:6]}, "seven finite numbers"),
        ({}, {"box3d": car(0) * 100}, "sides of 0.05 to 50 metres"),
        ({}, {}, "give box3d="),
    ],
)
def test_bad_starts_are_named(changes, prompt, cause):
    with pytest.raises(ks.InputError, match=cause):
        ks.single_tracker("lidar").init(replace(filmed(0), **changes), **prompt)


def test_the_cluster_detector_finds_a_car_and_a_person_but_no_wall():
    person, wall = np.array([9, -4, -0.85, 0.7, 0.6, 1.7, 0]), np.array([25, 12, 0, 14, 0.2, 3.4, 0])
    detector = ks.ClusterDetector()
    found = detector(scan(car(0), person, wall))
    order = found.box3d[:, 0].argsort()
    assert [detector.label(each) for each in found.classes[order]] == ["Pedestrian", "Car"]
    assert overlaps_3d(found.box3d[order], np.array([person, car(0)])).min() > 0.6


def test_a_folder_of_scans_is_followed_tracked_and_rendered(tmp_path):
    (tmp_path / "scans").mkdir()
    for step in range(8):
        np.save(tmp_path / f"scans/{step}.npy", scan(car(step), PARKED, seed=step))
    np.savetxt(tmp_path / "truth.txt", list(map(car, range(8))))
    keepsight("follow", tmp_path / "scans", "--box3d", ",".join(map(str, car(0))), "-o", tmp_path / "one.csv")
    assert ks.evaluate(tmp_path / "truth.txt", tmp_path / "one.csv", protocol="3D").combined["Success"] > 85
    rows = table(keepsight("track", tmp_path / "scans", "--render", tmp_path / "above.mp4").stdout)
    assert (len(rows), {row["id"] for row in rows}, {row["class"] for row in rows}) == (
        16,
        {"1", "2"},
        {"Car"},
    )
    assert all(frame.rgb.any() for frame in ks.read_video(tmp_path / "above.mp4"))
    assert (
        "only the tracker lidar"
        in keepsight("follow", tmp_path / "scans", "--box", "1,1,9,9", fails=True).stderr
    )


def test_scores_on_kitti(data):
    success, precision = kitti.success_and_precision(
        kitti.tracklets(data, "0000") + kitti.tracklets(data, "0001"), lambda frame: frame.points
    )
    assert success >= 78
    assert precision >= 88
