"""What workers' impressions of size are worth: an ordinal probit model, in a mixture with raters who guess.

A rater who knows something perceives the log of a place's size with a bias, a slope and noise, and picks the band
that this falls in. All three are learned, with the share of such raters, from how well each rating is predicted by
everything else that is known of its place. Ratings that nothing predicts end up with no weight.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.special import gammaln, ndtr, softmax

from orchestrator.arrays import Floats
from orchestrator.engines.crowdgather.glances import BAND_STARTS, BANDS, Rating

BIASES, SLOPES, NOISES = np.array(list(product(np.linspace(-2, 2, 9), [0.7, 1, 1.3], [0.6, 1, 1.6]))).T
KNOWING = np.array([0.01, 0.5, 0.9])  # the hypotheses for the share of raters who know something
LOG_PRIOR = -(BIASES**2) / 2 + np.log([[0.5], [0.2], [0.3]])
CREDIBLE, DISCREDITED = 0.95, 0.2  # chances that a crowd has such raters
LAPSES = 0.1  # the share of such a rater's ratings that are guesses all the same
SHARED_ERROR = 0.4  # the correlation of two raters' errors on one place


def worth(count: Floats) -> Floats:
    """The independent ratings that so many of one place amount to (Kish's design effect)."""
    return count / (1 + SHARED_ERROR * (count - 1))


class Raters:
    def __init__(self, ratings: Sequence[Rating], sizes: Floats) -> None:
        """All `ratings` have a band. Every distribution here is over `sizes`."""
        self._band = np.array([rating.band for rating in ratings], dtype=np.int64)
        self._worker = np.unique([rating.worker for rating in ratings], return_inverse=True)[1]
        self._usual = (np.bincount(self._band, minlength=len(BANDS)) + 1) / (len(ratings) + len(BANDS))
        cuts = np.array([-np.inf, *np.log(BAND_STARTS), np.inf])
        middle = cuts[1:-1].mean()
        perceived = middle + BIASES[:, None] + np.outer(SLOPES, np.log(sizes + 0.5) - middle)
        known = np.diff(ndtr((cuts[:, None] - perceived[:, None, :]) / NOISES[:, None, None]), axis=1)
        self._tables = (1 - LAPSES) * known + LAPSES * self._usual[:, None]
        self._adopt(softmax(LOG_PRIOR), np.full(self._worker.max(initial=-1) + 1, 0.5))

    def likelihoods(self) -> Floats:
        """Of each rating (a row), at each size."""
        trust = self._trust[self._worker, None]
        return trust * self.table[self._band] + (1 - trust) * self._usual[self._band, None]

    def learn(self, otherwise: Floats) -> None:
        """`otherwise` has, for each rating, the posterior of its place's size without it."""
        knowing = np.zeros((len(self._trust), len(BIASES)))
        for band in range(len(BANDS)):
            own = self._band == band
            np.add.at(knowing, self._worker[own], np.log(otherwise[own] @ self._tables[:, band].T))
        ratios = np.exp((knowing - self._guessing()[:, None]).clip(-50, 50)) * KNOWING[:, None, None]
        either = ratios + 1 - KNOWING[:, None, None]
        posterior = softmax(LOG_PRIOR + np.log(either).sum(1))
        self._adopt(posterior, np.einsum("kh,kwh->w", posterior, ratios / either))

    def _adopt(self, posterior: Floats, trust: Floats) -> None:
        self._trust = trust
        self.table: Floats = np.tensordot(posterior.sum(0), self._tables, 1)
        """The chance of each band (a row) at each size, from a rater who knows something."""
        knowing = float(posterior[1:].sum())
        self.credible, self.discredited = knowing >= CREDIBLE, knowing < DISCREDITED

    def _guessing(self) -> Floats:
        """The log-likelihood of each worker's ratings, if drawn blindly at the crowd's rates or at their own."""
        counts = np.zeros((len(self._trust), len(BANDS)))
        np.add.at(counts, (self._worker, self._band), 1)
        own = gammaln(counts + 1).sum(1) + gammaln(len(BANDS)) - gammaln(counts.sum(1) + len(BANDS))
        either: Floats = np.logaddexp(counts @ np.log(self._usual), own) - np.log(2)
        return either
