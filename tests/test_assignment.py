import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from keepsight.geometry.grid import build_grid, find_touching, grid_space
from keepsight.solvers.assignment import COLUMN, NONE, PAIR, ROW, assign


def solve(gains):
    row, column = np.nonzero(gains)
    pairs = np.rec.fromarrays([column, gains[row, column], np.zeros(len(row))], PAIR)
    rows, columns = np.recarray(len(gains), ROW), np.recarray(gains.shape[1], COLUMN)
    rows.first, rows.end = np.searchsorted(row, np.arange(len(gains)) + np.array([[0], [1]]))
    assign(rows, pairs, columns)
    return rows.column, columns.row


@pytest.mark.parametrize("ties", [False, True])
def test_total_gain_equals_scipys(ties):
    random = np.random.default_rng(0)
    for _ in range(150):
        shape = random.integers(0, 12, 2)
        gains = random.integers(1, 4, shape) / 4 if ties else random.random(shape)
        gains *= random.random(shape) < random.random()
        column_of, row_of = solve(gains)
        matched = np.flatnonzero(column_of != NONE)
        assert (row_of[column_of[matched]] == matched).all()
        assert np.count_nonzero(row_of != NONE) == len(matched)
        assert gains[matched, column_of[matched]].all()
        best = gains[linear_sum_assignment(gains, maximize=True)].sum()
        assert gains[matched, column_of[matched]].sum() == pytest.approx(best)


@pytest.mark.parametrize("count", [1, 2, 30, 300])
@pytest.mark.parametrize("extent", [(1000, 1000), (1e5, 1), (1, 1)])
def test_the_grid_finds_exactly_the_touching_boxes(count, extent):
    random = np.random.default_rng(count)

    def boxes(number):
        corner = (random.random((number, 2)) - 0.5) * extent
        return np.hstack([corner, corner + random.lognormal(3, 1.2, (number, 2))])

    xyxy, space, found = boxes(count), np.empty(grid_space(count), int), np.empty(count, int)
    grid = build_grid(xyxy, space)
    for region in boxes(30):
        touching = (np.minimum(xyxy[:, 2:], region[2:]) > np.maximum(xyxy[:, :2], region[:2])).all(axis=1)
        number = find_touching(grid, space, xyxy, region, found)
        assert sorted(found[:number]) == np.flatnonzero(touching).tolist()
