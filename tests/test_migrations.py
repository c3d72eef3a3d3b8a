"""A database moves to the next format whole or not at all, and only once."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from orchestrator.migrations import migrate

KILLED = """
import os, sqlite3
from orchestrator.migrations import migrate
db = sqlite3.connect("db", isolation_level=None)
db.set_trace_callback(lambda sql: sql == "COMMIT" and os._exit(9))
migrate(db, "shelf", None)
"""


@pytest.fixture
def old(tmp_path, monkeypatch):
    """A database of format 1, beside a storage package whose second step can't be taken twice."""
    (tmp_path / "shelf" / "format-2").mkdir(parents=True)
    (tmp_path / "shelf" / "__init__.py").touch()
    (tmp_path / "shelf" / "schema.sql").write_text("CREATE TABLE t (a);\nINSERT INTO t VALUES (1);\n")
    (tmp_path / "shelf" / "format-2" / "a.sql").write_text("ALTER TABLE t ADD b DEFAULT 2;\n-- the end\n")
    (tmp_path / "shelf" / "format-2" / "b.sql").write_text("UPDATE t SET b = b + 1")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "shelf", raising=False)
    with closing(sqlite3.connect(tmp_path / "db")) as db:
        db.executescript(
            f"PRAGMA journal_mode = WAL; {(tmp_path / 'shelf' / 'schema.sql').read_text()} PRAGMA user_version = 1"
        )
    return tmp_path / "db"


def opened(path):
    with closing(sqlite3.connect(path, isolation_level=None, timeout=30)) as db:
        migrate(db, "shelf", path)
        return db.execute("SELECT * FROM t, pragma_user_version").fetchall()


def test_a_new_database_and_an_old_one_end_alike(old):
    assert opened(old) == opened(old.with_name("new")) == [(1, 3, 2)]


def test_many_at_once_migrate_once(old):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(opened, [old] * 8)) == [[(1, 3, 2)]] * 8


def test_a_kill_leaves_the_old_format_whole(old):
    assert subprocess.run([sys.executable, "-c", KILLED], cwd=old.parent).returncode == 9
    with closing(sqlite3.connect(old)) as db:
        assert db.execute("SELECT * FROM t, pragma_user_version").fetchall() == [(1, 1)]
    assert opened(old) == [(1, 3, 2)]
