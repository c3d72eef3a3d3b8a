"""A two-class mixture over bands of edit similarity, fitted by EM, in the manner of Fellegi and Sunter.

It gives the odds that a variant is a misspelling of a similar one, as the ratio of two expected counts: the
misspellings that the commoner variant's mentions would produce in that band, and the real, rare names that would fall
in it by chance. The first rate is fitted. The second is measured among names that are taken to be right, so a domain
full of look-alikes merges less.
"""

import sys
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from orchestrator.arrays import Bools, Floats, Ints, ranks
from orchestrator.engines.crowdgather.domain import Domain
from orchestrator.engines.crowdgather.resolution.variants import Variant
from orchestrator.engines.crowdgather.spelling import is_part, similarities

# Bands of similarity, and last a band for a name that starts or ends another. Each has two priors: the share of
# errors that fall in it, and the chance that two different names do.
BANDS = np.array([0.4, 0.5, 0.6, 0.68, 0.76, 0.82, 0.88])
TYPOS_IN_BAND = np.array([0.02, 0.03, 0.05, 0.1, 0.14, 0.22, 0.39, 0.05])
CHANCE_IN_BAND = np.array([2e-2, 8e-3, 2e-3, 5e-4, 2e-4, 6e-5, 2e-5, 5e-4])
FIRST_CLOSE_BAND, TOP_BAND, PART = 3, len(BANDS) - 1, len(BANDS)
TYPOS_SHOWN = 10
SHORT_NAME = 5  # letters; one edit often makes another word of it, so it has to be a band nearer
SHORTEST_PART = 3  # letters

USUAL_TYPO_RATE, TYPO_RATE_WEIGHT = 0.03, 50  # for each mention, and in mentions
CHANCE_WEIGHT = 1  # in near pairs
UNSEEN_ALTERNATIVES = 50  # rare real names besides those in hand, so that a short list does not merge whatever is near
ATTESTED_CANDIDATES, RARE_CANDIDATES = 5, 2
EM_STEPS = 30
LARGEST_BLOCK = 4000
SOURCES_AT_ONCE = 256


