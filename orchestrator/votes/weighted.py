"""Votes weighted by the model of annotators."""

import numpy as np
from scipy.special import softmax

from orchestrator.arrays import Floats
from orchestrator.votes.annotations import Annotations, Posterior
from orchestrator.votes.majority import majority
from orchestrator.votes.model import AnnotatorModel, Prior

LEAST_CHANCE = 1e-5  # that a prior short of gold may give a class


def weighted(annotations: Annotations, prior: Floats | None = None) -> Posterior:
    """Weigh each annotation by how its annotator treats each class, and by how clear its item seems.

    `prior` has a row for each item; a row with a 1 in it is gold. It need not be calibrated, and the items
    may have been chosen for being doubtful. The probability is then the prior as given times the evidence.
    With no prior, the classes' shares are learned too.
    """
    if not len(annotations.item):
        return majority(annotations, prior)
    if prior is None:
        model = AnnotatorModel(annotations)
        return Posterior(model.posterior, model.evidence, model.groups[0].next_right())
    final = np.where(prior.max(1) == 1, prior.argmax(1), -1)
    model = AnnotatorModel(annotations, Prior(np.log(np.maximum(prior, LEAST_CHANCE)), final=final))
    with np.errstate(divide="ignore"):
        probability = softmax(np.log(prior) + model.evidence, axis=1)
    return Posterior(probability, model.evidence, model.groups[0].next_right())
