"""How many entities are still to be found, with 90% intervals."""

from dataclasses import dataclass
from math import exp, log, sqrt

import numpy as np

from orchestrator.engines.crowdgather.census import Census
from orchestrator.engines.crowdgather.domain import Node
from orchestrator.engines.crowdgather.forecast import LEAST_HIDDEN
from orchestrator.engines.crowdgather.population import LOG_TOTAL_DEVIATION, Likelihood, Population
from orchestrator.engines.crowdgather.shares import Shares
from orchestrator.questions import Estimate

NINETY_PERCENT = 1.645  # standard deviations
TILT = 2.0
# The rare entities' popularity is extrapolated, which the posterior does not allow for. This is added to the
# deviation of the log: the first part always, and the second for each factor of e by which the unseen outnumber.
MISFIT, MISFIT_GROWTH = 0.25, 0.25


@dataclass(frozen=True)
class Part:
    """The whole domain, or one top-level value of an attribute."""

    column: str
    value: str
    found: int
    remaining: Estimate


def estimate(
    census: Census, shares: Shares, likelihood: Likelihood, population: Population, rng: np.random.Generator
) -> list[Part]:
    """The whole domain first. The posterior's width comes from how far a tilt on the total moves the fit."""
    domain = census.domain
    tilted = likelihood.fit(population.parameters, TILT)
    unseen = likelihood.unseen(population)
    moved = log(tilted.total / population.total)
    leverage = log((likelihood.unseen(tilted) + 1) / (unseen + 1)) / moved if moved > 1e-4 else 1.0
    variance = min(max(moved, 0) / TILT * leverage**2, LOG_TOTAL_DEVIATION**2)
    variance += (MISFIT + MISFIT_GROWTH * log(1 + unseen / (len(census.entities) + 1))) ** 2

    tops = [domain.root, *domain.children(domain.root)]
    row: dict[Node, int] = {}
    for node in [*map(tuple, population.nodes.tolist()), *tops]:
        row.setdefault(node, len(row))
    members, block_shares = shares.blocks(domain.array(list(row)), rng)
    left = members @ population.blocks(members[: len(population.nodes)], block_shares)[1].sum(1)
    nodes, doubts = domain.array(tops), census.doubts()
    behind_claims = domain.members(nodes, domain.array(list(doubts))) @ np.array(list(doubts.values())) * LEAST_HIDDEN
    return [
        Part(
            *next(iter(domain.conditions(node).items()), ("", "")),
            found=int(found),
            remaining=interval(left[row[node]] + hidden, variance + spread),
        )
        for node, found, hidden, spread in zip(
            tops, census.inside(nodes).sum(1), behind_claims, shares.variance(nodes), strict=True
        )
    ]


def interval(count: float, log_variance: float) -> Estimate:
    """For a Poisson count whose mean is lognormal, to the nearest entity."""
    reach = NINETY_PERCENT * sqrt(log_variance + 1 / (count + 1))
    return Estimate(round(count), int(count * exp(-reach)), max(round(count), round(count * exp(reach))))
