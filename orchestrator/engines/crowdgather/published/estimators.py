"""The paper's three estimators of a query's gain (CrowdGather, Section 3), with bootstrap variances.

Each takes frequency counts, with a row for each sample and f_i in column i, and the number of further draws.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from scipy.special import comb, expit

from orchestrator.arrays import Floats, Ints

Estimator: TypeAlias = Callable[[Floats, int], Floats]

RESAMPLES = 20
RATIOS = 8  # the g(i) of Eq. 13 that enter the regression; later ones rest on too few entities
POWERS = (0.5, 1.0, 2.0)  # tried for the beta_2 of Eq. 14
EARLIER = np.array([0.4, 0.6, 0.8, 1.0])  # shares of the sample at which K is observed, to extrapolate K'
CEILINGS = (1.05, 1.5, 3.0)  # tried for the logistic curve's A, as multiples of the greatest K seen


def chao92_shen(f: Floats, draws: int) -> Floats:
    """Eq. 1, with Chao and Lee's (1992) estimate of the unseen."""
    i, n, distinct = np.arange(f.shape[1]), _size(f), f.sum(1)
    coverage = np.maximum(1 - f[:, 1] / n, 1 / (n + 1))
    skew = np.maximum(distinct / coverage * (f @ (i * (i - 1))) / np.maximum(n * (n - 1), 1) - 1, 0)
    return _shen(f, (distinct + f[:, 1] * skew) / coverage - distinct, draws)


def hwang_shen(f: Floats, draws: int) -> Floats:
    """Eq. 1, with the unseen as K f_1 / n and K from Hwang and Shen's regression."""
    return _shen(f, _regress(f) * f[:, 1] / _size(f), draws)


def new_regression(f: Floats, draws: int) -> Floats:
    """Eqs. 7 to 11. A given singleton comes up in a draw with the chance of Eq. 10, so Eq. 9 has a closed form."""
    n, singles, now = _size(f), f[:, 1], _regress(f)
    later = now * _growth(f.mean(0), draws)
    stays_single = (1 - np.minimum(2 * f[:, 2] / (n * np.maximum(singles, 1)), 1)) ** draws
    new = (now * singles / n - later * singles * stays_single / (n + draws)) / (1 + later / (n + draws))
    gains: Floats = np.clip(new, 0, draws)
    return gains


ESTIMATORS: dict[str, Estimator] = {"gs-chao": chao92_shen, "gs-hwang": hwang_shen, "gs-newr": new_regression}


@lru_cache(maxsize=1 << 14)
def gain(estimator: Estimator, counts: tuple[int, ...], k: int, excluded: int, after: int = 0) -> tuple[float, float]:
    """The gain of q(k, l) and its variance, from each entity's mentions, if `after` draws come first.

    The exclude list is drawn at random (Section 3.2). With no sample left, the first query is taken to be all new.
    """
    if len(counts) <= excluded:
        return (0.0 if after else float(k)), 0.0
    rng, mentions = np.random.default_rng(sum(counts)), np.tile(counts, (RESAMPLES, 1))
    np.put_along_axis(mentions, rng.random(mentions.shape).argsort(1)[:, :excluded], 0, axis=1)
    sizes = mentions.sum(1)
    resampled = rng.multinomial(sizes, mentions / sizes[:, None])
    plain, bootstrapped = (
        estimator(f, after + k) - (estimator(f, after) if after else 0) for f in map(frequencies, (mentions, resampled))
    )
    return max(float(plain.mean()), 0.0), float(bootstrapped.var())


def frequencies(mentions: Ints) -> Floats:
    """For each row of mention counts, how many entities were named once, twice and so on."""
    width = max(mentions.max(), RATIOS + 1) + 1
    cells = mentions + width * np.arange(len(mentions))[:, None]
    f = np.bincount(cells.ravel(), minlength=width * len(mentions)).reshape(-1, width).astype(float)
    f[:, 0] = 0
    return f


def _size(f: Floats) -> Floats:
    return f @ np.arange(f.shape[1])


def _shen(f: Floats, unseen: Floats, draws: int) -> Floats:
    unseen = np.maximum(unseen, 1e-9)
    gains: Floats = unseen * (1 - (1 - np.minimum(f[:, 1] / _size(f) / unseen, 1)) ** draws)
    return gains


def _regress(f: Floats) -> Floats:
    """K, as the beta_0 of Eq. 14, fitted on the log scale. Eq. 12 bounds it below, and stands in for a failed fit."""
    i, n = np.arange(1, RATIOS + 1), _size(f)
    these, following = f[:, i], f[:, i + 1]
    weight = these * following / np.maximum(these + following, 1e-9)  # the inverse variance of a log ratio
    y = np.log(np.where(weight > 0, (n[:, None] - i) * these / ((i + 1) * np.maximum(following, 1e-9)), 1).clip(1e-9))
    fits = [_line(np.float_power(i, power), y, weight) for power in POWERS]
    intercept, slope, _ = np.array(fits)[np.argmin([error for *_, error in fits], axis=0), :, np.arange(len(f))].T
    bound = (n - 1) * f[:, 1] / (2 * np.maximum(f[:, 2], 1))
    ratio: Floats = np.maximum(np.where(slope < -1e-9, np.exp(intercept.clip(max=30)), 0), bound)
    return ratio


def _growth(f: Floats, draws: int) -> float:
    """K' / K, from a logistic curve through the K that parts of the sample are expected to show."""
    i = np.arange(min(len(f), 4 * RATIOS))
    kept, had, share = i[None, :, None], i[None, None, :], EARLIER[:, None, None]
    thinned = comb(had, kept) * share**kept * (1 - share) ** (had - kept).clip(0) @ f[: len(i)]
    ratios, later = _regress(thinned), 1 + draws / _size(f[None])[0]
    if thinned[0, 2] < 1 or not ratios.all():  # with no doubleton, K is only its bound, and shows no trend
        return 1.0
    ceilings = ratios.max() * np.array(CEILINGS)[:, None]
    intercept, slope, _ = _line(EARLIER, np.log(ratios / (ceilings - ratios)), np.ones((len(CEILINGS), len(ratios))))
    curves = ceilings * expit(intercept[:, None] + slope[:, None] * np.append(EARLIER, later))
    best = curves[((curves[:, :-1] - ratios) ** 2).sum(1).argmin()]
    return max(float(best[-1] / best[-2]), 1.0)  # Lemma 1


def _line(x: Floats, y: Floats, weight: Floats) -> tuple[Floats, Floats, Floats]:
    """Weighted least squares for each row: the intercept, the slope and the squared error."""
    weight = weight / np.maximum(weight.sum(1, keepdims=True), 1e-12)
    across, mean = x - (weight @ x)[:, None], (weight * y).sum(1)
    slope = (weight * across * y).sum(1) / np.maximum((weight * across**2).sum(1), 1e-3)
    error = (weight * (y - mean[:, None] - slope[:, None] * across) ** 2).sum(1)
    return mean - slope * (weight @ x), slope, error
