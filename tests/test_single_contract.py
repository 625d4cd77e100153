"""What every single-object tracker promises."""

import pickle

import cv2
import numpy as np
import pytest
from media import ground, paste, texture
from recipes import for_images

import keepsight as ks
from keepsight.catalog import find_recipe

GROUND, SIDE = ground(), 36
SPRITE = texture(SIDE, SIDE, seed=5)


# Each of these takes from a minute to two for the long runs, on engines that quicker trackers share.
HEAVY = ("hcf", "eco", "accurate", "sam2", "one-stream")


@pytest.fixture(params=for_images("single"))
def tracker(request):
    if request.param in HEAVY and request.node.get_closest_marker("long_run"):
        request.getfixturevalue("all_tests")
    if find_recipe(request.param).weights:
        request.getfixturevalue("hub")
    return ks.single_tracker(request.param)


@pytest.fixture
def near(request):
    """Pixels. The transformers' boxes are a little looser."""
    name = request.node.callspec.params["tracker"]
    return 4.5 if name in ("two-stream", "autoregressive", "one-stream") else 3


def scene(*places, background=GROUND):
    image = background
    for x, y in places:
        image = paste(image, SPRITE, x, y)
    return image


def path(count=30):
    return [(60 + 3 * step, 100 + round(15 * np.sin(step / 6))) for step in range(count)]


def follow(tracker, places, convert=lambda image: image):
    tracker.init(convert(scene(places[0])), xywh=(*places[0], SIDE, SIDE))
    return [tracker.update(convert(scene(place))) for place in places[1:]]


def miss(estimate, place):
    return np.abs(estimate.xyxy - [*place, *np.add(place, SIDE)]).max()


def test_it_follows_a_moving_target(tracker, near):
    estimates = follow(tracker, path())
    assert max(map(miss, estimates, path()[1:])) < near
    assert {estimate.status for estimate in estimates} == {"tracked"}
    last = estimates[-1]
    assert last.box3d is None
    assert last.mask is None or last.mask.sum() == pytest.approx(SIDE**2, rel=0.2)
    assert 0.5 < last.score <= 1


@pytest.mark.long_run
def test_a_still_target_stays_put(tracker):
    assert miss(follow(tracker, [(101, 77)] * 60)[-1], (101, 77)) < 1


def test_every_prompt_and_form_of_frame_gives_the_same_result(tracker):
    first, second, mask = scene((60, 100)), scene((63, 101)), np.zeros((240, 320), bool)
    mask[100:136, 60:96] = True
    results = []
    for prompt, form in [
        ({"xywh": (60, 100, 36, 36)}, np.asarray),
        ({"xyxy": np.array([60, 100, 96, 136])}, lambda image: ks.Frame(rgb=image)),
        ({"mask": mask}, lambda image: image[..., ::-1].copy()[..., ::-1]),
        ({"mask": mask * 255}, lambda image: cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)),
    ]:
        tracker.init(form(first), **prompt)
        results.append(tracker.update(form(second)).xywh.tolist())
    assert (results[0], results[2]) == (results[1], results[3])
    assert results[0] == pytest.approx(results[2], abs=2)  # a tracker may make use of the mask


@pytest.mark.long_run
def test_a_target_that_leaves_is_lost_not_learned_and_found_again(tracker):
    follow(tracker, [(200 + 4 * step, 100) for step in range(31)])
    away = [tracker.update(GROUND) for _ in range(100)]
    assert {estimate.status for estimate in away[9:]} == {"lost"}
    assert np.isfinite([estimate.xywh for estimate in away]).all()
    back = [tracker.update(scene((30 + step, 170))) for step in range(60)]
    assert back[-1].status == "tracked"
    assert miss(back[-1], (89, 170)) < 8


@pytest.mark.parametrize("hidden_for", [5, 60])
@pytest.mark.long_run
def test_it_does_not_jump_to_a_look_alike(tracker, near, hidden_for):
    twin = (220, 150)
    tracker.init(scene((60, 60), twin), xywh=(60, 60, SIDE, SIDE))
    for step in range(20):
        tracker.update(scene((60 + step, 60), twin))
    assert {tracker.update(scene(twin)).status for _ in range(hidden_for)} == {"lost"}
    again = [tracker.update(scene((84, 60), twin)) for _ in range(3)][-1]
    assert again.status == "tracked"
    assert miss(again, (84, 60)) < near


def test_it_does_not_jump_to_a_look_alike_that_appears_far_away(tracker):
    follow(tracker, [(40, 40)] * 10)
    assert {tracker.update(scene((200, 150))).status for _ in range(5)} == {"lost"}


