"""One worker, one vote."""

import numpy as np

from orchestrator.arrays import Floats, Ints
from orchestrator.votes.annotations import Annotations, Posterior

# Until answers to the same item can be compared, an annotation is taken to be right this often.
USUAL_ACCURACY = 0.85
USUAL_ACCURACY_WEIGHT = 10  # in pairs of annotations


def majority(annotations: Annotations, prior: Floats | None = None) -> Posterior:
    """The class with the most annotations wins.

    A tie goes to the class that the item's prior favours, or with no prior to the class with the most
    annotations over all items; if that is level too, to the first class. The probability is the share of the
    annotations, with the prior as one more, split annotation: too little to overturn a majority. A row of `prior`
    with a 1 in it is gold, and stands.
    """
    tally = annotations.tally()
    if prior is None:
        prior = np.broadcast_to((tally.sum(0) + 1) / (tally.sum() + annotations.classes), tally.shape)
    shares = (tally + prior) / (tally.sum(1, keepdims=True) + 1)
    right = _accuracy(tally)
    wrong = (1 - right) / (annotations.classes - 1)
    return Posterior(
        probability=np.where(prior.max(1, keepdims=True) == 1, prior, shares),
        evidence=tally * np.log(right) + (tally.sum(1, keepdims=True) - tally) * np.log(wrong),
        next_right=np.full(tally.shape, right),
    )


def _accuracy(tally: Ints) -> float:
    """The one accuracy at which independent workers would agree as often as these do."""
    classes, sizes = tally.shape[1], tally.sum(1)
    usual = USUAL_ACCURACY**2 + (1 - USUAL_ACCURACY) ** 2 / (classes - 1)
    agreeing, pairs = (tally * (tally - 1)).sum() / 2, (sizes * (sizes - 1)).sum() / 2
    agreement = (agreeing + USUAL_ACCURACY_WEIGHT * usual) / (pairs + USUAL_ACCURACY_WEIGHT)
    return float((1 + np.sqrt((classes - 1) * max(classes * agreement - 1, 0))) / classes)
