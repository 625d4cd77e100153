"""A classifier of regions, trained while tracking, on the hardest negatives (MDNet)."""

import numpy as np
from numpy.random import Generator

from keepsight.core.arrays import Array, sigmoid
from keepsight.networks.designs import CELLS_IN_BOX, GRID
from keepsight.solvers.perceptron import Perceptron

BINS, HIDDEN = 3, 48  # across a region; in the classifier
POSITIVES, NEGATIVES = 8, 64  # from each frame
POSITIVE_SPREAD, NEGATIVE_FROM = 0.05, 0.4  # boxes from the target
LONG_TERM, SHORT_TERM = 100, 20  # frames of positives, and of negatives
BATCH_POSITIVES, BATCH_NEGATIVES, MINED_FROM = 32, 96, 512
FIRST_STEPS, STEPS, TRAIN_EVERY = 40, 5, 5
FIRST_RATE, RATE = 0.01, 0.003
SOFTNESS = 3.0  # logits for each unit of the scores' own

_CELLS = (np.indices((GRID, GRID))[::-1].reshape(2, -1).T - GRID // 2) / CELLS_IN_BOX
_BIN_STEPS = (np.arange(BINS) - BINS // 2) * (CELLS_IN_BOX // BINS)


class Classifier:
    def __init__(self, hard_negatives: bool) -> None:
        self._mines = hard_negatives

    def start(self, views: list[tuple[Array, Array]], templates: Array) -> None:
        self._random, self._frames = np.random.default_rng(0), 0
        positives, negatives = zip(*(_examples(self._random, *each) for each in views), strict=True)
        self._positives = np.resize(positives, (LONG_TERM, *positives[0].shape))
        self._negatives = np.resize(negatives, (SHORT_TERM, *negatives[0].shape))
        self._network = Perceptron(self._random, positives[0].shape[1], HIDDEN, 1)
        self._train(FIRST_STEPS, FIRST_RATE)

    def scores(self, features: Array) -> Array:
        logits = self._network(_regions(features)).reshape(GRID, GRID)
        return sigmoid(logits / SOFTNESS - 1)

    def learn(self, features: Array, place: Array, weight: float) -> None:
        if weight < 1:
            return
        self._frames += 1
        slots = self._frames % LONG_TERM, self._frames % SHORT_TERM
        self._positives[slots[0]], self._negatives[slots[1]] = _examples(self._random, features, place)
        if self._frames % TRAIN_EVERY == 0:
            self._train(STEPS, RATE)

    def _train(self, steps: int, rate: float) -> None:
        for _ in range(steps):
            positives = self._some(self._positives, BATCH_POSITIVES)
            negatives = self._some(self._negatives, MINED_FROM if self._mines else BATCH_NEGATIVES)
            negatives = negatives[np.argsort(self._network(negatives)[:, 0])[-BATCH_NEGATIVES:]]
            regions = np.concatenate([positives, negatives])
            wanted = (np.arange(len(regions)) < len(positives))[:, None]
            self._network.descend(regions, sigmoid(self._network(regions)) - wanted, rate)

    def _some(self, regions: Array, count: int) -> Array:
        rows = regions.reshape(-1, regions.shape[-1])
        return rows[self._random.integers(len(rows), size=count)]


def _regions(features: Array) -> Array:
    """For a box on each cell, a row: the features averaged over each of its bins."""
    reach, cells = _BIN_STEPS[-1], np.moveaxis(features[0], 0, -1)
    cells = np.pad(cells, ((reach + 1, reach + 1), (reach + 1, reach + 1), (0, 0)))
    cells = cells[:-2] + 2 * cells[1:-1] + cells[2:]
    cells = (cells[:, :-2] + 2 * cells[:, 1:-1] + cells[:, 2:]) / 16
    bins = [cells[y : y + GRID, x : x + GRID] for y in _BIN_STEPS + reach for x in _BIN_STEPS + reach]
    return np.concatenate(bins, -1).reshape(GRID**2, -1)


def _examples(random: Generator, features: Array, place: Array) -> tuple[Array, Array]:
    """Regions on the target, between the cells; and off it, most of them near."""
    regions = _regions(features)
    places = (place + random.normal(0, POSITIVE_SPREAD, (POSITIVES, 1, 2))).clip(_CELLS[0], _CELLS[-1])
    nearness = (1 - np.abs(_CELLS - places) * CELLS_IN_BOX).clip(0).prod(-1).astype(np.float32)
    distances = np.abs(_CELLS - place).max(1)
    chances = (distances > NEGATIVE_FROM) / (0.3 + distances) ** 2
    return nearness @ regions, regions[random.choice(len(regions), NEGATIVES, False, chances / chances.sum())]
