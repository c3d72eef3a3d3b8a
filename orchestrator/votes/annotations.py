"""What every voting method takes and returns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from orchestrator.arrays import Floats, Ints
from orchestrator.columns import Coded


@dataclass(frozen=True)
class Annotations:
    """Who said what about which item: three aligned arrays of codes, counted from 0."""

    item: Ints
    worker: Ints
    label: Ints
    items: int  # some may have no annotation
    classes: int = 2

    def tally(self) -> Ints:
        """The number of annotations for each item and class."""
        counts = np.bincount(self.item * self.classes + self.label, minlength=self.items * self.classes)
        return counts.reshape(self.items, self.classes)


@dataclass(frozen=True)
class Posterior:
    """Each array has a row for each item and a column for each class."""

    probability: Floats  # the posterior
    evidence: Floats  # the log-likelihood of the item's annotations, without its prior
    next_right: Floats  # if that class is the true one, the chance that one more annotation says so


def shares(weights: Floats | Ints) -> Floats:
    """Weights as shares of their total along the second axis."""
    parts: Floats = weights / weights.sum(1, keepdims=True)
    return parts


def codes(names: Sequence[str]) -> tuple[list[str], Ints]:
    """The distinct names in the order of first use, and each entry's place among them."""
    coded = Coded.of(names)
    return list(coded.values), coded.codes
