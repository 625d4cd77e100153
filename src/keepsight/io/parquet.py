"""Parquet, through Polars."""

from pathlib import Path
from typing import Any

from keepsight.core.errors import InputError
from keepsight.io.staging import drafting
from keepsight.io.table import check_row_count

GUARDED = r"^'([=+\-@\t\r])"  # a name behind the apostrophe that keeps a spreadsheet from running it


def read_parquet(path: Path) -> Any:
    import polars

    try:
        with path.open("rb") as file:  # given a name, Polars would take it for a pattern or an address
            table = polars.scan_parquet(file)
            check_row_count(path, table.select(polars.len()).collect().item())
            return table.collect()
    except (polars.exceptions.PolarsError, polars.exceptions.PanicException) as error:
        raise InputError(f"{path}: this is not Parquet, or it is cut off: {error}") from None


def write_parquet(table: Any, path: Path) -> None:
    """The result columns of a Polars table, lazy or not."""
    import polars

    kinds = {"frame": polars.Int64, "id": polars.Int64, "class": polars.String, "status": polars.String}
    try:
        table = table.lazy().cast({name: kinds.get(name, polars.Float64) for name in table.collect_schema()})
        digits = polars.col(*"xywh", "score").round_sig_figs(6), polars.col("time").round(6)
        table.with_columns(digits).sink_parquet(path.absolute())
    except polars.exceptions.PolarsError as error:
        raise InputError(f"{path}: this cannot be written: {error}") from None


def csv_to_parquet(path: Path) -> None:
    """In place. A run writes CSV, which can be appended to, and which is whole wherever it stops."""
    import polars

    rows = polars.scan_csv(path.absolute(), infer_schema=False, glob=False)
    with drafting(path) as staged:
        write_parquet(rows.with_columns(polars.col("class").str.replace(GUARDED, "$1")), staged.draft)
