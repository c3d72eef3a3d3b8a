"""The one reader for every table that a user gives us."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from hashlib import blake2b, sha256
from itertools import chain, compress, islice
from pathlib import Path

from orchestrator.collector import collector_paused
from orchestrator.errors import InputError
from orchestrator.inputs.cells import FLAGS, MAX_CELLS, NO_VALUE, UNCALCULATED, number, without_currency
from orchestrator.inputs.formats import Numbered, read_rows
from orchestrator.inputs.headers import SAMPLE_ROWS, Row, column_key, extent, find_header, is_fence
from orchestrator.inputs.margins import data_end, header_rows, is_subtotal, may_be_total

UNTRIMMED: set[Path] = set()
"""The files of campaigns that began with every row as data. Their books refer to those rows, so none may go."""

_RECALCULATE = "a formula with no saved value. Open the workbook in a spreadsheet, recalculate it and save it."


class MissingColumn(InputError):
    """A table lacks a column that was asked for."""


@dataclass(frozen=True)
class Table:
    """Text cells under a header. Column names are looked up without regard to letter case."""

    path: Path
    columns: list[str]
    rows: list[list[str]]  # each as long as the header; a blank cell is ""
    lines: Sequence[int]  # where each row starts in the file
    uncalculated: Mapping[str, int] = field(default_factory=dict)  # by column, the line of a formula with no value

    def __len__(self) -> int:
        return len(self.rows)

    def has(self, name: str) -> bool:
        return column_key(name) in map(column_key, self.columns)

    def position(self, name: str) -> int:
        """Where a column is in each row."""
        keys = [column_key(column) for column in self.columns]
        if column_key(name) in keys:
            return keys.index(column_key(name))
        near = get_close_matches(column_key(name), keys, 1)
        advice = f"Did you mean {self.columns[keys.index(near[0])]!r}?" if near else "Check its header row."
        raise MissingColumn(f"{self.path} has no column {name!r}; it has {', '.join(self.columns)}. {advice}")

    def column(self, name: str) -> list[str]:
        at = self.position(name)
        if line := self.uncalculated.get(self.columns[at]):
            raise InputError(f"{self.path}, line {line}: {self.columns[at]} is {_RECALCULATE}")
        return [row[at] for row in self.rows]

    def optional(self, name: str) -> list[str]:
        """A column that is blank if the table lacks it."""
        return self.column(name) if self.has(name) else [""] * len(self)

    def filled(self, name: str) -> list[str]:
        """A column in which no cell is blank."""
        cells = self.column(name)
        if not all(cells):
            raise self.problem(cells.index(""), f"{name} is blank. Fill it in, or remove the row.")
        return cells

    def ids(self, name: str) -> list[str]:
        """A column in which no cell is blank or repeated."""
        cells = self.filled(name)
        first: dict[str, int] = {}
        for row, cell in enumerate(cells):
            if first.setdefault(cell, row) != row:
                earlier = self.lines[first[cell]]
                raise self.problem(row, f"{name} {cell!r} repeats line {earlier}. Give each row its own.")
        return cells

    def flags(self, name: str) -> list[int]:
        """A yes/no column as 1 and 0, however people spell those."""
        cells = self.filled(name)
        meaning = {cell: FLAGS.get(cell.casefold(), number(cell)) for cell in dict.fromkeys(cells)}
        for cell, flag in meaning.items():
            if flag not in (0, 1):
                raise self.problem(cells.index(cell), f"{name} is {cell!r}. Write 1 or 0, or yes or no.")
        return [int(meaning[cell] == 1) for cell in cells]

    def numbers(self, name: str) -> list[float | None]:
        """A numeric column, with None for a blank. The decimal mark is a point, unless only a comma fits."""
        cells = ["" if cell.casefold() in NO_VALUE else without_currency(cell) for cell in self.column(name)]
        faults = []
        for decimal in ".,":
            values = [number(cell, decimal) for cell in cells]
            faults.append([row for row, cell in enumerate(cells) if cell and values[row] is None])
            if not faults[-1]:
                return values
        row = min(faults, key=len)[0]
        raise self.problem(row, f"{name} is {cells[row]!r}. Write a number such as 1234.5, or leave it blank.")

    def only(self, names: Sequence[str]) -> "Table":
        """These columns, of which any that it lacks is blank."""
        cells = map(self.optional, names)
        return replace(self, columns=list(names), rows=[row for _, *row in zip(self.lines, *cells, strict=True)])

    def where(self, kept: Sequence[bool]) -> "Table":
        """These rows, which keep their lines."""
        return replace(self, rows=list(compress(self.rows, kept)), lines=array("q", compress(self.lines, kept)))

    def row_digests(self) -> Iterator[bytes]:
        """Each row's content, wherever it stands and however the file was saved. No cell holds a NUL."""
        for row in self.rows:
            yield blake2b("\0".join(row).encode(), digest_size=16).digest()

    def digest(self) -> str:
        """The columns and the rows, in order."""
        header = "\0".join(map(column_key, self.columns))
        return sha256(header.encode() + b"\n" + b"".join(self.row_digests())).hexdigest()

    def problem(self, row: int, message: str) -> InputError:
        """An error that names the file and the line of a row."""
        return InputError(f"{self.path}, line {self.lines[row]}: {message}")


