"""Which entities are real, and which workers invent them.

An entity that two workers named is real. One that a single worker named looks the same whether it is rare or
invented, but inventions come in runs: each worker has one of a few rates of invention, and the evidence on some
of their entries speaks for the rest. That evidence is the votes on those entries, and whether fewer of them are
named by others than is usual for the same query. Untidy typing counts against a worker too. How common each rate
is in this crowd, and how untidy the workers at each rate are, is fitted by EM.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, expit, softmax

from orchestrator.arrays import Floats, Ints

RATES = expit(np.linspace(-6, 1.5, 4))  # the share of a worker's entries that are invented, from hardly any to most
SLOPPY_CROWD = softmax(-np.log(3) * np.arange(len(RATES)))  # before any evidence, each is a third as common as the last
SLOPPY_SLIPS = 0.02  # the rate of plain slips from which a crowd gets all of that prior
PRIOR_WORKERS, UNTIDY_WORKERS = 8, 3  # the weights of that prior, and of the one on untidiness
OVERLAP_WEIGHT = 0.5  # an honest specialist also names what others don't, so this evidence is discounted
UNTIDY_ODDS = np.geomspace(0.5, 2, len(RATES))  # the prior at each rate, from half the crowd's to twice
UNTIDY_CONCENTRATION = 10  # of the beta distribution of a worker's own share of untidy rows
EM_STEPS = 8
FABRICATING, SUSPECTED = 0.25, 0.95  # a rate of invention that costs a worker their access, and how sure that must be


@dataclass(frozen=True)
class Claims:
    """Aligned arrays, with an item for each time that a worker named an entity."""

    worker: Ints
    query: Ints  # the same for queries that are alike
    alone: Floats  # 1 where nobody else named the entity, or else 0
    evidence: Floats  # of the votes, in log odds


@dataclass(frozen=True)
class InventionPosterior:
    habits: Floats  # for each worker, the chance of each of the `RATES`
    real_given: Floats  # for each claim, the chance that it is real at each of the `RATES`
    real: Floats  # for each claim


def fabricating(habits: Floats) -> float:
    return float(habits[RATES > FABRICATING].sum())


def sloppiness(slips: float) -> float:
    """From 0 to 1, for a crowd with this rate of plain slips."""
    return min(1, slips / SLOPPY_SLIPS)


def assess(claims: Claims, typing: Ints, slips: float) -> InventionPosterior:
    """`typing` has a row for each worker: their untidy rows and their tidy ones."""
    prior = sloppiness(slips) * SLOPPY_CROWD + (1 - sloppiness(slips)) * np.eye(len(RATES))[0]
    untidy_odds = UNTIDY_ODDS
    crowd, real = prior, np.ones(len(claims.worker))
    alone, support = claims.alone[:, None], np.exp(claims.evidence)[:, None]
    weight = OVERLAP_WEIGHT * _comparable(claims)[:, None]
    for _ in range(EM_STEPS):
        rare = (np.bincount(claims.query, real * claims.alone) + 1) / (np.bincount(claims.query, real) + 1)
        rare_and_real = (1 - RATES) * rare[claims.query, None]
        real_given = np.where(alone, rare_and_real * support / (rare_and_real * support + RATES), 1)
        overlap = np.log(np.where(alone, rare_and_real + RATES, 1 - RATES))
        votes = alone * np.log((rare_and_real * support + RATES) / (rare_and_real + RATES))
        fit = np.column_stack([np.bincount(claims.worker, column) for column in (weight * overlap + votes).T])
        habits = softmax(fit + sloppiness(slips) * _tidiness(typing, untidy_odds) + np.log(crowd), axis=1)
        crowd = (habits.sum(0) + PRIOR_WORKERS * prior) / (len(habits) + PRIOR_WORKERS)
        untidy_odds = _untidy_odds(typing, habits)
        real = (habits[claims.worker] * real_given).sum(1)
    return InventionPosterior(habits, real_given, real)


def _comparable(claims: Claims) -> Floats:
    """The share of each claim's query that came from other workers. With none, nothing shows what is usual."""
    pair = np.unique(claims.query * (claims.worker.max() + 1) + claims.worker, return_inverse=True)[1]
    share: Floats = 1 - np.bincount(pair)[pair] / np.bincount(claims.query)[claims.query]
    return share


def _untidy_odds(typing: Ints, habits: Floats) -> Floats:
    """At each rate, against the crowd's. They never fall as the rate rises."""
    crowd = (typing[:, 0].sum() + 1) / (typing[:, 1].sum() + 1)
    weight = habits / (1 + UNTIDY_CONCENTRATION / typing.sum(1, keepdims=True))
    prior = expit(np.log(crowd * UNTIDY_ODDS))
    shares = (typing[:, 0] / typing.sum(1) @ weight + UNTIDY_WORKERS * prior) / (weight.sum(0) + UNTIDY_WORKERS)
    odds: Floats = np.maximum.accumulate(shares / (1 - shares)) / crowd
    return odds


def _tidiness(typing: Ints, against_crowd: Floats) -> Floats:
    """The beta-binomial log-likelihood of each worker's typing, at each of the `RATES`."""
    untidy, tidy = typing.T[:, :, None]
    odds = against_crowd * (untidy.sum() + 1) / (tidy.sum() + 1)
    alpha, beta = UNTIDY_CONCENTRATION * odds / (1 + odds), UNTIDY_CONCENTRATION / (1 + odds)
    fit: Floats = betaln(alpha + untidy, beta + tidy) - betaln(alpha, beta)
    return fit
