"""A two-class mixture over bands of edit similarity, fitted by EM, in the manner of Fellegi and Sunter.

It gives the odds that a variant is a misspelling of a similar one, as the ratio of two expected counts: the
misspellings that the commoner variant's mentions would produce in that band, and the real, rare names that would fall
in it by chance. The first rate is fitted. The second is measured among names that are taken to be right, so a domain
full of look-alikes merges less.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA, Postfix, Prefix

from orchestrator.arrays import Floats, Ints
from orchestrator.engines.crowdgather.domain import Domain
from orchestrator.engines.crowdgather.resolution.variants import Variant
from orchestrator.engines.crowdgather.spelling import is_part, similarity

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
PAIRS_AT_ONCE = 2_000_000


class SimilarNames:
    """The near pairs among variants that are ranked by support. A pair's target ranks above its source."""

    def __init__(self, domain: Domain, ranked: Sequence[Variant]) -> None:
        self._ranked, self._support = ranked, np.array([variant.support for variant in ranked])
        self._fixed = np.array([variant.fixed for variant in ranked], dtype=bool)
        places = {place: at for at, place in enumerate(dict.fromkeys(variant.place for variant in ranked))}
        self._place = np.array([places[variant.place] for variant in ranked], dtype=np.int64)
        within = domain.members(domain.array(list(places)), domain.array(list(places)))
        # A place's names are compared with those inside it, and with the owner's, whose places may be vaguer.
        members = (within[:, self._place] + within.T.tocsr()[:, self._place] * self._fixed).tocsr()
        members.eliminate_zeros()
        members.sort_indices()
        found: list[tuple[int, int, int]] = []
        for place, inside in enumerate(np.split(members.indices, members.indptr[1:-1])):
            for block in self._blocks(inside):
                sources = block[(self._place[block] == place) & ~self._fixed[block]]
                for some in np.array_split(sources, 1 + len(sources) * len(block) // PAIRS_AT_ONCE):
                    found += self._near(some, block[block < some.max(initial=0)])
        self.source, self.target, self._band = np.array(sorted(found), dtype=np.int64).reshape(-1, 3).T

    def odds(self, factor: Floats, most_typos: float) -> tuple[Floats, NDArray[np.bool]]:
        """For each pair: the odds if its target is real, and whether it is close enough to merge with no vote.

        `factor` is all else that is known of a pair. It informs the fit, and is left for the caller to apply.
        """
        rates = prior = USUAL_TYPO_RATE * TYPOS_IN_BAND
        unseen = 1 + UNSEEN_ALTERNATIVES * np.bincount(self._place) / len(self._place)
        real, attested = np.ones(len(self._support)), self._support > 1
        teaches = attested & ~self._fixed  # the owner's names have support without having been typed
        trusted = np.where(attested, 1, max(0, 1 - most_typos / USUAL_TYPO_RATE)) * ~self._fixed
        for _ in range(EM_STEPS):
            rates = rates * min(1, most_typos / rates.sum())
            alternatives = (np.bincount(self._place, real * ~attested) + unseen)[self._place[self.source]]
            odds: Floats = (
                (rates / self._by_chance(real, trusted))[self._band] * self._support[self.target] / alternatives
            )
            weighed = odds * factor * real[self.target]
            real = 1 / (1 + np.bincount(self.source, weighed, len(real)))
            typos = np.bincount(self._band, weighed * real[self.source] * teaches[self.target], len(prior))
            rates = (typos + TYPO_RATE_WEIGHT * prior) / (self._support[teaches].sum() + TYPO_RATE_WEIGHT)
        return odds, self._close(typos >= TYPOS_SHOWN)

    def _close(self, shown: NDArray[np.bool]) -> NDArray[np.bool]:
        """Austria is as near to Australia as many a typo is, so the lower bands count only once `shown` to be used."""
        short = np.array([len(variant.key) <= SHORT_NAME for variant in self._ranked])[self.source]
        rare_to_common = (self._support[self.source] == 1) & (self._support[self.target] > 1)
        least = np.where(rare_to_common, np.where(shown[self._band], FIRST_CLOSE_BAND + short, TOP_BAND - 1), TOP_BAND)
        close: NDArray[np.bool] = (least <= self._band) & (self._band <= TOP_BAND)
        return close

    def _by_chance(self, real: Floats, trusted: Floats) -> Floats:
        """How often two different names of one place fall in each band, among those `trusted` to be no typos."""
        pairs = (np.square(np.bincount(self._place, trusted)).sum() - trusted @ trusted) / 2
        near = np.bincount(self._band, (real * trusted)[self.source] * trusted[self.target], len(CHANCE_IN_BAND))
        rates: Floats = (near + CHANCE_WEIGHT) / (pairs + CHANCE_WEIGHT / CHANCE_IN_BAND)
        return rates

    def _blocks(self, names: Ints, letters: int = 1) -> Iterator[Ints]:
        """The sets to compare within. Too large a set is split by its names' first letters."""
        if len(names) > LARGEST_BLOCK and any(len(self._ranked[at].key) >= letters for at in names):
            starts = np.array([self._ranked[at].key[:letters] for at in names])
            for start in np.unique(starts):
                yield from self._blocks(names[starts == start], letters + 1)
        elif len(names) > 1:
            yield names

    def _near(self, sources: Ints, targets: Ints) -> Iterator[tuple[int, int, int]]:
        """Shortlist by edit similarity, and then band each pair."""
        rows, columns = ([self._ranked[at].key for at in some] for some in (sources, targets))
        rough = process.cdist(rows, columns, scorer=OSA.normalized_similarity)
        shared = np.maximum(*(process.cdist(rows, columns, scorer=end.similarity) for end in (Prefix, Postfix)))
        shorter = np.minimum.outer([*map(len, rows)], [*map(len, columns)])
        rough[(shared == shorter) & (shorter >= SHORTEST_PART)] += 1
        rough[targets >= sources[:, None]] = 0
        attested = self._support[targets] > 1
        for source, scores in zip(sources.tolist(), rough, strict=True):
            near = np.flatnonzero(scores >= BANDS[0])
            near = near[np.argsort(-scores[near], kind="stable")]
            best = [*near[attested[near]][:ATTESTED_CANDIDATES], *near[~attested[near]][:RARE_CANDIDATES]]
            for target in targets[best].tolist():
                if (band := _band(self._ranked[source].mention.name, self._ranked[target].mention.name)) >= 0:
                    yield source, target, band


@lru_cache(maxsize=1 << 17)
def _band(one: str, other: str) -> int:
    band = int(BANDS.searchsorted(similarity(one, other), "right")) - 1
    return PART if band < FIRST_CLOSE_BAND and is_part(one, other) else band
