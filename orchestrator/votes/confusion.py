"""Each worker's confusion rates, drawn toward the crowd's by as much as workers turn out to be alike.

Counts and rates are indexed by worker, label given and true class.
"""

import numpy as np
from scipy.special import expit, logit

from orchestrator.arrays import Floats
from orchestrator.votes.annotations import shares

# What is expected of a crowd before any answer. Variances are of the log-odds of being right.
USUAL_ACCURACY = 0.85
CROWD_VARIANCES = np.array([1.5, 0.2])  # of skill and of lean, between one crowd and another
WORKER_VARIANCES = np.array([0.5, 1.0])  # the same within a crowd
USUAL_WORKERS = 4  # the latter count for this many workers seen
LEAST_EDGE = 0.2  # a crowd beats chance by these log-odds, which rules out the fit with the labels swapped
LEAST_WORKER_EDGE = 0.02

# Which wrong label a worker gives. Each figure is in wrong answers for each label.
CROWD_MISTAKES_WEIGHT = 2
TASTE_WEIGHT = 4


class Confusions:
    """A hierarchical model, improved by one step for each set of expected counts that it is shown.

    A worker's log-odds of being right on a class is the crowd's, plus a skill that all classes share, plus
    a lean toward some classes at the others' expense. Both are normal, and their variances are learned by
    Laplace's approximation. A newcomer is thus an average member of this crowd. Without `contrarians`,
    nobody is worse than chance, so no annotation ever counts against its own label.
    """

    def __init__(self, workers: int, classes: int, *, contrarians: bool = True) -> None:
        self._least_edge = -np.inf if contrarians else LEAST_WORKER_EDGE
        self._crowd = np.full(classes, logit(USUAL_ACCURACY))
        self._odds = np.tile(self._crowd, (workers, 1))
        self._variances = WORKER_VARIANCES

    def update(self, counts: Floats) -> Floats:
        """The rates, given the counts."""
        diagonal = np.eye(counts.shape[1])
        right = self._accuracy(np.einsum("wzz->wz", counts), counts.sum(1))[:, None]
        return diagonal * right + (1 - right) * _mistakes(np.maximum(counts, 0) * (1 - diagonal))

    def _accuracy(self, right: Floats, answers: Floats) -> Floats:
        """One Newton step for the crowd and all its workers together."""
        workers, classes = right.shape
        chance = expit(self._odds)
        curvature = answers * chance * (1 - chance)
        pull = right - answers * chance + curvature * self._odds
        precision = _precision(self._variances, classes)
        doubt = _Covariances(curvature, precision)

        expected = _precision(CROWD_VARIANCES, classes)
        self._crowd = np.linalg.solve(
            workers * precision - precision @ doubt.total @ precision + expected,
            precision @ doubt.times(pull).sum(0) + expected.sum(1) * logit(USUAL_ACCURACY),
        )
        self._crowd += max(logit(1 / classes) + LEAST_EDGE - self._crowd.mean(), 0)
        self._odds += np.clip(doubt.times(pull + precision @ self._crowd) - self._odds, -1, 1)
        self._odds += np.maximum(logit(1 / classes) + self._least_edge - self._odds.mean(1, keepdims=True), 0)

        scatter = (self._odds - self._crowd).T @ (self._odds - self._crowd) + doubt.total
        seen = np.array([scatter.mean(), (scatter.trace() - classes * scatter.mean()) / (classes - 1)])
        self._variances = (seen + USUAL_WORKERS * WORKER_VARIANCES) / (workers + USUAL_WORKERS)
        accuracy: Floats = expit(self._odds)
        return accuracy


def _precision(variances: Floats, classes: int) -> Floats:
    skill, lean = variances
    shared = np.full((classes, classes), 1 / classes)
    precision: Floats = shared / (classes * skill) + (np.eye(classes) - shared) / lean
    return precision


class _Covariances:
    """For each worker, the inverse of `precision` plus their curvature, by Sherman and Morrison's formula."""

    def __init__(self, curvature: Floats, precision: Floats) -> None:
        coupling = precision[0, 1]
        self._own = 1 / (curvature + precision[0, 0] - coupling)
        self._shared = self._own * coupling / (1 + coupling * self._own.sum(1, keepdims=True))
        self.total = np.diag(self._own.sum(0)) - self._shared.T @ self._own

    def times(self, vectors: Floats) -> Floats:
        scaled = self._own * vectors
        product: Floats = scaled - self._shared * scaled.sum(1, keepdims=True)
        return product


def _mistakes(wrong: Floats) -> Floats:
    """How wrong answers divide among the labels: as the crowd's do, tilted by the worker's own favourites."""
    classes = wrong.shape[1]
    crowd = shares(wrong.sum(0, keepdims=True) + 1 - np.eye(classes))
    taste = (wrong.sum(2) + TASTE_WEIGHT) / (wrong.sum(1) @ crowd[0].T + TASTE_WEIGHT)
    return shares(wrong + CROWD_MISTAKES_WEIGHT * (classes - 1) * shares(crowd * taste[:, :, None]))
