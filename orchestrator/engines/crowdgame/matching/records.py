"""The user's records, with the columns of two tables lined up."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.matching.corpus import words

Columns: TypeAlias = Mapping[str, Sequence[str]]
Heading: TypeAlias = tuple[str | None, str | None]
"""A column's name in the left and the right table; None where one of them has no such column."""

SAMPLE = 2_000  # cells of a column that are enough to tell what it holds

_AMOUNT = re.compile(r"[^\w\s]?\s*(\d(?:[\d,.]|[ '’](?=\d{3}\b))*)([eE][+-]?\d\d?)?\s*(?:[^\w\s]|[A-Za-z]{3})?")
_CENTS = re.compile(r"[.,](\d{1,2})$")


@dataclass(frozen=True)
class Records:
    """The left table's rows and then the right table's, numbered together."""

    fields: Sequence[Sequence[str]]  # a cell for each record
    lefts: int  # the rows of the left table

    @property
    def size(self) -> int:
        return len(self.fields[0])

    @property
    def one_table(self) -> bool:
        return self.lefts == self.size

    def copies(self) -> Ints:
        """For each record, the first of its table that has the same cells."""
        first: dict[object, int] = {}
        rows = enumerate(zip(*self.fields, strict=True))
        return np.array([first.setdefault((at < self.lefts, row), at) for at, row in rows])

    def comparable(self) -> float:
        """The share of pairs that fill some column in common. Matches among the rest can seldom be found."""
        sides = [slice(None)] * 2 if self.one_table else [slice(self.lefts), slice(self.lefts, None)]
        left, right = (
            np.array([[bool(cell) for cell in sample(field[side])] for field in self.fields]) for side in sides
        )
        shared = left.any(axis=1) & right.any(axis=1)
        left, right = (filled[shared][:, filled[shared].any(axis=0)].astype(np.float32) for filled in (left, right))
        return float((left.T @ right > 0).mean()) if shared.any() else 1.0

    @classmethod
    def of(cls, left: Columns, right: Columns | None, headings: Sequence[Heading]) -> "Records":
        def cells(table: Columns, name: str | None) -> Sequence[str]:
            return [""] * len(next(iter(table.values()))) if name is None else table[name]

        fields = [[*cells(left, ours), *(cells(right, theirs) if right else ())] for ours, theirs in headings]
        return cls(fields, len(cells(left, None)))


def pair_codes(one: Ints, other: Ints, size: int) -> Ints:
    """One number for each unordered pair of `size` things; `divmod` by `size` gives them back, lower first."""
    return np.asarray(np.minimum(one, other) * size + np.maximum(one, other))


def amounts(cells: Sequence[str]) -> Floats | None:
    """A column of prices or measures as numbers, NaN for none. None for any other column.

    Whole numbers, such as years and postcodes, are names: being near is no sign of being the same.
    """
    read = [_amount(cell) for cell in sample(cells) if words(cell)]
    found = [value for value in read if value is not None]
    if len(found) <= 0.9 * len(read) or sum(value % 1 > 0 for value in found) < 0.1 * len(found):
        return None
    return np.array([_amount(cell) or np.nan for cell in cells])


def _amount(cell: str) -> float | None:
    """Reads 1,299.50, 1.299,50, 1 299,50 and 1.2995E+03, in any digits and with any currency."""
    if not (match := _AMOUNT.fullmatch(unicodedata.normalize("NFKC", cell))):
        return None
    digits, exponent = match.groups()
    if exponent and digits.count(".") + digits.count(",") == 1:
        return float(re.sub(r"[^\d.]", "", digits.replace(",", "."))[:17] + exponent)
    whole, cents, *_ = *_CENTS.split(digits), "0"
    return float(re.sub(r"\D", "", whole)[:15] + "." + cents + (exponent or ""))


def sample(cells: Sequence[str]) -> Sequence[str]:
    return cells[:: max(1, len(cells) // SAMPLE)]
