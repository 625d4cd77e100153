"""Thermal and depth images, alone and fused with colour."""

import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest
import sensors
from command import keepsight, table
from media import ground, paste, texture, write_video
from recipes import for_images
from scoring import load_clips

import keepsight as ks
from keepsight.catalog import find_recipe
from keepsight.geometry.alignment import estimate_homography, warped

SIDE, SPRITE = 36, texture(36, 36, seed=5)
PLACES = [(60 + 2 * step, 100 + round(15 * np.sin(step / 8))) for step in range(70)]
BLACK = np.zeros((240, 320), np.uint8)


def colour(place):
    return paste(ground(), SPRITE, *place)


def heat(place):
    return paste(255 - ground()[..., 1], texture(SIDE, SIDE, seed=8)[..., 0], *place)


def depth(place, metres=3.0):
    return paste(
        np.full((240, 320), 6000, np.uint16), np.full((SIDE, SIDE), 1000 * metres, np.uint16), *place
    )


def worst_miss(frames, name="fast", **settings):
    tracker = ks.single_tracker(name, **settings)
    tracker.init(frames[0], xywh=(*PLACES[0], SIDE, SIDE))
    estimates = [tracker.update(frame) for frame in frames[1:]]
    assert "lost" not in {each.status for each in estimates}
    return np.abs(
        [each.xywh[:2] + each.xywh[2:] / 2 - SIDE / 2 for each in estimates]
        - np.array(PLACES[1 : len(frames)])
    ).max()


