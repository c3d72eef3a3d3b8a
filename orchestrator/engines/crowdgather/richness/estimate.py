"""Species richness from the posterior mode of `population`, with 90% lognormal intervals.

The posterior variance comes from exponential tilting: the further a tilt on the total moves the mode, the wider it is.
"""

from functools import cached_property
from math import exp, log, sqrt
from typing import NamedTuple

import numpy as np

from orchestrator.engines.crowdgather.resolution.entities import EntitySet
from orchestrator.engines.crowdgather.richness.population import LOG_TOTAL_DEVIATION, LogPosterior
from orchestrator.engines.crowdgather.richness.shares import Shares
from orchestrator.questions import Estimate

NINETY_PERCENT = 1.645  # standard deviations
TILT = 2.0
LEAST_HIDDEN = 3  # entities, behind a false "there are no more"
# The rare entities' popularity is extrapolated, which the posterior does not allow for. This is added to the
# deviation of the log: the first part always, and the second for each factor of e by which the unseen outnumber.
MISFIT, MISFIT_GROWTH = 0.25, 0.25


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
        self.shares = Shares(entity_set)
        self._log_posterior = LogPosterior(entity_set, self.shares, self.rng())
        self.population = self._log_posterior.fit()

    def rng(self) -> np.random.Generator:
        """A fresh one for each use, so that no result depends on which others were asked for."""
        return np.random.default_rng(self._seed)

    @cached_property
    def parts(self) -> list[Part]:
        """The whole domain first. The posterior's width comes from how far a tilt on the total moves the fit."""
        entity_set, population, log_posterior = self.entity_set, self.population, self._log_posterior
        domain = entity_set.domain
        tilted = log_posterior.fit(population.parameters, TILT)
        unseen = log_posterior.unseen(population)
        moved = log(tilted.total / population.total)
        leverage = log((log_posterior.unseen(tilted) + 1) / (unseen + 1)) / moved if moved > 1e-4 else 1.0
        variance = min(max(moved, 0) / TILT * leverage**2, LOG_TOTAL_DEVIATION**2)
        variance += (MISFIT + MISFIT_GROWTH * log(1 + unseen / (len(entity_set.entities) + 1))) ** 2

        tops = [domain.root, *domain.children(domain.root)]
        row = {node: at for at, node in enumerate(dict.fromkeys([*map(tuple, population.nodes.tolist()), *tops]))}
        members, block_shares = self.shares.blocks(domain.array(list(row)), self.rng())
        left = members @ population.blocks(members[: len(population.nodes)], block_shares)[1].sum(1)
        nodes, false_claims = domain.array(tops), entity_set.false_claim_probabilities()
        behind_claims = (
            domain.members(nodes, domain.array(list(false_claims)))
            @ np.array(list(false_claims.values()))
            * LEAST_HIDDEN
        )
        return [
            Part(
                *next(iter(domain.conditions(node).items()), ("", "")),
                found=int(found),
                remaining=interval(left[row[node]] + hidden, variance + spread),
            )
            for node, found, hidden, spread in zip(
                tops, entity_set.inside(nodes).sum(1), behind_claims, self.shares.variance(nodes), strict=True
            )
        ]


def interval(count: float, log_variance: float) -> Estimate:
    """For a Poisson count whose mean is lognormal, to the nearest entity."""
    reach = NINETY_PERCENT * sqrt(log_variance + 1 / (count + 1))
    return Estimate(round(count), int(count * exp(-reach)), max(round(count), round(count * exp(reach))))
