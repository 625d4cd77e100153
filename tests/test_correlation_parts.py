"""The correlation engine's parts, against plain implementations of their equations."""

import numpy as np
import pytest
from media import texture
from scipy import ndimage

from keepsight.features.colour import ColourModel, colour_codes
from keepsight.features.crop import crop
from keepsight.features.hog import FLAT, hog
from keepsight.single.constrained import BackgroundAwareFilter, SteadyFilter
from keepsight.single.factorised import FactorisedFilter
from keepsight.single.filters import KernelFilter
from keepsight.single.peaks import find_peak
from keepsight.single.regularised import Penalty, RegularisedFilter
from keepsight.single.samples import FadingSamples, SampleMixture
from keepsight.single.window import SearchArea, Window

WINDOW = Window(SearchArea(by_side=3, by_mean=0, cells=(9, 9), peak_width=0.3), np.array([25.0, 20]), 4)
SHAPE = (WINDOW.rows, WINDOW.columns)


def plain_hog(patch):
    image = patch.astype(float)
    dx, dy = image[1:-1, 2:] - image[1:-1, :-2], image[2:, 1:-1] - image[:-2, 1:-1]
    strongest = np.argmax(dx**2 + dy**2, axis=2)[..., None]
    dx, dy = (np.take_along_axis(each, strongest, 2)[..., 0] for each in (dx, dy))
    # Straight up and down lie midway between two directions, and go to the one on the right.
    direction = np.round(np.arctan2(dy, dx + 1e-9) * 9 / np.pi).astype(int) % 18
    shares = [
        np.maximum(
            1 - np.abs((np.arange(1, side - 1) + 0.5) / 4 - np.arange(-0.5, side // 4 + 1)[:, None]), 0
        )
        for side in patch.shape[:2]
    ]
    signed = np.array([shares[0] @ (np.hypot(dx, dy) * (direction == k)) @ shares[1].T for k in range(18)])
    energy = ((signed[:9] + signed[9:]) ** 2).sum(axis=0)
    norms = np.sqrt(energy[:-1, :-1] + energy[1:, :-1] + energy[:-1, 1:] + energy[1:, 1:] + FLAT)
    norms = np.array([norms[:-1, :-1], norms[:-1, 1:], norms[1:, :-1], norms[1:, 1:]])[:, None]
    both = np.concatenate([signed, signed[:9] + signed[9:]])[:, 1:-1, 1:-1]
    clipped = np.minimum(both / norms, 0.2)
    return np.concatenate([clipped.sum(axis=0) / 2, 0.2357 * clipped[:, :18].sum(axis=1)])


def test_hog_equals_a_plain_implementation_for_each_patch_of_a_stack():
    patches = np.array([texture(28, 20, seed) for seed in range(3)])
    for features, patch in zip(hog(patches).swapaxes(0, 1), patches, strict=True):
        np.testing.assert_allclose(features, plain_hog(patch), atol=1e-4)


def test_crop_counts_pixels_from_the_corner():
    image = texture(40, 30)
    assert (crop(image, np.array([15.0, 9]), np.array([10.0, 8]), (10, 8)) == image[5:13, 10:20]).all()


def test_a_peak_is_found_between_cells():
    y, x = np.indices((16, 20))
    offset = find_peak(np.exp(-((x - 12.3) ** 2 + (y - 5.8) ** 2) / 3).astype(np.float32))
    np.testing.assert_allclose(offset, [2.3, -2.2], atol=1e-3)


def test_recentring_a_spectrum_moves_the_patch():
    values = np.random.default_rng(0).random(SHAPE, np.float32)
    moved = WINDOW.values(WINDOW.recentred(WINDOW.spectrum(values), np.array([2.0, -1])))
    np.testing.assert_allclose(moved, ndimage.shift(values, (1, -2), mode="grid-wrap"), atol=1e-5)


def shifts(channels):
    """A row for each cyclic shift."""
    return np.array([np.roll(channels, (-y, -x), (1, 2)).ravel() for y, x in np.ndindex(SHAPE)])


def test_kcf_equals_kernel_ridge_regression_over_all_shifts():
    x, z = np.random.default_rng(0).normal(0, 0.4, (2, 3, *SHAPE)).astype(np.float32)

    def gram(a, b):
        return np.exp(-((shifts(a)[:, None] - shifts(b)) ** 2).mean(axis=2) / 0.5**2)

    label = WINDOW.values(WINDOW.label).ravel()
    expected = gram(z, x) @ np.linalg.solve(gram(x, x) + 0.01 * np.eye(len(label)), label)
    kcf = KernelFilter(rate=0.02, ridge=0.01, bandwidth=0.5)
    kcf.start(WINDOW, WINDOW.spectrum(x))
    np.testing.assert_allclose(WINDOW.values(kcf.respond(WINDOW.spectrum(z))).ravel(), expected, atol=1e-4)


@pytest.mark.parametrize("samples", [FadingSamples(rate=0.3), SampleMixture(rate=0.3, capacity=4)])
def test_the_regularised_filter_equals_least_squares_over_its_samples(samples):
    first, second, z = np.random.default_rng(0).normal(0, 1, (3, 2, *SHAPE)).astype(np.float32)
    learned = RegularisedFilter(samples, Penalty(floor=0.1, at_edge=3), steps=150)
    learned.start(WINDOW, WINDOW.spectrum(first))
    learned.learn(WINDOW.spectrum(second), 1.0)

    label, penalty = WINDOW.values(WINDOW.label).ravel(), np.tile(learned._penalty.ravel(), 2)
    a, b = shifts(first), shifts(second)
    weights = np.linalg.solve(0.7 * a.T @ a + 0.3 * b.T @ b + np.diag(penalty), (0.7 * a + 0.3 * b).T @ label)
    response = WINDOW.values(learned.respond(WINDOW.spectrum(z))).ravel()
    np.testing.assert_allclose(response, shifts(z) @ weights, atol=1e-3)


def test_a_full_mixture_merges_the_samples_that_look_alike():
    a, b, c = np.random.default_rng(0).normal(0, 1, (3, 2, *SHAPE)).astype(np.float32)
    mixture, every = SampleMixture(rate=0.2, capacity=3), FadingSamples(rate=0.2)
    for samples in (mixture, every):
        samples.start(WINDOW.spectrum(a))
        for each in (b, c, b, a, c, c):
            samples.add(WINDOW.spectrum(each), 1.0)
    for found, expected in zip(mixture.moments(), every.moments(), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("inertia", [0, 0.5])
def test_admm_reaches_least_squares_inside_the_targets_box(inertia):
    first, second, z = np.random.default_rng(0).normal(0, 1, (3, 2, *SHAPE)).astype(np.float32)
    penalties = [0.5] * 200
    learned = SteadyFilter(inertia, 1.0, penalties) if inertia else BackgroundAwareFilter(1, 1.0, penalties)
    learned.start(WINDOW, WINDOW.spectrum(first))
    learned.learn(WINDOW.spectrum(second), 1.0)

    inside, label = np.tile(np.isfinite(learned._costs).ravel(), 2), WINDOW.values(WINDOW.label).ravel()
    assert 0 < inside.mean() < 0.3
    weights = np.zeros(inside.sum())
    for sample, pull in ((first, 0), (second, inertia * WINDOW.cells)):
        a = shifts(sample)[:, inside]
        weights = np.linalg.solve(a.T @ a + (1 + pull) * np.eye(len(weights)), a.T @ label + pull * weights)
    response = WINDOW.values(learned.respond(WINDOW.spectrum(z))).ravel()
    np.testing.assert_allclose(response, shifts(z)[:, inside] @ weights, atol=1e-3)


def test_learned_mixes_fit_better_than_principal_components(monkeypatch):
    sample = WINDOW.spectrum(np.random.default_rng(0).normal(0, 1, (8, *SHAPE)).astype(np.float32))

    def error():
        inner = RegularisedFilter(FadingSamples(0.1), Penalty(floor=0.1, at_edge=3), steps=5)
        learned = FactorisedFilter(inner, [(5, 1), (3, 1)])
        learned.start(WINDOW, sample)
        return np.square(WINDOW.values(learned.respond(sample) - WINDOW.label)).sum()

    with_learning = error()
    monkeypatch.setattr("keepsight.single.factorised.ROUNDS", 0)
    assert with_learning < 0.8 * error()


def test_the_colour_model_tells_the_target_from_its_surroundings():
    patch = np.full((80, 80, 3), [20, 160, 30], np.uint8)
    patch[30:50, 30:50] = [220, 30, 30]
    model, codes = ColourModel(), colour_codes(patch)
    model.learn(codes, np.array([20.0, 20]), np.array([10.0, 10]), 1.0)
    assert model.likelihood(codes) == pytest.approx((patch[::2, ::2, 0] == 220).astype(float), abs=1e-3)
