"""Cells as sparse vectors of their words and of their words' character n-grams."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from itertools import pairwise

import numpy as np
import regex
from scipy.sparse import csr_array

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgame.matching.placeholders import without_placeholders
from orchestrator.learning.tfidf import idf, incidence, scaled, unit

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


class Corpus:
    """The fields of every record, over one vocabulary, so that a value in the wrong column still counts."""

    def __init__(self, fields: Sequence[Sequence[str]]) -> None:
        self.size = len(fields[0])
        columns = without_placeholders([[" ".join(words(cell)) for cell in field] for field in fields])
        cells = [_with_bigrams(cell) for column in columns for cell in column]
        self.copies = _copies(zip(*columns, strict=True))
        matrix, self.vocabulary = incidence(map(str.split, cells))
        joined, _ = incidence((map("".join, pairwise(cell.split())) for cell in cells), self.vocabulary)
        stems, _ = incidence(map(_stems, self.vocabulary), self.vocabulary)
        parts = [slice(start, start + self.size) for start in range(0, len(cells), self.size)]
        self.fields = [matrix[part] for part in parts]
        # Also the words that a record has run together, split or abbreviated: dx c390b gives dxc390.
        self.loosely = sum(matrix[part] + joined[part] for part in parts) @ stems
        self.loosely.sort_indices()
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
        part.whole, part.loosely = self.whole[records], self.loosely[records]
        part.fields = [field[records] for field in self.fields]
        return part

    def keywords(self) -> Ints:
        """For each record, the numbers of some of its words, from its shortest cells. The padding is -1."""
        entries = self.whole.tocoo()
        order = np.lexsort((-self.idf[entries.col], -entries.data, entries.row))
        place = np.arange(len(order)) - self.whole.indptr[entries.row]
        kept, result = place < KEYWORDS, np.full((self.size, KEYWORDS), -1)
        result[entries.row[kept], place[kept]] = entries.col[order][kept]
        return result

    def spelling(self, pieces: Callable[[str], Iterable[str]]) -> csr_array:
        """Words x pieces, weighted by IDF: a product with it turns vectors of words into those of pieces."""
        matrix, _ = incidence(map(pieces, self.vocabulary))
        return scaled(matrix, columns=idf(self.whole @ matrix, self._weights))


def _with_bigrams(cell: str) -> str:
    """Chinese and Japanese characters are a word each, so without their pairs 山中 and 中山 would be one name."""
    return cell if cell.isascii() else " ".join([cell, *map("".join, _BIGRAM.findall(cell))])


def _copies(rows: Iterable[tuple[str, ...]]) -> Ints:
    """A number for each distinct row."""
    numbers: dict[tuple[str, ...], int] = {}
    return np.array([numbers.setdefault(row, len(numbers)) for row in rows])


def _stems(word: str) -> list[str]:
    lengths = range(SHORTEST_STEM, 0 if word.isdigit() else min(len(word), LONGEST_STEM))
    return [word, *(word[:length] for length in lengths), *(word[-length:] for length in lengths[1:])]


def spelled(vectors: csr_array, spelling: csr_array) -> csr_array:
    """Unit vectors of pieces of words."""
    result = vectors @ spelling
    result.sort_indices()
    return unit(result)
