"""A campaign's SQLite database. Nothing that matters lives only in memory."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from orchestrator.migrations import migrate
from orchestrator.questions import Json

DATABASE = "campaign.db"
BUSY_SECONDS = 60


class Store:
    def __init__(self, path: Path | None, *, durable: bool = True) -> None:
        """With no path, an empty campaign in memory. `durable` commits also survive a power cut."""
        self.db = Database(
            sqlite3.connect(path or ":memory:", timeout=BUSY_SECONDS, isolation_level=None),
            execute_plugins=False,
        )
        self.db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        migrate(self.db.conn, __package__, path)

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        """All or nothing. One inside another undoes only its own part."""
        if self.db.conn.in_transaction:
            with self.db.atomic():
                yield
            return
        self.db.execute(f"BEGIN {mode}")
        try:
            yield
            self.db.commit()
        except BaseException:
            self.db.rollback()
            raise

    def run(self, sql: str, *params: object) -> sqlite3.Cursor:
        return self.db.execute(sql, params)

    def run_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        with self.transaction():
            self.db.conn.executemany(sql, rows)

    def update(self, table: str, key: str, value: object, columns: Mapping[str, object]) -> None:
        changes = ", ".join(f"{name} = ?" for name in columns)
        self.run(f"UPDATE {table} SET {changes} WHERE {key} = ?", *columns.values(), value)

    def one(self, sql: str, *params: object) -> Any:
        """The first column of the first row, or None."""
        return next(iter(self.column(sql, *params)), None)

    def column(self, sql: str, *params: object) -> list[Any]:
        return [row[0] for row in self.run(sql, *params)]

    def get(self, name: str, default: Json = None) -> Json:
        """A note: a small value that has no table of its own."""
        value = self.one("SELECT value FROM notes WHERE name = ?", name)
        return default if value is None else json.loads(value)

    def set(self, **notes: Json) -> None:
        rows = [(name, json.dumps(value)) for name, value in notes.items()]
        self.run_many("INSERT OR REPLACE INTO notes VALUES (?, ?)", rows)

    def add(self, name: str, amount: int = 1) -> None:
        """Raise a note that counts something."""
        self.set(**{name: self.get(name, 0) + amount})
