"""How alike the two records of each pair are. Nothing here knows what a column means."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from orchestrator.arrays import Bools, Floats, Ints
from orchestrator.engines.crowdgame.matching.candidates import MAX_RECORDS, nearest_pairs
from orchestrator.engines.crowdgame.matching.corpus import Corpus, spelled
from orchestrator.engines.crowdgame.matching.records import Records, amounts
from orchestrator.learning.tfidf import present, products, scaled, unit

MAX_FIELDS = 12  # compared one by one; any more count only towards the whole record
SMALL_CLUSTER = 5  # records; a larger group of close ones counts as this many when words are weighed
MOSTLY = 0.5  # where less of two records than this can be compared, what they share must be rare
CODE_LENGTH = 4  # a word with a digit is a code, such as a model number, from this length


@dataclass(frozen=True)
class Comparisons:
    """The candidate pairs, by record number. A higher feature always means more alike."""

    left: Ints
    right: Ints
    features: Floats  # pairs x features, from -1 to 1; the first is the similarity of the whole records
    rarity: Floats  # of what the two records share, as log-odds
    partial: Bools  # whether blanks leave most of the two records uncompared


class Comparer:
    """Finds each record's nearest neighbours, within the limit on records, and compares any pairs."""

    def __init__(
        self, records: Records, given: Ints, earlier: Mapping[str, Any] | None = None, source: Ints | None = None
    ) -> None:
        """With an `earlier` one's `state`, `source` has each record's place there or -1, and `given` its pairs."""
        numbers = [amounts(field) for field in records.fields]
        texts = [field for field, values in zip(records.fields, numbers, strict=True) if values is None]
        self._numbers = [values for values in numbers if values is not None][:MAX_FIELDS]
        kinds = np.array([values is None for values in numbers])
        if earlier is None or source is None or not np.array_equal(kinds, earlier["kinds"]):
            earlier, source = None, np.full(records.size, -1)
        self.corpus = corpus = Corpus(texts or records.fields, earlier, source)
        self.close = np.where(source < 0, 0, earlier["close"][source]) if earlier else np.zeros(records.size)
        if records.size <= MAX_RECORDS:
            nearest, found = nearest_pairs(corpus, records.lefts, np.flatnonzero(source < 0))
            given, self.close = np.append(given, nearest), self.close + found
            corpus.count_as(1 / np.maximum(1, self.close / SMALL_CLUSTER))
        self.candidates = np.unique(given)
        ends = np.divmod(self.candidates, records.size)
        shared = [_filled(field, *ends).any() for field in corpus.fields]
        self._shared = list(compress(range(len(shared)), shared))
        layout = np.append(kinds, shared)  # it decides the features' columns
        self.state = corpus.state | {"close": self.close, "kinds": kinds, "layout": layout}
        self._spelling, self._digit_spelling = corpus.spelling("trigrams"), corpus.spelling("4-grams")
        fields = (corpus.fields[at] for at in self._shared)
        self._weights = np.array([(field.multiply(corpus.whole).power(2) @ corpus.idf**2).sum() for field in fields])

    def compare(self, codes: Ints) -> Comparisons:
        """It reads only the records in these pairs."""
        ends = np.divmod(codes, self.corpus.size)
        involved, places = np.unique(np.concatenate(ends), return_inverse=True)
        corpus, spelling, (left, right) = self.corpus.only(involved), self._spelling, places.reshape(2, -1)
        fields, loosely = [corpus.fields[at] for at in self._shared], self.corpus.loosely(involved)
        cosine, compared = _cosine(spelled(corpus.whole, spelling), left, right), self._compared(fields, left, right)
        rarity = _rarity(corpus, cosine, left, right)

        def columns() -> Iterator[Floats]:
            yield cosine
            yield from _by_words(corpus, loosely, self._digit_spelling, left, right)
            yield (1 - compared) * np.tanh(rarity / 4)
            for field in fields[:MAX_FIELDS]:
                yield from _by_field(field, corpus, loosely, spelling, left, right)
            for values in self._numbers:
                yield from _by_amount(values, *ends)

        features: Floats = np.column_stack([np.asarray(column, np.float32) for column in columns()])
        return Comparisons(*ends, features, rarity, compared < MOSTLY)

    def _compared(self, fields: list[csr_array], left: Ints, right: Ints) -> Floats:
        """The share of a usual record's weight that lies in columns which both records fill."""
        weights = self._weights
        blank = (weight * (1 - _filled(field, left, right)) for weight, field in zip(weights, fields, strict=True))
        return np.asarray(1 - sum(blank, np.zeros(len(left))) / (weights.sum() or 1))