@collector_paused()
def read_table(
    path: Path, *, encoding: str = "utf-8", required: Sequence[str] = (), errors: str = "strict", corner: str = ""
) -> Table:
    """Read CSV, TSV, a workbook or JSON. `required` columns must be there, and help to find the header.

    `corner` names the first column if the file does not.
    """
    rows = read_rows(path, encoding, required, errors)
    sample = list(islice(rows, SAMPLE_ROWS))
    at = find_header([row for _, row in sample], required)
    if at is None:
        raise InputError(f"{path} is empty. It needs a header row that names its columns.")
    line, header = sample[at]
    header = [header[0] or corner, *header[1:]]
    _check_header(f"{path}, line {line}", header)
    header = header[: extent(header)]
    for name in required:
        Table(path, header, [], []).position(name)
    table = _body(path, header, chain(sample[at + 1 :], rows))
    return _settle_formulas(_settle_unnamed(table if path in UNTRIMMED else _without_margins(table)))


def _check_header(where: str, header: Row) -> None:
    names = [name for name in header if name]
    if all(number(name) is not None for name in names):
        raise InputError(f"{where}: the header holds only numbers. Add a row that names the columns.")
    if UNCALCULATED in names:
        raise InputError(f"{where}: a column's name is {_RECALCULATE}")
    seen = set()
    for name in names:
        if column_key(name) in seen:
            raise InputError(f"{where}: the column {name!r} is there twice. Rename or remove one.")
        seen.add(column_key(name))


def _body(path: Path, header: Row, numbered: Numbered) -> Table:
    """Pad short rows. Skip blank ones, and the header where joining two files has repeated it."""
    width, most = len(header), MAX_CELLS // len(header)
    rows: list[Row] = []
    lines = array("q")
    for line, row in numbered:
        if len(row) != width:
            if any(row[width:]):
                raise InputError(
                    f"{path}, line {line}: there are {extent(row)} cells under a header of {width}. Name"
                    " every column, and put quotes around any cell that holds the separator."
                )
            row = row[:width] + [""] * (width - len(row))
        if any(row) and (row != header or width == 1):
            rows.append(row)
            lines.append(line)
            if len(rows) > most:
                raise InputError(f"{path} has over {MAX_CELLS:,} cells. Leave out columns that you don't need.")
    return Table(path, header, rows, lines)


def _without_margins(table: Table) -> Table:
    start, end = header_rows(table.columns, table.rows), data_end(table.rows)
    kept = [False] * start + [not (is_fence(row) or is_subtotal(row)) for row in table.rows[start:end]]
    table = table.where(kept)
    if len(table) > 1 and may_be_total(table.rows[-1]):
        raise table.problem(-1, "this last row may be a total. Remove it, or if it is data, move it further up.")
    return table


def _settle_formulas(table: Table) -> Table:
    """A formula with no saved value is refused once its column is read, unless a campaign began with it as a blank."""
    first: dict[str, int] = {}
    for line, row in zip(table.lines, table.rows, strict=True):
        while UNCALCULATED in row and table.path in UNTRIMMED:
            row[row.index(UNCALCULATED)] = ""
        if UNCALCULATED in row:
            first = {name: line for name, cell in zip(table.columns, row, strict=True) if cell == UNCALCULATED} | first
    return replace(table, uncalculated=first)


def _settle_unnamed(table: Table) -> Table:
    """Drop a column with no name if it is empty or only counts the rows. Name any other by its place."""
    if all(table.columns):
        return table
    kept = [at for at, name in enumerate(table.columns) if name or _holds_data([row[at] for row in table.rows])]
    columns = [table.columns[at] or f"column {at + 1}" for at in kept]
    return replace(table, columns=columns, rows=[[row[at] for at in kept] for row in table.rows])


def _holds_data(cells: Sequence[str]) -> bool:
    counts_rows = any(all(cell == str(row) for row, cell in enumerate(cells, first)) for first in (0, 1))
    return any(cells) and not counts_rows
