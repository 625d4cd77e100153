"""One identity across cameras, and the motion of one."""

import pickle

import cv2
import numpy as np
import pytest
from media import ground, paste, texture
from wildtrack import ground_idf1

import keepsight as ks
from keepsight.geometry.ground import footing
from keepsight.motion.camera import view_of, warp_between

NO_BOXES = np.empty((0, 4))
HOMOGRAPHIES = [np.diag([0.02, 0.02, 1]), np.array([[0, 0.03, -2], [-0.03, 0, 20], [0, 0.0005, 1]])]


def seen_from(homography, places):
    feet = cv2.perspectiveTransform(np.array([places], float), np.linalg.inv(homography))[0]
    return np.column_stack([feet - (15, 80), feet + np.array([15, 0]), np.full(len(feet), 0.9)])


def test_a_feets_covariance_is_that_of_jittered_feet():
    places, covariances = footing(HOMOGRAPHIES[1], np.array([[100.0, 100, 140, 200]]))
    feet = np.random.default_rng(0).normal((120, 200), (2, 5), (1, 20_000, 2))
    samples = cv2.perspectiveTransform(feet, HOMOGRAPHIES[1])[0]
    assert places[0] == pytest.approx(samples.mean(axis=0), abs=0.01)
    np.testing.assert_allclose(covariances[0], np.cov(samples.T), rtol=0.05, atol=2e-4)


def test_an_object_keeps_its_identity_from_one_view_to_the_other():
    cameras = ks.OverlappingCameras(HOMOGRAPHIES, fps=5)
    for step in range(30):
        places = np.array([[2 + 0.2 * step, 5], [8 - 0.2 * step, 8]])
        views = [
            seen_from(HOMOGRAPHIES[0], places) if step < 20 else None,
            seen_from(HOMOGRAPHIES[1], places[::-1]) if step > 10 else [],
        ]
        cameras = pickle.loads(pickle.dumps(cameras))
        found = cameras.update(views)
        assert found.ids.tolist() == [1, 2]
        np.testing.assert_allclose(found.xy, places, atol=0.05)
        assert [view.ids.tolist() for view in found.views] == [[1, 2] * (step < 20), [2, 1] * (step > 10)]
    assert len(cameras.update([None, None]).ids) == 0


@pytest.mark.parametrize(
    "cameras", [lambda: ks.OverlappingCameras(HOMOGRAPHIES), lambda: ks.SeparateCameras(2)]
)
def test_bad_input_names_the_camera(cameras):
    with pytest.raises(ks.InputError, match="2 cameras, but detections for 1"):
        cameras().update([None])
    with pytest.raises(ks.InputError, match="camera 1: detection row 0"):
        cameras().update([None, [[5, 5, 1, 1, 1]]])


def test_idf1_on_wildtrack(data):
    assert ground_idf1(data / "wildtrack") >= 85


def test_an_object_is_recognised_in_a_separate_view_and_a_stranger_is_not():
    cameras, time, found = ks.SeparateCameras(2), 0, []
    for camera, colour in ((0, (200, 30, 30)), (1, (30, 30, 200)), (1, (200, 30, 30)), (0, (30, 200, 30))):
        cameras = pickle.loads(pickle.dumps(cameras))
        cameras.update([None, None], time=(time := time + 20))
        for _ in range(5):
            detections, image = [None, None], paste(ground(), np.full((80, 40, 3), colour, np.uint8), 50, 50)
            detections[camera] = [[50, 50, 90, 130, 0.9]]
            views = cameras.update(detections, time=(time := time + 0.1), frames=[image, image])
        found += views[camera].ids.tolist()
    assert found == [1, 2, 1, 3]


@pytest.mark.parametrize("seed", range(5))
def test_a_cameras_motion_is_found_behind_a_large_object(seed):
    random, world = np.random.default_rng(seed), texture(1280, 720, seed, grain=16)
    warp = cv2.getRotationMatrix2D((640, 360), random.uniform(-1, 1), random.uniform(0.98, 1.02))
    warp[:, 2] += random.uniform(-30, 30, 2)
    thing, xyxy = texture(800, 600, 9, grain=16), np.array([[100.0, 50, 900, 650]])
    earlier, later = (
        paste(world, thing, 100, 50),
        paste(cv2.warpAffine(world, warp, (1280, 720)), thing, 110, 50),
    )
    found = warp_between(view_of(earlier, xyxy), view_of(later, xyxy))
    np.testing.assert_allclose((found - warp) @ [640, 360, 1], 0, atol=1)


def test_a_still_camera_a_cut_and_a_blank_view_give_no_warp():
    view = view_of(texture(640, 480, grain=12), NO_BOXES)
    cut, blank = (
        view_of(each, NO_BOXES) for each in (texture(640, 480, 5, 12), np.zeros((480, 640, 3), np.uint8))
    )
    assert [warp_between(*pair) for pair in ((view, view), (view, cut), (blank, view), (view, blank))] == [
        None
    ] * 4


def test_undetected_objects_on_a_plain_ground_are_not_taken_for_the_camera():
    frames = [paste(ground(), texture(70, 70, seed=5), 20 + 3 * n, 40) for n in range(2)]
    assert warp_between(*(view_of(each, NO_BOXES) for each in frames)) is None
