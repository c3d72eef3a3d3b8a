"""What the figures are about, and what is known of its mistakes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from orchestrator.arrays import Floats, Ints

SIMULATIONS = 2_000
SHARED_ERROR = 0.08  # the error that even the surest prediction is taken to have, for Neyman's allocation
RARE = 0.25  # each predicted class gets about this much of an even part of the sample, at least
BY_DOUBT = 0.8  # of the draws among pairs that are predicted not to match; the rest are spread evenly


@dataclass(frozen=True)
class ReviewPopulation:
    """The units that the owner could be asked about: distinct items, pairs or entities."""

    posterior: Floats  # units x classes; the likeliest class is the one exported
    size: Floats  # the rows that each unit stands for
    sparse: bool = False  # pairs, of which nearly all are plainly no match

    @cached_property
    def predicted(self) -> Ints:
        return np.asarray(self.posterior.argmax(axis=1))

    @cached_property
    def doubt(self) -> Floats:
        return np.asarray(1 - self.posterior.max(axis=1))

    @cached_property
    def chance(self) -> Floats:
        """Each unit's chance in one draw of the checking sample."""
        predicted, doubt, size = self.predicted, self.doubt.clip(0, 0.5), self.size
        spread = size * np.sqrt(SHARED_ERROR + doubt * (1 - doubt))
        within = _within(predicted, spread)
        if self.sparse:
            unmatched = BY_DOUBT * _within(predicted, np.sqrt(doubt + 1e-9)) + (1 - BY_DOUBT) * _within(predicted, size)
            within = np.where(predicted == 0, unmatched, within)
        even = 1 / self.posterior.shape[1]
        parts = (
            np.full(2, even) if self.sparse else np.maximum(np.bincount(predicted, spread) / spread.sum(), RARE * even)
        )
        chance = within * parts[predicted]
        return np.asarray(chance / chance.sum())

    def only(self, units: Ints) -> "ReviewPopulation":
        return ReviewPopulation(self.posterior[units], self.size[units], self.sparse)


def _within(group: Ints, mass: Floats) -> Floats:
    return np.asarray(mass / np.bincount(group, mass)[group])


class Mistakes(NamedTuple):
    """A number of wrong rows: the estimate, and simulations from which to read a lower and an upper bound."""

    value: float
    few: Floats
    many: Floats
