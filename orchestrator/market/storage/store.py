"""The market's SQLite database."""

import secrets
import sqlite3
import threading
import time
from base64 import b32encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeAlias

from filelock import FileLock

from orchestrator.errors import OrchestratorError
from orchestrator.migrations import migrate
from orchestrator.system import create_private, flush_to_disk

FILE_NAME = "market.db"
BUSY_SECONDS = 30
LOG_PAGES = 8000  # 32 MB of log between checkpoints, each of which holds up every request

Row: TypeAlias = sqlite3.Row


class MarketStore:
    """One connection. Every commit survives a killed process; a `durable` one also survives a power cut."""

    def __init__(self, folder: Path, *, durable: bool = True) -> None:
        self.clock: Callable[[], float] = time.time
        self.now = 0.0  # fixed for the length of a transaction
        self.durable = durable
        self.nonce: tuple[str, ...] = (secrets.token_hex(8),)  # or a restored database would give lost ids out again
        self._lock = threading.RLock()
        path, self._log = folder / FILE_NAME, folder / f"{FILE_NAME}-wal"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(folder / "opening.lock"):
                if not path.exists():
                    create_private(path)  # SQLite gives its side files the same mode
                self._db = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
                self._db.row_factory = sqlite3.Row
                self.run(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
                self.run(f"PRAGMA wal_autocheckpoint = {LOG_PAGES}")
                migrate(self._db, __package__, path)
                for name, value in (("account_id", secrets.token_hex(8)), ("id_salt", secrets.token_bytes(32))):
                    if self.get(name) is None:
                        self.set(name, value)
        except (OSError, sqlite3.Error) as error:
            raise OrchestratorError(f"The market's database {path} can't be opened: {error}.") from None

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and one at a time across threads and processes. Never hold one over an `await`."""
        with self._lock, self._db:
            self.run("BEGIN IMMEDIATE")
            self.now = self.clock()
            yield

    def commit_so_far(self) -> None:
        """Keep what this transaction has done so far, even if the rest of it fails."""
        self._db.commit()
        self.run("BEGIN IMMEDIATE")

    @property
    def changes(self) -> int:
        """A count that grows with every committed write."""
        with self._lock:
            return self._db.total_changes

    def leave_flushing_to_caller(self) -> None:
        """From now on, a commit survives a power cut only once `flush` has been called."""
        self.run("PRAGMA synchronous = NORMAL")

    def flush(self) -> None:
        """Any thread may call it, during any transaction. It is the step that `synchronous = FULL` adds."""
        with self._log.open("r+b") as log:
            flush_to_disk(log.fileno())

    def run(self, sql: str, *params: object) -> sqlite3.Cursor:
        return self._db.execute(sql, params)

    def rows(self, sql: str, *params: object) -> list[Row]:
        return self.run(sql, *params).fetchall()

    def row(self, sql: str, *params: object) -> Row | None:
        found: Row | None = self.run(sql, *params).fetchone()
        return found

    def value(self, sql: str, *params: object) -> Any:
        found = self.row(sql, *params)
        return found and found[0]

    def insert(self, table: str, **columns: object) -> None:
        marks = ", ".join("?" * len(columns))
        self.run(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})", *columns.values())

    def update(self, table: str, row: Row, **columns: object) -> None:
        changes = ", ".join(f"{name} = ?" for name in columns)
        self.run(f"UPDATE {table} SET {changes} WHERE id = ?", *columns.values(), row["id"])

    def next_number(self, table: str) -> int:
        return int(self.value(f"SELECT max(number) FROM {table}") or 0) + 1

    def get(self, name: str) -> Any:
        return self.value("SELECT value FROM settings WHERE name = ?", name)

    def set(self, name: str, value: object) -> None:
        self.run("REPLACE INTO settings VALUES (?, ?)", name, value)

    def make_id(self, *subject: object) -> str:
        """An id in MTurk's shape: the same for the same subject, and 145 bits that nobody can guess."""
        digest = blake2b(ascii(subject).encode(), key=self.get("id_salt"), digest_size=20).digest()
        return "3" + b32encode(digest).decode()[:29]
