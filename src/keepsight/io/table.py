"""Tables of text as programs, spreadsheets and people write them."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.limits import MOST_ROWS
from keepsight.io.text import read_text

SEPARATORS = ("\t", ";", "|", ",", " ")  # a comma late, as it may be a decimal mark beside the others
MIN_COLUMNS = 3
ABSURD = 1e30  # below it, what readers work out before their own checks cannot overflow
MAX_LINE = 100_000  # characters in which quotation marks are looked at
_BLANK = ' \t,;|"'
_COMMENTS = ("# ", "##", "```")  # not a bare "#", which starts a spreadsheet's error cells
_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE | re.ASCII)


class Table(Protocol):
    names: list[str] | None  # from the header, as `plain_name` spells them
    width: int  # of the first row
    origin: str  # for messages
    counts_from_0: bool = False  # whether its format settles how frames are numbered

    def __len__(self) -> int: ...

    def numbers(self, columns: Sequence[int], blanks: bool = False) -> Array:
        """The given columns as floats, a row for each row. With `blanks`, an empty cell is NaN."""
        if not len(self):
            return np.empty((0, len(columns)))
        values = self._numbers(columns, blanks)
        if max(np.fmax.reduce(values, None), -np.fmin.reduce(values, None)) > ABSURD:
            row = (np.abs(values) > ABSURD).any(axis=1).argmax()
            raise self.error(int(row), "a value is infinite, or far too large")
        return values

    def _numbers(self, columns: Sequence[int], blanks: bool) -> Array: ...

    def texts(self, column: int, limit: int | None = None) -> list[str]: ...

    def categories(self, column: int) -> tuple[Array, list[str]]:
        """A number for each row's text, and the texts. Those that differ only in case are one."""

    def error(self, row: int, cause: str) -> InputError: ...


class TextTable(Table):
    """Keeps its rows as one string: a million separate ones would cost more than parsing them.

    Polars would parse them quicker, but it hangs in any process that is forked after its first use.
    """

    def __init__(self, path: Path, text: str, skipped: int, separator: str, names: list[str] | None) -> None:
        """`text` starts at the header or first row, after `skipped` lines."""
        first_line = text[:MAX_LINE].partition("\n")[0]
        self.origin, self.names, self.width = str(path), names, len(_split(first_line, separator))
        if names is None:
            self.width = len(_split(first_line.rstrip(separator + " "), separator))
        self._text, self._skipped, self._separator = text, skipped, separator
        passed_over = [f"[{_BLANK}]*", *(f"{start}.*" for start in _COMMENTS)] + [
            re.escape(first_line)
        ] * bool(names)
        self._passed_over = "|".join(passed_over)
        self._body = re.sub(f"\n(?:{self._passed_over})(?=\n)", "", f"\n{text}\n")[1:].encode()
        self._count, self._categories = self._body.count(b"\n"), dict[int, tuple[Array, list[str]]]()
        check_row_count(path, self._count)
        bare = _without_quoted_cells(self._body, separator)
        is_even = separator == " " or bare.count(separator.encode()) == len(self) * (self.width - 1)
        if b'"' in bare or not is_even:
            self._body = "".join(f"{self._tidied(*each)}\n" for each in enumerate(self._lines())).encode()

    def __len__(self) -> int:
        return self._count

    def _numbers(self, columns: Sequence[int], blanks: bool) -> Array:
        separator, body = self._separator, self._body
        if separator != ",":
            body = body.replace(b",", b".")
        with suppress(ValueError):
            return self._loaded(body, columns)
        with suppress(ValueError):  # looking for empty cells takes longer than reading, so only now
            if blanks and separator != " ":
                return self._loaded(
                    re.sub(f'(?<=[{separator}]) *(?:"")?(?=[{separator}\n])'.encode(), b"nan", body), columns
                )
        raise self._first_unreadable(columns, blanks)

    def categories(self, column: int) -> tuple[Array, list[str]]:
        if column not in self._categories:
            self._categories[column] = self._numbered(column)
        return self._categories[column]

    def _numbered(self, column: int) -> tuple[Array, list[str]]:
        spellings = defaultdict[str, int](count().__next__)
        with suppress(ValueError):  # a row may end before this column
            if len(self):
                places = self._loaded(self._body, [column], converters=spellings.__getitem__, dtype=int)
                numbers, texts = numbered_texts([each.strip() for each in spellings])
                return numbers[places[:, 0]], texts
        return numbered_texts(self.texts(column))

    def texts(self, column: int, limit: int | None = None) -> list[str]:
        rows = (_split(line, self._separator) for line in islice(self._lines(), limit))
        return [cells[column] if column < len(cells) else "" for cells in rows]

    def error(self, row: int, cause: str) -> InputError:
        numbered = enumerate(_lines_of(self._text), self._skipped + 1)
        rows = ((number, line) for number, line in numbered if not re.fullmatch(self._passed_over, line))
        number, line = next(islice(rows, row, None))
        return InputError(f"{self.origin}, line {number}: {cause}: {line[:200]!r}")

    def _loaded(self, body: bytes, columns: Sequence[int], **options: Any) -> Array:
        delimiter, lines = None if self._separator == " " else self._separator, io.BytesIO(body)
        return np.loadtxt(
            lines,
            comments=None,
            delimiter=delimiter,
            usecols=columns,
            ndmin=2,
            quotechar='"',
            encoding="utf-8",
            **options,
        )

    def _lines(self) -> Iterator[str]:
        return (line[:-1].decode() for line in io.BytesIO(self._body))

    def _reseparated(self, line: str) -> str:
        """Files that were pieced together, OTB's among them, change their separator part of the way."""
        if self._separator not in line and '"' not in line:
            for separator in SEPARATORS:
                if len(cells := _split(line, separator)) == self.width:
                    return self._separator.join(cells)
        return line

    def _tidied(self, row: int, line: str) -> str:
        """As NumPy needs it. It refuses a row whose values would land in the wrong column or row."""
        line, separator = self._reseparated(line), self._separator
        if '"' in line and len(list(csv.reader([line[:MAX_LINE], ""], delimiter=separator))) == 1:
            raise self.error(row, "a quotation mark is not closed on its line")
        if any((cells := _split(line, separator))[self.width :]):
            raise self.error(row, f"the row has more than {self.width} values")
        if '"' not in line:
            return line
        return separator.join('"' + cell.replace('"', '""') + '"' for cell in cells)

    def _first_unreadable(self, columns: Sequence[int], blanks: bool) -> InputError:
        for row, line in enumerate(self._lines()):
            cells = _split(line, self._separator)
            for column in columns:
                name = self.names[column] if self.names else f"column {column + 1}"
                if column >= len(cells) or not (cells[column] or blanks):
                    return self.error(row, f"{name} is missing")
                if (cell := cells[column]) and (not _NUMBER.fullmatch(cell) or self._separator in cell):
                    return self.error(row, f"{name} is {cell!r}, which is not a number")
        return InputError(f"{self.origin}: the numbers in this file cannot be read")