@pytest.mark.parametrize(
    "xywh",
    [
        (0, 0, 30, 30),
        (-15, 225, 40, 40),
        (100, 60, 2, 90),
        (20, 99, 250, 1),
        (80.25, 70.5, 20.7, 30.1),
        (0, 0, 320, 240),
        (50, 50, 3, 3),
    ],
)
@pytest.mark.long_run
def test_boxes_at_the_border_thin_or_fractional_track(tracker, xywh):
    image = texture(320, 240, grain=max(round(min(xywh[2:]) / 12), 6))  # a finer one would alias
    first = tracker.init(image, xywh=xywh)
    estimate = [tracker.update(image) for _ in range(5)][-1]
    has_mask = first.mask is not None  # here there is no object for it to fit
    assert estimate.status in (("tracked", "uncertain") if has_mask else ("tracked",))
    share = 0.1 if has_mask or xywh[0] < 0 else 0.033  # what is out of view says nothing of the size
    np.testing.assert_allclose(estimate.xywh, xywh, atol=0.5 + share * max(xywh[2:]))


@pytest.mark.parametrize("level", [0, 128])
def test_blank_frames_give_finite_boxes(tracker, level):
    blank = np.full_like(GROUND, level)
    for first in (blank, scene((60, 60))):
        tracker.init(first, xywh=(60, 60, SIDE, SIDE))
        estimates = [tracker.update(blank) for _ in range(8)]
        assert np.isfinite([[*estimate.xywh, estimate.score] for estimate in estimates]).all()
    assert estimates[-1].status == "lost"


@pytest.mark.parametrize(
    ("prompt", "cause"),
    [
        ({"xywh": (400, 10, 20, 20)}, "wholly outside the 320x240 frame"),
        ({"xywh": (10, 10, 0, 20)}, "empty or inverted"),
        ({"xyxy": (50, 50, 20, 80)}, "empty or inverted"),
        ({"xywh": (10, np.nan, 20, 20)}, "four finite numbers"),
        ({"xywh": (10, 10, 20)}, "four finite numbers"),
        ({"xywh": (10, 10, 1e9, 1e9)}, "far larger"),
        ({"mask": np.zeros((240, 320))}, "mask is empty"),
        ({"mask": np.ones((10, 10))}, "shape"),
        ({"point": (500, 5)}, "must lie in the 320x240 frame"),
        ({"text": " "}, "some words"),
        ({"box3d": np.ones(7)}, "cannot start from box3d"),
        ({}, "give one of"),
        ({"xywh": (1, 1, 9, 9), "xyxy": (1, 1, 9, 9)}, "give one of"),
    ],
)
def test_bad_prompts_are_named(tracker, prompt, cause):
    with pytest.raises(ks.InputError, match=cause):
        tracker.init(GROUND, **prompt)
    with pytest.raises(ks.InputError, match="call init"):
        tracker.update(GROUND)


@pytest.mark.parametrize(
    "frame", [None, "clip.mp4", np.zeros((3, 240, 320)), np.zeros((0, 0, 3)), ks.Frame()]
)
@pytest.mark.long_run
def test_bad_frames_are_named_and_harm_nothing(tracker, near, frame):
    follow(tracker, path(3))
    with pytest.raises(ks.InputError, match="frame"):
        tracker.update(frame)
    assert miss(tracker.update(scene(path()[3])), path()[3]) < near


def test_it_can_be_corrected_and_run_backwards(tracker, near):
    follow(tracker, path(5))
    places = [(200 - 3 * step, 30) for step in range(15)]
    tracker.init(ks.Frame(rgb=scene(places[0]), time=9.0), xywh=(*places[0], SIDE, SIDE))
    for step, place in enumerate(places[1:], 1):
        assert miss(tracker.update(scene(place), time=9 - step / 30), place) < near


@pytest.mark.long_run
def test_a_narrow_16_bit_range_with_a_hot_pixel_tracks_like_its_8_bit_twin(tracker, near):
    def grey(image):
        return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)

    def deep(image):
        values = grey(image).astype(np.uint16) + 29_000
        values[0, 0] = 65_535
        return values

    for convert in (grey, deep, lambda image: ks.Frame(thermal=deep(image) / 100.0)):
        assert max(map(miss, follow(tracker, path(), convert), path()[1:])) < near


def test_tracking_goes_on_when_the_frame_size_changes(tracker, near):
    follow(tracker, path(10))
    for place in path(20)[10:]:
        estimate = tracker.update(cv2.resize(scene(place), None, fx=2, fy=2))
    np.testing.assert_allclose(estimate.xywh / 2, [*place, SIDE, SIDE], atol=near)


@pytest.mark.long_run
def test_a_restored_tracker_carries_on_exactly(tracker):
    follow(tracker, path(14))
    restored = pickle.loads(pickle.dumps(tracker))
    for image in [*map(scene, path()[14:]), *[GROUND] * 20, *[scene((250, 30))] * 20]:
        a, b = tracker.update(image), restored.update(image)
        assert (a.xywh.tolist(), a.score, a.status) == (b.xywh.tolist(), b.score, b.status)


@pytest.mark.long_run
def test_its_memory_does_not_grow(tracker):
    follow(tracker, path(30))
    early = len(pickle.dumps(tracker))
    for place in (path(30)[::-1] + path(30)) * 5:
        tracker.update(scene(place))
    assert len(pickle.dumps(tracker)) < early * 1.01 + 1000
