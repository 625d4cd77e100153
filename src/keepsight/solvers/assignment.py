"""The one-to-one matching of greatest total gain, over a sparse list of allowed pairs.

Shortest augmenting paths with column prices (Jonker and Volgenant, 1987). Every row may also stay
unmatched at no gain, so a search ends as soon as that is cheapest: its work depends on how many rows
compete, not on how many there are.
"""

import numpy as np

from keepsight.core.arrays import Array
from keepsight.runtime.jit import helper, lean_kernel

NONE = -1

PAIR = np.dtype([("column", "i8"), ("gain", "f8"), ("note", "f8")])  # the note is the caller's own
ROW = np.dtype(
    [
        ("first", "i8"),  # the row's pairs are pairs[first:end]
        ("end", "i8"),
        ("column", "i8"),  # the answer, or NONE
        ("gain", "f8"),  # of that match
    ]
)
COLUMN = np.dtype(
    [
        ("row", "i8"),  # the answer, or NONE
        ("price", "f8"),
        ("distance", "f8"),  # from the row being placed, in lost gain
        ("via_row", "i8"),
        ("via_gain", "f8"),
        ("settled", "i8"),
        ("next_reached", "i8"),  # links the columns that this search has reached
    ]
)


def best_pairs(rows: Array, columns: Array, gains: Array) -> Array:
    """The pairs, by index, of the best one-to-one matching. `rows` must be rising, and no pair be twice."""
    listed, pairs = np.zeros(rows.max(initial=-1) + 1, ROW), np.zeros(len(rows), PAIR)
    bounds = np.searchsorted(rows, np.arange(len(listed) + 1))
    listed["first"], listed["end"], pairs["column"], pairs["gain"] = bounds[:-1], bounds[1:], columns, gains
    _assign(listed, pairs, np.zeros(columns.max(initial=-1) + 1, COLUMN))
    return np.flatnonzero(listed["column"][rows] == columns)


@lean_kernel
def _assign(rows: Array, pairs: Array, columns: Array) -> None:
    assign(rows, pairs, columns)


@helper
def assign(rows: Array, pairs: Array, columns: Array) -> None:
    """Fill in `rows["column"]` and `columns["row"]`, from the rows' `first` and `end` and the pairs."""
    for index in range(len(columns)):
        column = columns[index]
        column.row, column.price, column.distance, column.settled = NONE, 0.0, np.inf, 0
    for index in range(len(rows)):
        rows[index].column, rows[index].gain = NONE, 0.0
        _place_row(index, rows, pairs, columns)


@helper
def _place_row(start: int, rows: Array, pairs: Array, columns: Array) -> None:
    """Dijkstra's search for the cheapest way to add a row: a free column, or a row that gives one up."""
    reached = nearest = NONE
    quitter, shortest = start, 0.0
    row, distance = start, 0.0
    while row != NONE:
        for index in range(rows[row].first, rows[row].end):
            pair = pairs[index]
            column = columns[pair.column]
            through = distance - pair.gain + column.price
            if through < column.distance and not column.settled:
                if column.distance == np.inf:
                    column.next_reached, reached = reached, pair.column
                column.distance, column.via_row, column.via_gain = through, row, pair.gain
        nearest, row = _nearest_unsettled(columns, reached, shortest), NONE
        if nearest != NONE:
            column = columns[nearest]
            column.settled, row = 1, column.row
            if row == NONE:
                shortest = column.distance
            else:
                distance = column.distance + rows[row].gain - column.price
                if distance < shortest:
                    quitter, shortest = row, distance

    while reached != NONE:
        column = columns[reached]
        column.price += max(shortest - column.distance, 0.0)
        column.distance, column.settled, reached = np.inf, 0, column.next_reached

    freed = nearest
    if freed == NONE:
        freed, rows[quitter].column, rows[quitter].gain = rows[quitter].column, NONE, 0.0
    while freed != NONE:
        column = columns[freed]
        taker = rows[column.via_row]
        column.row, taker.gain = column.via_row, column.via_gain
        taker.column, freed = freed, taker.column


@helper
def _nearest_unsettled(columns: Array, reached: int, limit: float) -> int:
    nearest = NONE
    while reached != NONE:
        column = columns[reached]
        if column.distance < limit and not column.settled:
            nearest, limit = reached, column.distance
        reached = column.next_reached
    return nearest
