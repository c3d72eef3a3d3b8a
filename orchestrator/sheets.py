"""A table on its way to the user."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from orchestrator.errors import OrchestratorError

DRY_RUN = "dry_run"  # the column that marks a simulated result

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")


@dataclass(frozen=True)
class Joined:
    """Rows that repeat much. Each group of columns comes as its distinct cells, and each row's place among those."""

    groups: Sequence[tuple[Sequence[tuple[object, ...]], Sequence[int]]]

    def __iter__(self) -> Iterator[tuple[object, ...]]:
        pieces = zip(*(map(cells.__getitem__, places) for cells, places in self.groups), strict=True)
        return (sum(row, ()) for row in pieces)


@dataclass(frozen=True)
class Sheet:
    columns: Sequence[str]
    rows: Iterable[Sequence[object]]

    def records(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows)

    def with_column(self, name: str, cell: object) -> "Sheet":
        """One more at the end, the same in every row."""
        if isinstance(self.rows, Joined):
            *groups, (cells, places) = self.rows.groups
            return Sheet((*self.columns, name), Joined([*groups, ([(*each, cell) for each in cells], places)]))
        return Sheet((*self.columns, name), ((*row, cell) for row in self.rows))

    def frame(self, library: str = "pandas") -> Any:
        """A DataFrame of "pandas" or "polars", in which a blank is a missing value."""
        if library not in ("pandas", "polars"):
            raise OrchestratorError(f'Frames are made with "pandas" or "polars", not {library!r}.')
        try:
            module = import_module(library)
        except ImportError as error:
            raise OrchestratorError(f"Frames need {library}. Run `pip install {library}`.") from error
        rows = list(self.rows)
        columns = {name: _typed([row[at] for row in rows]) for at, name in enumerate(self.columns)}
        if library == "polars":
            return module.DataFrame(columns, strict=False)
        gapped = [name for name, cells in columns.items() if set(map(type, cells)) == {int, type(None)}]
        return module.DataFrame(columns | {name: module.array(columns[name], "Int64") for name in gapped})


def _typed(column: Sequence[Any]) -> list[Any]:
    """Text becomes numbers only if all of it reads back the same, so 007 and 1.10 stay text."""
    cells = [None if cell == "" else cell for cell in column]
    given = [cell for cell in cells if cell is not None]
    for kind, pattern in ((int, _INTEGER), (float, _DECIMAL)):
        if all(
            type(cell) is str and pattern.fullmatch(cell) and str(kind(cell)) in (cell, f"{cell}.0") for cell in given
        ):
            return [cell and kind(cell) for cell in cells]
    return cells
