from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from orchestrator.votes import matrix
from orchestrator.votes.annotations import Annotations
from orchestrator.votes.majority import majority
from orchestrator.votes.weighted import weighted
from tests.votes.crowds import ballots_of, independent

METHODS = pytest.mark.parametrize("vote", [majority, weighted])


def binary(chance):
    return np.column_stack([1 - chance, chance])


def log_odds(verdicts):
    return verdicts.evidence[:, 1] - verdicts.evidence[:, 0]


def doubtful_items(count, seed=1):
    """A model's calibrated log-odds for items that it is unsure of, and their truth."""
    rng = np.random.default_rng(seed)
    odds = rng.normal(0, 2, count)
    return odds, (rng.random(count) < expit(odds)).astype(int)


@METHODS
@given(
    rows=st.lists(st.tuples(st.integers(0, 4), st.integers(0, 5), st.integers(0, 2)), max_size=20),
    prior=st.sampled_from([None, (1, 0, 0), (0.5, 0.5, 0), (0.2, 0.3, 0.5)]),
)
def test_any_ballots_give_finite_verdicts(vote, rows, prior):
    verdicts = vote(ballots_of(*rows, items=6, classes=3), prior and np.tile(prior, (6, 1)).astype(float))
    assert np.allclose(verdicts.probability.sum(1), 1)
    assert np.isfinite(verdicts.evidence).all()
    assert np.allclose(verdicts.evidence[5], 0)
    assert ((verdicts.next_right > 0) & (verdicts.next_right < 1)).all()


@METHODS
def test_gold_stands_and_an_unasked_item_keeps_its_prior(vote):
    verdicts = vote(ballots_of((0, 0, 1), (0, 1, 1), (0, 2, 1), items=2), binary(np.array([0, 0.3])))
    assert verdicts.probability[:, 1] == pytest.approx([0, 0.3])


@METHODS
@pytest.mark.parametrize("prior", [None, np.empty((0, 2))])
def test_no_items(vote, prior):
    nothing = np.empty(0, np.int64)
    assert vote(Annotations(nothing, nothing, nothing, 0), prior).probability.shape == (0, 2)


def test_a_prior_breaks_a_tie_but_never_a_majority():
    annotations = ballots_of((0, 0, 0), (0, 1, 1), (1, 0, 0), (1, 1, 0), (1, 2, 1))
    assert majority(annotations, binary(np.array([0.6, 0.999]))).probability.argmax(1).tolist() == [1, 0]


def test_with_no_prior_a_tie_goes_to_the_commoner_class_and_then_to_the_first():
    tie = [(0, 0, 0), (0, 1, 1)]
    assert majority(ballots_of(*tie, (1, 0, 1))).probability[0].argmax() == 1
    assert majority(ballots_of(*tie)).probability[0].argmax() == 0


def test_majority_measures_the_crowd_by_its_agreement():
    annotations = independent(np.arange(2000) % 2, [0.9] * 10, 3)
    assert majority(annotations).next_right[0] == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("classes", [2, 7])
def test_weighted_sees_through_spammers_and_is_calibrated(classes):
    truth = np.arange(2000) % classes
    annotations = independent(truth, [0.9] * 8 + [1 / classes] * 8, 4, classes)
    probability = weighted(annotations).probability
    accuracy = np.mean(probability.argmax(1) == truth)
    assert accuracy > np.mean(majority(annotations).probability.argmax(1) == truth) + 0.05
    assert probability.max(1).mean() == pytest.approx(accuracy, abs=0.03)


def test_a_unanimous_vote_for_a_rare_class_stands():
    crowd = independent(np.arange(600) % 2, [0.7] * 10, 3)
    label = np.where((np.arange(len(crowd.item)) % 20 == 7) | (crowd.item == 0), 2, crowd.label)
    annotations = replace(crowd, label=label, classes=3)
    assert annotations.tally()[np.arange(600), weighted(annotations).probability.argmax(1)].all()


def test_a_crowd_of_mostly_guessers_is_not_taken_for_one_class_and_noise():
    truth = np.arange(1000) % 2
    annotations = independent(truth, [0.9] * 6 + [0.5] * 24, 20)
    assert np.mean(weighted(annotations).probability.argmax(1) == truth) > 0.95


