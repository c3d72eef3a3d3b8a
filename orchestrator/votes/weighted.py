"""Votes weighted by each worker's confusion rates: Dawid and Skene's EM (1979), with hard items."""

import numpy as np

from orchestrator.arrays import Floats, Ints
from orchestrator.votes.annotations import Annotations, Posterior, shares
from orchestrator.votes.calibration import Calibration
from orchestrator.votes.confusion import Confusions
from orchestrator.votes.difficulty import LEVEL_SHARES, LEVELS, as_recorded, by_level, levelled
from orchestrator.votes.majority import majority
from orchestrator.votes.matrix import AnnotationMatrix, normalised

LOG_LEVEL_SHARES = np.log(LEVEL_SHARES)[:, None]

# With a prior, the item's part in workers' errors is the likeliest of these. Above them, EM starts to take
# a whole class for hard items.
SHARED_ERRORS = np.array([0, 0.1, 0.2, 0.3])
USUAL_SHARED_ERROR = 0.1
SHARED_ERROR_SPREAD = 0.15
PRIOR_STEPS = 40
STEPS_PER_REVIEW = 8

# With no prior. benchmarks/votes/quality.py shows what these come to; the results change little around them.
STEPS = 30
LARGE = 500_000  # items times classes; past it, half the steps cost little accuracy and save seconds
WARM_UP_STEPS = 2  # for the rates alone, which move by no more than one unit of log-odds a step
STARTING_DOUBT = 1.4  # a lone annotation starts out 85% believed, and a larger majority nearly in full
ORDINARY_AGREEMENT = 0.7  # an item starts out easy if more of its annotations than this name the class
LEVEL_SORTING = 7  # how sharply
STARTING_SHARED_ERROR = 0.04  # just enough to keep the levels apart
ITEMS_PER_CLASS = 5  # assumed before any is seen
MAJORITY_PULL = 0.1  # the weight of the majority's class shares beside EM's own
PLAIN_SHARE = 0.25
PLAIN_SMOOTHING = 0.01  # in annotations: only enough to keep clear of log(0)
UNSEEN_OVERLAP = 0.15  # errors that all workers share can't be seen, so log-odds shrink by this times log(n)


def weighted(annotations: Annotations, prior: Floats | None = None) -> Posterior:
    """Weigh each annotation by how its worker treats each class, and by how hard its item seems.

    `prior` has a row for each item; a row with a 1 in it is gold. It need not be calibrated, and the items
    may have been chosen for being doubtful. The probability is then the prior as given times the evidence.
    With no prior, the classes' shares are learned too.
    """
    if not len(annotations.item):
        return majority(annotations, prior)
    poll = AnnotationMatrix(annotations)
    return _from_agreement(poll, annotations.tally()) if prior is None else _from_prior(poll, prior)


def _from_prior(poll: AnnotationMatrix, prior: Floats) -> Posterior:
    """The prior holds the classes in place, so EM can run to its end and measure how errors are shared."""
    confusions, calibration = Confusions(poll.workers, poll.classes, contrarians=False), Calibration(prior)
    rates = confusions.update(np.zeros((poll.workers, poll.classes, poll.classes)))
    shared_error = USUAL_SHARED_ERROR
    for step in range(1, PRIOR_STEPS + 1):
        spread = by_level(rates, poll.activity, shared_error)
        belief, _ = _posterior(poll, spread, calibration.log_prior)
        rates = confusions.update(levelled(poll.counts(belief), spread))
        calibration.update(belief.sum(1))
        if step % STEPS_PER_REVIEW == 0:
            shared_error = _likeliest_shared_error(poll, rates, calibration.log_prior)
    evidence, next_right = _by_class(poll, by_level(rates, poll.activity, shared_error))
    with np.errstate(divide="ignore"):
        probability, _ = normalised(np.log(prior.T) + evidence)
    return Posterior(probability.T, evidence.T, next_right.T)


