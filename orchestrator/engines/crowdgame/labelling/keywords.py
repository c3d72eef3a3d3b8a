"""Rules made of a word or a phrase near the mentions, or anywhere in a text that has none (Section 6.2)."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from orchestrator.engines.crowdgame.labelling.hashing import chunks
from orchestrator.engines.crowdgame.labelling.passages import Passages, tokens
from orchestrator.engines.crowdgame.labelling.words import is_content
from orchestrator.votes.ballots import Ints

WINDOW = 6  # tokens from a mention
LEAST_COVERAGE = 5  # items, as in the paper
LEAST_LIFT = 100  # how much oftener than by chance two words must follow each other to be a phrase, as in the paper
MOST_COVERAGE = 0.25  # of the items; a commoner word is a function word in some language
MOST_WORDS, MOST_PHRASES = 4_000, 1_000


def keywords(passages: Passages, own: Sequence[str] = ()) -> tuple[list[str], csr_array]:
    """The user's `own` keywords and then the common words and phrases, and the items that each covers."""
    vocabulary, codes = passages.vocabulary, passages.masked
    content = np.array([is_content(word) for word in vocabulary])
    counts = np.bincount(codes, minlength=len(vocabulary))
    words = _commonest(counts * content, MOST_WORDS)
    phrases, phrase_places = _phrases(codes, content, counts)
    texts = [*own, *(vocabulary[word] for word in words), *(f"{vocabulary[a]} {vocabulary[b]}" for a, b in phrases)]
    column = np.full(len(vocabulary), -1, codes.dtype)
    column[words] = np.arange(len(words))
    begins = [_own_places(passages, own), _marks(column[codes], len(words)), phrase_places]
    covers = _near(passages, hstack(begins, format="csr"))
    coverage, taken = np.diff(covers.indptr), set(own)
    fit = (coverage >= LEAST_COVERAGE) & (coverage <= MOST_COVERAGE * len(passages))
    kept = [at for at, text in enumerate(texts) if at < len(own) or (fit[at] and text not in taken)]
    return [texts[at] for at in kept], covers[np.array(kept, np.int64)]


def _commonest(counts: Ints, most: int) -> Ints:
    return np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts >= LEAST_COVERAGE))]


def _phrases(codes: Ints, content: Ints, counts: Ints) -> tuple[list[tuple[int, int]], csr_array]:
    """The pairs of words with a high pointwise mutual information, and where each begins."""
    usable = (content & (counts >= LEAST_COVERAGE))[codes]
    places = np.flatnonzero(usable[:-1] & usable[1:])
    keys = codes[places].astype(np.int64) * len(counts) + codes[places + 1]
    pairs, times = np.unique(keys, return_counts=True)
    first, second = np.divmod(pairs, len(counts))
    lift = times * len(codes) / (counts[first] * counts[second])
    chosen = np.sort(_commonest(times * (lift > LEAST_LIFT), MOST_PHRASES))
    found = np.isin(keys, pairs[chosen])
    column = np.full_like(codes, -1)
    column[places[found]] = np.searchsorted(pairs[chosen], keys[found])
    return list(zip(first[chosen].tolist(), second[chosen].tolist(), strict=True)), _marks(column, len(chosen))


def _own_places(passages: Passages, own: Sequence[str]) -> csr_array:
    code = {word: at for at, word in enumerate(passages.vocabulary)}
    codes, found = passages.codes, []
    for text in own:
        first, *rest = (code.get(word, -1) for word in tokens(text))
        places = np.flatnonzero(codes == first)
        for step, word in enumerate(rest, 1):
            places = places[codes[places + step] == word]
        found.append(places)
    cells = np.concatenate([np.zeros(0, np.int64), *found]), np.repeat(np.arange(len(own)), list(map(len, found)))
    return csr_array((np.ones(len(cells[0]), bool), np.array(cells, np.int32)), shape=(len(codes), len(own)))


def _marks(column: Ints, width: int) -> csr_array:
    """Places x keywords, from the keyword that begins at each place, or -1."""
    starts = np.cumsum(np.append(False, column >= 0), dtype=np.int32)
    return csr_array((np.ones(starts[-1], bool), column[column >= 0], starts), shape=(len(column), width))


def _near(passages: Passages, begins: csr_array) -> csr_array:
    """Keywords x items."""
    parts = []
    for rows in chunks(len(passages)):
        cells = np.array(passages.around(rows, WINDOW), np.int32)
        parts.append(csr_array((np.ones(cells.shape[1], bool), cells), shape=(len(rows), begins.shape[0])) @ begins)
    return vstack(parts).T.tocsr()
