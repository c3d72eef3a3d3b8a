"""How much better guessing or copying explains a worker's yes/no answers than honest work does.

Each test is a Bayes factor. An honest worker's reaches F with a chance of about 1/F, however often it is
looked at, and answers that nothing can be checked against leave it where it was.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit, logsumexp, softmax

from orchestrator.arrays import Floats, Ints
from orchestrator.votes.annotations import Annotations
from orchestrator.votes.confusion import Confusions
from orchestrator.votes.majority import majority
from orchestrator.votes.matrix import AnnotationMatrix, normalised

CONVINCING = np.log(50)
PEER_STEPS = 15
GOLD_ODDS = 1000.0  # in logs: no number of annotations outweighs it
SURENESS = np.linspace(-7, 7, 29)  # log-odds are rounded to these, so the work grows only with the workers

LEAST_EDGE = 0.35  # an honest worker's sensitivity and specificity add up to at least 1 plus this
USUAL_RIGHT_ODDS = 2.0  # in logs; honest rates are normal about it
RIGHT_ODDS_SPREAD = 1.3
FLAWLESS_SHARE = 0.05  # so that always saying no is not suspect where no is always right
GUESSERS = np.array([0.005, 0.05, 0.15, 0.3, 0.4, 0.5, 0.6, 0.7, 0.85, 0.95, 0.995])  # their chances of yes
GUESSER_SHARES = np.array([6, 1, 1, 1, 2, 4, 2, 1, 1, 1, 6]) / 26

COPY_SLIP = 0.01  # how often a copier's answer differs
LEAST_OVERLAP = 15
MOST_COMPARED = 2000  # the busiest workers; the table of pairs grows with the square of this


def _honest_workers() -> tuple[Floats, Floats]:
    """Their chances of yes by (truth, kind of worker), and each kind's share."""
    odds = np.reshape(np.meshgrid(*[np.arange(-2, 7.1, 0.5)] * 2), (2, -1))
    odds = odds[:, expit(odds).sum(0) >= 1 + LEAST_EDGE]
    usual = softmax(-(((odds - USUAL_RIGHT_ODDS) / RIGHT_ODDS_SPREAD) ** 2).sum(0) / 2)
    flawless = odds.min(0) == odds.max()
    return expit(odds * [[-1], [1]]), (1 - FLAWLESS_SHARE) * usual + FLAWLESS_SHARE * flawless


HONEST, HONEST_SHARES = _honest_workers()
_HONEST_SAYS = np.array([1 - HONEST, HONEST])  # by label, truth and kind
_TRUTH = expit([-SURENESS, SURENESS])  # by truth and sureness


@dataclass(frozen=True)
class Peers:
    """The log-odds of yes that each item has, and the part of them that each annotation gave."""

    odds: Floats
    given: Floats


def consult_peers(annotations: Annotations, gold: Ints) -> Peers:
    """Plain EM, so that one annotation's part can be taken out again. `gold` is 1, 0, or -1 for none."""
    poll = AnnotationMatrix(annotations)
    confusions, belief = Confusions(poll.workers, 2), majority(annotations).probability.T
    known = GOLD_ODDS * np.array([gold == 0, gold == 1])
    for _ in range(PEER_STEPS):
        rates = confusions.update(poll.counts(belief))
        scores = poll.log_likelihood(np.log(rates)) + np.log(belief.sum(1) + 1)[:, None] + known
        belief, _ = normalised(scores)
    return Peers(scores[1] - scores[0], np.log(rates[..., 1] / rates[..., 0])[poll.worker, annotations.label])


def guessing(worker: Ints, label: Ints, odds: Floats, workers: int) -> Floats:
    """Each worker's log Bayes factor for ignoring the question. `odds` are each answer's item's."""
    cell = (worker * 2 + label) * len(SURENESS) + _sureness(odds)
    counts = np.bincount(cell, minlength=workers * 2 * len(SURENESS)).reshape(workers, 2, -1)
    honest = np.tensordot(counts, np.log(np.einsum("lzk,zs->lsk", _HONEST_SAYS, _TRUTH)))
    guessed = counts.sum(2) @ np.log([1 - GUESSERS, GUESSERS])
    factor: Floats = logsumexp(guessed, 1, GUESSER_SHARES) - logsumexp(honest, 1, HONEST_SHARES)
    return factor


@dataclass(frozen=True)
class Copy:
    workers: tuple[int, int]
    shared: int  # questions
    same: int


def copying(annotations: Annotations, peers: Peers) -> Iterator[Copy]:
    """Pairs who answer alike even where everyone else says that they are wrong. Who copies is unknown."""
    places = csr_array((np.arange(len(annotations.item)) + 1, (annotations.worker, annotations.item)))
    threshold = CONVINCING + np.log(places.shape[0])  # each worker's partner was picked from all the others
    for pair in _likest_pairs(annotations):
        one, other = (slice(*places.indptr[worker : worker + 2]) for worker in pair)
        items, *at = np.intersect1d(places.indices[one], places.indices[other], return_indices=True)
        both = np.array([places.data[one][at[0]], places.data[other][at[1]]]) - 1
        labels = annotations.label[both]
        if _copy_factor(labels, peers.odds[items] - peers.given[both].sum(0)) > threshold:
            yield Copy(pair, len(items), int(np.sum(labels[0] == labels[1])))


def _likest_pairs(annotations: Annotations) -> list[tuple[int, int]]:
    """Each busy worker with the one other who would be the likeliest copy if answers were coin tosses."""
    answers = np.bincount(annotations.worker)
    busy = np.argsort(-answers, kind="stable")[:MOST_COMPARED]
    signs = csr_array((2 * annotations.label - 1, (annotations.worker, annotations.item)))[busy]
    shared = (abs(signs) @ abs(signs).T).toarray()
    differing = (shared - (signs @ signs.T).toarray()) / 2
    likeness = shared * np.log(2) + differing * logit(COPY_SLIP)
    likeness[(shared < LEAST_OVERLAP) | np.eye(len(busy), dtype=bool)] = 0
    pairs = np.sort([busy, busy[likeness.argmax(1)]], axis=0).T[likeness.max(1) > 0]
    return [(one, other) for one, other in np.unique(pairs, axis=0).tolist()]


def _copy_factor(labels: Ints, odds: Floats) -> float:
    """One worker and an echo, against two independent workers of one kind, whichever kind fits best."""
    counts = np.zeros((2, 2, len(SURENESS)))
    np.add.at(counts, (labels[0], labels[1], _sureness(odds)), 1)
    guessers = np.array([[1 - GUESSERS] * 2, [GUESSERS] * 2])
    says = np.concatenate([_HONEST_SAYS, guessers], axis=2)
    echo = np.where(np.eye(2), 1 - COPY_SLIP, COPY_SLIP)
    copied = np.tensordot(counts, np.log(np.einsum("azk,ab,zs->absk", says, echo, _TRUTH)), 3)
    apart = np.tensordot(counts, np.log(np.einsum("azk,bzk,zs->absk", says, says, _TRUTH)), 3)
    return float(copied.max() - apart.max())


def _sureness(odds: Floats) -> Ints:
    return np.searchsorted((SURENESS[1:] + SURENESS[:-1]) / 2, odds)
