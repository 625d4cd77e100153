"""The tracks under review, in SQLite. Each edit is on disk before it is answered, and can be undone.

No row is ever changed: it notes the edit that made it, and the one that dropped it.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import accumulate
from pathlib import Path
from threading import RLock
from typing import Any

from keepsight.core.errors import InputError
from keepsight.core.log import TrackLog
from keepsight.io.layout import Layout
from keepsight.io.results import COLUMNS
from keepsight.io.track_log import read_tracks

FORMAT = 1
SCHEMA = """
CREATE TABLE boxes (frame INT, time REAL, id INT, x REAL, y REAL, w REAL, h REAL, score REAL,
                    class, status TEXT, made INT, dropped INT);
CREATE INDEX by_frame ON boxes (frame) WHERE dropped IS NULL;
CREATE INDEX by_track ON boxes (id, frame);
CREATE VIEW shown AS SELECT frame, time, id, x, y, w, h, score, class, status
                     FROM boxes WHERE dropped IS NULL;
CREATE TABLE edits (number INTEGER PRIMARY KEY, what TEXT, layout TEXT);
CREATE TABLE source (digest TEXT)"""
CORRECTED = "corrected"  # the status of a box that the user drew
LAST = 2**62


class Project:
    """A box is a tuple with the columns of a result file."""

    def __init__(self, path: Path, source: str, first_boxes: Iterable[tuple[Any, ...]]) -> None:
        """`source` says what it began from. `first_boxes` is read only if the project is new."""
        self.path, self._lock = path, RLock()
        self.changed: set[int] = set()  # identities, for whoever keeps a summary of them
        try:
            self._db = sqlite3.connect(path, timeout=0.5, check_same_thread=False, isolation_level=None)
            self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
            with self._transaction():
                self._open(source, first_boxes)
        except sqlite3.Error as error:
            cause = "another review has it open" if "locked" in str(error) else error
            raise InputError(
                f"{path}: the edits cannot be kept here: {cause}. --project names another file"
            ) from None

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def ask(self, query: str, *values: Any) -> list[Any]:
        with self._lock:
            return self._db.execute(query, values).fetchall()

    @property
    def layout(self) -> Layout:
        return Layout(**json.loads(self.ask("SELECT layout FROM edits ORDER BY number DESC LIMIT 1")[0][0]))

    @property
    def last_edit(self) -> str | None:
        return self.ask("SELECT what FROM edits ORDER BY number DESC LIMIT 1")[0][0]

    def new_identity(self) -> int:
        return self.ask("SELECT coalesce(max(id), 0) + 1 FROM boxes")[0][0]

    def track(self, identity: int, first: int = 0, last: int = LAST) -> list[tuple[Any, ...]]:
        return self.ask(
            "SELECT * FROM shown WHERE id = ? AND frame BETWEEN ? AND ? ORDER BY frame", identity, first, last
        )

    def log(self) -> TrackLog:
        rows = self.ask("SELECT * FROM shown ORDER BY frame, id")
        columns = {name: [row[place] for row in rows] for place, name in enumerate(COLUMNS)}
        return read_tracks(
            columns | {"time": list(accumulate(columns["time"], max))}
        )  # a file's were rounded

    @contextmanager
    def edit(self, what: str | None, layout: Layout | None = None) -> Iterator[None]:
        """With no `what`, the changes in the block join the last edit."""
        with self._transaction():
            if what:
                self.ask(
                    "INSERT INTO edits VALUES (NULL, ?, ?)", what, json.dumps(asdict(layout or self.layout))
                )
            yield

    def drop(self, identity: int, first: int = 0, last: int = LAST) -> None:
        where = "id = ? AND frame BETWEEN ? AND ? AND dropped IS NULL"
        self.ask(
            f"UPDATE boxes SET dropped = (SELECT max(number) FROM edits) WHERE {where}", identity, first, last
        )
        self.changed.add(identity)

    def put(self, boxes: Iterable[tuple[Any, ...]]) -> None:
        """In the place of any with the same frame and identity."""
        for box in boxes:
            self.drop(box[2], box[0], box[0])
            self.ask(f"INSERT INTO boxes VALUES ({'?, ' * 10}(SELECT max(number) FROM edits), NULL)", *box)

    def undo(self) -> None:
        with self._transaction():
            if number := self.ask("SELECT max(number) FROM edits")[0][0]:
                self.changed |= {
                    each
                    for (each,) in self.ask(
                        "SELECT DISTINCT id FROM boxes WHERE ? IN (made, dropped)", number
                    )
                }
                self.ask("DELETE FROM boxes WHERE made = ?", number)
                self.ask("UPDATE boxes SET dropped = NULL WHERE dropped = ?", number)
                self.ask("DELETE FROM edits WHERE number = ?", number)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._lock, self._db:
            self._db.execute("BEGIN EXCLUSIVE")
            yield

    def _open(self, source: str, first_boxes: Iterable[tuple[Any, ...]]) -> None:
        version = self.ask("PRAGMA user_version")[0][0]
        if version > FORMAT or (not version and self.ask("SELECT name FROM sqlite_master")):
            raise InputError(f"{self.path} is another program's, or from a newer Keepsight")
        if not version:
            for statement in SCHEMA.split(";"):
                self.ask(statement)
            self.ask(f"PRAGMA user_version = {FORMAT}")
            self.ask("INSERT INTO edits VALUES (0, NULL, '{}')")
        if self.ask("SELECT digest FROM source") != [(source,)]:
            if self.last_edit:
                raise InputError(
                    f"{self.path} holds edits of another video or other tracks. To keep them, name a new "
                    "--project; to drop them, delete the file"
                )
            self.ask("DELETE FROM boxes")
            self.ask("DELETE FROM source")
            self.ask("INSERT INTO source VALUES (?)", source)
            self._db.executemany(f"INSERT INTO boxes VALUES ({'?, ' * 10}0, NULL)", first_boxes)
        self.changed = {each for (each,) in self.ask("SELECT DISTINCT id FROM boxes")}
