"""Which columns of two tables correspond: by name, by content, and by agreement on likely duplicates.

The last is duplicate-based schema matching, as in Bilke and Naumann's DUMAS.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.matching.corpus import grams, words
from orchestrator.engines.crowdgame.matching.records import Columns, Heading, amounts, sample
from orchestrator.learning.tfidf import idf, incidence, scaled, unit

ALIKE = 0.25  # the score from which two columns of different names hold the same thing
SEARCHED = 1_000, 8_000  # the rows of each table among which duplicates are sought
DUPLICATES = 300  # the most that are used
ENOUGH = 5  # duplicates that fill both columns, for their agreement to count
FORMS = frozenset({"date", "year", "day", "time", "name", "number", "no", "code", "id", "of", "at", "on"})


def align(left: Columns, right: Columns | None, given: Mapping[str, str | None] | None = None) -> list[Heading]:
    """Pair the columns that are `given`, then those that have the same name, then those that hold the same thing."""
    if right is None:
        return [(name, name) for name in left]
    partner = dict(given or {})
    by_name = {_plain(name): name for name in right if name not in partner.values()}
    partner |= {name: by_name.pop(_plain(name)) for name in left if name not in partner and _plain(name) in by_name}
    ours = [name for name in left if name not in partner]
    theirs = [name for name in right if name not in partner.values()]
    if ours and theirs:
        scores = _scores(left, right, ours, theirs)
        for row, column in zip(*linear_sum_assignment(scores * (scores >= ALIKE), maximize=True), strict=True):
            if scores[row, column] >= ALIKE:
                partner[ours[row]] = theirs[column]
    headings: list[Heading] = [(name, partner.get(name)) for name in left]
    return headings + [(None, name) for name in right if name not in partner.values()]


def _scores(left: Columns, right: Columns, ours: Sequence[str], theirs: Sequence[str]) -> Floats:
    """Any two columns of years look alike, so numbers need their duplicates' agreement, or names that don't clash."""
    scores = _likeness([left[name] for name in ours], [right[name] for name in theirs])
    our_kinds, their_kinds = [_kind(left[name]) for name in ours], [_kind(right[name]) for name in theirs]
    if "digits" not in {*our_kinds} & {*their_kinds} and min(scores.shape) == 1 and (scores >= ALIKE).sum() == 1:
        return scores  # nothing is in doubt
    lefts, rights = _duplicates(left, right)
    our_cells = [[_pieces(left[name][row]) for row in lefts] for name in ours]
    their_cells = [[_pieces(right[name][row]) for row in rights] for name in theirs]
    for at in np.ndindex(scores.shape):
        row, column = at
        one, other, kinds = _subject(ours[row]), _subject(theirs[column]), {our_kinds[row], their_kinds[column]}
        agreement = _agreement(our_cells[row], their_cells[column])
        if kinds == {"digits"} and not one & other and (agreement is not None or (one and other)):
            scores[at] = 0
        named = len(one & other) / len(one | other) if one and len(kinds) == 1 else 0
        scores[at] = max(scores[at], agreement or 0) + ALIKE * named**2
    return scores


def _duplicates(left: Columns, right: Columns) -> tuple[Ints, Ints]:
    """The rows that are most plainly each other's nearest, by the TF-IDF cosine of their text."""
    rows = []
    for table, most in zip((left, right), SEARCHED, strict=True):
        texts = [column[:most] for column in table.values() if _kind(column) == "text"]
        rows.append([[word for cell in row for word in words(cell[:100])] for row in zip(*texts, strict=True)])
    if not all(rows):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    matrix, _ = incidence(rows[0] + rows[1])
    vectors = unit(scaled(matrix, columns=idf(matrix))).astype(np.float32)
    cosine = (vectors[: len(rows[0])] @ vectors[len(rows[0]) :].T).toarray()
    nearest, best = cosine.argmax(1), cosine.max(1)
    mutual = np.flatnonzero((cosine.argmax(0)[nearest] == np.arange(len(best))) & (best > best.max() / 2))
    chosen = mutual[np.argsort(-best[mutual], kind="stable")[:DUPLICATES]]
    return chosen, nearest[chosen]


def _agreement(ours: Sequence[set[str]], theirs: Sequence[set[str]]) -> float | None:
    """How much more of one cell is in the other on duplicates than on other pairs. None if too few fill both."""
    filled = [(one, other) for one, other in zip(ours, theirs, strict=True) if one and other]
    if len(filled) < ENOUGH:
        return None
    shifted = [(one, filled[at - len(filled) // 2][1]) for at, (one, _) in enumerate(filled)]
    same, chance = (np.mean([len(a & b) / min(len(a), len(b)) for a, b in pairs]) for pairs in (filled, shifted))
    lengths = np.mean([(len(one), len(other)) for one, other in filled], axis=0)
    return float((same - chance) * (lengths.min() / lengths.max()) ** 0.25)  # a title is in its description too


def _pieces(cell: str) -> set[str]:
    """Runs of four characters, so that 1950 is part of 1950-03-04."""
    return {word[at : at + 4] for word in words(cell[:300]) for at in range(max(1, len(word) - 3))}


def _kind(column: Sequence[str]) -> str:
    if any(column) and amounts(sample(column)) is not None:
        return "amounts"
    text = "".join(word for cell in sample(column) for word in words(cell[:30]))
    return "digits" if 2 * sum(map(str.isdigit, text)) > len(text) else "text"


def _subject(name: str) -> set[str]:
    """What a name says besides the form of its values: `birthYear` and `date_of_birth` are both about birth."""
    parts = re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return {part[:5] for part in parts if part not in FORMS}


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold())) or name


def _likeness(ours: Sequence[Sequence[str]], theirs: Sequence[Sequence[str]]) -> Floats:
    """The cosine between columns' character n-grams, less for cells of unlike length."""
    columns = [sample(column) for column in (*ours, *theirs)]
    cells = [[words(cell) for cell in column] for column in columns]
    matrix, _ = incidence((gram for word in cell for gram in grams(word, 4)) for column in cells for cell in column)
    places = list(map(str, range(len(columns))))
    owner, _ = incidence(([place] for place, column in zip(places, cells, strict=True) for _ in column), places)
    profiles = unit(scaled((owner.T @ matrix).tocsr().sqrt(), columns=idf(matrix)))
    cosine = (profiles[: len(ours)] @ profiles[len(ours) :].T).toarray()
    length = np.log([np.mean([len(cell) for cell in column if cell] or [1]) for column in cells])
    priced = np.array([amounts(column) is not None for column in columns])
    unlike = np.abs(length[: len(ours), None] - length[len(ours) :])
    return np.where(priced[: len(ours), None] & priced[len(ours) :], 1.0, cosine * np.exp(-unlike / 4))