@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.float32])
def test_stuck_pixels_jumps_of_gain_and_a_switch_of_polarity_do_no_harm(kind):
    def spoiled(step, place):
        image = heat(place) * [1.0, 0.3, 0.7][step // 12 % 3] + [0, 150, 10][step // 12 % 3]
        image = (255 - image if step > 40 else image) + 29_000 * (kind != np.uint8)
        image.flat[np.random.default_rng(0).integers(0, image.size, 300)] = (
            255 if kind == np.uint8 else 65_535
        )
        return ks.Frame(thermal=image.astype(kind))

    assert worst_miss([spoiled(*each) for each in enumerate(PLACES)]) < 2


@pytest.mark.parametrize("name", for_images("single"))
@pytest.mark.parametrize("fusion", sensors.LEVELS)
def test_every_tracker_fuses_three_cameras(name, fusion, request):
    if find_recipe(name).weights:
        request.getfixturevalue("hub")
    frames = [ks.Frame(rgb=colour(each), thermal=heat(each), depth=depth(each)) for each in PLACES[:6]]
    assert worst_miss(frames, name, fusion=fusion) < 3


@pytest.mark.parametrize("fusion", ["late", "middle"])
@pytest.mark.parametrize(("other", "draw"), [("thermal", heat), ("depth", depth)])
@pytest.mark.parametrize("gone", [None, BLACK], ids=["missing", "black"])
def test_the_track_goes_on_while_either_camera_is_out(fusion, other, draw, gone):
    frames = [ks.Frame(rgb=colour(each), **{other: draw(each)}) for each in PLACES]
    frames[10:30] = [replace(each, rgb=gone) for each in frames[10:30]]
    frames[40:60] = [replace(each, **{other: gone}) for each in frames[40:60]]
    assert worst_miss(frames, fusion=fusion) < 6


def test_thermal_takes_over_as_colour_fades_into_noise_and_may_join_late():
    random, frames = np.random.default_rng(0), []
    for step, place in enumerate(PLACES):
        dim = colour(place) * np.clip(3 - step / 8, 0, 1) + random.normal(20, 6, (240, 320, 3))
        frames.append(
            ks.Frame(rgb=dim.clip(0, 255).astype(np.uint8), thermal=heat(place) if step > 3 else None)
        )
    assert worst_miss(frames) < 3


TO_RGB = np.array([[1.7, 0.03, 22], [-0.03, 1.7, 14], [0, 0, 1]])


@pytest.mark.parametrize(
    "calibration", [None, ks.Calibration(thermal_to_rgb=TO_RGB)], ids=["estimated", "given"]
)
def test_a_smaller_camera_with_another_view_is_aligned(calibration):
    frames = [
        ks.Frame(
            rgb=colour(place) if step < 5 else None,
            thermal=warped(255 - colour(place)[..., 1], np.linalg.inv(TO_RGB), (120, 160)),
            calibration=calibration,
        )
        for step, place in enumerate(PLACES)
    ]
    assert worst_miss(frames) < 3


def test_unrelated_or_blank_images_are_taken_to_show_the_same_view():
    for image in (texture(160, 120, seed=3), np.zeros((120, 160, 3), np.uint8)):
        np.testing.assert_array_equal(estimate_homography(image, texture(320, 240)), np.diag([2, 2, 1]))


def test_depth_holds_the_target_while_a_look_alike_crosses_before_it():
    scenes = list(map(sensors.look_alike_scene, range(4)))
    assert np.mean([sensors.run(*each)[0] for each in scenes]) > 70
    assert np.mean([sensors.run(sensors.without(frames, "depth"), truth)[0] for frames, truth in scenes]) < 55


@pytest.mark.parametrize(
    ("convert", "unit"),
    [(np.asarray, None), (lambda mm: np.where(mm, mm / 1000, np.nan), None), (lambda mm: mm * 5, 2e-4)],
)
def test_depth_and_intrinsics_give_metres_whatever_the_holes(convert, unit):
    rig, tracker = (
        ks.Calibration(intrinsics=[[300, 0, 160], [0, 300, 120], [0, 0, 1]], depth_unit=unit),
        ks.single_tracker(),
    )
    holes = texture(320, 240, seed=2, grain=12)[..., 0] > 90
    frames = [
        ks.Frame(rgb=colour(each), depth=convert(depth(each) * holes), calibration=rig) for each in PLACES[:9]
    ]
    tracker.init(frames[0], xywh=(*PLACES[0], SIDE, SIDE))
    last, (x, y) = list(map(tracker.update, frames[1:]))[-1], np.add(PLACES[8], SIDE / 2)
    np.testing.assert_allclose(
        last.box3d, [3, (160 - x) / 100, (120 - y) / 100, 0.36, 0.36, 0.36, 0], atol=0.02
    )


@pytest.mark.parametrize("fusion", sensors.LEVELS)
def test_a_restored_fusion_carries_on_exactly(fusion):
    frames = [
        ks.Frame(rgb=colour(each), thermal=heat(each)[::2, ::2], depth=depth(each)) for each in PLACES[:20]
    ]
    tracker = ks.single_tracker(fusion=fusion)
    tracker.init(frames[0], xywh=(*PLACES[0], SIDE, SIDE))
    list(map(tracker.update, frames[1:8]))
    restored = pickle.loads(pickle.dumps(tracker))
    assert [tracker.update(each).xywh.tolist() for each in frames[8:]] == [
        restored.update(each).xywh.tolist() for each in frames[8:]
    ]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (
            lambda: {"calibration": ks.Calibration(thermal_to_rgb=[[1, 0, 900], [0, 1, 0]])},
            "calibration is wrong",
        ),
        (lambda: {"calibration": ks.Calibration(thermal_to_rgb=np.ones((3, 3)))}, "cannot be inverted"),
        (
            lambda: {"calibration": ks.Calibration(intrinsics=[[9, 0, 0], [0, 9, 0], [5, 5, 1]])},
            "intrinsics must be",
        ),
        (lambda: {"calibration": ks.Calibration(lidar_to_camera=2 * np.eye(4))}, "must be a rotation"),
        (lambda: {"calibration": np.eye(3)}, "must be a ks.Calibration"),
        (lambda: {"depth": ground()}, "one channel"),
    ],
)
def test_a_wrong_rig_is_named(make, cause):
    with pytest.raises(ks.InputError, match=cause):
        ks.single_tracker().init(ks.Frame(rgb=ground(), thermal=heat((9, 9)), **make()), xywh=(9, 9, 30, 30))


