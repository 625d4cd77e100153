"""Checking what is given for each of several cameras."""

from collections.abc import Sequence
from typing import Any

from keepsight.core.arrays import Array
from keepsight.core.detections import as_table, check_rows
from keepsight.core.errors import InputError


def one_each(items: Sequence[Any], cameras: int, name: str) -> Sequence[Any]:
    if len(items) != cameras:
        raise InputError(f"there are {cameras} cameras, but {name} for {len(items)}")
    return items


def checked_tables(detections: Sequence[Any], cameras: int) -> list[Array]:
    tables = []
    for camera, each in enumerate(one_each(detections, cameras, "detections")):
        try:
            tables.append(as_table(each))
            check_rows(tables[-1])
        except InputError as error:
            raise InputError(f"camera {camera}: {error}") from None
    return tables
