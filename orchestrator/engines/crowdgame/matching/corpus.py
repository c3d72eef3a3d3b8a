"""Cells as sparse vectors of their words and of their words' character n-grams."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from itertools import chain, pairwise
from typing import Any

import numpy as np
import regex
from scipy.sparse import csr_array

from orchestrator.arrays import Floats, Ints
from orchestrator.digests import short_digest
from orchestrator.engines.crowdgame.matching.placeholders import without_placeholders
from orchestrator.learning.tfidf import idf, incidence, scaled, unit, with_rows

MAX_CHARACTERS = 1_000  # of a cell; what identifies a record comes early, and the rest only costs time
NAME_LENGTH = 12  # words; a longer cell is prose, and must not drown out the short ones beside it
KEYWORDS = 16  # of a record
SHORTEST_STEM, LONGEST_STEM = 3, 20  # letters

_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}])\p{M}+")
WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\p{L}\p{M}\p{N}]+(?:[-./'’][\p{L}\p{M}\p{N}]+)*")
_BIGRAM = regex.compile(r"([\p{Han}\p{Hiragana}\p{Katakana}]) (?=([\p{Han}\p{Hiragana}\p{Katakana}]))")
_JOINT = regex.compile(r"[-./'’]")
_FLOAT = regex.compile(r"\d{1,15}\.0|\d(\.\d+)?e[+-]\d\d")  # as pandas and Excel write 1999: 1999.0, 1.999E+03
_NOTHING = frozenset({"n/a", "na", "nan", "null", "none", "unknown", "#n/a", "\\n"})


def words(cell: str) -> list[str]:
    """The words, without case or accents. "PS-LX350" gives pslx350 and its parts; "N/A" gives none."""
    text = cell[:MAX_CHARACTERS].casefold()
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    if text in _NOTHING:
        return []
    if _FLOAT.fullmatch(text):
        text = f"{float(text):.15g}"
    found = []
    for word in WORD.findall(text):
        if word.isalnum():
            found.append(word)
        else:
            parts = _JOINT.split(word)
            found += ["".join(parts), *(part for part in parts if len(part) > 1)]
    return found


def grams(word: str, length: int = 3) -> list[str]:
    """Each run of so many letters, counting a space at either end."""
    padded = f" {word} "
    return [padded[at : at + length] for at in range(max(1, len(padded) - length + 1))]


PIECES: dict[str, Callable[[str], Iterable[str]]] = {
    "trigrams": grams,
    "4-grams": lambda word: grams(word, 4),
    "keys": lambda word: [f"={word}", *grams(word, 4)],
}
_STATE = ("words by cell", "vocabulary", "placeholders", "copies", *PIECES, *(f"{name} terms" for name in PIECES))


class Corpus:
    """The fields of every record, over one vocabulary, so that a value in the wrong column still counts."""

    def __init__(
        self, fields: Sequence[Sequence[str]], earlier: Mapping[str, Any] | None = None, source: Ints | None = None
    ) -> None:
        """Records are read anew unless `source` gives their place in the `earlier` corpus, whose `state` that is."""
        self.size, self._cells = len(fields[0]), fields
        self.state: dict[str, Any] = {name: (earlier or {}).get(name) for name in _STATE}
        self._texts: list[dict[int, str]] = [{} for _ in fields]
        self._placeholders = set(self.state["placeholders"] or ())  # each after the number of its field
        if not earlier:
            self._find_placeholders()
        self._add(np.full(self.size, -1) if source is None else source)
        self.vocabulary: list[str] = self.state["vocabulary"]
        self.fields = [self.state["words by cell"][at * self.size : (at + 1) * self.size] for at in range(len(fields))]
        self.copies = np.unique(self.state["copies"], return_inverse=True)[1]
        self.whole = scaled(self.fields[0], rows=np.zeros(self.size))
        for field in self.fields:
            weight = np.minimum(1, NAME_LENGTH / np.maximum(1, np.diff(field.indptr)))
            self.whole = self.whole.maximum(scaled(field, rows=weight))
        self.count_as(np.ones(self.size))

    def count_as(self, weights: Floats) -> None:
        """Say how much of an entity each record is, so that a word is not common just for being in a large cluster."""
        self._weights, self.idf = weights, idf(self.whole, weights)

    def only(self, records: Ints) -> "Corpus":
        """These records' rows, with the weights and the size of the whole."""
        part = copy(self)
        part.whole, part.fields = self.whole[records], [field[records] for field in self.fields]
        return part

    def loosely(self, records: Ints) -> csr_array:
        """Their words, and those that they have run together, split or abbreviated: dx c390b gives dxc390."""
        rows = zip(*self._read(records), strict=True)
        found = (
            chain.from_iterable([*each, *map("".join, pairwise(each))] for each in map(_terms, row)) for row in rows
        )
        has, _ = incidence(found, self.vocabulary)
        used = np.unique(has.indices)
        stems, _ = incidence((_stems(self.vocabulary[at]) for at in used.tolist()), self.vocabulary)
        result = has[:, used] @ stems
        result.sort_indices()
        return result

    def keywords(self) -> Ints:
        """For each record, the numbers of some of its words, from its shortest cells. The padding is -1."""
        entries = self.whole.tocoo()
        order = np.lexsort((-self.idf[entries.col], -entries.data, entries.row))
        place = np.arange(len(order)) - self.whole.indptr[entries.row]
        kept, result = place < KEYWORDS, np.full((self.size, KEYWORDS), -1)
        result[entries.row[kept], place[kept]] = entries.col[order][kept]
        return result

    def spelling(self, pieces: str) -> csr_array:
        """Words x some `PIECES`, weighted by IDF: a product with it turns vectors of words into those of pieces."""
        matrix = self.state[pieces]
        return scaled(matrix, columns=idf(self.whole @ matrix, self._weights))

    def _find_placeholders(self) -> None:
        columns = self._read(np.arange(self.size))
        for at, (texts, kept) in enumerate(zip(columns, without_placeholders(columns), strict=True)):
            self._placeholders.update(f"{at} {text}" for text in set(texts).difference(kept))
            self._texts[at] = dict(enumerate(kept))
        self.state["placeholders"] = sorted(self._placeholders)

    def _add(self, source: Ints) -> None:
        """Bring the state up to date: read the new records, spell the new words, and put all in the present order."""
        state, fresh, field = self.state, np.flatnonzero(source < 0), np.arange(len(self._cells))[:, None]
        columns, known = self._read(fresh), state["vocabulary"] or []
        copies = np.zeros(self.size, np.uint64) if state["copies"] is None else state["copies"][source]
        copies[fresh] = [int(short_digest(row), 16) for row in zip(*columns, strict=True)]
        matrix, state["vocabulary"] = with_rows(state["words by cell"], known, map(_terms, chain(*columns)))
        before = matrix.shape[0] // len(field) - len(fresh)
        rows = source + before * field
        rows[:, fresh] = before * len(field) + len(fresh) * field + np.arange(len(fresh))
        state["words by cell"], state["copies"] = matrix[rows.ravel()], copies
        for name, pieces in PIECES.items():
            new = map(pieces, state["vocabulary"][len(known) :])
            state[name], state[f"{name} terms"] = with_rows(state[name], state[f"{name} terms"] or [], new)

    def _read(self, records: Ints) -> list[list[str]]:
        """For each field, these records' words."""
        for at, (cells, texts) in enumerate(zip(self._cells, self._texts, strict=True)):
            for record in set(records.tolist()).difference(texts):
                text = " ".join(words(cells[record]))
                texts[record] = "" if f"{at} {text}" in self._placeholders else text
        return [[texts[record] for record in records.tolist()] for texts in self._texts]


def _terms(cell: str) -> list[str]:
    """Chinese and Japanese characters are a word each, so without their pairs 山中 and 中山 would be one name."""
    return cell.split() if cell.isascii() else [*cell.split(), *map("".join, _BIGRAM.findall(cell))]


def _stems(word: str) -> list[str]:
    lengths = range(SHORTEST_STEM, 0 if word.isdigit() else min(len(word), LONGEST_STEM))
    return [word, *(word[:length] for length in lengths), *(word[-length:] for length in lengths[1:])]


def spelled(vectors: csr_array, spelling: csr_array) -> csr_array:
    """Unit vectors of pieces of words."""
    result = vectors @ spelling
    result.sort_indices()
    return unit(result)
