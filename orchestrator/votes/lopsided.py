"""Weighted votes on checks, nearly all of which have the same true answer.

Dawid and Skene's EM with firm priors. From such annotations alone, voters who often can't find a real entity look
the same as voters who guess, and `votes.weighted` would give up on both. So it is assumed, until the annotations say
otherwise, that few people vouch for what is false. A yes then counts for much, and a no for as much as its
worker's readiness to say yes allows.
"""

import numpy as np
from scipy.special import softmax

from orchestrator.arrays import Floats
from orchestrator.votes.annotations import Annotations, Posterior

# For a true no and a true yes: the prior chance of a yes, its weight for the crowd, and the crowd's for a worker.
SAYS_YES = np.array([0.12, 0.75])
CROWD_WEIGHT = np.array([30, 8])
WORKER_WEIGHT = np.array([10, 3])
SHARED_ERROR = 0.15  # the correlation between two workers' errors on one check
LONG_SHOTS_WEIGHT = 10  # in checks, for taking their priors as given
EM_STEPS = 25


def lopsided(annotations: Annotations, prior: Floats | None = None) -> Posterior:
    """Each annotation is weighed by its worker's other annotations.

    If many long shots get a yes, their priors are raised, or the voters would be blamed for vouching for anything.
    """
    belief = prior = np.full((annotations.items, 2), 0.5) if prior is None else prior
    adjusted, long_shots = prior.copy(), prior[:, 1] < 0.5
    yes = annotations.label[:, None]
    discount = 1 + SHARED_ERROR * (annotations.tally().sum(1, keepdims=True) - 1).clip(0)
    for _ in range(EM_STEPS):
        cast = belief[annotations.item]
        crowd = ((cast * yes).sum(0) + CROWD_WEIGHT * SAYS_YES) / (cast.sum(0) + CROWD_WEIGHT)
        rates = (_others(annotations, cast * yes) + WORKER_WEIGHT * crowd) / (
            _others(annotations, cast) + WORKER_WEIGHT
        )
        rates[:, 1] = rates.max(1)  # nobody is taken to mean the opposite of what they say
        said = np.log(np.where(yes, rates, 1 - rates))
        evidence = (
            np.column_stack([np.bincount(annotations.item, column, annotations.items) for column in said.T]) / discount
        )
        belief = softmax(np.log(adjusted) + evidence, axis=1)
        found, expected = (chances[long_shots].sum(0) + LONG_SHOTS_WEIGHT for chances in (belief, adjusted))
        adjusted[long_shots] *= found / expected
        adjusted /= adjusted.sum(1, keepdims=True)
    return Posterior(belief, evidence, np.tile([1 - crowd[0], crowd[1]], (annotations.items, 1)))


def _others(annotations: Annotations, values: Floats) -> Floats:
    """For each annotation, the sum of the values of its worker's other annotations."""
    totals = np.column_stack([np.bincount(annotations.worker, column) for column in values.T])
    others: Floats = totals[annotations.worker] - values
    return others
