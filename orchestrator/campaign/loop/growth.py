"""How a campaign's data differs from what its last tick saw."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from orchestrator.campaign.desk import Desk
from orchestrator.campaign.storage.inventories import Inventory, number_of
from orchestrator.inputs.tables import Table, read_table


@dataclass(frozen=True)
class Difference:
    """Between two editions of a table. Rows are told apart by their content first, and then by their ids."""

    kept: int
    added: int
    corrected: int
    removed: int
    renamed: int  # of those kept: they have another id
    reordered: bool

    @classmethod
    def between(cls, old: Inventory, new: Inventory) -> "Difference":
        was, now = (list(zip(each.ids, each.digests, strict=True)) for each in (old, new))
        same = set(was) & set(now)
        gone, come = ([row for row in rows if row not in same] for rows in (was, now))
        moved = Counter(digest for _, digest in gone) & Counter(digest for _, digest in come)
        lost, found = (set(_ids_left(rows, moved.copy())) for rows in (gone, come))
        stayed = [[row for row in rows if row in same] for rows in (was, now)]
        counts = len(found - lost), len(found & lost), len(lost - found), moved.total()
        return cls(len(same) + moved.total(), *counts, reordered=stayed[0] != stayed[1])

    @property
    def is_replacement(self) -> bool:
        """Most of the old rows are gone and most of the rows are new, as when a file is saved over another."""
        return self.kept < self.corrected + min(self.added, self.removed)

    def __str__(self) -> str:
        counts = {"added": self.added, "corrected": self.corrected, "removed": self.removed}
        parts = [f"{n:,} {what}" for what, n in (counts | {"under another id": self.renamed}).items() if n]
        if parts:
            parts[0] = parts[0].replace(" ", " row " if parts[0].startswith("1 ") else " rows ", 1)
        return ", ".join(parts + ["rows reordered"] * self.reordered) or "no row that is asked about differs"


def _ids_left(rows: Sequence[tuple[int, int]], moved: Counter[int]) -> Iterator[int]:
    for name, digest in rows:
        moved[digest] -= 1
        if moved[digest] < 0:
            yield name


def table_of(desk: Desk, key: str, last_line: int | None = None) -> Table:
    job = desk.settings.job
    table = read_table(getattr(job, key), encoding=job.encoding, required=job.required(key))
    count = bisect_right(table.lines, last_line) if last_line else None
    return replace(table, rows=table.rows[:count], lines=table.lines[:count])


def inventory(desk: Desk, key: str, table: Table, columns: Sequence[str] | None = None) -> Inventory:
    """A table with no ids is a set of rows."""
    id_column, asked_about = desk.settings.job.row_columns(key, table)
    columns = asked_about if columns is None else columns
    seen = table.only(columns)
    if desk.settings.job.shows_images:
        images = desk.settings.job.image_column()
        names = dict(zip(images.cells, images.names(), strict=True))
        seen = replace(
            seen, rows=[[*row, names.get(cell, "")] for row, cell in zip(seen.rows, images.by_row, strict=True)]
        )
    digests = [int.from_bytes(digest[:8]) for digest in seen.row_digests()]
    if id_column:
        return Inventory(columns, list(map(number_of, table.ids(id_column))), digests)
    return Inventory(columns, distinct := list(dict.fromkeys(digests)), distinct)


def difference(desk: Desk, key: str) -> Difference | None:
    """A new column changes no row."""
    old = getattr(desk.settings.job, key) and desk.books.inventories.get(key)
    return Difference.between(old, inventory(desk, key, table_of(desk, key), old.columns)) if old else None
