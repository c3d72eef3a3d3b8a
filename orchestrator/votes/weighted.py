"""Votes weighted by the model of annotators."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, softmax

from orchestrator.arrays import Floats, Ints
from orchestrator.votes.annotations import Annotations, Posterior
from orchestrator.votes.majority import majority
from orchestrator.votes.model import AnnotatorModel, Prior
from orchestrator.votes.perception import Expectation

LEAST_CHANCE = 1e-5  # that a prior short of gold may give a class
FEWEST_TO_TELL_APART = 3  # annotators: where two disagree, nothing but a prior shows which of them errs
# Errors that everyone shares look like agreement. They are commoner where an ordinary worker errs more, and weigh
# more as answers pile up. So the chance that an item's answers say nothing is this times that worker's error rate.
UNSEEN, UNSEEN_FROM = 0.85, 10  # in full from this many answers on an item


def weighted(annotations: Annotations, prior: Floats | None = None, perception: Expectation | None = None) -> Posterior:
    """Weigh each annotation by how its annotator treats each class, and by how clear its item seems.

    `prior` has a row for each item; a row with a 1 in it is gold. It need not be calibrated, and the items
    may have been chosen for being doubtful. The probability is then the prior as given times the evidence.
    With no prior, the classes' shares are learned too, and an item's likeliest class is one that somebody gave it.
    """
    if not len(annotations.item):
        return majority(annotations, prior)
    if prior is None:
        if np.count_nonzero(np.bincount(annotations.worker)) < FEWEST_TO_TELL_APART:
            annotations = replace(annotations, worker=np.zeros_like(annotations.worker))
        model, tally = AnnotatorModel(annotations, Prior(perception=perception)), annotations.tally()
        probability = _led_by_an_answer(with_unseen_errors(model, tally, UNSEEN), tally)
        return Posterior(probability, model.evidence, model.groups[0].next_right())
    final = np.where(prior.max(1) == 1, prior.argmax(1), -1)
    model = AnnotatorModel(
        annotations, Prior(np.log(np.maximum(prior, LEAST_CHANCE)), final=final, perception=perception)
    )
    evidence = model.evidence
    if model.flawless:  # nothing shows that the annotators err, but there may be little to show that they don't
        evidence = np.log(model.unproven + (1 - model.unproven) * annotations.classes * softmax(evidence, axis=1))
    with np.errstate(divide="ignore"):
        probability = softmax(np.log(prior) + evidence, axis=1)
    return Posterior(probability, evidence, model.groups[0].next_right())


def with_unseen_errors(model: AnnotatorModel, tally: Ints, allowance: float) -> Floats:
    """The posterior of a model with no prior, mixed with the classes' shares."""
    crowd = model.groups[0]
    error = expit(-crowd.perception.signal * crowd.annotators.scale)
    unseen = allowance * error * np.minimum(tally.sum(1, keepdims=True) / UNSEEN_FROM, 1)
    return np.asarray((1 - unseen) * model.posterior + unseen * model.calibration.chances().T)


def _led_by_an_answer(probability: Floats, tally: Ints) -> Floats:
    """Classes that nobody gave, and that beat all that somebody did, are pooled with the best of those."""
    rows, best = np.arange(len(tally)), np.where(tally > 0, probability, -1).argmax(1)
    pooled = (probability >= probability[rows, best, None]) & tally.any(1, keepdims=True)
    level = (probability * pooled).sum(1, keepdims=True) / pooled.sum(1, keepdims=True).clip(1)
    levelled = np.where(pooled, level, probability)
    levelled[rows, best] += 1e-9 * (pooled.sum(1) > 1)
    return levelled
