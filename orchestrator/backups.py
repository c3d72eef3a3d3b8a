"""Copies a folder that holds SQLite databases, while they are in use, by SQLite's online backup API."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from orchestrator.errors import OrchestratorError

DISPENSABLE = shutil.ignore_patterns("*.db-wal", "*.db-shm", "*.lock", "cache")


def back_up(folder: Path, out: Path) -> None:
    """Make `out` a private copy of the folder that can take its place. It appears whole, or not at all."""
    if out.exists() or out.resolve().is_relative_to(folder.resolve()):
        raise OrchestratorError(f"A backup needs a new folder outside {folder}, and {out} is not one.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".backup-", dir=out.parent) as drafts:
            draft = shutil.copytree(folder, Path(drafts, "draft"), ignore=DISPENSABLE, copy_function=_copy)
            draft.chmod(0o700)
            draft.rename(out)
    except (OSError, sqlite3.Error) as error:
        raise OrchestratorError(f"Can't back up {folder} to {out}: {error}.") from None


def _copy(source: str, target: str) -> None:
    if not source.endswith(".db"):
        shutil.copy2(source, target)
        return
    with closing(sqlite3.connect(source, timeout=60)) as original, closing(sqlite3.connect(target)) as copy:
        original.backup(copy)
    shutil.copymode(source, target)
