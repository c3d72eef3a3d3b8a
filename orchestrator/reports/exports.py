"""Sheets as CSV files that suit both spreadsheets and programs."""

import csv
import io
from pathlib import Path
from uuid import uuid4

from orchestrator.errors import OrchestratorError
from orchestrator.inputs.cells import defuse
from orchestrator.sheets import Sheet

_HARMLESS = frozenset({int, float, type(None)})


def write_sheet(path: Path, sheet: Sheet) -> None:
    """Write UTF-8 CSV, whole or not at all. None is a blank, and nothing can run as a formula.

    Excel needs a byte-order mark to read UTF-8, and some programs trip on one, so a file has one only if
    it is not plain ASCII.
    """
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(map(defuse, sheet.columns))
    writer.writerows([cell if type(cell) in _HARMLESS else defuse(str(cell)) for cell in row] for row in sheet.rows)
    text = buffer.getvalue()
    write_file(path, text.encode("ascii" if text.isascii() else "utf-8-sig", errors="backslashreplace"))


def write_file(path: Path, content: bytes) -> None:
    """Whole or not at all, making its folder if need be."""
    try:
        if path.is_char_device() or path.is_fifo():
            path.write_bytes(content)
        else:
            _replace(path.resolve(), content)
    except OSError as error:
        raise OrchestratorError(
            f"Cannot write {path}: {error.strerror}. Close it if it is open, or choose another place."
        ) from error


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        draft.touch(path.stat().st_mode if path.exists() else 0o666)  # a private file stays private
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
