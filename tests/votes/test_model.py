import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit

from orchestrator.learning.classifier import two_classes
from orchestrator.votes.annotations import Annotations
from orchestrator.votes.model import AnnotatorModel, Prior
from tests.votes.crowds import independent

ITEMS = 600


def fitted(says_yes, answers=3, workers=12, share=None):
    """A fit to a crowd whose log-odds of "yes" follow from the truth's sign and the item's appearance."""
    random = np.random.default_rng(0)
    odds = random.normal(0, 5, ITEMS)
    appearance = (odds / 10 + random.normal(0, 0.3, ITEMS)).clip(-1, 1)
    truth = random.random(ITEMS) < (expit(odds) if share is None else share)
    item = np.repeat(np.arange(ITEMS), answers)
    label = random.random(len(item)) < expit(says_yes(2 * truth[item] - 1, appearance[item]))
    annotations = Annotations(item, np.arange(len(item)) % workers, label.astype(int), ITEMS)
    prior = Prior(two_classes(odds), covariate=np.column_stack([-appearance, appearance]))
    return AnnotatorModel(annotations, prior), truth


@pytest.mark.parametrize("classes", [2, 4])
def test_the_gradient_is_that_of_the_loss(classes):
    random, truth = np.random.default_rng(1), np.arange(60) % classes
    prior = Prior(
        random.normal(size=(60, classes)),
        covariate=random.uniform(-1, 1, (60, classes)),
        final=np.where(np.arange(60) < 5, truth, -1),
    )
    model = AnnotatorModel(independent(truth, [0.8] * 6, 3, classes), prior, group=np.arange(6) % 2)
    at = model._values() + random.normal(0, 0.2, len(model._values()))
    assert model._loss(at)[1] == pytest.approx(approx_fprime(at, lambda x: model._loss(x)[0], 1e-6), abs=1e-3)


def test_a_crowd_that_follows_appearance_is_told_from_one_that_follows_the_truth():
    swayed = fitted(lambda sign, appearance: 3 * appearance)[0].groups[0].perception
    sound = fitted(lambda sign, appearance: 2 * sign)[0].groups[0].perception
    assert swayed.slope > 4 * swayed.signal
    assert sound.signal > 4 * sound.slope


@pytest.mark.parametrize("share", [0, 1])
def test_a_class_that_the_prior_expects_may_be_absent(share):
    model, _ = fitted(lambda sign, appearance: 3 * sign, share=share)
    assert (model.posterior.argmax(1) == share).all()


def test_one_flawless_coder_is_never_overturned():
    model, truth = fitted(lambda sign, appearance: 50 * sign, answers=1, workers=1)
    assert model.flawless
    assert (model.posterior.argmax(1) == truth).all()


def test_one_coder_who_slips_on_the_plainest_items_is_found_out():
    model, truth = fitted(lambda sign, appearance: 1.5 * sign, answers=1, workers=1)
    assert not model.flawless
    assert np.mean(model.posterior.argmax(1) == truth) > 0.87  # alone, the coder is 82% right


def test_annotators_who_err_together_count_for_less_than_two_groups_do():
    truth = np.arange(ITEMS) % 2
    people, machine = independent(truth, [0.85] * 10, 1), truth ^ (np.random.default_rng(5).random(ITEMS) < 0.3)
    item = np.concatenate([people.item, np.tile(np.arange(ITEMS), 3)])
    worker = np.concatenate([people.worker, 10 + np.arange(3).repeat(ITEMS)])
    annotations = Annotations(item, worker, np.concatenate([people.label, np.tile(machine, 3)]), ITEMS)
    prior = Prior(np.zeros((ITEMS, 2)), final=np.where(np.arange(ITEMS) < 200, truth, -1))
    model = AnnotatorModel(annotations, prior, group=(np.arange(13) >= 10).astype(int))
    assert np.mean(model.posterior.argmax(1)[200:] == truth[200:]) > 0.8  # three copies of the machine are 70% right
