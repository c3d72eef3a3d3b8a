"""The checking sample: systematic sampling with unequal chances (Madow 1949) from a list sorted into strata.

The list is sorted by predicted class and then by doubt, so every stretch of it gets its due number of draws. Each
stretch is then shuffled, or the one random start would choose among only a handful of samples.
"""

import numpy as np

from orchestrator.arrays import Floats, Ints
from orchestrator.estimates.population import ReviewPopulation

STRETCH = 3  # draws


def draw(population: ReviewPopulation, count: int, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Distinct units in random order, so that the first few are a sample too, and each one's chance in one draw."""
    size = len(population.size)
    count = min(count, size)
    if count <= 0:
        return np.zeros(0, np.int64), np.zeros(0)
    inclusion = _inclusion(population.chance, count)
    order = np.lexsort((random.random(size), population.doubt, population.predicted))
    order = order[np.lexsort((random.random(size), inclusion[order].cumsum() // STRETCH, population.predicted[order]))]
    found = np.searchsorted(inclusion[order].cumsum(), random.random() + np.arange(count))
    units = random.permutation(order[np.unique(found.clip(max=size - 1))])
    return units, inclusion[units] / count


def _inclusion(chance: Floats, count: int) -> Floats:
    """In proportion to `chance` and adding up to `count`, except that none is above 1."""
    falling = np.sort(chance)[::-1]
    scales = (count - np.arange(count)) / falling[::-1].cumsum()[::-1][:count]
    return np.asarray(np.minimum(1, chance * scales[np.argmax(scales * falling[:count] <= 1 + 1e-12)]))
