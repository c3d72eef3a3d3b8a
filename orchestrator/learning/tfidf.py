"""Sparse TF-IDF vectors (Spärck Jones, 1972), and cosines between chosen pairs of them.

scikit-learn takes longer to import than an ordinary tick takes to run, so it is loaded only to prepare data.
"""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_array, vstack

from orchestrator.arrays import Floats, Ints

CHUNK = 50_000  # pairs compared at once


def incidence(rows: Iterable[Iterable[str]], terms: Sequence[str] = ()) -> tuple[csr_array, list[str]]:
    """A 0/1 matrix with a column for each distinct term, and those terms. Given `terms`, no others count."""
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(analyzer=set, vocabulary=terms or None, binary=True, dtype=np.float32)
    # It refuses an empty vocabulary, so one more row brings one more term, which sorts first.
    matrix = csr_array(counter.fit_transform(chain(rows, [[""]])))
    if terms:
        return matrix[:-1], list(terms)
    matrix = matrix[:-1, 1:]
    matrix.sort_indices()
    return matrix, counter.get_feature_names_out()[1:].tolist()


def with_rows(matrix: csr_array | None, terms: list[str], rows: Iterable[Iterable[str]]) -> tuple[csr_array, list[str]]:
    """An incidence matrix with more rows, and its terms with any new ones after them."""
    more, found = incidence(rows)
    if matrix is None:
        return more, found
    places = {term: at for at, term in enumerate(terms)}
    columns = np.array([places.setdefault(term, len(places)) for term in found], more.indices.dtype)
    parts = ((matrix, matrix.indices), (more, columns[more.indices]))
    result = vstack([csr_array((m.data, at, m.indptr), shape=(m.shape[0], len(places))) for m, at in parts], "csr")
    result.sort_indices()
    return result, list(places)


def present(matrix: csr_array) -> csr_array:
    """1 wherever the matrix has an entry."""
    return csr_array((np.ones(matrix.nnz, np.float32), matrix.indices, matrix.indptr), shape=matrix.shape)


def scaled(matrix: csr_array, rows: Floats | None = None, columns: Floats | None = None) -> csr_array:
    """Each row and each column multiplied by its factor."""
    data = matrix.data.copy()
    if rows is not None:
        data *= np.repeat(rows.astype(np.float32), np.diff(matrix.indptr))
    if columns is not None:
        data *= columns.astype(np.float32)[matrix.indices]
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def unit(matrix: csr_array) -> csr_array:
    """Rows of length one, so that their products are cosines. An empty row stays empty."""
    from sklearn.preprocessing import normalize

    return csr_array(normalize(matrix)) if matrix.nnz else matrix


def idf(matrix: csr_array, weights: Floats | None = None) -> Floats:
    """Each column's inverse document frequency: near 0 for a term that every row has.

    `weights` say how much of a document each row is. A term that occurs at all counts as in one at least.
    """
    weights = np.ones(matrix.shape[0]) if weights is None else weights
    return np.asarray(np.log((weights.sum() + 2) / (np.maximum(weights @ present(matrix), 1) + 1)))


def products(first: csr_array, second: csr_array, left: Ints, right: Ints) -> Floats:
    """For each pair, the dot product of its left row in `first` and its right row in `second`."""
    result = np.zeros(len(left))
    for start in range(0, len(left), CHUNK):
        part = slice(start, start + CHUNK)
        result[part] = first[left[part]].multiply(second[right[part]]).sum(axis=1)
    return result
