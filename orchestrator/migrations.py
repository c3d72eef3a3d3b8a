"""Schema migrations, for the campaign's database and the market's.

A storage package holds `schema.sql`, which is format 1, and a folder `format-N/` of SQL files for each later format.
A new database takes every step and an old one those that it lacks, so each table and column is written once.
"""

import sqlite3
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from orchestrator.errors import OrchestratorError

FORMAT = 2
OLDEST_SQLITE = (3, 35)  # for an upsert that names no column


def migrate(db: sqlite3.Connection, package: str, path: Path | None) -> None:
    """Create the database, or bring it to this release's format, in one transaction. Closes one that is too new."""
    _check_sqlite(db)
    db.execute("PRAGMA fullfsync = ON")  # or on macOS a commit would not survive a power cut
    if _format(db) < FORMAT:
        db.execute("PRAGMA journal_mode = WAL")
        with db:
            db.execute("BEGIN IMMEDIATE")
            for step in range(_format(db) + 1, FORMAT + 1):  # read again: another process may have got here first
                for script in _scripts(package, step):
                    for statement in _statements(script):
                        db.execute(statement)
                db.execute(f"PRAGMA user_version = {step}")
    if (found := _format(db)) > FORMAT:
        db.close()
        raise OrchestratorError(
            f"{path} has format {found}, and this release reads format {FORMAT}. Upgrade crowd-orchestrator."
        )


def _check_sqlite(db: sqlite3.Connection) -> None:
    has_json = sqlite3.sqlite_version_info >= (3, 38) or ("ENABLE_JSON1",) in map(
        tuple, db.execute("PRAGMA compile_options")
    )
    if sqlite3.sqlite_version_info < OLDEST_SQLITE or not has_json:
        db.close()
        raise OrchestratorError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and 3.35 or newer is needed, with its JSON functions. "
            "Use a Python from python.org, conda or uv."
        )


def _format(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _scripts(package: str, step: int) -> list[str]:
    folder = files(package)
    scripts = [folder / "schema.sql"] if step == 1 else (folder / f"format-{step}").iterdir()
    return [s.read_text(encoding="utf-8") for s in sorted(scripts, key=lambda s: s.name) if s.name.endswith(".sql")]


def _statements(script: str) -> Iterator[str]:
    """sqlite3's own script runner would commit the transaction that we are in."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    yield statement  # comments, or a last statement without its semicolon