def stamped(folder, times, suffix=".png"):
    """Each image holds its own place in the list."""
    folder.mkdir()
    for number, time in enumerate(times):
        cv2.imwrite(str(folder / f"{time}{suffix}"), np.full((8, 8), number, np.uint16))
    return folder


def test_streams_pair_by_time_and_a_gap_is_a_dropout(tmp_path):
    first = stamped(tmp_path / "a", [f"{500 + step / 10:.2f}" for step in range(60)])
    times = [499.01 + step / 4 for step in range(40) if not 12 <= step < 18]
    other = stamped(tmp_path / "b", [f"{each:.2f}" for each in times], ".tiff")
    gaps = np.abs(np.subtract.outer(500 + np.arange(60) / 10, times))
    expected = [int(each.argmin()) if each.min() < 0.25 else None for each in gaps]
    assert None in expected
    for options, wanted in [
        ({}, expected),
        ({"start": 45}, expected[45:]),
        ({"start": 59, "backwards": True}, expected[::-1]),
    ]:
        frames = ks.read_video(first, thermal=other, **options)
        assert [None if each.thermal is None else each.thermal[0, 0] for each in frames] == wanted


def test_streams_that_cannot_pair_are_named(tmp_path):
    first = stamped(tmp_path / "a", ["1.0", "1.1", "1.2"])
    for other, cause in [
        (stamped(tmp_path / "b", ["71.0", "71.1"]), "never overlap in time: the first starts 70.0 s after"),
        (stamped(tmp_path / "c", range(30)), "has 30 frames .* no times"),
        (tmp_path / "d", "no such file or folder, for the depth stream"),
    ]:
        with pytest.raises(ks.InputError, match=cause):
            ks.read_video(first, depth=other)


def test_follow_takes_a_slower_16_bit_video_and_depth_and_renders_them_side_by_side(tmp_path):
    video = write_video(tmp_path / "a.mkv", list(map(colour, PLACES[:20])), rate=20)
    deep = [heat(each).astype(np.uint16) + 29_000 for each in PLACES[:20:2]]
    thermal = write_video(tmp_path / "b.mkv", deep, codec="ffv1", pixels="gray16le", rate=10)
    (tmp_path / "depth").mkdir()
    for number, place in enumerate(PLACES[:20]):
        cv2.imwrite(str(tmp_path / f"depth/{number}.png"), depth(place))
    (tmp_path / "rig.json").write_text(
        '{"format": 1, "intrinsics": [[300, 0, 160], [0, 300, 120], [0, 0, 1]]}'
    )
    rig = "--thermal", thermal, "--depth", tmp_path / "depth", "--calibration", tmp_path / "rig.json"
    last = table(
        keepsight("follow", video, *rig, "--box", "60,100,36,36", "--render", tmp_path / "c.mp4").stdout
    )[-1]
    assert [float(last[name]) for name in ("x", "y", "x3d")] == pytest.approx([*PLACES[19], 3], abs=2)
    with ks.read_video(tmp_path / "c.mp4") as rendered:
        assert rendered.size == (960, 240)


def test_scores_on_real_thermal_and_depth(data):
    clips = load_clips(data / "clips/thermal")
    assert (
        np.mean(
            [
                sensors.run(
                    [ks.Frame(thermal=f.rgb, time=f.time) for f in ks.read_video(each.video)], each.truth
                )[0]
                for each in clips
            ]
        )
        >= 68
    )
    frames, truth = sensors.diamond(data)
    for each in (
        frames,
        sensors.blacked_out(frames, "rgb", 280),
        sensors.blacked_out(frames, "thermal", 280),
    ):
        assert min(sensors.run(each, truth, fusion=level)[0] for level in ("late", "early")) >= 55
    scenes = sensors.kitti_scenes(data)
    assert sum(sensors.run(a, b)[0] - sensors.run(sensors.without(a, "depth"), b)[0] for a, b in scenes) > 0
