"""Votes weighted by each worker's confusion rates."""

import numpy as np

from orchestrator.votes.ballots import Ballots, Floats, Verdicts


def weighted(ballots: Ballots, prior: Floats | None = None) -> Verdicts:
    """Dawid and Skene's EM. `prior` has a row for each item; a row with a 1 in it is gold."""
    k, workers = ballots.classes, int(ballots.worker.max(initial=0)) + 1
    prior = np.full((ballots.items, k), 1 / k) if prior is None else prior
    newcomer = 1 + 4 * np.eye(k)
    confusion = np.tile(newcomer / newcomer.sum(1), (workers, 1, 1))
    for _ in range(20):
        said = np.log(confusion[ballots.worker, :, ballots.label])
        evidence = np.stack([np.bincount(ballots.item, column, ballots.items) for column in said.T], axis=1)
        probability = prior * np.exp(evidence - evidence.max(1, keepdims=True))
        probability /= probability.sum(1, keepdims=True)
        cell = ballots.worker * k + ballots.label
        seen = [np.bincount(cell, column, workers * k) for column in probability[ballots.item].T]
        counts = np.stack(seen).reshape(k, workers, k).transpose(1, 0, 2) + newcomer
        confusion = counts / counts.sum(2, keepdims=True)
    pooled = counts.sum(0)
    return Verdicts(probability, evidence, np.tile(np.diag(pooled) / pooled.sum(1), (ballots.items, 1)))