def _rarity(corpus: Corpus, cosine: Floats, left: Ints, right: Ints) -> Floats:
    """The log-odds against some stranger sharing as much, as in Fellegi and Sunter (1969).

    A cosine forgets how little it was given: two nameless people of one town look like perfect copies.
    """
    information = scaled(present(corpus.whole), columns=corpus.idf)
    shared, total = products(information, present(corpus.whole), left, right), information.sum(axis=1)
    return np.asarray(np.maximum(shared, cosine**2 * np.minimum(total[left], total[right])) - np.log(corpus.size))


def _cosine(vectors: csr_array, left: Ints, right: Ints) -> Floats:
    return products(vectors, vectors, left, right)


def _filled(vectors: csr_array, left: Ints, right: Ints) -> Floats:
    filled = np.diff(vectors.indptr) > 0
    return np.asarray(filled[left] & filled[right], float)


def _found_in(ours: csr_array, theirs: csr_array, left: Ints, right: Ints) -> Floats:
    """Two rows: the larger and the smaller share of one record's weight whose terms the other has."""
    shares, has = scaled(ours, rows=1 / np.maximum(ours.sum(axis=1), 1e-9)), present(theirs)
    return np.sort([products(shares, has, left, right), products(shares, has, right, left)], axis=0)[::-1]


def _centred(similarity: Floats, filled: Floats) -> Floats:
    """From -1/2 to 1/2, and 0 with a blank on either side: a blank is no evidence."""
    return (similarity - 0.5) * filled


def _by_words(corpus: Corpus, loosely: csr_array, spelling: csr_array, left: Ints, right: Ints) -> Iterator[Floats]:
    weighted = scaled(corpus.whole, columns=corpus.idf)
    yield _cosine(unit(weighted), left, right)
    yield from _found_in(weighted.power(2), loosely, left, right)
    rare = scaled(present(corpus.whole), columns=np.exp(corpus.idf - corpus.idf.max(initial=0)))
    shared = sum(products(rare, present(loosely), *ends) for ends in ((left, right), (right, left)))
    yield np.tanh(np.log(shared + 1e-3) / 3)
    digits = np.array([not word.isalpha() for word in corpus.vocabulary], bool)
    long = np.array([len(word) >= CODE_LENGTH and not word.isdigit() for word in corpus.vocabulary], bool)
    for kind in (digits & long, digits & ~long):
        marks = _only(weighted, kind)
        for theirs in (marks, loosely):
            for share in _found_in(marks, theirs, left, right):
                yield _centred(share, _filled(marks, left, right))
    pieces = spelled(_only(corpus.whole, digits), spelling)
    yield _centred(_cosine(pieces, left, right), _filled(pieces, left, right))


def _only(vectors: csr_array, kept: Bools) -> csr_array:
    result = scaled(vectors, columns=np.asarray(kept, float)).copy()
    result.eliminate_zeros()
    return result


def _by_field(
    field: csr_array, corpus: Corpus, loosely: csr_array, spelling: csr_array, left: Ints, right: Ints
) -> Iterator[Floats]:
    filled = _filled(field, left, right)
    cosine = _cosine(spelled(field, spelling), left, right)
    yield _centred(cosine, filled)
    yield _centred(cosine**4, filled)
    for share in _found_in(scaled(field, columns=corpus.idf), loosely, left, right):
        yield _centred(share, filled)


def _by_amount(values: Floats, left: Ints, right: Ints) -> Iterator[Floats]:
    apart = np.abs(np.log(values[left] / values[right]))
    for tolerance in (0.1, 1.0):
        yield np.nan_to_num(np.exp(-apart / tolerance) - 0.5)
