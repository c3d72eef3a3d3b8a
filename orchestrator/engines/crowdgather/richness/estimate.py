"""Bounds on how many entities remain, from the profile likelihood of `population` (as in Cormack, 1992).

No sample sets an upper bound, since any number of entities may be too rare to have come up. Only the crowd's word
that there are no more does. The lower bound counts only the unseen that are about as popular as some that were seen.
"""

from collections.abc import Sequence
from functools import cached_property
from math import ceil, inf, sqrt
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from orchestrator.arrays import Floats
from orchestrator.engines.crowdgather.domain import Node
from orchestrator.engines.crowdgather.resolution.entities import EntitySet
from orchestrator.engines.crowdgather.richness.exhaustion import Exhaustion
from orchestrator.engines.crowdgather.richness.population import LogPosterior, Population
from orchestrator.engines.crowdgather.richness.shares import Shares
from orchestrator.questions import Estimate

ONE_SIDED = 1.282  # standard deviations, for 90%
TILT, MOST_REACH = 3.0, 4  # the profile is followed that many times as far as the tilt took it, at most
RAREST_SHARE = 0.15  # of the entities seen: among these the count of the unseen fades out, and below them it is 0
MISFIT = 0.3  # a deviation of the log, for the shape of popularity, which more answers don't pin down
MOST_THINNING = 2.0
# Lists that exclude all that is known can't repeat a name, and leave the total to its prior. Then the lower bound is
# only that, nine times in ten, a tenth is still to come (Gott, 1993). Each chance of a repeat may raise it a little.
BLIND_SHARE, NO_REPEATS = 1 / 9, 2.3  # the second is the 90% limit on the mean of a Poisson count of 0
LEAST_HIDDEN = 3  # entities, behind a false "there are no more"
CLOSED = 0.035  # the most that all the claims on a place may be in doubt, for an upper bound


class Part(NamedTuple):
    """The whole domain, or one top-level value of an attribute."""

    column: str
    value: str
    found: int
    remaining: Estimate


class RichnessEstimate:
    """The population model, fitted to an entity set."""

    def __init__(self, entity_set: EntitySet, seed: int) -> None:
        self.entity_set, self._seed = entity_set, seed
        self.shares, self.exhaustion = Shares(entity_set), Exhaustion(entity_set)
        self._log_posterior = LogPosterior(entity_set, self.exhaustion.samples, self.shares, self.rng())
        self.population = self._log_posterior.fit()

    def rng(self) -> np.random.Generator:
        """A fresh one for each use, so that no result depends on which others were asked for."""
        return np.random.default_rng(self._seed)

    @cached_property
    def parts(self) -> list[Part]:
        """The whole domain first."""
        domain, population = self.entity_set.domain, self.population
        tops = [domain.root, *domain.children(domain.root)]
        nodes = list(dict.fromkeys([*map(tuple, population.nodes.tolist()), *self.exhaustion.dry, *tops]))
        members, block_shares = self.shares.blocks(domain.array(nodes), self.rng())
        row = {node: at for at, node in enumerate(nodes)}
        own, array = members[[row[node] for node in tops]], domain.array(tops)

        # A tilt of t moves a normal log by t times its variance, which says how many deviations it has gone.
        fits = population, self._log_posterior.fit(population.parameters, TILT)
        unseen = [fit.blocks(members[: len(fit.nodes)], block_shares)[1] for fit in fits]
        moved = max(np.log1p(unseen[0].sum()) - np.log1p(unseen[1].sum()), 1e-6)
        values, tilted = (
            np.log1p(own @ self._supported(fit, each, nodes, members)) for fit, each in zip(fits, unseen, strict=True)
        )
        fall = (values - tilted).clip(0) * min(ONE_SIDED / sqrt(TILT * moved), MOST_REACH)
        means = np.expm1(values - np.hypot(fall, ONE_SIDED * np.sqrt(self.shares.variance(array) + MISFIT**2))).clip(0)
        means *= self.exhaustion.fluency
        founds = self.entity_set.inside(array).sum(1)
        lows = (means - ONE_SIDED * np.sqrt(means)).clip(0, founds * BLIND_SHARE + self._repeat_chances / NO_REPEATS)

        doubts = np.exp(members.T @ np.log([self.exhaustion.false_claims.get(node, 1.0) for node in nodes]))
        closed = own @ (doubts > CLOSED) == 0
        highs = np.where(closed, self._most_hidden(tops) if closed.any() else 0, inf)
        return [
            Part(*next(iter(domain.conditions(node).items()), ("", "")), int(found), _estimate(*figures))
            for node, found, *figures in zip(tops, founds, np.expm1(values), lows, highs, strict=True)
        ]

    def _supported(self, population: Population, unseen: Floats, nodes: Sequence[Node], members: csr_array) -> Floats:
        """The unseen in each block that the answers vouch for, given those in each class of popularity."""
        seen = population.classes.sum(0).cumsum()
        counted = unseen @ (seen / (RAREST_SHARE * seen[-1] + 1e-9)).clip(max=1) * self._thinning**2
        supported: Floats = counted * np.exp(members.T @ np.log(self.exhaustion.still_open(nodes, members @ counted)))
        return supported

    @cached_property
    def _repeat_chances(self) -> int:
        """The pairs of a name given and an earlier one that it could have repeated, as in Schnabel (1938)."""
        seen: set[int] = set()
        chances = 0
        for sample in self.entity_set.samples:
            chances += len(sample.found) * (len(seen) - len(seen.intersection(sample.excluded)))
            seen.update(sample.found)
        return chances

    @cached_property
    def _thinning(self) -> float:
        """Holding back doubtful names drops real singletons, and richness grows with the square of their number."""
        held_back = sum(entity.real for entity in self.entity_set.doubtful if entity.mentions)
        singletons = sum(entity.mentions == 1 for entity in self.entity_set.entities)
        return min(1 + held_back / (singletons + 1), MOST_THINNING)

    def _most_hidden(self, nodes: Sequence[Node]) -> Floats:
        """What a closed node may still hold: behind false claims, and among the doubtful.

        A name that one worker gave hints at another, as often as names are garbled or this crowd's claims fail.
        """
        entity_set, domain, claims = self.entity_set, self.entity_set.domain, self.exhaustion.false_claims
        refuted = np.mean([not sample.exhaustive for sample in entity_set.samples if sample.response.no_more])
        alone = [entity for entity in entity_set.entities if entity.alone]
        places = domain.array([*claims, *(entity.place for entity in (*entity_set.doubtful, *alone))])
        chances = [
            *(LEAST_HIDDEN * chance for chance in claims.values()),
            *(entity.real for entity in entity_set.doubtful),
            *[max(entity_set.error_rate, float(refuted))] * len(alone),
        ]
        means = domain.members(domain.array(nodes), places) @ np.array(chances)
        most: Floats = means + 2 * np.sqrt(means)
        return most


def _estimate(value: float, low: float, high: float) -> Estimate:
    """In whole entities."""
    return Estimate(round(value), int(low), None if high == inf else ceil(max(value, high)))
