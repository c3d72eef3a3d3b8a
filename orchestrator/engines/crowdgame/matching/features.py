"""How alike the two records of each pair are. Nothing here knows what a column means."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from orchestrator.arrays import Bools, Floats, Ints
from orchestrator.engines.crowdgame.matching.candidates import MAX_RECORDS, nearest_pairs
from orchestrator.engines.crowdgame.matching.corpus import Corpus, grams, spelled
from orchestrator.engines.crowdgame.matching.records import Records, amounts
from orchestrator.learning.tfidf import present, products, scaled, unit

MAX_FIELDS = 12  # compared one by one; any more count only towards the whole record
CODE_LENGTH = 4  # a word with a digit is a code, such as a model number, from this length


@dataclass(frozen=True)
class Comparisons:
    """The candidate pairs, by record number. A higher feature always means more alike."""

    left: Ints
    right: Ints
    features: Floats  # pairs x features, from -1 to 1; the first is the similarity of the whole records


def compare(records: Records, given: Ints) -> Comparisons:
    """Compare the pairs with the given codes and, within the limit on records, each record's nearest neighbours."""
    numbers = [amounts(field) for field in records.fields]
    texts = [field for field, values in zip(records.fields, numbers, strict=True) if values is None]
    corpus = Corpus(texts or records.fields)
    spelling = corpus.spelling(grams)
    vectors = spelled(corpus.whole, spelling)
    if records.size <= MAX_RECORDS:
        given = np.append(given, nearest_pairs(corpus, vectors, records.lefts))
    left, right = np.divmod(np.unique(given), records.size)

    def columns() -> Iterator[Floats]:
        yield _cosine(vectors, left, right)
        yield from _by_words(corpus, left, right)
        shared = [field for field in corpus.fields if _filled(field, left, right).any()]
        for field in shared[:MAX_FIELDS]:
            yield from _by_field(field, corpus, spelling, left, right)
        for values in [values for values in numbers if values is not None][:MAX_FIELDS]:
            yield from _by_amount(values, left, right)

    return Comparisons(left, right, np.column_stack([column.astype(np.float32) for column in columns()]))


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


def _by_words(corpus: Corpus, left: Ints, right: Ints) -> Iterator[Floats]:
    weighted = scaled(corpus.whole, columns=corpus.idf)
    yield _cosine(unit(weighted), left, right)
    yield from _found_in(weighted.power(2), corpus.loosely, left, right)
    rare = scaled(present(corpus.whole), columns=np.exp(corpus.idf - corpus.idf.max(initial=0)))
    shared = sum(products(rare, present(corpus.loosely), *ends) for ends in ((left, right), (right, left)))
    yield np.tanh(np.log(shared + 1e-3) / 3)
    digits = np.array([not word.isalpha() for word in corpus.vocabulary], bool)
    long = np.array([len(word) >= CODE_LENGTH and not word.isdigit() for word in corpus.vocabulary], bool)
    for kind in (digits & long, digits & ~long):
        marks = _only(weighted, kind)
        for theirs in (marks, corpus.loosely):
            for share in _found_in(marks, theirs, left, right):
                yield _centred(share, _filled(marks, left, right))
    pieces = spelled(_only(corpus.whole, digits), corpus.spelling(lambda word: grams(word, 4)))
    yield _centred(_cosine(pieces, left, right), _filled(pieces, left, right))


def _only(vectors: csr_array, kept: Bools) -> csr_array:
    result = scaled(vectors, columns=np.asarray(kept, float)).copy()
    result.eliminate_zeros()
    return result


def _by_field(field: csr_array, corpus: Corpus, spelling: csr_array, left: Ints, right: Ints) -> Iterator[Floats]:
    filled = _filled(field, left, right)
    cosine = _cosine(spelled(field, spelling), left, right)
    yield _centred(cosine, filled)
    yield _centred(cosine**4, filled)
    for share in _found_in(scaled(field, columns=corpus.idf), corpus.loosely, left, right):
        yield _centred(share, filled)


def _by_amount(values: Floats, left: Ints, right: Ints) -> Iterator[Floats]:
    apart = np.abs(np.log(values[left] / values[right]))
    for tolerance in (0.1, 1.0):
        yield np.nan_to_num(np.exp(-apart / tolerance) - 0.5)