def numbered_texts(cells: list[Any], spell: Callable[[Any], str] = str) -> tuple[Array, list[str]]:
    """Texts that differ only in case get one number, under the spelling that came first, on one line."""
    texts = {cell: " ".join(spell(cell).strip().splitlines()) for cell in dict.fromkeys(cells)}
    spellings: dict[str, str] = {}
    for text in texts.values():
        spellings.setdefault(text.casefold(), text)
    places = {folded: number for number, folded in enumerate(spellings)}
    numbers = {cell: places[text.casefold()] for cell, text in texts.items()}
    return np.fromiter(map(numbers.__getitem__, cells), int, len(cells)), list(spellings.values())


def check_row_count(path: Path, count: int) -> None:
    if count > MOST_ROWS:
        raise InputError(f"{path}: it has {count:,} rows, and the most is {MOST_ROWS:,}")


def plain_name(name: object) -> str:
    """In lower case, without spaces, punctuation or anything in brackets."""
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", str(name).lower())


def read_table(path: Path, known_names: Collection[str]) -> Table:
    """Read a table. It starts at a header with some of `known_names`, or else at a row of numbers.

    Titles above it, empty rows, comment lines and repeats of the header are passed over.
    """
    text, above = read_text(path), ""
    for skipped, match in enumerate(re.finditer("^.*", text, re.MULTILINE)):
        line = match[0]
        for separator in SEPARATORS:
            cells = _split(line, separator)
            names = list(map(plain_name, cells))
            if sum(name in known_names for name in names) >= MIN_COLUMNS:
                return TextTable(path, text[match.start() :], skipped, separator, names)
            if _is_data(cells):
                if separator != " " and sum(map(bool, _split(above, separator))) >= sum(map(bool, cells)):
                    raise InputError(f"{path}: the header's column names are not known: {above[:200]!r}")
                return TextTable(path, text[match.start() :], skipped, separator, None)
        above = line if line.strip(_BLANK) else above
    if above:
        raise InputError(f"{path}: found neither a header of known column names nor a row of numbers")
    return TextTable(path, "", 0, ",", None)


def _without_quoted_cells(body: bytes, separator: str) -> bytes:
    """Only those that fill their cell, and so mean the same to NumPy as to `csv`."""
    return re.sub(f'"(?<![^{separator}\n]")[^"\n]*"(?=[{separator}\n])'.encode(), b"", body)


def _lines_of(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer("^.*", text, re.MULTILINE))


def _is_data(cells: list[str]) -> bool:
    """Lenient, so that a first row with bad cells is reported, not passed over as a title."""
    numeric = [bool(_NUMBER.fullmatch(cell)) for cell in cells if cell]
    if sum(numeric) < MIN_COLUMNS or cells[0].startswith(_COMMENTS):
        return False
    return all(numeric) or (len(numeric) >= 2 * MIN_COLUMNS and (numeric[0] or numeric.count(False) == 1))


def _split(line: str, separator: str) -> list[str]:
    if '"' not in line or len(line) > MAX_LINE:
        return line.split() if separator == " " else [cell.strip() for cell in line.split(separator)]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
