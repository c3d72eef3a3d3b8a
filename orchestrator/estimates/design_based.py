"""Mistakes counted from the owner's sample: Hájek's estimator, post-stratified by the predictions.

Each stratum's rate of mistakes gets a beta distribution on Kish's effective sample size (Korn and Graubard 1998), and
the rows that nobody checked are drawn at that rate. The upper bound adds most of one unseen mistake, shared out
among the strata where it would count most (Fay and Feuer 1997), so it holds when the sample shows none. Skipped draws
count as right for the lower bound and as wrong for the upper (Manski 1989), so it holds whatever made the owner skip.
"""

from dataclasses import dataclass

import numpy as np

from orchestrator.arrays import Bools, Floats, Ints
from orchestrator.estimates.population import SIMULATIONS, Mistakes

BANDS = 12  # of doubt, with equal parts of the sample; neighbours are joined into strata
MOST_STRATA, DRAWS_PER_STRATUM = 4, 12
LATE = 0.5  # units that less of the sample could have picked are a stratum, since the others say little of them
UNSEEN = 0.75  # of a mistake: 0.5 gives Jeffreys' interval, and 1 Clopper and Pearson's
SPARSE_FACTOR = 2.0  # among pairs, an unseen mistake stands for no more than this many times those expected


@dataclass(frozen=True)
class Labels:
    """The owner's labels, and how they came about. The arrays have an entry for each unit."""

    final: Ints  # the class, or -1
    stands_for: Floats  # how many other units a labelled draw speaks for; 0 for any other unit
    exposure: Floats  # for a unit labelled outside the sample: the share of the draws that could have picked it
    covered: Floats | Bools  # the share of the sample that was drawn while the unit existed
    skipped: Floats  # how many units a draw that was passed over stands for; 0 for any other unit

    def only(self, units: Ints) -> "Labels":
        return Labels(*(each[units] for each in vars(self).values()))


def bands(doubt: Floats, chance: Floats) -> Ints:
    order, band = np.argsort(doubt, kind="stable"), np.zeros(len(doubt), np.int64)
    band[order] = BANDS * (chance[order].cumsum() - chance[order] / 2) / chance.sum()
    return band


def mistakes(
    labels: Labels,
    band: Ints,
    size: Floats,
    wrong: Bools,
    doubt: Floats,
    allowance: float | None,
    random: np.random.Generator,
) -> Mistakes:
    """Among the units with no label. `wrong` is read where there is one, and `doubt` is the model's chance of that.

    With an `allowance`, the model is trusted to be within `SPARSE_FACTOR` and that many rows, unless shown otherwise.
    """
    weight, late = labels.stands_for * size, labels.covered < LATE
    alike = _strata(band[(weight > 0) & ~late])[band]
    stratum = np.select([labels.covered == 0, late], [MOST_STRATA, MOST_STRATA + 1], alike)
    # Where no draw fell, the model's doubt stands in, less its bias among the draws that it doubted as much.
    bias = np.bincount(alike, weight * (doubt - wrong)) / np.maximum(np.bincount(alike, weight), 1e-12)
    corrected = (doubt - bias[alike]).clip(0, 1)
    unchecked, later = size * (labels.final < 0), size * labels.exposure
    open_ = np.bincount(stratum, unchecked) > 0

    def totals(*parts: Floats) -> list[Floats]:
        return [np.bincount(stratum, part)[open_].astype(float) for part in parts]

    rows, squares = totals(unchecked, unchecked * size)
    expected, likely = totals(unchecked * doubt, unchecked * corrected)
    weights, seen, weight_squares, skipped = totals(weight, weight * wrong, weight**2, labels.skipped * size)
    since, found = totals(later, later * wrong)
    # The sample also speaks for the units that were labelled since it was drawn, so their mistakes are taken off.
    whole, sampled = rows + since, weights > 0
    rate = np.where(sampled, seen / np.maximum(weights, 1e-12), (likely + found) / whole)
    draws = weights**2 / np.maximum(weight_squares, 1e-24)
    draws = np.maximum(draws - 1, draws / 2)  # each rate uses up a degree of freedom
    unknown = skipped / np.maximum(np.minimum(whole, weights + skipped), np.maximum(skipped, 1e-12))
    if allowance is not None:
        allowance += max(0, rate @ whole - expected.sum() - found.sum())  # as far out as it is seen to be elsewhere
        trusted = np.maximum(draws, whole / np.maximum(SPARSE_FACTOR * expected + found + allowance, rate * whole))
        draws, unknown = trusted, unknown * (draws + 1) / (trusted + 1)
    share = whole / (draws + 1) / (whole / (draws + 1)).sum()
    units = np.ceil(whole * rows / squares).astype(np.int64)

    def simulated(rate: Floats, unseen: float) -> Floats:
        beta = draws * rate + unseen * share, draws * (1 - rate) + (1 - unseen) * share
        count = random.binomial(units, random.beta(*beta, (SIMULATIONS, len(rows)))) * whole / units
        return np.asarray((count - found).clip(0, rows).sum(axis=1))

    few, many = simulated(rate * (1 - unknown), 1 - UNSEEN), simulated(rate + (1 - rate) * unknown, UNSEEN)
    return Mistakes(float((rate * whole - found).clip(0, rows).sum()), few, many)


def _strata(sampled_bands: Ints) -> Ints:
    """Each band's stratum, so that the strata have about equal numbers of draws."""
    counts, draws = np.bincount(sampled_bands, minlength=BANDS), len(sampled_bands)
    strata = int(np.clip(draws // DRAWS_PER_STRATUM, 1, MOST_STRATA))
    return np.asarray(np.minimum((counts.cumsum() - counts / 2) * strata // max(1, draws), strata - 1), np.int64)
