"""Sheets as CSV files that suit both spreadsheets and programs."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from types import SimpleNamespace

from orchestrator.inputs.cells import defuse
from orchestrator.sheets import Joined, Sheet

_BATCH = 200  # rows
_MAY_OPEN_FORMULA = re.compile(r"[=+\-@＝＋－＠](?<![^\s,'\"].)")  # in CSV text: a sign that could be a cell's first
_HARMLESS = frozenset({int, float, type(None)})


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
