"""The user's records, with the columns of two tables lined up."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.optimize import linear_sum_assignment

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.matching.corpus import grams, words
from orchestrator.learning.tfidf import idf, incidence, scaled, unit

Columns: TypeAlias = Mapping[str, Sequence[str]]
Heading: TypeAlias = tuple[str | None, str | None]
"""A column's name in the left and the right table; None where one of them has no such column."""

SAMPLE = 2_000  # cells of a column that are enough to tell what it holds
ALIKE = 0.25  # the cosine from which two columns of different names hold the same thing

_AMOUNT = re.compile(r"[^\w\s]?\s*(\d[\d,.]*)\s*(?:[^\w\s]|[A-Za-z]{3})?")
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

    def comparable(self) -> float:
        """The share of pairs that fill some column in common. Matches among the rest can seldom be found."""
        sides = [slice(None)] * 2 if self.one_table else [slice(self.lefts), slice(self.lefts, None)]
        left, right = (
            np.array([[bool(cell) for cell in _sample(field[side])] for field in self.fields]) for side in sides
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


def align(left: Columns, right: Columns | None) -> list[Heading]:
    """Pair the columns that have the same name, and then those that hold the same kind of text."""
    if right is None:
        return [(name, name) for name in left]
    by_name = {_plain(name): name for name in right}
    partner = {name: by_name.pop(_plain(name)) for name in left if _plain(name) in by_name}
    ours = [name for name in left if name not in partner]
    theirs = [name for name in right if name not in partner.values()]
    if ours and theirs:
        likeness = _likeness([left[name] for name in ours], [right[name] for name in theirs])
        for row, column in zip(*linear_sum_assignment(likeness, maximize=True), strict=True):
            if likeness[row, column] >= ALIKE:
                partner[ours[row]] = theirs[column]
    headings: list[Heading] = [(name, partner.get(name)) for name in left]
    return headings + [(None, name) for name in right if name not in partner.values()]


def amounts(cells: Sequence[str]) -> Floats | None:
    """A column of prices or measures as numbers, NaN for none. None for any other column.

    Whole numbers, such as years and postcodes, are names: being near is no sign of being the same.
    """
    sample = [cell for cell in _sample(cells) if cell]
    found = [match[1] for match in map(_AMOUNT.fullmatch, sample) if match]
    if len(found) <= 0.9 * len(sample) or sum(_amount(text) % 1 > 0 for text in found) < 0.1 * len(found):
        return None
    values = [_amount(match[1]) if match else 0 for match in map(_AMOUNT.fullmatch, cells)]
    return np.array([value or np.nan for value in values])


def _amount(text: str) -> float:
    """Reads both 1,299.50 and 1.299,50."""
    whole, cents, *_ = *_CENTS.split(text), "0"
    return float(re.sub(r"\D", "", whole)[:15] + "." + cents)


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())) or name


def _sample(cells: Sequence[str]) -> Sequence[str]:
    return cells[:: max(1, len(cells) // SAMPLE)]


def _likeness(ours: Sequence[Sequence[str]], theirs: Sequence[Sequence[str]]) -> Floats:
    """The cosine between columns' character n-grams, less for cells of unlike length."""
    columns = [_sample(column) for column in (*ours, *theirs)]
    cells = [[words(cell) for cell in column] for column in columns]
    matrix, _ = incidence((gram for word in cell for gram in grams(word, 4)) for column in cells for cell in column)
    owner, _ = incidence([str(at)] for at, column in enumerate(cells) for _ in column)
    profiles = unit(scaled((owner.T @ matrix).tocsr().sqrt(), columns=idf(matrix)))
    cosine = (profiles[: len(ours)] @ profiles[len(ours) :].T).toarray()
    length = np.log([np.mean([len(cell) for cell in column if cell] or [1]) for column in cells])
    priced = np.array([amounts(column) is not None for column in columns])
    unlike = np.abs(length[: len(ours), None] - length[len(ours) :])
    return np.where(priced[: len(ours), None] & priced[len(ours) :], 1.0, cosine * np.exp(-unlike / 4))
