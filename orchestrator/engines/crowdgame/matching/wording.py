"""What particular words and records do to a match, learned from the answers: "upgrade" on one side only, say.

It is a sparse logistic model of what the similarities leave unexplained, with a weight for each word when only the
left record has it, when only the right has, and when both have. A record's own number counts as one of its words.
"""

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack

from orchestrator.arrays import Floats, Ints
from orchestrator.learning.classifier import fit_binary

WORD_SPREAD, RECORD_SPREAD = 0.5, 1.0  # standard deviations of the weights
FOLDS = 5


class Wording:
    def __init__(self, words: Ints, left: Ints, right: Ints) -> None:
        """`words` has a row of word numbers for each record, padded with -1."""
        record, place = np.nonzero(words >= 0)
        has = csr_array(
            (np.ones(len(record), np.float32), (record, words[record, place])), shape=(len(words), words.max() + 2)
        )
        self._left, self._right = left, right
        self._own = csr_array(hstack([WORD_SPREAD * has, RECORD_SPREAD * eye_array(len(words), dtype=np.float32)]))
        self._shared = csr_array(WORD_SPREAD * has[left].multiply(has[right]))
        self._shared.resize(len(left), self._own.shape[1])

    def correction(self, asked: Ints, evidence: Floats, odds: Floats, weight: Floats) -> Floats:
        """What to add to each pair's log-odds. For the `asked` pairs it is cross-validated, so as not to count twice.

        `odds` and `weight` have a row for each of those.
        """
        if len(asked) < FOLDS:
            return np.zeros(len(evidence))
        shared = self._shared[asked]
        design = csr_array(
            hstack([self._own[self._left[asked]] - shared, self._own[self._right[asked]] - shared, shared])
        )
        used, fold = np.unique(design.indices), asked % FOLDS
        training = weight * (fold[:, None] != np.arange(FOLDS))
        fitted = fit_binary(design[:, used], evidence[asked], odds, training)
        weights = np.bincount(used, fitted.mean(axis=1), design.shape[1])
        ours, theirs, both = weights.reshape(3, -1)
        result = (
            (self._own @ ours)[self._left] + (self._own @ theirs)[self._right] + self._shared @ (both - ours - theirs)
        )
        result[asked] = (design[:, used] @ fitted)[np.arange(len(asked)), fold]
        return np.asarray(result)
