"""Annotations as a sparse matrix, so that each half of an EM step is one product."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from orchestrator.arrays import Floats
from orchestrator.votes.annotations import Annotations

MAX_RATES = 500_000  # workers times classes squared; past it, the least busy workers are modelled as one
SINGLE_PRECISION = 5000  # items times classes; past it, speed is worth more than the last digits


class AnnotationMatrix:
    """Arrays about items have the item last, which makes sums over a few classes quick."""

    def __init__(self, annotations: Annotations) -> None:
        answers = np.bincount(annotations.worker)
        rank = np.argsort(np.argsort(-answers, kind="stable"))
        self.classes = annotations.classes
        self.workers = min(int(np.count_nonzero(answers)), max(MAX_RATES // self.classes**2, 1))
        self.worker = worker = np.minimum(rank, self.workers - 1)[annotations.worker]
        self.dtype: Any = np.float32 if annotations.items * self.classes > SINGLE_PRECISION else np.float64
        cells = (annotations.item, worker * self.classes + annotations.label)
        shape = (annotations.items, self.workers * self.classes)
        self._by_item = csr_array((np.ones(len(worker), self.dtype), cells), shape=shape)
        self._by_cell = self._by_item.T

    def counts(self, belief: Floats) -> Floats:
        """From a belief by (state..., item) to the expected counts by (worker, label, state...)."""
        counts: Floats = self._by_cell @ belief.reshape(-1, belief.shape[-1]).T
        return counts.reshape(self.workers, self.classes, *belief.shape[:-1])

    def log_likelihood(self, rates: Floats) -> Floats:
        """From rates by (worker, label, state...) to the log-likelihood by (state..., item)."""
        by_item = self._by_item @ rates.reshape(self.workers * self.classes, -1)
        return np.ascontiguousarray(by_item.T).reshape(*rates.shape[2:], -1)


def normalised(log_weights: Floats) -> tuple[Floats, Floats]:
    """For each item, the weights as shares over all its states, and the log of their total."""
    states = tuple(range(log_weights.ndim - 1))
    top = log_weights.max(states)
    weights = np.exp(log_weights - top)
    total = weights.sum(states)
    weights /= total
    return weights, top + np.log(total)
