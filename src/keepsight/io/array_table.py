"""A table that is already in memory: an array, a dict of columns, or a pandas or Polars data frame."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from keepsight.core.arrays import Array, as_numbers
from keepsight.core.errors import InputError
from keepsight.io.table import Table, numbered_texts, plain_name


class ArrayTable(Table):
    def __init__(self, table: Any, origin: str, counts_from_0: bool = False) -> None:
        self.origin, self.counts_from_0 = origin, counts_from_0
        self.names: list[str] | None = None
        if isinstance(table, Mapping) or hasattr(table, "columns"):
            keys = list(getattr(table, "columns", table))
            self._columns = [_column(table[key], f"{origin}: {key}") for key in keys]
            self.names = list(map(plain_name, keys)) if all(isinstance(key, str) for key in keys) else None
        else:
            rows = as_numbers(table, origin)
            if rows.ndim != 2 and rows.size:
                raise InputError(f"{origin} must have rows and columns, not the shape {rows.shape}")
            self._columns = list(rows.T) if rows.size else []
        if len({len(column) for column in self._columns}) > 1:
            raise InputError(f"{origin}: the columns differ in length")
        self.width = len(self._columns)

    def __len__(self) -> int:
        return len(self._columns[0]) if self._columns else 0

    def _numbers(self, columns: Sequence[int], blanks: bool) -> Array:
        return np.column_stack(
            [as_numbers(self._columns[i], f"{self.origin}: column {i + 1}") for i in columns]
        )

    def texts(self, column: int, limit: int | None = None) -> list[str]:
        return list(map(_text, self._columns[column][:limit].tolist()))

    def categories(self, column: int) -> tuple[Array, list[str]]:
        return numbered_texts(self._columns[column].tolist(), _text)

    def error(self, row: int, cause: str) -> InputError:
        return InputError(
            f"{self.origin}, row {row}: {cause}: {', '.join(str(each[row]) for each in self._columns)}"
        )


def _column(values: Any, name: str) -> Array:
    if hasattr(values, "to_numpy"):
        column = values.to_numpy()
    else:  # left to NumPy, one text among numbers would make texts of them all
        column = np.fromiter(values, object) if isinstance(values, list | tuple) else np.atleast_1d(values)
    kinds = set(map(type, column)) if column.dtype == object else set()
    if (
        column.ndim != 1
        or column.dtype.names
        or any(issubclass(each, list | dict | np.ndarray) for each in kinds)
    ):
        raise InputError(f"{name} must have one value in each row")
    return column


def _text(cell: Any) -> str:
    return "" if cell is None or cell != cell else str(cell)
