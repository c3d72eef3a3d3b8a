"""Rules made of a word or a phrase near the mentions, or anywhere in a text that has none (Section 6.2)."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, vstack

from orchestrator.arrays import Ints
from orchestrator.engines.crowdgame.labelling.passages import Passages, spread, tokens
from orchestrator.learning.hashing import chunks
from orchestrator.learning.words import is_content

WINDOW = 6  # tokens from a mention
LEAST_COVERAGE = 5  # items, as in the paper
LEAST_LIFT = 100  # how much oftener than by chance two words must follow each other to be a phrase, as in the paper
MOST_COVERAGE = 0.25  # of the items; a commoner word is a function word in some language
MOST_WORDS, MOST_PHRASES = 4_000, 1_000
ITEMS_TO_COUNT = 50_000  # evenly spaced, to tell which words and phrases are common


def keywords(passages: Passages, own: Sequence[str] = ()) -> tuple[list[str], csr_array]:
    """The user's `own` keywords and then the common words and phrases, and the items that each covers."""
    vocabulary, codes = passages.vocabulary, passages.masked
    words, phrases = _common(passages)
    texts = [*own, *(vocabulary[word] for word in words.tolist())]
    texts += [" ".join(vocabulary[word] for word in divmod(key, len(vocabulary))) for key in phrases.tolist()]
    code = {word: at for at, word in enumerate(vocabulary)}
    spelled = [[code.get(word, -1) for word in tokens(text)] for text in own]

    def covers(rows: Ints) -> csr_array:
        item, place = passages.around(rows, WINDOW)
        found = [_occurrences(passages.codes, place, sequence) for sequence in spelled]
        columns = [np.full(len(at), column) for column, at in enumerate(found)]
        pairs = _pair_keys(codes[place], codes[place + 1], len(vocabulary))
        for keys, chosen, first in (codes[place], words, len(own)), (pairs, phrases, len(own) + len(words)):
            found.append(np.flatnonzero(np.isin(keys, chosen)))
            columns.append(first + np.searchsorted(chosen, keys[found[-1]]))
        cells = np.array([item[np.concatenate(found)], np.concatenate(columns)], np.int32)
        return csr_array((np.ones(cells.shape[1], bool), cells), shape=(len(rows), len(texts)))

    covered = vstack(list(map(covers, chunks(len(passages))))).T.tocsr()
    coverage, taken = np.diff(covered.indptr), set(own)
    fit = (coverage >= LEAST_COVERAGE) & (coverage <= MOST_COVERAGE * len(passages))
    kept = [at for at, text in enumerate(texts) if at < len(own) or (fit[at] and text not in taken)]
    return [texts[at] for at in kept], covered[np.array(kept, np.int64)]


def _common(passages: Passages) -> tuple[Ints, Ints]:
    """The common content words, and the keys of their pairs that have a high pointwise mutual information. Sorted."""
    start, end = np.unique(passages.bounds[:: 1 + len(passages) // ITEMS_TO_COUNT], axis=0).T
    codes, size = passages.masked[spread(start, end + 1)[1]], len(passages.vocabulary)
    counts = np.bincount(codes, minlength=size) * np.array([is_content(word) for word in passages.vocabulary])
    both = (counts[codes[:-1]] > 0) & (counts[codes[1:]] > 0)
    pairs, times = np.unique(_pair_keys(codes[:-1][both], codes[1:][both], size), return_counts=True)
    lift = times * len(codes) / (counts[pairs // size] * counts[pairs % size])
    return _commonest(counts, MOST_WORDS), pairs[_commonest(times * (lift > LEAST_LIFT), MOST_PHRASES)]


def _commonest(counts: Ints, most: int) -> Ints:
    return np.sort(np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts >= LEAST_COVERAGE))])


def _pair_keys(first: Ints, second: Ints, words: int) -> Ints:
    return first.astype(np.int64) * words + second


def _occurrences(codes: Ints, places: Ints, sequence: Sequence[int]) -> Ints:
    """Which of the places this run of codes begins at. The gap after each text ends any run."""
    found = np.arange(len(places))
    for step, word in enumerate(sequence):
        found = found[codes[places[found] + step] == word]
    return found
