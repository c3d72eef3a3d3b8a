"""Sheets as CSV files that suit both spreadsheets and programs."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

from orchestrator.errors import OrchestratorError
from orchestrator.inputs.cells import defuse
from orchestrator.sheets import Joined, Sheet
from orchestrator.system import create_private

_BATCH = 200  # rows
_MAY_OPEN_FORMULA = re.compile(r"[=+\-@＝＋－＠](?<![^\s,'\"].)")  # in CSV text: a sign that could be a cell's first
_HARMLESS = frozenset({int, float, type(None)})


def write_sheet(path: Path, sheet: Sheet) -> None:
    write_file(path, as_csv(sheet))


def as_csv(sheet: Sheet) -> bytes:
    """UTF-8. None is a blank, and nothing can run as a formula.

    Excel needs a byte-order mark to read UTF-8, and some programs trip on one, so a file has one only if
    it is not plain ASCII.
    """
    if isinstance(sheet.rows, Joined):
        *groups, (cells, places) = sheet.rows.groups  # a blank cell beside each group stands for its neighbour
        written = [([line[:-2] for line in _lines((*row, "") for row in each)], at) for each, at in groups]
        written.append(([line[1:] for line in _lines(("", *row) for row in cells)], places))
        body = chain.from_iterable(zip(*(map(texts.__getitem__, at) for texts, at in written), strict=True))
    else:
        body = chain(_lines(sheet.rows))
    text = "".join(chain(_lines([sheet.columns]), body))
    return text.encode("ascii" if text.isascii() else "utf-8-sig", errors="backslashreplace")


def _lines(rows: Iterable[Sequence[object]]) -> list[str]:
    lines: list[str] = []
    remaining = iter(rows)
    while batch := list(islice(remaining, _BATCH)):
        if _MAY_OPEN_FORMULA.search("".join(part := _csv(batch))):
            part = _csv([cell if type(cell) in _HARMLESS else defuse(str(cell)) for cell in row] for row in batch)
        lines += part
    return lines


def _csv(rows: Iterable[Sequence[object]]) -> list[str]:
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append)).writerows(rows)
    return lines


def write_file(path: Path, content: bytes, *, private: bool = False) -> None:
    """Whole or not at all, making its folder if need be. Where a file may be there already, use a `Writer`."""
    with explaining(path):
        if is_stream(path):
            path.write_bytes(content)
        else:
            _replace(path.resolve(), content, private)


def is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


@contextmanager
def explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OrchestratorError(
            f"Cannot write {path}: {error.strerror}. Close it if it is open, or choose another place."
        ) from error


def _replace(path: Path, content: bytes, private: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        if private:
            create_private(draft)
        draft.touch(path.stat().st_mode if path.exists() else 0o666)  # a private file stays private
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
