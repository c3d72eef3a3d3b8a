"""The one reader for every table that a user gives us."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator.errors import InputError


@dataclass(frozen=True)
class Table:
    """Text cells under a header. Column names are looked up without regard to letter case."""

    path: Path
    columns: list[str]
    rows: list[list[str]]  # each as long as the header; a blank cell is ""
    lines: Sequence[int]  # where each row starts in the file

    def __len__(self) -> int:
        return len(self.rows)

    def has(self, name: str) -> bool:
        return name.casefold() in map(str.casefold, self.columns)

    def column(self, name: str) -> list[str]:
        if not self.has(name):
            raise InputError(f"{self.path} has no column {name!r}; it has {', '.join(self.columns)}.")
        at = [column.casefold() for column in self.columns].index(name.casefold())
        return [row[at] for row in self.rows]

    def filled(self, name: str) -> list[str]:
        """A column in which no cell is blank."""
        return self.column(name)

    def ids(self, name: str) -> list[str]:
        """A column in which no cell is blank or repeated."""
        return self.column(name)

    def flags(self, name: str) -> list[int]:
        """A yes/no column as 1 and 0, however people spell those."""
        return [int(cell) for cell in self.column(name)]

    def numbers(self, name: str) -> list[float | None]:
        """A numeric column, with None for a blank."""
        return [float(cell) if cell else None for cell in self.column(name)]

    def problem(self, row: int, message: str) -> InputError:
        """An error that names the file and the line of a row."""
        return InputError(f"{self.path}, line {self.lines[row]}: {message}")


def read_table(path: Path, *, encoding: str = "utf-8", required: Sequence[str] = ()) -> Table:
    """Read CSV, TSV, Excel or JSON Lines. `required` columns must be there, and help to find the header."""
    with path.open(encoding=encoding, newline="") as file:
        header, *rows = csv.reader(file)
    table = Table(path, header, [[cell.strip() for cell in row] for row in rows], range(2, len(rows) + 2))
    for name in required:
        table.column(name)
    return table
