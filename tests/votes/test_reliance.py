import numpy as np
import pytest
from scipy.special import expit

from orchestrator.votes.annotations import Annotations
from orchestrator.votes.reliance import Reliance

ITEMS, WORKERS = 600, 12


def fitted(says_yes):
    """Three answers on each item, from workers with these chances of "yes" on a false and on a true item."""
    random = np.random.default_rng(0)
    odds = random.normal(-1, 2, ITEMS)
    truth = (random.random(ITEMS) < expit(odds)).astype(int)
    item = np.repeat(np.arange(ITEMS), 3)
    worker = random.random((ITEMS, WORKERS)).argsort(axis=1)[:, :3].ravel()
    label = random.random(len(item)) < np.array(says_yes)[worker, truth[item]]
    annotations = Annotations(item, worker, label.astype(int), ITEMS)
    return Reliance(annotations, odds), annotations, odds, truth


@pytest.mark.parametrize(("false_yes", "true_yes"), [(0.01, 0.99), (0.2, 0.8), (0.05, 0.55)])
def test_the_crowds_rates_and_the_number_of_true_items_are_recovered(false_yes, true_yes):
    reliance, _, odds, truth = fitted([(false_yes, true_yes)] * WORKERS)
    right_on_no, right_on_yes = reliance.next_right()[1]
    assert right_on_no == pytest.approx(1 - false_yes, abs=0.07)
    assert right_on_yes == pytest.approx(true_yes, abs=0.12)  # a careless crowd is presumed to overlook things
    assert expit(odds + reliance.evidence).sum() == pytest.approx(truth.sum(), rel=0.15)


def test_spammers_count_for_little():
    reliance, annotations, odds, truth = fitted([(0.05, 0.9)] * 8 + [(0.5, 0.5)] * 2 + [(0.95, 0.95)] * 2)
    weighed, counted = (odds + reliance.evidence > 0) != truth, annotations.tally().argmax(axis=1) != truth
    assert weighed.sum() < 0.6 * counted.sum()