class SimilarNames:
    """The near pairs among variants that are ranked by support. A pair's target ranks above its source."""

    def __init__(self, domain: Domain, ranked: Sequence[Variant]) -> None:
        self._ranked, self._support = ranked, np.array([variant.support for variant in ranked])
        self._fixed = np.array([variant.fixed for variant in ranked], dtype=bool)
        self._keys = np.array([variant.key for variant in ranked], dtype=object)
        self._parts = _parts(self._keys.tolist())
        places = {place: at for at, place in enumerate(dict.fromkeys(variant.place for variant in ranked))}
        self._place = np.array([places[variant.place] for variant in ranked], dtype=np.int64)
        within = domain.members(domain.array(list(places)), domain.array(list(places)))
        # A place's names are compared with those inside it, and with the owner's, whose places may be vaguer.
        members = (within[:, self._place] + within.T.tocsr()[:, self._place] * self._fixed).tocsr()
        members.eliminate_zeros()
        members.sort_indices()
        found = [np.zeros((3, 0), np.int64)]
        for place in np.flatnonzero(np.diff(members.indptr) > 1).tolist():
            for block in self._blocks(members.indices[members.indptr[place] : members.indptr[place + 1]]):
                sources = block[(self._place[block] == place) & ~self._fixed[block]]
                for start in range(0, len(sources), SOURCES_AT_ONCE):
                    some = sources[start : start + SOURCES_AT_ONCE]
                    found.append(self._near(some, block[block < some[-1]]))
        source, target, part = np.hstack(found)
        band = self._bands(source, target, part > 0)
        order = np.lexsort((target, source))
        self.source, self.target, self._band = np.array([source, target, band])[:, order[band[order] >= 0]]

    def odds(self, factor: Floats, most_typos: float) -> tuple[Floats, Bools]:
        """For each pair: the odds if its target is real, and whether it is close enough to merge with no vote.

        `factor` is all else that is known of a pair. It informs the fit, and is left for the caller to apply.
        """
        rates = prior = USUAL_TYPO_RATE * TYPOS_IN_BAND
        unseen = 1 + UNSEEN_ALTERNATIVES * np.bincount(self._place) / len(self._place)
        real, attested = np.ones(len(self._support)), self._support > 1
        teaches = attested & ~self._fixed  # the owner's names have support without having been typed
        trusted = np.where(attested, 1, max(0, 1 - most_typos / USUAL_TYPO_RATE)) * ~self._fixed
        place, support, teaching = self._place[self.source], self._support[self.target], teaches[self.target]
        for _ in range(EM_STEPS):
            rates = rates * min(1, most_typos / rates.sum())
            alternatives = (np.bincount(self._place, real * ~attested) + unseen)[place]
            odds: Floats = (rates / self._by_chance(real, trusted))[self._band] * support / alternatives
            weighed = odds * factor * real[self.target]
            real = 1 / (1 + np.bincount(self.source, weighed, len(real)))
            typos = np.bincount(self._band, weighed * real[self.source] * teaching, len(prior))
            rates = (typos + TYPO_RATE_WEIGHT * prior) / (self._support[teaches].sum() + TYPO_RATE_WEIGHT)
        return odds, self._close(typos >= TYPOS_SHOWN)

    def _close(self, shown: Bools) -> Bools:
        """Austria is as near to Australia as many a typo is, so the lower bands count only once `shown` to be used."""
        short = np.array([len(variant.key) <= SHORT_NAME for variant in self._ranked])[self.source]
        rare_to_common = (self._support[self.source] == 1) & (self._support[self.target] > 1)
        least = np.where(rare_to_common, np.where(shown[self._band], FIRST_CLOSE_BAND + short, TOP_BAND - 1), TOP_BAND)
        close: Bools = (least <= self._band) & (self._band <= TOP_BAND)
        return close

    def _by_chance(self, real: Floats, trusted: Floats) -> Floats:
        """How often two different names of one place fall in each band, among those `trusted` to be no typos."""
        pairs = (np.square(np.bincount(self._place, trusted)).sum() - trusted @ trusted) / 2
        near = np.bincount(self._band, (real * trusted)[self.source] * trusted[self.target], len(CHANCE_IN_BAND))
        rates: Floats = (near + CHANCE_WEIGHT) / (pairs + CHANCE_WEIGHT / CHANCE_IN_BAND)
        return rates

    def _blocks(self, names: Ints, letters: int = 1) -> Iterator[Ints]:
        """The sets to compare within. Too large a set is split by its names' first letters."""
        if len(names) > LARGEST_BLOCK and any(len(key) >= letters for key in self._keys[names]):
            starts = np.array([key[:letters] for key in self._keys[names]])
            for start in np.unique(starts):
                yield from self._blocks(names[starts == start], letters + 1)
        elif len(names) > 1:
            yield names

    def _near(self, sources: Ints, targets: Ints) -> Ints:
        """A shortlist by edit similarity. Its rows are the source, the target, and whether one is part of the other."""
        rows, columns = self._keys[sources].tolist(), self._keys[targets].tolist()
        rough = process.cdist(rows, columns, scorer=OSA.normalized_similarity)
        for at in (at for at, key in enumerate(rows) if key in self._parts):
            rough[at, np.fromiter(map(self._parts[rows[at]].__contains__, columns), bool)] += 1
        row, column = np.nonzero((rough >= BANDS[0]) & (targets < sources[:, None]))
        attested, scores = self._support[targets[column]] > 1, rough[row, column]
        best = ranks(2 * row + attested, scores) < np.where(attested, ATTESTED_CANDIDATES, RARE_CANDIDATES)
        return np.array([sources[row[best]], targets[column[best]], scores[best] > 1], dtype=np.int64)

    def _bands(self, source: Ints, target: Ints, part: Bools) -> Ints:
        """Each pair's band, or -1."""
        used, (one, other) = np.unique([source, target], return_inverse=True)
        names = [self._ranked[at].mention.name for at in used.tolist()]
        band = BANDS.searchsorted(similarities(names, one, other), "right") - 1
        short = np.array([len(key) < SHORTEST_PART for key in self._keys[used]], dtype=bool)
        for at in np.flatnonzero((part | short[one] | short[other]) & (band < FIRST_CLOSE_BAND)).tolist():
            if is_part(names[one[at]], names[other[at]]):
                band[at] = PART
        return band


def _parts(keys: Sequence[str]) -> dict[str, set[str]]:
    """For each key, any that start or end it, or that it starts or ends. A key in use twice has itself."""
    counts, related = Counter(key for key in keys if len(key) >= SHORTEST_PART), defaultdict(set)
    for step in (1, -1):
        ranked = sorted(key[::step] for key in counts)
        for at in (at for at, (key, following) in enumerate(pairwise(ranked)) if following.startswith(key)):
            for other in ranked[at + 1 : bisect_left(ranked, ranked[at] + chr(sys.maxunicode))]:
                related[ranked[at][::step]].add(other[::step])
                related[other[::step]].add(ranked[at][::step])
    for key in (key for key, count in counts.items() if count > 1):
        related[key].add(key)
    return dict(related)
