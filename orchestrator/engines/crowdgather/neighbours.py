"""The odds that one variant is a misspelling of a near one.

They compare two expected counts: the misspellings that the stronger variant's mentions would produce at that
nearness, and the real, rare names that would lie as near by chance. The first rate is fitted by EM. The second is
measured among well-attested names, so a domain that is full of look-alikes merges less.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, Postfix, Prefix

from orchestrator.engines.crowdgather.domain import Domain
from orchestrator.engines.crowdgather.spelling import is_part, similarity
from orchestrator.engines.crowdgather.variants import Variant
from orchestrator.votes.ballots import Floats, Ints

# Bands of similarity, and last a band for a name that starts or ends another. Each has two priors: the share of
# slips that fall in it, and the chance that two different names do.
BANDS = np.array([0.4, 0.5, 0.6, 0.68, 0.76, 0.82, 0.88])
TYPOS_IN_BAND = np.array([0.02, 0.03, 0.05, 0.1, 0.14, 0.22, 0.39, 0.05])
CHANCE_IN_BAND = np.array([2e-2, 8e-3, 2e-3, 5e-4, 2e-4, 6e-5, 2e-5, 5e-4])
PART = len(BANDS)
FIRST_CLOSE_BAND = 3
SHORTEST_PART = 3  # letters

USUAL_TYPO_RATE, TYPO_RATE_WEIGHT = 0.03, 50  # for each mention, and in mentions
CHANCE_WEIGHT = 2  # in near pairs
UNSEEN_RIVALS = 50  # rare real names besides those in hand, so that a short list does not merge whatever is near
ATTESTED_NEIGHBOURS, RARE_NEIGHBOURS = 5, 2
EM_STEPS = 30
PAIRS_AT_ONCE = 2_000_000


class Neighbours:
    """The near pairs among variants that are ranked by support. A pair's target ranks above its source."""

    def __init__(self, domain: Domain, ranked: Sequence[Variant]) -> None:
        self._ranked, self._support = ranked, np.array([variant.support for variant in ranked])
        places = {place: at for at, place in enumerate(dict.fromkeys(variant.place for variant in ranked))}
        self._place = np.array([places[variant.place] for variant in ranked], dtype=np.int64)
        members = domain.members(domain.array(list(places)), domain.array([variant.place for variant in ranked]))
        found: list[tuple[int, int, int]] = []
        for place, inside in enumerate(np.split(members.indices, members.indptr[1:-1])):
            if len(inside) > 1:
                sources = inside[self._place[inside] == place]
                for some in np.array_split(sources, 1 + len(sources) * len(inside) // PAIRS_AT_ONCE):
                    found += self._near(some, inside[inside < some.max(initial=0)])
        self.source, self.target, self._band = np.array(sorted(found), dtype=np.int64).reshape(-1, 3).T
        self.close = (self._band >= FIRST_CLOSE_BAND) & (self._band != PART)
        """Whether each pair is near enough to be merged with no vote."""

    def odds(self, factor: Floats, most_typos: float) -> Floats:
        """For each pair, if its target is real. `factor` is all else that is known of it, and is left to apply."""
        rates = prior = USUAL_TYPO_RATE * TYPOS_IN_BAND
        unseen = 1 + UNSEEN_RIVALS * np.bincount(self._place) / len(self._place)
        real, attested = np.ones(len(self._support)), self._support > 1
        for _ in range(EM_STEPS):
            rates = rates * min(1, most_typos / rates.sum())
            rivals = (np.bincount(self._place, real * ~attested) + unseen)[self._place[self.source]]
            odds: Floats = (rates / self._by_chance(real))[self._band] * self._support[self.target] / rivals
            weighed = odds * factor * real[self.target]
            real = 1 / (1 + np.bincount(self.source, weighed, len(real)))
            typos = np.bincount(self._band, weighed * real[self.source] * attested[self.target], len(prior))
            rates = (typos + TYPO_RATE_WEIGHT * prior) / (self._support[attested].sum() + TYPO_RATE_WEIGHT)
        return odds

    def _by_chance(self, real: Floats) -> Floats:
        """How often two different names of one place fall in each band."""
        attested = np.bincount(self._place, self._support > 1)
        near = np.bincount(self._band, (real * (self._support > 1))[self.source], len(CHANCE_IN_BAND))
        rates: Floats = (near + CHANCE_WEIGHT) / (attested @ (attested - 1) / 2 + CHANCE_WEIGHT / CHANCE_IN_BAND)
        return rates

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
            best = [*near[attested[near]][:ATTESTED_NEIGHBOURS], *near[~attested[near]][:RARE_NEIGHBOURS]]
            for target in targets[best].tolist():
                names = self._ranked[source].mention.name, self._ranked[target].mention.name
                band = int(BANDS.searchsorted(similarity(*names), "right")) - 1
                if band < FIRST_CLOSE_BAND and is_part(*names):
                    yield source, target, PART
                elif band >= 0:
                    yield source, target, band