def _likeliest_shared_error(poll: AnnotationMatrix, rates: Floats, log_prior: Floats) -> float:
    fits = [_posterior(poll, by_level(rates, poll.activity, each), log_prior)[1].sum() for each in SHARED_ERRORS]
    oddness = ((SHARED_ERRORS - USUAL_SHARED_ERROR) / SHARED_ERROR_SPREAD) ** 2 / 2
    return float(SHARED_ERRORS[np.argmax(fits - oddness)])


def _from_agreement(poll: AnnotationMatrix, tally: Ints) -> Posterior:
    """Only agreement says what is true, and no model of it is right, so the answer is an average.

    EM starts from the majority and slowly grows too sure of its own story, so all its steps count alike.
    A share also goes to the plain model, in which workers have nothing in common.
    """
    sizes = tally.sum(1, keepdims=True).clip(1)
    start = shares((tally + STARTING_DOUBT / poll.classes / sizes) ** 2).T
    winners = shares(tally == tally.max(1, keepdims=True)).sum(0)
    path, spread = _mean_of_steps(poll, _sorted_by_level(start, tally), ITEMS_PER_CLASS + MAJORITY_PULL * winners)
    blend = (1 - PLAIN_SHARE) * path + PLAIN_SHARE * _plain(poll, start)
    probability = shares(blend.T ** (1 / (1 + UNSEEN_OVERLAP * np.log(sizes))))
    evidence = np.log(np.maximum(probability / probability.mean(0), np.finfo(float).tiny))
    return Posterior(probability, evidence * tally.any(1, keepdims=True), _by_class(poll, spread)[1].T)


def _sorted_by_level(belief: Floats, tally: Ints) -> Floats:
    agreement = (tally.T + ORDINARY_AGREEMENT) / (tally.sum(1) + 1)
    ease = LEVEL_SORTING * (agreement[:, None] - ORDINARY_AGREEMENT)
    return belief[:, None] * shares(np.exp(ease * LEVELS[:, None] + LOG_LEVEL_SHARES))


def _mean_of_steps(poll: AnnotationMatrix, start: Floats, assumed_items: Floats) -> tuple[Floats, Floats]:
    """The mean belief by class and item, and the last rates by level."""
    confusions, classes = Confusions(poll.workers, poll.classes), start.sum(1)
    counts = poll.counts(start)
    for _ in range(WARM_UP_STEPS):
        confusions.update(counts.sum(3))
    total = np.zeros_like(classes)
    for _ in _steps(classes):
        rates = confusions.update(counts.sum(3))
        spread = as_recorded(by_level(rates, poll.activity, STARTING_SHARED_ERROR), counts)
        belief, _ = _posterior(poll, spread, np.log(classes.sum(1) + assumed_items)[:, None])
        counts, classes = poll.counts(belief), belief.sum(1)
        total += classes
    return total / total.sum(0), spread


def _plain(poll: AnnotationMatrix, belief: Floats) -> Floats:
    for _ in _steps(belief):
        rates = shares(poll.counts(belief) + PLAIN_SMOOTHING)
        belief, _ = normalised(poll.log_likelihood(rates) + np.log(belief.sum(1) + PLAIN_SMOOTHING)[:, None])
    return belief


def _steps(belief: Floats) -> range:
    return range(STEPS if belief.size <= LARGE else STEPS // 2)


def _posterior(poll: AnnotationMatrix, spread: Floats, log_prior: Floats) -> tuple[Floats, Floats]:
    """The belief by class, level and item, and each item's log-likelihood."""
    return normalised(poll.log_likelihood(spread) + (log_prior[:, None] + LOG_LEVEL_SHARES))


def _by_class(poll: AnnotationMatrix, spread: Floats) -> tuple[Floats, Floats]:
    """The evidence, and the chance that one more annotation is right, each by class and item."""
    levels, evidence = zip(*map(normalised, poll.log_likelihood(spread) + LOG_LEVEL_SHARES), strict=True)
    right = np.einsum("w,wzzh->zh", poll.activity, spread)
    return np.array(evidence), np.einsum("zh,zhi->zi", right, levels)
