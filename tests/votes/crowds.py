"""Small generated crowds with a known truth."""

from dataclasses import dataclass

import numpy as np

from orchestrator.votes.annotations import Annotations


@dataclass(frozen=True)
class NumberedTruth:
    """A question's key is its place in `values`: a label for a tuple, a precision for a rule."""

    values: object

    def label(self, question):
        return int(self.values[int(question.key)])

    def precision(self, question):
        return float(self.values[int(question.key)])


def ballots_of(*rows, items=None, classes=2):
    item, worker, label = np.array(rows, np.int64).reshape(-1, 3).T
    return Annotations(item, worker, label, items or item.max() + 1, classes)


def independent(truth, accuracies, per_item, classes=2, seed=0):
    """Each item goes to so many workers, each right with their own chance and otherwise wrong at random."""
    rng = np.random.default_rng(seed)
    item = np.repeat(np.arange(len(truth)), per_item)
    worker = rng.random((len(truth), len(accuracies))).argsort(1)[:, :per_item].ravel()
    right = rng.random(len(item)) < np.asarray(accuracies)[worker]
    label = np.where(right, truth[item], (truth[item] + rng.integers(1, classes, len(item))) % classes)
    return Annotations(item, worker, label, len(truth), classes)
