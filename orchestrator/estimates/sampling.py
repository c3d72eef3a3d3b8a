"""The checking sample: systematic sampling with unequal chances (Madow 1949) from a list sorted into strata.

The list is sorted by predicted class and then by doubt, so every stretch of it gets its due number of draws.
"""

import numpy as np

from orchestrator.arrays import Floats, Ints

SHARED_ERROR = 0.04  # the error that even the surest prediction is taken to have, for Neyman's allocation
BY_CLASS = 0.2  # the part of the sample that is split evenly among the predicted classes, so that rare ones are seen
BY_DOUBT = 0.8  # of the draws among pairs that are predicted not to match; the rest are spread evenly


def chances(predicted: Ints, doubt: Floats, size: Floats, sparse: bool) -> Floats:
    """Each unit's chance in one draw. `sparse` is for pairs, where nearly all are plainly no match."""
    spread = size * np.sqrt(SHARED_ERROR + doubt.clip(0, 0.5) * (1 - doubt.clip(0, 0.5)))
    within = _within(predicted, spread)
    if sparse:
        unmatched = BY_DOUBT * _within(predicted, size * (doubt + 1e-9)) + (1 - BY_DOUBT) * _within(predicted, size)
        within = np.where(predicted == 0, unmatched, within)
    by_class = 1.0 if sparse else BY_CLASS
    return np.asarray(by_class * within / within.sum() + (1 - by_class) * spread / spread.sum())


def draw(
    predicted: Ints, doubt: Floats, size: Floats, sparse: bool, count: int, random: np.random.Generator
) -> tuple[Ints, Floats]:
    """Distinct units in random order, so that the first few are a sample too, and each one's chance in one draw."""
    count = min(count, len(size))
    if count <= 0:
        return np.zeros(0, np.int64), np.zeros(0)
    inclusion = _inclusion(chances(predicted, doubt, size, sparse), count)
    order = np.lexsort((random.random(len(size)), doubt, predicted))
    found = np.searchsorted(inclusion[order].cumsum(), random.random() + np.arange(count))
    units = random.permutation(order[np.unique(found.clip(max=len(size) - 1))])
    return units, inclusion[units] / count


def _within(group: Ints, mass: Floats) -> Floats:
    return np.asarray(mass / np.bincount(group, mass)[group])


def _inclusion(chance: Floats, count: int) -> Floats:
    """In proportion to `chance` and adding up to `count`, except that none is above 1."""
    falling = np.sort(chance)[::-1]
    scales = (count - np.arange(count)) / falling[::-1].cumsum()[::-1][:count]
    return np.asarray(np.minimum(1, chance * scales[np.argmax(scales * falling[:count] <= 1 + 1e-12)]))
