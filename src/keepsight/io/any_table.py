"""A table in any format that we read, by its file's extension; or one in memory."""

import json
import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from keepsight.core.errors import InputError
from keepsight.io.array_table import ArrayTable
from keepsight.io.coco_video import coco_columns
from keepsight.io.columns import KNOWN_NAMES
from keepsight.io.cvat import cvat_columns
from keepsight.io.parquet import read_parquet
from keepsight.io.table import Table, read_table
from keepsight.io.text import read_text


def open_table(source: Any, role: str, known_names: Collection[str] = KNOWN_NAMES) -> Table:
    if not isinstance(source, str | os.PathLike):
        return ArrayTable(source, role)
    path = Path(source)
    readers = {".parquet": read_parquet, ".jsonl": _json_lines, ".xml": cvat_columns, ".json": coco_columns}
    if read := readers.get(path.suffix.lower()):
        return ArrayTable(read(path), str(path), counts_from_0=True)
    return read_table(path, known_names)


def _json_lines(path: Path) -> Any:
    import polars

    if not (text := read_text(path)).strip():
        return dict.fromkeys(("frame", "id", *"xywh"), ())
    text = re.sub(r'": ?NaN\b', '":null', text)  # as Python writes an empty cell
    try:
        return polars.read_ndjson(text.encode(), infer_schema_length=None).cast(
            {polars.Int128: polars.Float64}
        )
    except (polars.exceptions.PolarsError, polars.exceptions.PanicException) as error:
        for number, line in enumerate(text.split("\n"), 1):  # Polars does not say where
            if line.strip() and not _is_object(line):
                raise InputError(
                    f"{path}, line {number}: this is not a JSON object: {line[:200]!r}"
                ) from None
        raise InputError(f"{path}: this is not JSON Lines: {error}") from None


def _is_object(line: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(line), dict)
    return False
