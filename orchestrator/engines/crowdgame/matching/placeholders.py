"""Values that stand for "not known", such as "John Doe" or "不明", told by how they are used and not by their spelling.

A placeholder is far commoner than the other values of a column that tells records apart. So is the name of a large
cluster, but its records also agree in the other columns, and those of a placeholder don't.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from orchestrator.arrays import Bools, Floats, Ints
from orchestrator.columns import Coded
from orchestrator.learning.tfidf import incidence

LEAST_HOLDERS = 5  # records
USUAL_RANK, OUTLYING = 10, 3  # a suspect is so many times as common as the value of this rank
AGREEING = 0.4  # the holders agree in a column if one of its words is commoner among them by this share
LEAST_STABLE = 0.1  # columns that differ even between true copies, such as the date of an order, prove nothing


def without_placeholders(fields: Sequence[Sequence[str]]) -> list[list[str]]:
    """The same cells, each given as its words, with the placeholders blank."""
    values = np.array([Coded.of(["", *field]).codes[1:] for field in fields])  # a blank is 0
    result = [list(field) for field in fields]
    suspects = [(column, value) for column, cells in enumerate(values) for value in _outliers(cells)]
    words = [incidence(map(str.split, field))[0] for field in fields] if suspects else []
    for column, value in suspects:
        holders = values[column] == value
        text = fields[column][holders.argmax()]
        weights = _stability(values[:, ~holders], column)
        weights[[field[holders.argmax()] == text for field in fields]] = 0  # "unknown" twice is no agreement
        agree = np.array([_agree(field, holders) for field in words])
        if weights[~agree].sum() > max(LEAST_STABLE, weights[agree].sum()):
            for record in np.flatnonzero(holders):
                result[column][record] = ""
    return result


def _outliers(values: Ints) -> Ints:
    counts = np.bincount(values)[1:]
    if len(counts) < USUAL_RANK:
        return values[:0]
    outlying = counts >= max(LEAST_HOLDERS, OUTLYING * np.sort(counts)[-USUAL_RANK])
    return np.flatnonzero(outlying & (np.median(counts) <= 2)) + 1


def _stability(values: Ints, column: int) -> Floats:
    """How often each column agrees between records that share a value in this one. With no such records, always."""
    order = np.argsort(values[column], kind="stable")
    one, other = values[:, order[:-1]], values[:, order[1:]]
    sharing = (one[column] == other[column]) & (one[column] > 0)
    return np.asarray(
        (((one == other) & (one > 0))[:, sharing].sum(axis=1) + (values > 0).mean(axis=1)) / (sharing.sum() + 1)
    )


def _agree(words: csr_array, holders: Bools) -> bool:
    return bool(((holders / holders.sum() - ~holders / (~holders).sum()) @ words).max(initial=0) > AGREEING)
