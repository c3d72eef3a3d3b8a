"""The user's one or two tables, and the files that name pairs of their rows."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from orchestrator.arrays import Ints
from orchestrator.digests import short_digest
from orchestrator.engines.crowdgame.matching.alignment import align
from orchestrator.engines.crowdgame.matching.records import Columns, Heading, Records, pair_codes
from orchestrator.errors import InputError
from orchestrator.inputs.headers import column_key
from orchestrator.inputs.personal import is_personal
from orchestrator.inputs.tables import Table, read_table
from orchestrator.jobs.match.settings import MatchSettings

PAIR_COLUMNS = ("left_id", "right_id")


class Tables:
    """Records are numbered through the left table and on through the right, so their ids may collide."""

    def __init__(self, settings: MatchSettings, once_had: Callable[[str], bool] = lambda _: False) -> None:
        self.encoding, self._once_had = settings.encoding, once_had
        right_id = settings.right_id or settings.id
        self.id_columns = settings.id, right_id
        self.left, left_ids = self._read(settings.left, settings.id)
        self.right: Table | None
        self.right, right_ids = self._read(settings.right, right_id) if settings.right else (None, [])
        self.ids = left_ids + right_ids
        self.source = settings.left, settings.right, settings.encoding, len(left_ids), len(right_ids)  # for cache keys
        by_left = {name: record for record, name in enumerate(left_ids)}
        by_right = {name: record for record, name in enumerate(right_ids, len(left_ids))}
        self.numbers = by_left, by_right or by_left
        ours = _columns(self.left, settings.id)
        theirs = _columns(self.right, right_id) if self.right else None
        headings = align(ours, theirs, self._partners(settings.columns))
        self.compared_headings = self._chosen(headings, "compare", settings.compare)
        self.personal = personal_headings(headings, ours, theirs)
        harmless = [heading for heading in headings if heading not in self.personal]
        self.shown_headings = self._chosen(headings, "show", settings.show) if settings.show else harmless
        if not self.shown_headings:
            raise InputError(
                f"Every column looks personal: {', '.join(map(title, headings))}. List those that workers may see in "
                "[match] show."
            )
        for heading in (*self.compared_headings, *self.shown_headings):
            for table, name in zip((self.left, self.right), heading, strict=True):
                if table and name and name in table.uncalculated:
                    table.column(name)  # which refuses it
        self.compared = Records.of(ours, theirs, self.compared_headings)
        self.shown = Records.of(ours, theirs, self.shown_headings)

    @cached_property
    def edition(self) -> str:
        return short_digest(table.digest() for table in (self.left, self.right) if table)

    def codes(self, lefts: Sequence[str], rights: Sequence[str]) -> Ints:
        """The code of each pair of ids, or -1 where one is unknown or both are the same record."""
        left, right = (
            np.array([numbers.get(name, -1) for name in names], np.int64)
            for names, numbers in zip((lefts, rights), self.numbers, strict=True)
        )
        return np.where((left == right) | (left < 0) | (right < 0), -1, pair_codes(left, right, len(self.ids)))

    def pairs(self, table: Table) -> Ints:
        """The same for each row of a file of pairs, in which an id that no row ever had is an error."""
        for column, numbers, source in zip(PAIR_COLUMNS, self.numbers, (self.left, self.right), strict=True):
            for row, name in enumerate(table.filled(column)):
                if name not in numbers and not self._once_had(name):
                    where = (source or self.left).path.name
                    raise table.problem(row, f"{column} {name!r} is no id in {where}. Correct or remove it.")
        return self.codes(*map(table.column, PAIR_COLUMNS))

    def read(self, path: Path, *more_columns: str) -> Table:
        """A file of pairs."""
        return read_table(path, encoding=self.encoding, required=(*PAIR_COLUMNS, *more_columns))

    def _read(self, path: Path, id_column: str) -> tuple[Table, list[str]]:
        table = read_table(path, encoding=self.encoding, required=[id_column])
        if not table.rows or len(table.columns) < 2:
            raise InputError(f"{path} has nothing to match. It needs rows, and a column besides {id_column!r}.")
        return table, table.ids(id_column)

    def _partners(self, columns: Mapping[str, str]) -> dict[str, str | None]:
        """The user's pairs of columns, as the tables spell them."""
        left, right = self.left, self.right or self.left
        return {
            left.columns[left.position(ours)]: right.columns[right.position(theirs)] if theirs else None
            for ours, theirs in columns.items()
        }

    def _chosen(self, headings: list[Heading], key: str, names: Sequence[str] | None) -> list[Heading]:
        """The headings that the user's list names, by the column's name in either table."""
        if names is None:
            return headings
        chosen = []
        for name in names:
            found = [heading for heading in headings if column_key(name) in map(column_key, filter(None, heading))]
            if not found:
                there = ", ".join(map(title, headings))
                raise InputError(f"[match] {key} lists {name!r}, but besides the id the columns are {there}.")
            chosen += found
        return list(dict.fromkeys(chosen))


def personal_headings(headings: Sequence[Heading], ours: Columns, theirs: Columns | None) -> list[Heading]:
    """Those that look personal in either table."""
    return [
        heading
        for heading in headings
        if any(
            name and side and is_personal(name, side[name]) for name, side in zip(heading, (ours, theirs), strict=True)
        )
    ]


def title(heading: Heading) -> str:
    """Such as "price", or "title / name" where the tables differ."""
    ours, theirs = heading
    if ours and theirs and column_key(ours) != column_key(theirs):
        return f"{ours} / {theirs}"
    return ours or theirs or ""


def _columns(table: Table, id_column: str) -> Columns:
    skipped = table.position(id_column)
    return {name: [row[at] for row in table.rows] for at, name in enumerate(table.columns) if at != skipped}