def test_lone_ballots_are_believed_but_not_for_certain():
    annotations = independent(np.arange(300) % 2, [0.9] * 10, 1)
    probability = weighted(annotations).probability
    assert (probability.argmax(1) == annotations.label).all()
    assert 0.75 < probability.max(1).mean() < 0.92


def test_the_order_of_ballots_and_the_workers_numbers_do_not_matter():
    annotations = independent(np.arange(200) % 3, np.linspace(0.4, 0.9, 8), 3, classes=3)
    other = Annotations(annotations.item[::-1], 100 - 7 * annotations.worker[::-1], annotations.label[::-1], 200, 3)
    assert weighted(other).probability == pytest.approx(weighted(annotations).probability)


def test_the_least_busy_of_very_many_workers_share_their_rates(monkeypatch):
    monkeypatch.setattr(matrix, "MAX_RATES", 4 * 5)
    truth = np.arange(500) % 2
    annotations = independent(truth, [0.9] * 50, 5)
    assert matrix.AnnotationMatrix(annotations).workers == 5
    assert np.mean(weighted(annotations).probability.argmax(1) == truth) > 0.98


@pytest.mark.parametrize("accuracy", [0.99, 0.75])
@pytest.mark.parametrize("boldness", [1, 2.5])
def test_the_crowd_is_measured_even_against_an_overconfident_prior(accuracy, boldness):
    odds, truth = doubtful_items(1000)
    annotations = replace(independent(truth, [accuracy] * 40, 3), items=1001)
    verdicts = weighted(annotations, binary(expit(boldness * np.append(odds, 0))))
    assert verdicts.next_right[-1].mean() == pytest.approx(accuracy, abs=0.04)


def test_a_lean_toward_no_makes_a_yes_count_for_more():
    odds, truth = doubtful_items(1500)
    rng = np.random.default_rng(2)
    label = (rng.random(1500) < np.where(truth, 0.6, 0.03)).astype(int)
    evidence = log_odds(weighted(Annotations(np.arange(1500), np.arange(1500) % 30, label, 1500), binary(expit(odds))))
    assert evidence[label == 1].mean() > -1.3 * evidence[label == 0].mean() > 0


def test_a_prior_that_is_always_wrong_does_not_turn_the_answers_round():
    truth = np.arange(400) % 2
    verdicts = weighted(independent(truth, [1] * 20, 1), binary(np.where(truth, 0.1, 0.9)))
    assert (np.sign(log_odds(verdicts)) == 2 * truth - 1).all()


def test_repeats_are_discounted_only_where_workers_err_together():
    def worth_of_three_beside_one(shared):
        rng = np.random.default_rng(3)
        truth, item = np.arange(1502) % 2, np.repeat(np.arange(1500), 3)
        noise = np.sqrt(shared) * rng.normal(size=1500)[item] + np.sqrt(1 - shared) * rng.normal(size=4500)
        rows = np.transpose([item, np.arange(4500) % 10, truth[item] ^ (noise > 1)])
        probes = [(1500, 10, 1), (1501, 11, 1), (1501, 12, 1), (1501, 13, 1)]
        one, three = log_odds(weighted(ballots_of(*rows, *probes), binary(np.r_[truth[:-2], 0.5, 0.5])))[-2:]
        return three / one

    assert worth_of_three_beside_one(0) > 2.8
    assert worth_of_three_beside_one(0.45) < 2.3


@pytest.mark.parametrize("accuracies", [(0.9, 0.9), (0.98, 0.7)])
def test_two_coders_do_no_worse_than_their_majority(accuracies):
    random = np.random.default_rng(0)
    truth = (random.random(600) < 0.1).astype(int)
    labels = np.concatenate([truth ^ (random.random(600) > accuracy) for accuracy in accuracies])
    annotations = Annotations(np.tile(np.arange(600), 2), np.arange(2).repeat(600), labels, 600)
    ours, plain = (np.mean(vote(annotations).probability.argmax(1) == truth) for vote in (weighted, majority))
    assert ours > plain - 0.01
